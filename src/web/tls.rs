//! The listener's certificate and key.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::{Error, ServerConfig};

use super::hot_reload::HotReload;
use crate::config::read_text;

const LARGEST_FILE: u64 = 1 << 20;

pub struct Tls(HotReload<TlsAcceptor>);

impl Tls {
    pub fn open(certificate: &Path, key: &Path) -> Result<Self> {
        let files = (certificate.to_owned(), key.to_owned());
        HotReload::open(&[certificate, key], move || read(&files.0, &files.1)).map(Self)
    }

    pub fn acceptor(&self) -> TlsAcceptor {
        self.0.current()
    }
}

/// The parser's errors are left out, because they can quote a line of the key.
fn read(certificate_file: &Path, key_file: &Path) -> Result<TlsAcceptor> {
    let (certificate_name, key_name) = (certificate_file.display(), key_file.display());
    let text = read_text(certificate_file, LARGEST_FILE).context("web.tls_cert_file")?;
    let chain = CertificateDer::pem_slice_iter(text.as_bytes())
        .collect::<Result<Vec<_>, _>>()
        .ok();
    let chain = chain.filter(|chain| !chain.is_empty()).with_context(|| {
        format!("web.tls_cert_file: {certificate_name} holds no certificate; give it the chain in PEM form")
    })?;
    let text = read_text(key_file, LARGEST_FILE).context("web.tls_key_file")?;
    let key = PrivateKeyDer::from_pem_slice(text.as_bytes()).ok().with_context(|| {
        format!("web.tls_key_file: {key_name} holds no private key; give it one in PEM form, with no passphrase")
    })?;
    let builder = ServerConfig::builder_with_provider(crate::http::cryptography());
    let config = builder
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key);
    let mut config = config.map_err(|error| match error {
        Error::InconsistentKeys(_) => {
            anyhow!(
                "web: {key_name} is not the key of the first certificate in {certificate_name}; use a matching pair"
            )
        }
        error => anyhow!("web: cannot serve TLS with {certificate_name} and {key_name}: {error}"),
    })?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}
