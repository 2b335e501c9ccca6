//! Pushes alerts to Alertmanager's v2 API, for people without Prometheus.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use frostwatch_core::base::{Span, Time};
use frostwatch_core::findings::Finding;
use frostwatch_core::model::Kind;
use jiff::Timestamp;
use reqwest::Url;
use serde::Serialize;
use tokio::sync::watch;

use super::incident_alerts::{
    INCIDENT, UPSTREAM_INCIDENT, UPSTREAM_PREFIX, alert_labels, notice_labels, short_fix,
};
use super::publisher::Published;
use super::rules::Links;
use super::view::{View, incident_path, object_path};
use crate::config::{Alertmanager, read_secret};

/// An alert that is not sent again ends by itself after this, so a restart within it resolves nothing.
const LEAST_LIFETIME: Span = Span::minutes(15);
const ALERTS_A_REQUEST: usize = 500;

type Labels = BTreeMap<String, String>;

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct Alert {
    labels: Labels,
    annotations: BTreeMap<&'static str, String>,
    starts_at: Timestamp,
    ends_at: Timestamp,
    #[serde(rename = "generatorURL")]
    generator_url: String,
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
pub async fn push(settings: Alertmanager, links: Links, pages: watch::Receiver<Arc<Published>>) {
    let members =
        settings
            .urls
            .iter()
            .map(async |url| match AlertmanagerPeer::new(url, &settings) {
                Ok(member) => member.serve(pages.clone(), &links, &settings).await,
                Err(error) => tracing::error!(%error, "cannot push to Alertmanager"),
            });
    futures_util::future::join_all(members).await;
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
        mut pages: watch::Receiver<Arc<Published>>,
        links: &Links,
        settings: &Alertmanager,
    ) {
        let resend = settings.resend;
        let firing = if settings.incidents {
            of_incidents
        } else {
            of_findings
        };
        let (mut resend_at, mut was_failing) = (tokio::time::Instant::now(), false);
        loop {
            let now = Time::from(Timestamp::now());
            let firing = firing(
                &pages.borrow_and_update(),
                links,
                now,
                now + LEAST_LIFETIME.max(resend * 4),
            );
            if tokio::time::Instant::now() >= resend_at || !firing.keys().eq(self.sent.keys()) {
                let sent = self.send(firing, now).await;
                if let Some(error) = sent.as_ref().err().filter(|_| !was_failing) {
                    let host = self.url.host_str();
                    tracing::error!(
                        host,
                        port = self.url.port(),
                        error = format!("{error:#}"),
                        "cannot push to Alertmanager; trying on"
                    );
                }
                was_failing = sent.is_err();
                let pause = if was_failing {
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

    /// What has ended is sent again and again until the member has taken it.
    async fn send(&mut self, mut firing: BTreeMap<Labels, Alert>, now: Time) -> Result<()> {
        for (labels, alert) in &mut self.sent {
            match firing.get_mut(labels) {
                Some(still) => still.starts_at = alert.starts_at,
                None => alert.ends_at = alert.ends_at.min(now.timestamp()).max(alert.starts_at),
            }
        }
        self.sent
            .retain(|_, alert| now - Time::from(alert.ends_at) < LEAST_LIFETIME);
        self.sent.extend(firing.clone());
        for alerts in Vec::from_iter(self.sent.values()).chunks(ALERTS_A_REQUEST) {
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
            ensure!(status.is_success(), "it answered {status}");
        }
        self.sent = firing;
        Ok(())
    }
}

fn of_incidents(
    page: &Published,
    links: &Links,
    starts: Time,
    ends: Time,
) -> BTreeMap<Labels, Alert> {
    let mut alerts = BTreeMap::new();
    for (account, incident) in page.views.iter().flat_map(|view| {
        view.incidents
            .open
            .iter()
            .map(|incident| (&view.account.label, incident))
    }) {
        let page = format!("{}/{}", links.pages, incident_path(account, &incident.id));
        let own = incident
            .alerts
            .iter()
            .map(|alert| (INCIDENT, "", alert_labels(account, alert)));
        let notices = incident.notices.iter().map(|notice| {
            (
                UPSTREAM_INCIDENT,
                UPSTREAM_PREFIX,
                notice_labels(account, notice),
            )
        });
        for (name, prefix, labels) in own.chain(notices) {
            let annotations = [
                ("summary", format!("{prefix}{}", incident.wording.summary)),
                (
                    "description",
                    incident.description(Some(&incident.wording.detail)),
                ),
                ("fix", short_fix(incident)),
                ("runbook_url", links.runbook(&incident.wording.runbook)),
                ("page_url", page.clone()),
            ];
            let labels = named(name, labels);
            let alert = Alert {
                labels: labels.clone(),
                annotations: annotations.into(),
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

fn of_findings(
    page: &Published,
    links: &Links,
    starts: Time,
    ends: Time,
) -> BTreeMap<Labels, Alert> {
    let findings = page
        .views
        .iter()
        .flat_map(|view| view.findings.iter().map(move |finding| (view, finding)));
    let alerts = findings
        .filter(|(_, finding)| finding.alerts())
        .map(|(view, finding)| alert(view, finding, links, starts, ends));
    alerts.map(|alert| (alert.labels.clone(), alert)).collect()
}

fn alert(view: &View, finding: &Finding, links: &Links, starts: Time, ends: Time) -> Alert {
    let labels = named(&finding.signal.alert_name(), view.labels(finding));
    let (account, what) = (&view.account.label, finding.signal.summary);
    let (summary, page) = match finding.id.kind {
        Kind::ACCOUNT => (
            format!("Account {account} {what}"),
            format!("{}/", links.pages),
        ),
        kind => (
            format!(
                "The {} {} in {account} {what}",
                kind.in_words(),
                finding.id.name.dotted()
            ),
            format!("{}/{}", links.pages, object_path(account, &finding.id)),
        ),
    };
    let annotations = [
        ("summary", summary),
        ("description", finding.message.clone()),
        ("fix", finding.fix.clone()),
        ("runbook_url", links.runbook(finding.signal.as_str())),
        ("page_url", page.clone()),
    ];
    Alert {
        labels,
        annotations: annotations.into(),
        starts_at: starts.timestamp(),
        ends_at: ends.timestamp(),
        generator_url: page,
    }
}
