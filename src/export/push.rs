//! Pushes alerts to Alertmanager's v2 API, for people without Prometheus.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use frostwatch_core::base::{Span, Time};
use frostwatch_core::faults::Outcome;
use frostwatch_core::incidents::Incident;
use frostwatch_core::stored::{StateFile, StateSubject};
use jiff::Timestamp;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::incident_alerts::{
    INCIDENT, UPSTREAM_INCIDENT, UPSTREAM_PREFIX, alert_labels, notice_labels, short_fix,
};
use super::publisher::{Published, Publisher};
use super::push_health::PushFailure;
use super::rules::Links;
use super::view::{View, incident_path};
use crate::config::{Alertmanager, read_secret};
use crate::store::Store;

/// An alert that is neither sent again nor resolved ends after this, so that a dead daemon is no recovery.
const LIFETIME: Span = Span::days(7);
/// Failed attempts in a row, a few seconds apart, after which people are told.
const ATTEMPTS_BEFORE_ALERTING: u32 = 3;
const ALERTS_A_REQUEST: usize = 500;

type Labels = BTreeMap<String, String>;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    labels: Labels,
    annotations: BTreeMap<&'static str, String>,
    starts_at: Timestamp,
    ends_at: Timestamp,
    #[serde(rename = "generatorURL", skip_serializing_if = "String::is_empty")]
    generator_url: String,
}

/// The labels of what a member may hold as firing. Only this tells of an account that has left the configuration.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Pushed(BTreeSet<Labels>);

impl StateFile for Pushed {
    const NAME: &str = "pushed";
}

/// Keeps one member's [`Pushed`] in the state folder.
struct PushLog<'a> {
    store: &'a Store,
    name: String,
    saved: Pushed,
}

impl<'a> PushLog<'a> {
    fn open(store: &'a Store, member: usize) -> Self {
        let name = format!("alertmanager-{member}");
        let saved = store.load(&name, &StateSubject::default());
        Self {
            store,
            name,
            saved: saved.unwrap_or_default(),
        }
    }

    fn note<'b>(&mut self, labels: impl Iterator<Item = &'b Labels>) {
        let pushed = Pushed(labels.cloned().collect());
        if pushed != self.saved {
            self.store
                .save(&self.name, &StateSubject::default(), &pushed);
            self.saved = pushed;
        }
    }

    /// The alerts of accounts that are no longer watched under that name, as they are resolved.
    fn orphans(&self, page: &Published, now: Time) -> impl Iterator<Item = (Labels, Alert)> {
        let is_orphan = |labels: &&Labels| {
            let mut views = page.views.iter();
            !views.any(|view| labels.get("account") == Some(&view.account.label))
        };
        self.saved.0.iter().filter(is_orphan).map(move |labels| {
            let alert = Alert {
                labels: labels.clone(),
                annotations: [("outcome", Outcome::Dismissed.to_string())].into(),
                starts_at: now.timestamp(),
                ends_at: now.timestamp(),
                generator_url: String::new(),
            };
            (labels.clone(), alert)
        })
    }
}

/// One member of the cluster. Each is served on its own, so one that hangs delays no other.
struct AlertmanagerPeer {
    url: Url,
    http: reqwest::Client,
    token_file: Option<PathBuf>,
    /// What it may hold as firing.
    sent: BTreeMap<Labels, Alert>,
}

/// Runs until it is dropped.
pub async fn push(
    settings: Alertmanager,
    links: Links,
    publisher: Arc<Publisher>,
    store: Arc<Store>,
) {
    let members = settings.urls.iter().enumerate().map(async |(member, url)| {
        let report = |failure| publisher.push_health.report(member, failure);
        match AlertmanagerPeer::new(url, &settings) {
            Ok(peer) => {
                let log = PushLog::open(&store, member);
                peer.serve(&publisher, &links, log, settings.resend, report)
                    .await
            }
            Err(error) => report(Some(failure(url, &error))),
        }
    });
    futures_util::future::join_all(members).await;
}

