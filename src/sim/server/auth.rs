//! Who is let in: the holder of the user's key, or of a token.

use std::io;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, UnparsedPublicKey};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::time::{Ms, SECOND};
use crate::{ACCOUNT, USER};

const KEY_PAIR: &str = "KEYPAIR_JWT";
const ACCESS_TOKEN: &str = "PROGRAMMATIC_ACCESS_TOKEN";
const JWT_LIFE_SECONDS: i64 = 3600;
/// How far ahead of this clock a JWT may have been issued.
const SKEW_SECONDS: i64 = 60;

/// Snowflake's code and message.
pub type Refusal = (&'static str, &'static str);

pub struct Credentials {
    key: Option<PublicKey>,
    /// Its type, and its text.
    token: Option<(String, String)>,
}

struct PublicKey {
    verifier: UnparsedPublicKey<Vec<u8>>,
    fingerprint: String,
}

#[derive(Deserialize)]
struct JwtHeader {
    alg: String,
}

#[derive(Deserialize)]
struct Claims {
    iss: String,
    sub: String,
    iat: i64,
    exp: i64,
}

impl Credentials {
    pub fn new(public_key_pem: Option<&str>, token: Option<String>) -> io::Result<Self> {
        let key = public_key_pem.map(PublicKey::read).transpose()?;
        Ok(Self {
            key,
            token: token.map(|token| (ACCESS_TOKEN.to_owned(), token)),
        })
    }

    pub fn set_key(&mut self, pem: &str) -> io::Result<()> {
        self.key = Some(PublicKey::read(pem)?);
        Ok(())
    }

    pub fn set_token(&mut self, token_type: &str, token: &str) {
        self.token = Some((token_type.to_owned(), token.to_owned()));
    }

    pub fn accepts(&self, token_type: &str, token: &str, now: Ms) -> bool {
        match (&self.key, &self.token) {
            (None, None) => !token.is_empty(),
            (Some(key), _) if token_type == KEY_PAIR => key.verify(token, now / SECOND).is_some(),
            (_, ours) => ours
                .as_ref()
                .is_some_and(|ours| ours.0 == token_type && ours.1 == token),
        }
    }
}

pub fn refusal(token_type: &str) -> Refusal {
    match token_type {
        KEY_PAIR => ("390144", "JWT token is invalid."),
        ACCESS_TOKEN => ("394400", "Programmatic access token is invalid."),
        _ => ("390303", "Invalid OAuth access token."),
    }
}

impl PublicKey {
    fn read(pem: &str) -> io::Result<Self> {
        Self::from_pem(pem).ok_or_else(|| {
            let message =
                "the public key is not a BEGIN PUBLIC KEY block; make one with openssl rsa -pubout";
            io::Error::new(io::ErrorKind::InvalidInput, message)
        })
    }

    fn from_pem(pem: &str) -> Option<Self> {
        let block = pem::parse(pem)
            .ok()
            .filter(|block| block.tag() == "PUBLIC KEY")?;
        // A SubjectPublicKeyInfo is the algorithm, then the key as a bit string with no unused bits.
        let (info, _) = der_value(block.contents())?;
        let (_, after_algorithm) = der_value(info)?;
        let key = der_value(after_algorithm)?.0.strip_prefix(&[0])?;
        Some(Self {
            verifier: UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, key.to_vec()),
            fingerprint: STANDARD.encode(ring::digest::digest(
                &ring::digest::SHA256,
                block.contents(),
            )),
        })
    }

    fn verify(&self, jwt: &str, now: i64) -> Option<()> {
        let (signed, signature) = jwt.rsplit_once('.')?;
        self.verifier
            .verify(signed.as_bytes(), &URL_SAFE_NO_PAD.decode(signature).ok()?)
            .ok()?;
        let (header, claims) = signed.split_once('.')?;
        let (header, claims): (JwtHeader, Claims) = (decode(header)?, decode(claims)?);
        let subject = format!("{}.{USER}", ACCOUNT.to_uppercase());
        let valid = header.alg == "RS256"
            && claims.iss == format!("{subject}.SHA256:{}", self.fingerprint)
            && claims.sub == subject
            && claims.iat <= now + SKEW_SECONDS
            && now < claims.exp.min(claims.iat.saturating_add(JWT_LIFE_SECONDS));
        valid.then_some(())
    }
}

fn decode<T: DeserializeOwned>(part: &str) -> Option<T> {
    serde_json::from_slice(&URL_SAFE_NO_PAD.decode(part).ok()?).ok()
}

/// The contents of the first DER value, and what follows it.
fn der_value(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes {
        [_, length @ 0..=0x7f, rest @ ..] | [_, 0x81, length, rest @ ..] => {
            rest.split_at_checked((*length).into())
        }
        [_, 0x82, high, low, rest @ ..] => {
            rest.split_at_checked(u16::from_be_bytes([*high, *low]).into())
        }
        _ => None,
    }
}
