//! Whether a request may see whole errors and change things: it may if it has logged in, or is local.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::FromRequestParts;
use axum::http::header::HOST;
use axum::http::request::Parts;
use frostwatch_core::model::Disclosure;
use reqwest::Url;

/// Put on a request whose credentials were accepted.
#[derive(Clone, Copy)]
pub struct LoggedIn;

/// Put on each request: the address at the other end of its connection.
#[derive(Clone, Copy)]
pub struct Peer(pub SocketAddr);

/// Whether `external_url` says that people reach the pages from other machines. A proxy on this machine then makes
/// their requests look local.
#[derive(Clone, Default)]
pub struct Exposure(Arc<AtomicBool>);

impl Exposure {
    pub fn follow(&self, external_url: Option<&str>) {
        let is_exposed = external_url.is_some_and(|url| !names_loopback(url));
        self.0.store(is_exposed, Ordering::Relaxed);
    }
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub is_trusted: bool,
}

impl Viewer {
    pub fn disclosure(self) -> Disclosure {
        Disclosure::whole_if(self.is_trusted)
    }
}

impl<S: Sync> FromRequestParts<S> for Viewer {
    type Rejection = Infallible;

    fn from_request_parts(
        request: &mut Parts,
        _: &S,
    ) -> impl Future<Output = Result<Self, Infallible>> + Send {
        let is_trusted = request.extensions.get::<LoggedIn>().is_some() || is_local(request);
        std::future::ready(Ok(Self { is_trusted }))
    }
}

fn is_local(request: &Parts) -> bool {
    let (peer, exposure) = (
        request.extensions.get::<Peer>(),
        request.extensions.get::<Exposure>(),
    );
    // A web page whose own name has been pointed at 127.0.0.1 sends that name as the host.
    let host = request
        .headers
        .get(HOST)
        .and_then(|host| host.to_str().ok());
    let is_forwarded = request.headers.keys().any(|name| {
        let name = name.as_str();
        name.contains("forwarded") || ["via", "x-real-ip"].contains(&name)
    });
    peer.is_some_and(|peer| peer.0.ip().to_canonical().is_loopback())
        && host.is_some_and(|host| names_loopback(&format!("http://{host}")))
        && !is_forwarded
        && exposure.is_some_and(|exposure| !exposure.0.load(Ordering::Relaxed))
}

fn names_loopback(url: &str) -> bool {
    Url::parse(url).is_ok_and(|url| {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_local_with(peer: &str, headers: &[(&str, &str)], external_url: Option<&str>) -> bool {
        let exposure = Exposure::default();
        exposure.follow(external_url);
        let request = axum::http::Request::builder()
            .extension(Peer(peer.parse().unwrap()))
            .extension(exposure);
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        is_local(&request.body(()).unwrap().into_parts().0)
    }

    #[test]
    fn request_is_local_only_if_everything_about_it_is() {
        let host = ("Host", "localhost:9976");
        assert!(is_local_with("127.0.0.1:1", &[host], None));
        assert!(is_local_with(
            "[::ffff:127.0.0.1]:1",
            &[("Host", "[::1]:9976")],
            Some("http://localhost:1")
        ));
        assert!(!is_local_with("192.0.2.1:1", &[host], None));
        assert!(!is_local_with("127.0.0.1:1", &[], None));
        assert!(!is_local_with(
            "127.0.0.1:1",
            &[("Host", "127.0.0.1.example.com")],
            None
        ));
        assert!(!is_local_with(
            "127.0.0.1:1",
            &[host, ("X-Forwarded-For", "192.0.2.1")],
            None
        ));
        assert!(!is_local_with(
            "127.0.0.1:1",
            &[host],
            Some("https://example.com")
        ));
    }
}
