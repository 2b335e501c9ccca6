//! Tests a connection from its key to its cost, and says how to mend what is wrong.

use std::collections::BTreeSet;

use serde::Serialize;

use super::grants;
use super::role::{current_role, has_monitor_execution};
use crate::config::Account;
use crate::daemon::{self, Planner, Poller};
use crate::export::View;
use crate::model::{Collector, Kind, Newest, Object, Span, Status, spelled};
use crate::signals::counted;
use crate::snowflake::ident::quote_if_needed;
use crate::snowflake::{Error, Identity, table_of_default_pipe};

/// Snowflake refuses a JWT whose clock is further off.
const MOST_SKEW: Span = Span::seconds(30);
const MOST_NAMED: usize = 20;

spelled! {
    pub enum Verdict {
        Ok = "ok",
        Warn = "warn",
        Fail = "fail",
    }
}

#[derive(Serialize)]
pub struct Step {
    pub account: String,
    pub check: &'static str,
    pub status: Verdict,
    pub message: String,
    pub fix: Option<String>,
}

struct Exam<'a> {
    account: &'a Account,
    steps: Vec<Step>,
}

pub async fn examine(poller: &Poller) -> Vec<Step> {
    let mut exam = Exam {
        account: &poller.account,
        steps: Vec::new(),
    };
    let identity = poller.source.client.identity();
    exam.identity(&identity);
    let login = current_role(&poller.source).await;
    exam.clock(
        poller
            .source
            .client
            .clock_skew()
            .map(|skew| Span(skew.as_millis().try_into().unwrap_or(i64::MAX))),
    );
    match login {
        Err(error) => exam.refused(&error, &identity),
        Ok(role) => {
            exam.ok(
                "login",
                format!(
                    "Snowflake accepts the user, with the role {}",
                    quote_if_needed(&role)
                ),
            );
            exam.monitor_execution(&role, has_monitor_execution(&poller.source, &role).await);
            let (view, role) = (daemon::poll_once(poller).await, quote_if_needed(&role));
            exam.visibility(&view);
            exam.missing_grants(&view, &role);
            exam.collectors(&view);
            exam.warehouses(&view, &role);
        }
    }
    exam.steps
}

