//! The bearer token of each request, kept fresh as JWTs age and files are rotated.

use std::fs::File;
use std::io::Read;

use frostwatch_core::query::SetupError;
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretSlice, SecretString};

use super::key::Key;
use super::session::Session;
use super::{Credential, SecretSource, TokenKind, limits};

const JWT_REUSE_SECONDS: i64 = 45 * 60;

pub struct Authenticator {
    credential: Credential,
    subject: String,
    /// The file as last read, whether or not it was usable.
    contents: SecretSlice<u8>,
    secret: Secret,
    /// Added to our clock when signing.
    clock_correction: SignedDuration,
}

enum Secret {
    Key {
        key: Box<Key>,
        jwt: Option<(i64, SecretString)>,
    },
    Token(SecretString),
    Session(Session),
}

impl Authenticator {
    pub fn new(credential: &Credential, subject: String) -> Result<Self, SetupError> {
        let contents = read(credential)?;
        let secret = open(credential, contents.expose_secret())?;
        Ok(Self {
            credential: credential.clone(),
            subject,
            contents,
            secret,
            clock_correction: SignedDuration::ZERO,
        })
    }

    pub fn token(&mut self, now: Timestamp) -> Result<SecretString, SetupError> {
        self.follow_file();
        let now = now.as_second() + self.clock_correction.as_secs();
        match &mut self.secret {
            Secret::Token(token) => Ok(token.clone()),
            Secret::Session(session) => session.access_token(),
            Secret::Key {
                jwt: Some((issued, jwt)),
                ..
            } if (0..JWT_REUSE_SECONDS).contains(&(now - *issued)) => Ok(jwt.clone()),
            Secret::Key { key, jwt } => {
                let signed = key.sign(&self.subject, now).map_err(|error| {
                    SetupError(format!(
                        "cannot sign with the private key ({error}); make a new one"
                    ))
                })?;
                Ok(jwt.insert((now, signed)).1.clone())
            }
        }
    }

    /// `None` unless a person signs in.
    pub fn session(&mut self) -> Option<&mut Session> {
        match &mut self.secret {
            Secret::Session(session) => Some(session),
            Secret::Key { .. } | Secret::Token(_) => None,
        }
    }

    /// Makes the next JWT a new one, signed by a clock that is `correction` ahead of ours.
    pub fn start_over(&mut self, correction: SignedDuration) {
        self.clock_correction = correction;
        if let Secret::Key { jwt, .. } = &mut self.secret {
            *jwt = None;
        }
    }

    /// A file that is missing or half written in mid-rotation leaves the last good secret in use.
    fn follow_file(&mut self) {
        // A pipe can be read only once.
        if !matches!(source_of(&self.credential), Some(SecretSource::File(file)) if file.is_file())
        {
            return;
        }
        let Ok(contents) = read(&self.credential) else {
            return;
        };
        if contents.expose_secret() != self.contents.expose_secret() {
            match open(&self.credential, contents.expose_secret()) {
                Ok(secret) => self.secret = secret,
                Err(error) => {
                    tracing::warn!(%error, "the credential changed, but the old one stays in use")
                }
            }
            self.contents = contents;
        }
    }

    /// The JWT's subject and the key's fingerprint.
    pub fn key_identity(&self) -> Option<(String, String)> {
        match &self.secret {
            Secret::Key { key, .. } => Some((self.subject.clone(), key.fingerprint.clone())),
            Secret::Token(_) | Secret::Session(_) => None,
        }
    }

    pub fn token_type(&self) -> &'static str {
        match &self.credential {
            Credential::KeyPair { .. } => "KEYPAIR_JWT",
            Credential::Token {
                kind: TokenKind::AccessToken,
                ..
            } => "PROGRAMMATIC_ACCESS_TOKEN",
            Credential::Token {
                kind: TokenKind::OAuth,
                ..
            }
            | Credential::Browser => "OAUTH",
            Credential::Token {
                kind: TokenKind::WorkloadIdentity { .. },
                ..
            } => "WORKLOAD_IDENTITY_FEDERATION",
        }
    }

    pub fn advice_when_refused(&self) -> &'static str {
        match self.secret {
            Secret::Key { .. } => {
                "check `account`, that `user` is the login name, and that the user has this key (`frostwatch doctor` \
                 shows its fingerprint)"
            }
            Secret::Token(_) => {
                "check that the token has not expired, and that `authenticator` names its kind"
            }
            Secret::Session(_) => {
                "the sign-in has ended, or the SQL API does not take it; run the command again, or use a key or token"
            }
        }
    }
}

fn source_of(credential: &Credential) -> Option<&SecretSource> {
    match credential {
        Credential::KeyPair { source, .. } | Credential::Token { source, .. } => Some(source),
        Credential::Browser => None,
    }
}