/// Sends each member an empty list, which tests the address and the credentials and raises no alert.
pub async fn test_members(settings: &Alertmanager) -> Vec<Result<(), String>> {
    let members = settings.urls.iter().map(async |url| {
        let attempt = async { AlertmanagerPeer::new(url, settings)?.post(&[]).await };
        attempt.await.map_err(|error| failure(url, &error).reason)
    });
    futures_util::future::join_all(members).await
}

#[derive(Debug, thiserror::Error)]
#[error("it answered {0}")]
struct Refused(reqwest::StatusCode);

/// The URL can hold a password, so only its host and port are named.
fn failure(url: &Url, error: &anyhow::Error) -> PushFailure {
    let origin = url.origin().ascii_serialization();
    PushFailure {
        reason: format!("Alertmanager at {origin} takes no alerts: {error:#}"),
        is_refusal: error
            .downcast_ref()
            .is_some_and(|Refused(status)| !status.is_server_error()),
    }
}

impl AlertmanagerPeer {
    fn new(base: &Url, settings: &Alertmanager) -> Result<Self> {
        let mut url = base.clone();
        url.set_path(&format!(
            "{}/api/v2/alerts",
            base.path()
                .trim_end_matches('/')
                .trim_end_matches("/api/v2/alerts")
        ));
        let http = crate::http::client_for(&url)?.timeout(Duration::from_secs(10));
        Ok(Self {
            url,
            http: http.build()?,
            token_file: settings.bearer_token_file.clone(),
            sent: BTreeMap::new(),
        })
    }

    async fn serve(
        mut self,
        publisher: &Publisher,
        links: &Links,
        mut log: PushLog<'_>,
        resend: Span,
        report: impl Fn(Option<PushFailure>),
    ) {
        let mut pages = publisher.subscribe();
        // An earlier process may have ended before it could resolve these.
        let page = publisher.latest();
        let (now, ends) = period(&page);
        self.sent = alerts_of(&page, links, now, ends, |view| {
            let closed_lately =
                |incident: &&Incident| incident.closed_at.is_some_and(|at| now - at < LIFETIME);
            view.incidents.all().filter(closed_lately).collect()
        });
        self.sent.extend(log.orphans(&page, now));
        drop(page);
        let (mut resend_at, mut failures) = (tokio::time::Instant::now(), 0);
        loop {
            let page = pages.borrow_and_update().clone();
            let (now, ends) = period(&page);
            let firing = alerts_of(&page, links, now, ends, |view| {
                view.incidents.open.iter().collect()
            });
            if self.sent.keys().any(|labels| !firing.contains_key(labels)) {
                self.add_outcomes(alerts_of(&page, links, now, ends, |view| {
                    view.incidents.just_closed.iter().collect()
                }));
            }
            drop(page);
            if tokio::time::Instant::now() >= resend_at || !firing.keys().eq(self.sent.keys()) {
                log.note(self.sent.keys().chain(firing.keys()));
                let failed = self
                    .send(firing, now)
                    .await
                    .err()
                    .map(|error| failure(&self.url, &error));
                failures = if failed.is_some() { failures + 1 } else { 0 };
                if let Some(failed) = failed.as_ref().filter(|_| failures == 1) {
                    tracing::error!(
                        reason = failed.reason,
                        "cannot push to Alertmanager; trying on"
                    );
                }
                report(failed.filter(|_| failures >= ATTEMPTS_BEFORE_ALERTING));
                let pause = if failures > 0 {
                    resend.min(Span::seconds(5))
                } else {
                    resend
                };
                resend_at = tokio::time::Instant::now() + Duration::from(pause);
            }
            if let Ok(Err(_)) = tokio::time::timeout_at(resend_at, pages.changed()).await {
                return;
            }
        }
    }

    /// A resolution says why its incident closed.
    fn add_outcomes(&mut self, closed: BTreeMap<Labels, Alert>) {
        for (labels, closed) in closed {
            if let Some(sent) = self.sent.get_mut(&labels) {
                sent.annotations = closed.annotations;
            }
        }
    }