impl Exam<'_> {
    fn note(&mut self, check: &'static str, status: Verdict, message: String, fix: Option<String>) {
        self.steps.push(Step {
            account: self.account.label.clone(),
            check,
            status,
            message,
            fix,
        });
    }

    fn ok(&mut self, check: &'static str, message: String) {
        self.note(check, Verdict::Ok, message, None);
    }

    fn identity(&mut self, identity: &Identity) {
        let key = identity
            .fingerprint
            .as_ref()
            .map(|fingerprint| format!("The key opens. Its fingerprint is {fingerprint}"));
        self.ok(
            "credential",
            key.unwrap_or_else(|| "The token can be read".to_owned()),
        );
        let signs = identity
            .jwt_subject
            .as_ref()
            .map(|subject| format!(", and signs as {subject}"))
            .unwrap_or_default();
        self.ok(
            "account",
            format!("Frostwatch asks {}{signs}", identity.url),
        );
    }

    fn clock(&mut self, skew: Option<Span>) {
        match skew {
            Some(skew) if skew.max(Span::ZERO - skew) > MOST_SKEW => {
                let side = if skew > Span::ZERO {
                    "behind"
                } else {
                    "ahead of"
                };
                let fix = "Set the clock with NTP. Frostwatch corrects for it, but its bursts are aligned by it.";
                self.note(
                    "clock",
                    Verdict::Warn,
                    format!("This machine is {skew} {side} Snowflake"),
                    Some(fix.to_owned()),
                );
            }
            Some(_) => self.ok(
                "clock",
                format!("This machine is within {MOST_SKEW} of Snowflake"),
            ),
            None => {}
        }
    }

    fn refused(&mut self, error: &Error, identity: &Identity) {
        let user = grants::user(self.account);
        let spelling = "SELECT CURRENT_ORGANIZATION_NAME() || '-' || CURRENT_ACCOUNT_NAME();";
        let fix = match (&identity.fingerprint, &identity.jwt_subject) {
            (Some(fingerprint), Some(subject)) if error.is_auth() => format!(
                "-- RSA_PUBLIC_KEY_FP must be {fingerprint}, and LOGIN_NAME the end of {subject}:\nDESC USER {user};\n\
                 -- If it is not, set the key from `openssl rsa -in KEY_FILE -pubout`:\n\
                 ALTER USER {user} SET RSA_PUBLIC_KEY = '<public key>';\n-- `account` must be what this gives:\n{spelling}"
            ),
            _ if error.is_auth() => {
                "Issue a new token, and check that `authenticator` names its kind. \
                 By default an access token lasts 15 days, and needs a network policy on its user."
                    .to_owned()
            }
            _ if error.to_string().contains("Role") => {
                format!("GRANT ROLE {} TO USER {user};", grants::role(self.account))
            }
            _ => format!(
                "-- Check HTTPS_PROXY and the user's network policy. `account` must be what this gives:\n{spelling}"
            ),
        };
        self.note("login", Verdict::Fail, error.to_string(), Some(fix));
    }

    fn monitor_execution(&mut self, role: &str, granted: Result<bool, Error>) {
        let fix = Some(format!(
            "GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE {};",
            quote_if_needed(role)
        ));
        match granted {
            Ok(true) => self.ok("grants", "The role has MONITOR EXECUTION".to_owned()),
            Ok(false) => {
                let message = "The role lacks MONITOR EXECUTION, so it sees only the runs of tasks that it has a grant on";
                self.note("grants", Verdict::Warn, message.to_owned(), fix);
            }
            Err(error) => self.note(
                "grants",
                Verdict::Warn,
                format!("The role's grants cannot be listed: {error}"),
                fix,
            ),
        }
    }

    fn visibility(&mut self, view: &View) {
        let counts = view
            .snapshot
            .counts()
            .into_iter()
            .filter(|(kind, ..)| *kind != Kind::Channel || self.account.channels);
        let seen: Vec<String> = counts
            .map(|(kind, count, _)| counted(count, &kind.in_words()))
            .collect();
        let message = format!("The role sees {}", seen.join(", "));
        if view.snapshot.headers().next().is_none() {
            self.note(
                "objects",
                Verdict::Warn,
                message,
                Some("Apply what `frostwatch grants` prints.".to_owned()),
            );
        } else {
            self.ok(
                "objects",
                format!("{message}. One that it has no grant on is not among them"),
            );
        }
    }

    fn missing_grants(&mut self, view: &View, role: &str) {
        let (snapshot, account) = (&view.snapshot, self.account);
        let grant = |what: String| format!("GRANT {what} TO ROLE {role};");
        let unseen = account.databases.iter().filter(|name| {
            snapshot.facts.databases.is_some() && snapshot.facts.database(name).is_none()
        });
        let unseen =
            unseen.map(|name| grant(format!("USAGE ON DATABASE {}", quote_if_needed(name))));
        self.lacks(
            Verdict::Fail,
            "database",
            "in `databases` cannot be seen",
            unseen,
        );

        let refused = snapshot.pipes.iter().filter(|pipe| pipe.status_denied);
        self.lacks(
            Verdict::Fail,
            "pipe",
            "will not give a status",
            refused.map(|pipe| grant(format!("MONITOR ON PIPE {}", pipe.name()))),
        );

        let unread = snapshot.history.loads.denied.iter();
        let unread = unread.map(|(table, error)| {
            format!(
                "-- {error}\n{}",
                grant(format!("REFERENCES ON TABLE {table}"))
            )
        });
        self.lacks(
            Verdict::Fail,
            "table",
            "will not give the loads of its pipes",
            unread,
        );

        // Snowflake gives one error for a default pipe that does not exist yet and for one that the role may not use.
        let silent = snapshot.channels.iter().filter(|channel| {
            view.health.is(Collector::Channels, Status::Ok)
                && channel.status.is_none()
                && channel
                    .name()
                    .pipe()
                    .and_then(table_of_default_pipe)
                    .is_some()
                && !account.policy.ignores(Kind::Channel, channel.name())
        });
        let silent: BTreeSet<_> = silent
            .filter_map(|channel| channel.table.as_ref())
            .collect();
        let silent = silent
            .into_iter()
            .map(|table| grant(format!("INSERT ON TABLE {table}")));
        self.lacks(
            Verdict::Warn,
            "table",
            "will not give a status for every channel; unless those are out of use, it takes a write privilege",
            silent,
        );

        let hidden = snapshot
            .dynamic_tables
            .iter()
            .filter(|table| table.suspended.is_none());
        let hidden =
            hidden.map(|table| grant(format!("MONITOR ON DYNAMIC TABLE {}", table.name())));
        self.lacks(
            Verdict::Fail,
            "dynamic table",
            "will not give a state",
            hidden,
        );

        let unreadable = account.checks.iter().filter(|check| {
            snapshot
                .history
                .freshness
                .get(&check.key)
                .is_some_and(|reading| matches!(reading.newest, Newest::Unreadable(_)))
        });
        let unreadable = unreadable.map(|check| {
            let is_dynamic = snapshot.dynamic_tables.get(&check.table).is_some();
            grants::readable(
                if is_dynamic { "DYNAMIC TABLE" } else { "TABLE" },
                &check.table,
                role,
            )
            .join(" ")
        });
        self.lacks(
            Verdict::Fail,
            "freshness check",
            "cannot be read; if the table and column are right, grants are missing",
            unreadable,
        );

        let sourceless = snapshot
            .streams
            .iter()
            .filter(|stream| stream.source.is_none() && stream.stale == Some(false));
        let sourceless = sourceless.map(|stream| {
            grant(format!(
                "REFERENCES ON TABLE <the source of {}>",
                stream.name()
            ))
        });
        self.lacks(
            Verdict::Warn,
            "stream",
            "will not name a source, which lineage and windows need; on a share it takes IMPORTED PRIVILEGES",
            sourceless,
        );
    }

    fn lacks(
        &mut self,
        status: Verdict,
        noun: &str,
        problem: &str,
        grants: impl Iterator<Item = String>,
    ) {
        let mut grants: Vec<String> = grants.collect();
        let count = grants.len();
        if count > MOST_NAMED {
            grants.splice(
                MOST_NAMED..,
                [format!("-- and {} more", count - MOST_NAMED)],
            );
        }
        if count > 0 {
            self.note(
                "grants",
                status,
                format!("{} {problem}", counted(count, noun)),
                Some(grants.join("\n")),
            );
        }
    }

    fn collectors(&mut self, view: &View) {
        let works: Vec<_> = view
            .health
            .iter()
            .filter(|(_, health)| health.status == Status::Ok)
            .map(|(one, _)| one.as_str())
            .collect();
        if !works.is_empty() {
            self.ok("collectors", format!("These work: {}", works.join(", ")));
        }
        for (collector, error) in view
            .health
            .iter()
            .filter_map(|(collector, health)| Some((collector, health.error.as_ref()?)))
        {
            let fix =
                "Mend what the error names. `frostwatch grants` prints all that the role needs.";
            self.note(
                "collectors",
                Verdict::Fail,
                format!("{collector}: {error}"),
                Some(fix.to_owned()),
            );
        }
    }

    fn warehouses(&mut self, view: &View, role: &str) {
        let account = self.account;
        let unseen = account
            .warehouse
            .iter()
            .chain(&account.ride_along)
            .filter(|name| view.snapshot.warehouse(name).is_none());
        let unseen = unseen.map(|name| {
            format!(
                "GRANT USAGE ON WAREHOUSE {} TO ROLE {role};",
                quote_if_needed(name)
            )
        });
        self.lacks(Verdict::Fail, "warehouse", "cannot be seen", unseen);
        let Some(name) = &account.warehouse else {
            let history = if account.ride_along.is_empty() {
                "are off"
            } else {
                "are only read while riding along"
            };
            return self.ok(
                "cost",
                format!("0 credits a day. With no warehouse, history and freshness {history}"),
            );
        };
        let Some(warehouse) = view.snapshot.warehouse(name) else {
            return;
        };
        let (plan, budget) = (
            Planner::default().plan(account, warehouse),
            account.daily_credit_budget,
        );
        let idle = warehouse
            .auto_suspend
            .map_or("never suspends".to_owned(), |idle| {
                format!("suspends after {idle}")
            });
        let cost = format!(
            "About {:.2} credits a day of a budget of {budget}: its size is {}, and it {idle}",
            plan.credits_a_day, warehouse.size
        );
        let fix = Some(format!(
            "-- Raise daily_credit_budget, or if the warehouse is Frostwatch's alone:\n\
             ALTER WAREHOUSE {} SET WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 60;",
            quote_if_needed(name)
        ));
        match plan.stretch {
            Some(1) => self.ok("cost", cost),
            Some(stretch) => self.note(
                "cost",
                Verdict::Warn,
                format!(
                    "{cost}. History is read only every {}",
                    account.poll.history * stretch
                ),
                fix,
            ),
            None => self.note(
                "cost",
                Verdict::Fail,
                format!("{cost}. Not one read of history fits the budget"),
                fix,
            ),
        }
    }
}
