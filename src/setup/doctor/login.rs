//! The credential, the clock, and why a login is refused.

use frostwatch_core::base::Span;
use frostwatch_core::query::Error;

use super::exam::{Exam, Verdict};
use crate::setup::grants;
use crate::snowflake::{Credential, Identity};

/// Snowflake refuses a JWT whose clock is further off.
const MAX_SKEW: Span = Span::seconds(30);

pub fn identity(exam: &mut Exam<'_>, identity: &Identity) {
    let key = identity
        .fingerprint
        .as_ref()
        .map(|fingerprint| format!("The key opens. Its fingerprint is {fingerprint}"));
    let token = match exam.account.connection.credential {
        Credential::Browser => "The sign-in gave a token",
        _ => "The token can be read",
    };
    exam.ok("credential", key.unwrap_or_else(|| token.to_owned()));
    let signs = identity
        .jwt_subject
        .as_ref()
        .map(|subject| format!(", and signs as {subject}"))
        .unwrap_or_default();
    exam.ok(
        "account",
        format!("Frostwatch asks {}{signs}", identity.url),
    );
}

pub fn clock(exam: &mut Exam<'_>, skew: Option<Span>) {
    match skew {
        Some(skew) if skew.max(Span::ZERO - skew) > MAX_SKEW => {
            let side = if skew > Span::ZERO {
                "behind"
            } else {
                "ahead of"
            };
            let fix = "Set the clock with NTP. Frostwatch corrects for it, but its polls are timed by it.";
            exam.note(
                "clock",
                Verdict::Warn,
                format!("This machine is {skew} {side} Snowflake"),
                Some(fix.to_owned()),
            );
        }
        Some(_) => exam.ok(
            "clock",
            format!("This machine is within {MAX_SKEW} of Snowflake"),
        ),
        None => {}
    }
}

pub fn refused(exam: &mut Exam<'_>, error: &Error, identity: &Identity) {
    let user = grants::user(exam.account);
    let spelling = "SELECT CURRENT_ORGANIZATION_NAME() || '-' || CURRENT_ACCOUNT_NAME();";
    let fix = match (&identity.fingerprint, &identity.jwt_subject) {
        (Some(fingerprint), Some(subject)) if error.is_auth() => format!(
            "-- RSA_PUBLIC_KEY_FP must be {fingerprint}, and LOGIN_NAME the end of {subject}:\nDESC USER {user};\n\
                 -- If it is not, set the key from `openssl rsa -in KEY_FILE -pubout`:\n\
                 ALTER USER {user} SET RSA_PUBLIC_KEY = '<public key>';\n-- `account` must be what this gives:\n{spelling}"
        ),
        _ if error.is_auth() && matches!(exam.account.connection.credential, Credential::Browser) => {
            "The SQL API does not take the sign-in's token. Use a key, which `frostwatch init` makes.".to_owned()
        }
        _ if error.is_auth() => {
            "Issue a new token, and check that `authenticator` names its kind. \
                 By default an access token lasts 15 days, and needs a network policy on its user."
                .to_owned()
        }
        _ if error.to_string().contains("Role") => {
            format!("GRANT ROLE {} TO USER {user};", grants::role(exam.account))
        }
        _ => format!(
            "-- Check HTTPS_PROXY and the user's network policy. `account` must be what this gives:\n{spelling}"
        ),
    };
    exam.note("login", Verdict::Fail, error.to_string(), Some(fix));
}