fn refusal(credential: &Credential, why: &str) -> SetupError {
    SetupError(match (source_of(credential), credential) {
        (Some(SecretSource::File(file)), _) => format!("cannot open {}: {why}", file.display()),
        (_, Credential::KeyPair { .. }) => format!("cannot use `private_key_raw`: {why}"),
        _ => format!("cannot use `token`: {why}"),
    })
}

fn read(credential: &Credential) -> Result<SecretSlice<u8>, SetupError> {
    let file = match source_of(credential) {
        Some(SecretSource::File(file)) => file,
        Some(SecretSource::Inline(secret)) => {
            return Ok(secret.expose_secret().as_bytes().to_vec().into());
        }
        None => return Ok(Vec::new().into()),
    };
    let mut contents = Vec::new();
    File::open(file)
        .and_then(|file| {
            file.take(limits::CREDENTIAL_FILE as u64 + 1)
                .read_to_end(&mut contents)
        })
        .map_err(|error| {
            refusal(
                credential,
                &format!("{error}; check the path and its permissions"),
            )
        })?;
    if contents.len() > limits::CREDENTIAL_FILE {
        let why = format!(
            "it is over the limit of {} KiB for a key or token; check the path",
            limits::CREDENTIAL_FILE >> 10
        );
        return Err(refusal(credential, &why));
    }
    Ok(contents.into())
}

fn open(credential: &Credential, contents: &[u8]) -> Result<Secret, SetupError> {
    match credential {
        Credential::KeyPair { passphrase, .. } => {
            Key::open(contents, passphrase.as_ref()).map(|key| Secret::Key {
                key: Box::new(key),
                jwt: None,
            })
        }
        Credential::Token { kind, .. } => open_token(kind, contents).map(Secret::Token),
        Credential::Browser => Ok(Secret::Session(Session::default())),
    }
    .map_err(|why| refusal(credential, why))
}

fn open_token(kind: &TokenKind, contents: &[u8]) -> Result<SecretString, &'static str> {
    let (text, ..) = encoding_rs::UTF_8.decode(contents);
    let token = text.trim();
    if token.is_empty() {
        return Err("it is empty; put the token in it");
    }
    if !is_token(token) {
        return Err("it holds more than a token; leave only the token, on one line, in UTF-8");
    }
    Ok(match kind {
        TokenKind::WorkloadIdentity { provider } if !token.starts_with("WIF.") => {
            format!("WIF.{}.{token}", provider.to_ascii_uppercase()).into()
        }
        _ => token.into(),
    })
}

pub fn is_token(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::super::mock::rsa_key;
    use super::*;

    fn token_at(authenticator: &mut Authenticator, second: i64) -> String {
        authenticator
            .token(Timestamp::from_second(second).unwrap())
            .unwrap()
            .expose_secret()
            .to_owned()
    }

    #[test]
    fn jwt_is_reused_until_it_nears_its_end() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, rsa_key()).unwrap();
        let credential = Credential::KeyPair {
            source: crate::snowflake::SecretSource::File(file.path().into()),
            passphrase: None,
        };
        let mut authenticator = Authenticator::new(&credential, "A.U".into()).unwrap();
        let [first, soon, late] = [0, 600, 3000].map(|second| token_at(&mut authenticator, second));
        assert_eq!(first, soon);
        assert_ne!(first, late);
    }

    #[test]
    fn rotated_file_is_followed_and_a_half_written_one_is_not() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}one\r\n").unwrap();
        let kind = TokenKind::WorkloadIdentity {
            provider: "oidc".into(),
        };
        let credential = Credential::Token {
            kind,
            source: SecretSource::File(file.path().into()),
        };
        let mut authenticator = Authenticator::new(&credential, String::new()).unwrap();
        for (contents, token) in [
            ("", "WIF.OIDC.one"),
            ("two", "WIF.OIDC.two"),
            ("WIF.AWS.three", "WIF.AWS.three"),
        ] {
            fs::write(&file, contents).unwrap();
            assert_eq!(token_at(&mut authenticator, 0), token);
        }
    }

    #[test]
    fn unusable_file_is_named_and_not_quoted() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let credential = Credential::Token {
            kind: TokenKind::OAuth,
            source: SecretSource::File(file.path().into()),
        };
        for (contents, cause) in [
            ("hunter2\nmore".into(), "one line"),
            ("hunter2".repeat(10_000), "64 KiB"),
        ] {
            fs::write::<_, String>(&file, contents).unwrap();
            let error = Authenticator::new(&credential, String::new())
                .err()
                .unwrap()
                .to_string();
            assert!(
                error.contains(cause)
                    && error.contains(file.path().to_str().unwrap())
                    && !error.contains("hunter2")
            );
        }
    }
}
