//! Where to connect, and as whom.

use std::path::PathBuf;

use secrecy::SecretString;

#[derive(Clone, Debug)]
pub struct Connection {
    /// In any spelling that people use, a pasted URL included.
    pub account: String,
    /// It can be empty for a person who signs in.
    pub user: String,
    /// As Snowflake stores it.
    pub role: Option<String>,
    /// Overrides the host that follows from `account`.
    pub url: Option<String>,
    pub credential: Credential,
}

#[derive(Clone, Debug)]
pub enum Credential {
    KeyPair {
        source: SecretSource,
        passphrase: Option<SecretString>,
    },
    Token {
        kind: TokenKind,
        source: SecretSource,
    },
    /// A person signs in each time a command starts.
    Browser,
}

#[derive(Clone, Debug)]
pub enum TokenKind {
    AccessToken,
    OAuth,
    /// `provider` is `OIDC`, `AWS`, `AZURE` or `GCP`.
    WorkloadIdentity {
        provider: String,
    },
}

#[derive(Clone, Debug)]
pub enum SecretSource {
    File(PathBuf),
    Inline(SecretString),
}
