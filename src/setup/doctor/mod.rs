//! Tests a connection from its key to its cost, and says how to fix what is wrong.

mod access;
mod assumptions;
mod cost;
mod delivery;
mod entries;
mod exam;
mod future_grants;
mod login;
mod signs;
mod tables;
mod unknowns;

use exam::Exam;

pub use delivery::examine_delivery;
pub use exam::{Step, Verdict};

use super::role::{current_role, has_monitor_execution};
use crate::daemon::{self, Poller};
use crate::export::View;
use crate::store::Store;
use frostwatch_core::base::Span;
use frostwatch_core::base::ident::quote_if_needed;

pub async fn examine(poller: &Poller, store: &Store) -> Vec<Step> {
    let mut exam = Exam {
        account: &poller.account,
        steps: Vec::new(),
    };
    let identity = poller.client.identity();
    login::identity(&mut exam, &identity);
    let login = current_role(&poller.source).await;
    login::clock(
        &mut exam,
        poller
            .client
            .clock_skew()
            .map(|skew| Span(skew.as_millis().try_into().unwrap_or(i64::MAX))),
    );
    match login {
        Err(error) => login::refused(&mut exam, &error, &identity),
        Ok(role) => {
            exam.ok(
                "login",
                format!(
                    "Snowflake accepts the user, with the role {}",
                    quote_if_needed(&role)
                ),
            );
            access::monitor_execution(
                &mut exam,
                &role,
                has_monitor_execution(&poller.source, &role).await,
            );
            let (view, role) = (daemon::poll_once(poller).await, quote_if_needed(&role));
            access::visibility(&mut exam, &view);
            tables::learning(&mut exam, &view, store);
            entries::examine(&mut exam, &view, &role);
            access::missing_grants(&mut exam, &view, &role);
            future_grants::examine(&mut exam, &poller.source, &role).await;
            access::collectors(&mut exam, &view);
            let for_signs = signs::examine(&mut exam, &poller.source, &view, store, &role).await;
            cost::statements(&mut exam, &view, for_signs);
            cost::warehouses(&mut exam, &view, &role);
            let assumptions = assumptions::examine(&mut exam, &poller.source, &view).await;
            let unknowns = unknowns::examine(&mut exam, &poller.source, &view).await;
            exam.report(format!(
                "Frostwatch {}\n{assumptions}{unknowns}",
                env!("CARGO_PKG_VERSION")
            ));
        }
    }
    exam.steps
}

/// Only what the role sees, and what it lacks. It wakes no warehouse.
pub async fn examine_access(poller: &Poller, view: &View, role: &str) -> Vec<Step> {
    let mut exam = Exam {
        account: &poller.account,
        steps: Vec::new(),
    };
    access::visibility(&mut exam, view);
    access::monitor_execution(
        &mut exam,
        role,
        has_monitor_execution(&poller.source, role).await,
    );
    access::missing_grants(&mut exam, view, &quote_if_needed(role));
    exam.steps
}
