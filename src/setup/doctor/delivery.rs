//! Whether the daemon could save its state and deliver its alerts.

use super::exam::{Step, Verdict};
use crate::config::Config;
use crate::export::push;
use crate::store;

/// These hold for all accounts, and are listed under the last.
pub async fn examine_delivery(config: &Config) -> Vec<Step> {
    let step = |check, outcome: Result<String, String>, fix: &str| Step {
        account: config
            .accounts
            .last()
            .map(|account| account.label.clone())
            .unwrap_or_default(),
        check,
        status: if outcome.is_ok() {
            Verdict::Ok
        } else {
            Verdict::Fail
        },
        fix: outcome.is_err().then(|| fix.to_owned()),
        message: outcome.unwrap_or_else(|problem| problem),
        report: None,
    };
    let mut steps = Vec::new();
    if let Some(folder) = config.daemon_state_dir() {
        let outcome = match store::test_writing(folder) {
            Ok(()) => Ok(format!("State can be saved in {}", folder.display())),
            Err(error) => Err(format!(
                "State cannot be saved in {}: {error}",
                folder.display()
            )),
        };
        steps.push(step(
            "state",
            outcome,
            "Let this user write there, or set state_dir to another folder.",
        ));
    }
    if let Some(settings) = &config.alertmanager {
        for outcome in push::test_members(settings).await {
            let outcome = outcome.map(|()| "Alertmanager takes alerts".to_owned());
            steps.push(step(
                "push",
                outcome,
                "Check the URLs and credentials in [alertmanager].",
            ));
        }
    }
    steps
}