    /// What has ended is sent again and again until the member has taken it.
    async fn send(&mut self, mut firing: BTreeMap<Labels, Alert>, now: Time) -> Result<()> {
        for (labels, alert) in &mut self.sent {
            match firing.get_mut(labels) {
                Some(still) => still.starts_at = alert.starts_at,
                None => alert.ends_at = alert.ends_at.min(now.timestamp()).max(alert.starts_at),
            }
        }
        self.sent
            .retain(|_, alert| now - Time::from(alert.ends_at) < LIFETIME);
        self.sent.extend(firing.clone());
        for alerts in Vec::from_iter(self.sent.values()).chunks(ALERTS_A_REQUEST) {
            self.post(alerts).await?;
        }
        self.sent = firing;
        Ok(())
    }

    async fn post(&self, alerts: &[&Alert]) -> Result<()> {
        let mut request = self.http.post(self.url.clone()).json(alerts);
        if let Some(file) = &self.token_file {
            request =
                request.bearer_auth(secrecy::ExposeSecret::expose_secret(&read_secret(file)?));
        }
        let status = request
            .send()
            .await
            .map_err(reqwest::Error::without_url)?
            .status();
        ensure!(status.is_success(), Refused(status));
        Ok(())
    }
}

/// When an alert that is sent now starts and expires. The host's clock can be wrong either way, so the start is the
/// earlier of its time and Snowflake's, and the expiry counts from the later.
fn period(page: &Published) -> (Time, Time) {
    let host = Time::from(Timestamp::now());
    let answers = page
        .views
        .iter()
        .filter(|view| !view.activity.is_unanswered);
    let snowflake = answers
        .filter_map(|view| view.snapshot.as_of.known())
        .max()
        .unwrap_or(host);
    (host.min(snowflake), host.max(snowflake) + LIFETIME)
}

fn alerts_of(
    page: &Published,
    links: &Links,
    starts: Time,
    ends: Time,
    incidents: impl Fn(&View) -> Vec<&Incident>,
) -> BTreeMap<Labels, Alert> {
    let mut alerts = BTreeMap::new();
    let views = page.views.iter();
    for (view, incident) in views.flat_map(|view| {
        incidents(view)
            .into_iter()
            .map(move |incident| (view, incident))
    }) {
        let account = &view.account.label;
        let page = format!("{}/{}", links.pages, incident_path(account, &incident.id));
        let own = incident.alerts.iter().map(|alert| {
            (
                INCIDENT,
                "",
                alert_labels(account, alert),
                incident.wording.held_up.clone(),
            )
        });
        let notices = incident.notices.iter().map(|notice| {
            (
                UPSTREAM_INCIDENT,
                UPSTREAM_PREFIX,
                notice_labels(account, notice),
                incident.held_up_for(&notice.labels).into(),
            )
        });
        for (name, prefix, labels, held_up) in own.chain(notices) {
            let description = incident.description(&incident.wording.detail, held_up);
            let annotations = [
                ("summary", format!("{prefix}{}", incident.wording.summary)),
                ("description", description.shown(view.alert_disclosure())),
                ("fix", short_fix(incident)),
                ("runbook_url", links.runbook(&incident.wording.runbook)),
                ("page_url", page.clone()),
            ];
            let outcome = incident
                .outcome
                .map(|outcome| ("outcome", outcome.to_string()));
            let labels = named(name, labels);
            let alert = Alert {
                labels: labels.clone(),
                annotations: annotations.into_iter().chain(outcome).collect(),
                starts_at: starts.timestamp(),
                ends_at: ends.timestamp(),
                generator_url: page.clone(),
            };
            alerts.insert(labels, alert);
        }
    }
    alerts
}

/// Prometheus leaves out empty labels, so these do too.
fn named(alert: &str, labels: Vec<(String, String)>) -> Labels {
    let filled = labels.into_iter().filter(|(_, value)| !value.is_empty());
    filled
        .chain([("alertname".to_owned(), alert.to_owned())])
        .collect()
}
