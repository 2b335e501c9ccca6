//! Outgoing HTTP: which certificates are trusted, and which proxy is used.

use std::ffi::OsStr;
use std::sync::Arc;

use anyhow::{Result, ensure};
use hyper::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::ClientBuilder;
use tokio_rustls::rustls::crypto::{CryptoProvider, ring};
use tokio_rustls::rustls::{ClientConfig, RootCertStore};

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with no other tools"
)]
pub fn cryptography() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

pub fn client_for(url: &reqwest::Url) -> Result<ClientBuilder> {
    let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    client(url.scheme() == "https", is_loopback)
}

/// A client that follows no redirect. It uses no proxy for this machine's own addresses.
pub fn client(is_https: bool, is_loopback: bool) -> Result<ClientBuilder> {
    let mut roots = RootCertStore::empty();
    if is_https || !is_loopback {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    if is_https
        && let Some(file) = std::env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty())
    {
        check_certificate_file(&file)?;
    }
    let tls = ClientConfig::builder_with_provider(cryptography())
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth();
    let client = reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .redirect(reqwest::redirect::Policy::none());
    if is_loopback {
        return Ok(client.no_proxy());
    }
    let names = ["HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"];
    let is_set = |name| {
        Some((
            name,
            std::env::var_os(name).filter(|value| !value.is_empty())?,
        ))
    };
    if is_https && let Some((name, value)) = names.into_iter().find_map(is_set) {
        // The value is left out, as it can hold a password.
        ensure!(
            is_usable_proxy(&value.to_string_lossy()),
            "{name} is not the URL of an HTTP proxy; write it like http://proxy.example.com:3128, \
             with any password percent-encoded"
        );
    }
    Ok(client)
}

fn check_certificate_file(file: &OsStr) -> Result<()> {
    let loaded = rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None);
    let (usable, _) = RootCertStore::empty().add_parsable_certificates(loaded.certs);
    let unreadable = std::fs::File::open(file)
        .err()
        .map(|error| error.to_string());
    ensure!(
        usable > 0,
        "SSL_CERT_FILE names {}: {}; point it at certificates in PEM form, or unset it",
        file.display(),
        unreadable.as_deref().unwrap_or("it holds no certificate")
    );
    Ok(())
}

/// reqwest goes direct, without a word, when this same parser refuses the value.
fn is_usable_proxy(value: &str) -> bool {
    let matcher = Matcher::builder().https(value).build();
    let proxy = matcher.intercept(&Uri::from_static("https://example.com"));
    proxy.is_some_and(|proxy| {
        matches!(proxy.uri().scheme_str(), Some("http" | "https"))
            && reqwest::Url::parse(&proxy.uri().to_string()).is_ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxy_is_an_http_url_or_a_bare_host() {
        for good in [
            "http://proxy:3128",
            "proxy:3128",
            "https://user:p%40ss@proxy/",
        ] {
            assert!(is_usable_proxy(good), "{good}");
        }
        for bad in [
            "http://pro xy",
            "htp://proxy",
            "http://proxy:port",
            "socks5://proxy",
            "\"http://proxy\"",
            "http://",
        ] {
            assert!(!is_usable_proxy(bad), "{bad}");
        }
    }

    #[test]
    fn certificate_file_must_exist_and_hold_a_certificate() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("roots.pem");
        let refusal = || {
            check_certificate_file(file.as_ref())
                .unwrap_err()
                .to_string()
        };
        assert!(refusal().contains("No such file"), "{}", refusal());
        std::fs::write(&file, "<html>").unwrap();
        assert!(refusal().contains("holds no certificate"), "{}", refusal());
    }
}
