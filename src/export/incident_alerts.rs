//! An incident's alerts and notices, as Prometheus and Alertmanager get them.

use std::collections::{BTreeMap, BTreeSet};

use frostwatch_core::incidents::{Alert, Incident, Notice};
use frostwatch_core::signals::Severity;
use frostwatch_core::watch::{Metric, Sample, Series, metric};

use super::view::View;

pub const INCIDENT: &str = "SnowflakeIncident";
pub const UPSTREAM_INCIDENT: &str = "SnowflakeUpstreamIncident";
pub const UPSTREAM_PREFIX: &str = "Upstream of your objects: ";
/// It stands beside the labels that users choose, so it has a name that they will not.
pub const HELD_UP: &str = "frostwatch_held_up";
/// Chat and paging services cut or refuse a longer text.
const LONGEST_FIX: usize = 3000;

type Pairs = Vec<(String, String)>;

fn pairs<'a>(own: impl IntoIterator<Item = (&'a str, &'a str)>) -> Pairs {
    own.into_iter()
        .map(|(key, value)| (key.to_owned(), value.to_owned()))
        .collect()
}

pub fn alert_labels(account: &str, alert: &Alert) -> Pairs {
    let [database, schema, name, pipe] = alert.name.parts();
    let own = [
        ("account", account),
        ("severity", alert.severity.as_str()),
        ("kind", alert.kind.as_str()),
        ("database", database),
        ("schema", schema),
        ("name", name),
        ("owner", alert.owner.as_deref().unwrap_or_default()),
    ];
    let mut labels = pairs(
        own.into_iter()
            .chain((!pipe.is_empty()).then_some(("pipe", pipe))),
    );
    labels.extend(alert.labels.clone());
    labels
}

/// It has no database or owner, as the routes that match those are the cause's.
pub fn notice_labels(account: &str, notice: &Notice) -> Pairs {
    let mut labels = pairs([
        ("account", account),
        ("severity", notice.severity.as_str()),
        ("kind", notice.kind.as_str()),
        ("cause", &notice.cause),
    ]);
    labels.extend(notice.labels.clone());
    labels
}

pub fn short_fix(incident: &Incident) -> String {
    let fix = &incident.wording.fix;
    fix.cut(LONGEST_FIX, "The rest is on the incident's page.")
        .to_string()
}

/// One series for each name that an alert or a notice can look it up by.
fn put_text(view: &View, incident: &Incident, series: &mut Series<'_>) {
    let of_alerts = incident
        .alerts
        .iter()
        .map(|alert| (alert.kind, alert.name.parts(), ""));
    let of_notices = incident
        .notices
        .iter()
        .map(|notice| (notice.kind, [""; 4], notice.cause.as_str()));
    let (wording, fix) = (&incident.wording, short_fix(incident));
    for (kind, [database, schema, name, pipe], cause) in
        of_alerts.chain(of_notices).collect::<BTreeSet<_>>()
    {
        // What a notice's team has held up follows from a series of its own.
        let held_up = cause.is_empty().then(|| wording.held_up.clone());
        let description =
            incident.description(&incident.worded_detail, held_up.unwrap_or_default());
        let description = description.shown(view.alert_disclosure());
        let values = [
            kind.as_str(),
            database,
            schema,
            name,
            pipe,
            cause,
            &incident.id,
            &wording.summary,
            &description,
            &fix,
            &wording.runbook,
        ];
        series.put_with(&values, incident.worded_at);
    }
}

fn put_by_kind<T: Sample + Copy>(totals: &BTreeMap<String, T>, series: &mut Series<'_>) {
    totals
        .iter()
        .for_each(|(kind, total)| series.put_with(&[kind], *total));
}

pub const INCIDENT_METRICS: &[Metric<View>] = &[
    metric(
        "frostwatch_incident",
        &["severity", "kind", "database", "schema", "name", "owner"],
        "1 for each alert of an open incident. It also has the labels that the configuration gives its cause.",
        |_, view, series| {
            for alert in view
                .incidents
                .open
                .iter()
                .flat_map(|incident| &incident.alerts)
            {
                series.put_alone(&alert_labels(&view.account.label, alert), true);
            }
        },
    ),
    metric(
        "frostwatch_incident_downstream",
        &["severity", "kind", "cause"],
        "1 for each notice that something upstream is broken. It also has the labels of those who are told.",
        |_, view, series| {
            for notice in view
                .incidents
                .open
                .iter()
                .flat_map(|incident| &incident.notices)
            {
                series.put_alone(&notice_labels(&view.account.label, notice), true);
            }
        },
    ),
    metric(
        "frostwatch_incident_downstream_text",
        &["severity", "kind", "cause", HELD_UP],
        "Which of a team's objects an incident holds up, for the annotations of its notice. It also has the team's labels.",
        |_, view, series| {
            for incident in &view.incidents.open {
                for notice in &incident.notices {
                    let mut labels = notice_labels(&view.account.label, notice);
                    labels.push((
                        HELD_UP.to_owned(),
                        incident.held_up_for(&notice.labels).to_owned(),
                    ));
                    series.put_alone(&labels, incident.worded_at);
                }
            }
        },
    ),
    metric(
        "frostwatch_incident_text",
        &[
            "kind",
            "database",
            "schema",
            "name",
            "pipe",
            "cause",
            "id",
            "summary",
            "description",
            "fix",
            "runbook",
        ],
        "What an open incident says, for the annotations of alert rules. The value is when that last changed.",
        |_, view, series| {
            for incident in &view.incidents.open {
                put_text(view, incident, series);
            }
        },
    ),
    metric(
        "frostwatch_open_incidents",
        &["severity"],
        "Incidents that are open.",
        |_, view, series| {
            for severity in [Severity::Warning, Severity::Critical] {
                series.put_with(
                    &[severity.as_str()],
                    view.incidents
                        .open
                        .iter()
                        .filter(|incident| incident.severity() == severity)
                        .count(),
                );
            }
        },
    ),
    metric(
        "frostwatch_incidents_opened_total",
        &["kind"],
        "Incidents that have opened, by the kind of their first cause.",
        |_, view, series| put_by_kind(&view.incidents.totals.opened, series),
    ),
    metric(
        "frostwatch_incidents_closed_total",
        &["kind"],
        "Incidents that have closed, counted an hour later, when they can no longer reopen.",
        |_, view, series| put_by_kind(&view.incidents.totals.closed, series),
    ),
    metric(
        "frostwatch_incident_duration_seconds_total",
        &["kind"],
        "How long those incidents lasted in all, from first failure to recovery.",
        |_, view, series| put_by_kind(&view.incidents.totals.lasted, series),
    ),
];
