//! One account, as it was last judged.

use std::sync::Arc;

use frostwatch_core::base::{Span, Time};
use frostwatch_core::faults::{Faults, Finding};
use frostwatch_core::incidents::Incidents;
use frostwatch_core::model::{
    AccountSettings, Disclosure, FreshnessCheck, Health, Lineage, ObjectId, Roster, Snapshot,
};
use frostwatch_core::signals::Context;
use frostwatch_core::signs;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::status_cache::StatusCache;
use crate::clock::Clock;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-').remove(b'.');

#[derive(Clone)]
pub struct View {
    /// How much of Snowflake's errors whoever reads this view may see.
    pub disclosure: Disclosure,
    pub account: Arc<AccountSettings>,
    pub snapshot: Snapshot,
    pub lineage: Arc<Lineage>,
    /// The objects from before a restart that have not been listed since.
    pub unlisted: Arc<Roster>,
    pub faults: Arc<Faults>,
    /// The same, with one entry for each object, in the order of their ids.
    pub findings: Vec<Finding>,
    pub incidents: Incidents,
    pub statuses: StatusCache,
    pub health: Health,
    /// What the daemon lives by. A view can be read long after it was published, as when Snowflake hangs.
    pub clock: Clock,
    pub activity: Activity,
    /// As of the latest pass over the catalog. Empty before the first.
    pub audit: Arc<frostwatch_core::audit::Counts>,
}

/// What the daemon has done for the account.
#[derive(Clone, Copy, Debug, Default)]
pub struct Activity {
    /// The first poll has ended, however it went.
    pub is_ready: bool,
    /// Snowflake has answered since the start, and no finding from then is still waiting out its hold.
    pub is_settled: bool,
    /// When the latest state poll ended, however it went.
    pub listed_at: Option<Time>,
    /// When the latest state poll that got an answer ended.
    pub answered_at: Option<Time>,
    /// The latest state poll got no answer, or none has ended since the start.
    pub is_unanswered: bool,
    pub statements: u64,
    pub unreadable_values: u64,
    pub credits_total: f64,
    pub credits_last_day: f64,
    pub signs: signs::Summary,
    /// Whether the state was last saved without an error. `None` where none is kept.
    pub is_saving: Option<bool>,
}

impl Activity {
    /// The time by Snowflake's clock, which runs on while it gives no answer. `as_of` is that of its latest.
    pub fn snowflake_time(&self, as_of: Time, now: Time) -> Time {
        let answered = as_of.known().zip(self.answered_at);
        answered.map_or(now, |(as_of, answered_at)| as_of + (now - answered_at))
    }
}

impl View {
    /// For the text of alerts, through Prometheus and by push alike.
    pub fn alert_disclosure(&self) -> Disclosure {
        Disclosure::whole_if(self.account.error_text_in_metrics)
    }

    pub fn checks(&self) -> &[FreshnessCheck] {
        self.account.checks_in(&self.snapshot)
    }

    pub fn context(&self) -> Context<'_> {
        Context::new(&self.account, &self.snapshot, &self.lineage, &self.health)
    }

    pub fn now(&self) -> Time {
        self.clock.now().into()
    }

    /// Whether polls have been missed, as they are while Snowflake gives no answer at all.
    pub fn is_overdue(&self) -> bool {
        /// A poll of a large account takes a while.
        const SLACK: Span = Span::seconds(30);
        self.activity
            .listed_at
            .is_some_and(|at| self.now() - at > self.account.poll.state * 2 + SLACK)
    }

    /// A finding's labels in metrics. An empty value is the same as no label.
    pub fn labels(&self, finding: &Finding) -> Vec<(String, String)> {
        let [database, schema, name, pipe] = finding.id.name.parts();
        let cause = finding
            .cause
            .as_ref()
            .map(|cause| cause.name.to_string())
            .unwrap_or_default();
        let own = [
            ("account", self.account.label.as_str()),
            ("database", database),
            ("schema", schema),
            ("name", name),
            ("signal", finding.signal.as_str()),
            ("severity", finding.severity.as_str()),
            ("kind", finding.id.kind.as_str()),
            ("cause", &cause),
            ("owner", finding.owner.as_deref().unwrap_or_default()),
        ];
        let own = own
            .into_iter()
            .chain((!pipe.is_empty()).then_some(("pipe", pipe)));
        own.map(|(key, value)| (key.to_owned(), value.to_owned()))
            .chain(finding.labels.clone())
            .collect()
    }
}

/// An object's page, relative to the status page.
pub fn object_path(account: &str, id: &ObjectId) -> String {
    let [database, schema, name, pipe] = id.name.parts();
    let pairs = [
        ("account", account),
        ("kind", id.kind.as_str()),
        ("database", database),
        ("schema", schema),
        ("name", name),
    ];
    let pairs = pairs
        .into_iter()
        .chain((!pipe.is_empty()).then_some(("pipe", pipe)));
    let pairs: Vec<String> = pairs
        .map(|(key, value)| format!("{key}={}", utf8_percent_encode(value, ESCAPED)))
        .collect();
    format!("object?{}", pairs.join("&"))
}

/// An incident's page, relative to the status page.
pub fn incident_path(account: &str, id: &str) -> String {
    let [account, id] = [account, id].map(|text| utf8_percent_encode(text, ESCAPED));
    format!("incident?account={account}&id={id}")
}
