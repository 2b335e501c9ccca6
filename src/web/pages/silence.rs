//! The way to silence an incident's alerts in Alertmanager.

use frostwatch_core::incidents::Alert;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::export::{View, alert_labels};

pub struct Silence {
    /// Tells it from the incident's other alerts.
    pub title: String,
    pub matchers: String,
    /// Alertmanager's form, filled in. `None` if its address is not known.
    pub href: Option<String>,
}

impl Silence {
    /// It matches the severity too, so that a silenced warning still pages if it turns critical.
    pub fn of(view: &View, alert: &Alert) -> Self {
        let matcher = |(key, value): &(String, String)| {
            let value = value
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            format!("{key}=\"{value}\"")
        };
        let labels = alert_labels(&view.account.label, alert);
        let matchers: Vec<String> = labels
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(matcher)
            .collect();
        let matchers = format!("{{{}}}", matchers.join(", "));
        let filter = utf8_percent_encode(&matchers, NON_ALPHANUMERIC);
        let teams = alert.labels.values().map(|value| format!(" for {value}"));
        Self {
            title: format!("the {} alert{}", alert.severity, String::from_iter(teams)),
            href: view
                .account
                .alertmanager_url
                .as_ref()
                .map(|url| format!("{url}/#/silences/new?filter={filter}")),
            matchers,
        }
    }
}
