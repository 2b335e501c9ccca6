//! Makes the key pair of Frostwatch's user.

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rsa::pkcs8::{EncodePrivateKey, EncodePublicKey, LineEnding};
use rsa::{Generate, PrivateKey};
use secrecy::SecretString;

pub struct NewKey {
    /// PKCS#8, with no passphrase.
    pub private_pem: SecretString,
    /// As `ALTER USER … SET RSA_PUBLIC_KEY` takes it.
    pub public_base64: String,
}

impl NewKey {
    pub fn generate() -> Result<Self> {
        let key = PrivateKey::try_generate()?;
        Ok(Self {
            private_pem: key.to_pkcs8_pem(LineEnding::LF)?.as_str().into(),
            public_base64: STANDARD.encode(key.as_public_key().to_public_key_der()?.as_bytes()),
        })
    }
}
