//! Routes and pages over the last published snapshot.

mod api;
mod assets;
mod auth;
mod dismiss;
mod hot_reload;
mod incidents_api;
mod listener;
mod pages;
mod tls;
mod viewer;
mod worker;

use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::http::HeaderValue;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::{Redirect, Response};
use axum::routing::{get, post};
use tokio::net::TcpListener;

use crate::config::Web;
use crate::export::Publisher;

const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; \
    form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Server {
    routes: Router,
    tls: Option<tls::Tls>,
    pub exposure: viewer::Exposure,
}

impl Server {
    /// Opens the files that `settings` names, and listens to nothing yet.
    pub fn new(settings: &Web, publisher: Arc<Publisher>) -> Result<Self> {
        let mut routes = Router::new()
            .route("/", get(pages::status))
            .route("/object", get(pages::object))
            .route("/incident", get(pages::incident))
            .route("/runbooks", get(async || Redirect::to("runbooks/")))
            .route("/runbooks/", get(pages::runbook_index))
            .route("/runbooks/{name}", get(pages::runbook))
            .route("/assets/{name}", get(assets::asset))
            .route("/api/v1/status", get(api::status))
            .route("/api/v1/incidents", get(incidents_api::incidents))
            .route("/api/v1/gate", get(incidents_api::gate))
            .route("/api/v1/dismiss", post(dismiss::api))
            .route("/dismiss", post(pages::dismiss))
            .fallback(pages::not_found)
            .layer(map_response(with_browser_rules))
            .route("/metrics", get(api::metrics));
        if let Some(credentials) = auth::Credentials::open(settings)? {
            routes = routes.layer(from_fn_with_state(Arc::new(credentials), auth::require));
        }
        let routes = routes
            .route("/-/healthy", get(api::healthy))
            .route("/-/ready", get(api::ready));
        let tls = settings
            .tls
            .as_ref()
            .map(|(certificate, key)| tls::Tls::open(certificate, key))
            .transpose()?;
        let exposure = viewer::Exposure::default();
        Ok(Self {
            routes: routes
                .layer(axum::Extension(exposure.clone()))
                .with_state(publisher),
            exposure,
            tls,
        })
    }

    /// Serves until it is dropped.
    pub async fn serve(self, listener: TcpListener) -> Result<()> {
        match listener::serve(listener, self.routes, self.tls, listener::Limits::default()).await {}
    }
}

async fn with_browser_rules(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // With `no-referrer`, a browser would also leave out the origin of our own form.
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    response
}
