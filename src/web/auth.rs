//! Bearer and basic authentication. With both configured, either will do.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{AppendHeaders, IntoResponse, Response};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{Digest, SHA256, digest};
use secrecy::ExposeSecret;
use subtle::ConstantTimeEq;

use super::hot_reload::HotReload;
use crate::config::{Web, read_secret};

/// Digests are compared, so that not even the length of a secret shows in the time that a refusal takes.
pub struct Credentials {
    bearer: Option<HotReload<Digest>>,
    basic: Option<HotReload<Digest>>,
}

impl Credentials {
    /// `None` if the settings ask for no authentication.
    pub fn open(settings: &Web) -> Result<Option<Self>> {
        let bearer = settings
            .bearer_token_file
            .as_ref()
            .map(|file| expected("", file).context("web.bearer_token_file"));
        let basic = settings.basic_auth.as_ref().map(|(user, file)| {
            ensure!(
                !user.contains(':'),
                "web.basic_user holds a colon, which basic authentication cannot send"
            );
            expected(&format!("{user}:"), file).context("web.basic_password_file")
        });
        let (bearer, basic) = (bearer.transpose()?, basic.transpose()?);
        Ok((bearer.is_some() || basic.is_some()).then_some(Self { bearer, basic }))
    }

    fn admit(&self, header: &HeaderValue) -> bool {
        let Some((scheme, given)) = str::from_utf8(header.as_bytes())
            .ok()
            .and_then(|text| text.split_once(' '))
        else {
            return false;
        };
        let is = |expected: &Option<HotReload<Digest>>, given: &[u8]| {
            expected.as_ref().is_some_and(|it| {
                it.current()
                    .as_ref()
                    .ct_eq(digest(&SHA256, given).as_ref())
                    .into()
            })
        };
        match scheme.to_ascii_lowercase().as_str() {
            "bearer" => is(&self.bearer, given.trim().as_bytes()),
            "basic" => BASE64_STANDARD
                .decode(given.trim())
                .is_ok_and(|pair| is(&self.basic, &pair)),
            _ => false,
        }
    }
}

fn expected(prefix: &str, file: &Path) -> Result<HotReload<Digest>> {
    let (prefix, path) = (prefix.to_owned(), file.to_owned());
    HotReload::open(&[file], move || {
        Ok(digest(
            &SHA256,
            [&prefix, read_secret(&path)?.expose_secret()]
                .concat()
                .as_bytes(),
        ))
    })
}

pub async fn require(
    State(credentials): State<Arc<Credentials>>,
    mut request: Request,
    next: Next,
) -> Response {
    if request
        .headers()
        .get(AUTHORIZATION)
        .is_some_and(|header| credentials.admit(header))
    {
        request.extensions_mut().insert(super::viewer::LoggedIn);
        return next.run(request).await;
    }
    let basic = credentials
        .basic
        .as_ref()
        .map(|_| r#"Basic realm="Frostwatch", charset="UTF-8""#);
    let bearer = credentials
        .bearer
        .as_ref()
        .map(|_| r#"Bearer realm="Frostwatch""#);
    let challenges = basic
        .into_iter()
        .chain(bearer)
        .map(|challenge| (WWW_AUTHENTICATE, challenge));
    (
        StatusCode::UNAUTHORIZED,
        AppendHeaders(challenges),
        "send the credentials that [web] configures\n",
    )
        .into_response()
}
