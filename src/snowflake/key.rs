//! An RSA private key, opened from the forms that people keep it in.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use pkcs8::der::Encode;
use pkcs8::der::asn1::{AnyRef, BitStringRef};
use pkcs8::spki::{AlgorithmIdentifierRef, SubjectPublicKeyInfoRef};
use pkcs8::{EncryptedPrivateKeyInfoRef, ObjectIdentifier, PrivateKeyInfoRef};
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use secrecy::{ExposeSecret, SecretString};

const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
/// Snowflake allows an hour.
const JWT_LIFETIME_SECONDS: i64 = 59 * 60;

const NOT_A_KEY: &str = "it is not a private key, or is damaged; give the PEM file that starts with BEGIN PRIVATE KEY \
    or BEGIN ENCRYPTED PRIVATE KEY";
const UTF16: &str = "it is saved as UTF-16, as by PowerShell's `>`; save it as UTF-8, or have openssl write it with -out";
const PUBLIC: &str = "it is a public key; give the private key, often named rsa_key.p8";
const NOT_RSA: &str = "it is not an RSA key; make one with `openssl genrsa 2048`";
const WRONG_SIZE: &str = "the key is too short or too long, as it must have 2048, 3072 or 4096 bits; make one with \
    `openssl genrsa 2048`";
const OLD_ENCRYPTION: &str =
    "its encryption is too old; convert it with `openssl pkcs8 -topk8 -v2 aes-256-cbc`";
const OPENSSH: &str = "it is in OpenSSH's format; convert it with `ssh-keygen -p -m PKCS8`";
const NO_PASSPHRASE: &str =
    "it is encrypted; put its passphrase in PRIVATE_KEY_PASSPHRASE or private_key_file_pwd";
const WRONG_PASSPHRASE: &str =
    "the passphrase is wrong; check PRIVATE_KEY_PASSPHRASE or private_key_file_pwd";

pub struct Key {
    pair: RsaKeyPair,
    /// As `DESCRIBE USER` shows it: `SHA256:…`.
    pub fingerprint: String,
}

impl Key {
    /// The error says what is wrong and what to do.
    pub fn open(contents: &[u8], passphrase: Option<&SecretString>) -> Result<Self, &'static str> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = contents {
            return Err(UTF16);
        }
        let blocks = pem::parse_many(contents).map_err(|_| NOT_A_KEY)?;
        let Some(block) = blocks
            .iter()
            .find(|block| block.tag().ends_with("PRIVATE KEY"))
        else {
            return match blocks.first() {
                Some(block)
                    if block.tag().ends_with("PUBLIC KEY") || block.tag() == "CERTIFICATE" =>
                {
                    Err(PUBLIC)
                }
                Some(_) => Err(NOT_A_KEY),
                None => Self::from_pkcs8(contents),
            };
        };
        match block.tag() {
            "PRIVATE KEY" => Self::from_pkcs8(block.contents()),
            "ENCRYPTED PRIVATE KEY" => Self::decrypt(block.contents(), passphrase),
            "RSA PRIVATE KEY" if block.headers().get("Proc-Type").is_some() => Err(OLD_ENCRYPTION),
            "RSA PRIVATE KEY" => Self::from_pkcs1(block.contents()),
            "OPENSSH PRIVATE KEY" => Err(OPENSSH),
            _ => Err(NOT_RSA),
        }
    }

    fn decrypt(der: &[u8], passphrase: Option<&SecretString>) -> Result<Self, &'static str> {
        let locked = EncryptedPrivateKeyInfoRef::try_from(der).map_err(|_| OLD_ENCRYPTION)?;
        locked.encryption_algorithm.pbes2().ok_or(OLD_ENCRYPTION)?;
        // Pressing Enter at openssl's prompt encrypts a key with the empty passphrase.
        let passphrase = passphrase.map_or("", ExposeSecret::expose_secret);
        let refusal = if passphrase.is_empty() {
            NO_PASSPHRASE
        } else {
            WRONG_PASSPHRASE
        };
        let plain = locked
            .decrypt(passphrase)
            .or_else(|_| locked.decrypt(passphrase.trim_end_matches(['\r', '\n'])));
        Self::from_pkcs8(plain.map_err(|_| refusal)?.as_bytes())
    }

    fn from_pkcs8(der: &[u8]) -> Result<Self, &'static str> {
        let key = PrivateKeyInfoRef::try_from(der).map_err(|_| NOT_A_KEY)?;
        if key.algorithm.oid == RSA {
            Self::from_pkcs1(key.private_key.as_bytes())
        } else {
            Err(NOT_RSA)
        }
    }

    fn from_pkcs1(der: &[u8]) -> Result<Self, &'static str> {
        let pair = RsaKeyPair::from_der(der).map_err(|rejection| {
            match rejection.to_string().as_str() {
                "TooSmall" | "TooLarge" | "PrivateModulusLenNotMultipleOf512Bits" => WRONG_SIZE,
                _ => NOT_A_KEY,
            }
        })?;
        let public = SubjectPublicKeyInfoRef {
            algorithm: AlgorithmIdentifierRef {
                oid: RSA,
                parameters: Some(AnyRef::NULL),
            },
            subject_public_key: BitStringRef::from_bytes(pair.public().as_ref())
                .map_err(|_| NOT_A_KEY)?,
        };
        let hash = digest(&SHA256, &public.to_der().map_err(|_| NOT_A_KEY)?);
        Ok(Self {
            pair,
            fingerprint: format!("SHA256:{}", STANDARD.encode(hash)),
        })
    }

    /// A JWT, signed with RS256.
    pub fn sign(
        &self,
        subject: &str,
        issued_at: i64,
    ) -> Result<SecretString, ring::error::Unspecified> {
        let claims = serde_json::json!({
            "iss": format!("{subject}.{}", self.fingerprint),
            "sub": subject,
            "iat": issued_at,
            "exp": issued_at + JWT_LIFETIME_SECONDS,
        });
        let header = URL_SAFE_NO_PAD.encode(r#"{"typ":"JWT","alg":"RS256"}"#);
        let message = format!("{header}.{}", URL_SAFE_NO_PAD.encode(claims.to_string()));
        let mut signature = vec![0; self.pair.public().modulus_len()];
        self.pair.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            message.as_bytes(),
            &mut signature,
        )?;
        Ok(format!("{message}.{}", URL_SAFE_NO_PAD.encode(signature)).into())
    }
}

