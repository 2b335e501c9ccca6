//! One HTTP response, read whole within the limits, and what it means when it is a refusal.

use std::cell::RefCell;
use std::io::{Cursor, Read};

use flate2::bufread::GzDecoder;
use frostwatch_core::query::{Error, scrubbed};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::limits;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// A longer body is not one of Snowflake's errors, and is not worth parsing as one.
const LONGEST_ERROR_BODY: usize = 1 << 20;

// Its state is large and aligned, so making it anew for each partition leaves glibc's heap full of holes.
thread_local! {
    static DECODER: RefCell<GzDecoder<Cursor<Vec<u8>>>> = RefCell::new(GzDecoder::new(Cursor::default()));
}

pub struct Reply {
    pub status: u16,
    pub body: String,
    /// What the request carried, to keep it out of errors.
    pub token: SecretString,
}

/// Why there is no reply.
pub enum Fault {
    Network(reqwest::Error),
    Cut,
    Lasting(Error),
}

impl Reply {
    pub async fn read(mut response: reqwest::Response, token: SecretString) -> Result<Self, Fault> {
        let too_large = || {
            Fault::Lasting(Error::TooLarge {
                what: "a response",
                limit: limits::RESPONSE,
            })
        };
        let announced =
            usize::try_from(response.content_length().unwrap_or(0)).unwrap_or(usize::MAX);
        if announced > limits::RESPONSE {
            return Err(too_large());
        }
        let mut bytes = Vec::with_capacity(announced);
        while let Some(chunk) = response.chunk().await.map_err(Fault::Network)? {
            if bytes.len() + chunk.len() > limits::RESPONSE {
                return Err(too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        // Partitions come gzipped whether or not a header says so.
        if bytes.starts_with(&GZIP_MAGIC) {
            bytes = gunzip(bytes, limits::UNZIPPED_RESPONSE)?;
        }
        let body = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        let text = body.trim();
        if response.status().is_success()
            && (text.is_empty() || text.starts_with('{') && !text.ends_with('}'))
        {
            return Err(Fault::Cut);
        }
        Ok(Self {
            status: response.status().as_u16(),
            body,
            token,
        })
    }

    /// A text field of a short JSON body.
    pub fn field(&self, name: &str) -> Option<String> {
        let body = Some(&self.body).filter(|body| body.len() <= LONGEST_ERROR_BODY)?;
        match serde_json::from_str::<Value>(body)
            .ok()?
            .get_mut(name)?
            .take()
        {
            Value::String(text) => Some(text),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// What the body says, in a few safe words.
    pub fn summary(&self) -> String {
        let text = self.body.trim_start();
        let summary = match self.field("message") {
            Some(message) => message,
            None if text.starts_with('<') => {
                format!("a web page that says \"{}\"", page_words(text))
            }
            None => text.chars().take(120).collect(),
        };
        self.scrub(&summary)
    }

    pub fn scrub(&self, text: &str) -> String {
        scrubbed(text, self.token.expose_secret())
    }

    pub fn into_error(self, advice_when_unauthorized: &'static str) -> Error {
        let code: String = self
            .scrub(&self.field("code").unwrap_or_default())
            .chars()
            .take(64)
            .collect();
        let advice = match self.status {
            422 if !code.is_empty() => {
                return Error::Statement {
                    code,
                    message: self.summary(),
                };
            }
            300..=399 => "redirects are not followed, so check `account` and `url`",
            401 => advice_when_unauthorized,
            403 => "check the account's network policy, any proxy, and that the SQL API is enabled",
            404 if code.is_empty() => "check `account` and `url`",
            407 => "check the user and password in HTTPS_PROXY",
            429 => "Snowflake is limiting requests, so poll less often",
            500.. => "check Snowflake's status and any proxy",
            _ => "",
        };
        Error::Http {
            status: self.status,
            code,
            message: self.summary(),
            advice,
        }
    }
}

fn gunzip(zipped: Vec<u8>, limit: usize) -> Result<Vec<u8>, Fault> {
    // The trailer gives the size, but is only a hint: a cut body ends in anything.
    let hint = zipped
        .last_chunk()
        .map_or(0, |size| u32::from_le_bytes(*size) as usize);
    let mut plain = Vec::with_capacity(hint.min(zipped.len().saturating_mul(100)).min(limit));
    let mut rest = Cursor::new(zipped);
    // A body can hold several gzip members.
    while rest.position() < rest.get_ref().len() as u64 && plain.len() <= limit {
        rest = DECODER.with_borrow_mut(|decoder| {
            decoder.reset(rest);
            let read = decoder
                .by_ref()
                .take((limit - plain.len()) as u64 + 1)
                .read_to_end(&mut plain);
            let rest = std::mem::take(decoder.get_mut());
            read.map(|_| rest).map_err(|_| Fault::Cut)
        })?;
    }
    if plain.len() > limit {
        return Err(Fault::Lasting(Error::TooLarge {
            what: "an unzipped response",
            limit,
        }));
    }
    Ok(plain)
}

/// The first text of a page, which is its title when it has one.
fn page_words(page: &str) -> String {
    let texts = page.split('<').filter_map(|piece| piece.split_once('>'));
    let mut prose = texts.filter(|(tag, text)| {
        !tag.starts_with("style") && !tag.starts_with("script") && !text.trim().is_empty()
    });
    prose
        .next()
        .map(|(_, text)| text.trim().chars().take(80).collect())
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::mock::gzip;
    use super::*;

    fn error(status: u16, body: &str) -> Error {
        Reply {
            status,
            body: body.into(),
            token: "tok-0123456789".into(),
        }
        .into_error("check the token")
    }

    #[test]
    fn page_is_reduced_to_its_title() {
        let page = "<!DOCTYPE html>\n<html><style>p {}</style><title>Blocked</title><body>Ask IT</body></html>";
        assert_eq!(
            error(404, page).to_string(),
            "HTTP 404: a web page that says \"Blocked\"; check `account` and `url`"
        );
    }

    #[test]
    fn failed_statement_keeps_snowflakes_code() {
        let error = error(
            422,
            r#"{"code": "002003", "message": "SQL compilation error:\nNo such thing."}"#,
        );
        assert!(error.is_statement() && error.is_missing_object() && !error.is_auth());
        assert_eq!(
            error.to_string(),
            "002003: SQL compilation error: No such thing."
        );
    }

    #[test]
    fn unzipping_stops_at_the_limit() {
        let zipped = gzip(&"0".repeat(1000));
        assert!(matches!(gunzip(zipped.clone(), 1000), Ok(plain) if plain.len() == 1000));
        assert!(matches!(
            gunzip(zipped.clone(), 999),
            Err(Fault::Lasting(Error::TooLarge { .. }))
        ));
        assert!(matches!(
            gunzip(zipped[..zipped.len() - 3].to_vec(), 1000),
            Err(Fault::Cut)
        ));
        assert!(matches!(gunzip(zipped.repeat(2), 2000), Ok(plain) if plain.len() == 2000));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_refusal_is_one_short_line(status in 300..600u16, start in "[<{]?", body in crate::testing::noise()) {
            let line = error(status, &(start + &body.repeat(40))).to_string();
            prop_assert!(line.chars().count() < 600 && !line.contains(char::is_control));
        }
    }
}
