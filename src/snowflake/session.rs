//! The tokens of a person who has signed in. They are held in memory only.

use frostwatch_core::query::SetupError;
use jiff::{SignedDuration, Timestamp};
use secrecy::{ExposeSecret, SecretString};

use super::reply::Reply;

/// The client of the integration `SNOWFLAKE$LOCAL_APPLICATION`, which Snowflake builds into accounts.
pub const CLIENT_ID: &str = "LOCAL_APPLICATION";
const DEFAULT_LIFE_SECONDS: u32 = 600;

#[derive(Default)]
pub struct Session {
    /// `None` until the person has signed in.
    access_token: Option<SecretString>,
    /// An administrator can switch these off, or make each good for one use.
    refresh_token: Option<SecretString>,
    renew_at: Timestamp,
}

impl Session {
    pub fn access_token(&self) -> Result<SecretString, SetupError> {
        let nobody = || SetupError("nobody has signed in".to_owned());
        self.access_token.clone().ok_or_else(nobody)
    }

    /// The refresh token, if it is time to use it.
    pub fn due_for_renewal(&self, now: Timestamp) -> Option<SecretString> {
        self.refresh_token.clone().filter(|_| now >= self.renew_at)
    }

    /// Several requests can be refused for one token, and only the first of them should have it renewed.
    pub fn note_refused(&mut self, token: &SecretString) {
        let current = self.access_token.as_ref().map(ExposeSecret::expose_secret);
        if current == Some(token.expose_secret()) {
            self.renew_at = Timestamp::MIN;
        }
    }

    /// Takes in the answer of the token endpoint.
    pub fn take(&mut self, reply: &Reply, now: Timestamp) -> Result<(), SetupError> {
        let Some(access_token) = reply.field("access_token") else {
            let code = reply.field("error").unwrap_or_default();
            // Asking again would only add failed logins to the person's record.
            if code == "invalid_grant" {
                self.refresh_token = None;
            }
            // Only these fields are quoted, as an answer of another shape could hold a token.
            let message = reply.field("message").or(reply.field("error_description"));
            let message = message.unwrap_or(format!("HTTP {} with no token", reply.status));
            return Err(refusal(&reply.scrub(&code), &reply.scrub(&message)));
        };
        let life = reply.field("expires_in").and_then(|text| text.parse().ok());
        let life = SignedDuration::from_secs(life.unwrap_or(DEFAULT_LIFE_SECONDS).into());
        self.renew_at = now.saturating_add(life * 3 / 4).unwrap_or(now);
        self.access_token = Some(access_token.into());
        if let Some(refresh_token) = reply.field("refresh_token") {
            self.refresh_token = Some(refresh_token.into());
        }
        Ok(())
    }
}

/// Why Snowflake did not sign a person in, and what they can do. `code` is OAuth's word for it.
pub fn refusal(code: &str, description: &str) -> SetupError {
    let advice = match code {
        "invalid_client" | "unauthorized_client" => {
            "A network policy may block this address, or the integration SNOWFLAKE$LOCAL_APPLICATION is disabled or \
             missing. Ask an administrator, or use a key or token"
        }
        "invalid_grant" => "The sign-in has expired. Run the command again",
        "access_denied" => {
            "If you declined, run the command again and allow it. Otherwise name a role with --role: by default \
             ACCOUNTADMIN, SECURITYADMIN and ORGADMIN cannot sign in this way"
        }
        _ => {
            "By default ACCOUNTADMIN, SECURITYADMIN and ORGADMIN cannot sign in this way. Name another role of yours \
             with --role, or with `role` in a configuration"
        }
    };
    // An error is cut at its end, and the advice must survive that.
    let said: String = [code, description.trim_end_matches('.')]
        .join(": ")
        .trim_matches([':', ' '])
        .chars()
        .take(160)
        .collect();
    SetupError(format!("Snowflake refused the sign-in ({said}). {advice}"))
}