#[cfg(test)]
mod tests {
    use super::super::mock::{openssl, rsa_key};
    use super::*;

    fn open(contents: &[u8], passphrase: Option<&str>) -> Result<String, &'static str> {
        Key::open(contents, passphrase.map(SecretString::from).as_ref()).map(|key| key.fingerprint)
    }

    #[test]
    fn every_form_of_a_key_gives_openssls_fingerprint() {
        let hash = openssl(
            "dgst -sha256 -binary",
            &openssl("pkey -pubout -outform DER", rsa_key()),
        );
        let expected = Ok(format!("SHA256:{}", STANDARD.encode(hash)));
        for form in [
            "pkey",
            "rsa -traditional",
            "pkcs8 -topk8 -nocrypt -outform DER",
            "pkcs8 -topk8 -v2 aes-256-cbc -passout pass:sesame",
            "pkcs8 -topk8 -v2 des3 -passout pass:sesame",
            "pkcs8 -topk8 -v2 des3 -v2prf hmacWithSHA1 -passout pass:sesame",
        ] {
            assert_eq!(
                open(&openssl(form, rsa_key()), Some("sesame")),
                expected,
                "{form}"
            );
        }
        let from_windows = format!(
            "\u{feff}{}",
            String::from_utf8_lossy(rsa_key()).replace('\n', "\r\n")
        );
        assert_eq!(open(from_windows.as_bytes(), None), expected);
    }

    #[test]
    fn each_wrong_key_gets_its_own_advice() {
        let locked = openssl(
            "pkcs8 -topk8 -v2 aes-256-cbc -passout pass:sesame",
            rsa_key(),
        );
        assert_eq!(open(&locked, None), Err(NO_PASSPHRASE));
        assert_eq!(open(&locked, Some("barley")), Err(WRONG_PASSPHRASE));
        assert_eq!(open(&rsa_key()[..900], None), Err(NOT_A_KEY));
        assert_eq!(open(b"\xff\xfe-\0-\0", None), Err(UTF16));
        for (command, advice) in [
            ("pkey -pubout", PUBLIC),
            (
                "rsa -traditional -aes128 -passout pass:sesame",
                OLD_ENCRYPTION,
            ),
            (
                "pkcs8 -topk8 -v1 PBE-SHA1-3DES -passout pass:sesame",
                OLD_ENCRYPTION,
            ),
            (
                "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256",
                NOT_RSA,
            ),
            ("genrsa 1024", WRONG_SIZE),
        ] {
            assert_eq!(
                open(&openssl(command, rsa_key()), Some("sesame")),
                Err(advice),
                "{command}"
            );
        }
    }
}
