//! An HTTP client for the servers that tests start.

use tokio_rustls::rustls::crypto::ring;

/// It uses no proxy, and trusts no certificate until it is given one.
#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with no other tools"
)]
pub fn loopback_client() -> reqwest::ClientBuilder {
    // It fails only if one is installed already.
    _ = ring::default_provider().install_default();
    reqwest::Client::builder().no_proxy().tls_certs_only([])
}
