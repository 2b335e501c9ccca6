//! How long each page takes with 100,000 objects and 10,000 stored incidents. See docs/pages.md.

use std::collections::BTreeMap;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use frostwatch::for_benchmarks::{Activity, Clock, Publisher, Server, View, Web};
use frostwatch_core::base::{ObjectName, Span, Time};
use frostwatch_core::faults::FaultId;
use frostwatch_core::incidents::{Cause, Incident, Record, assess_once};
use frostwatch_core::kinds::table::learning::{Allowances, Learner, Reading};
use frostwatch_core::kinds::table::listing::{Table, Tables};
use frostwatch_core::kinds::task::model::{Task, TaskCode};
use frostwatch_core::model::{
    AccountSettings, Header, Health, Lineage, Listing, Object, ObjectId, Policy, Rule, Snapshot,
    Thresholds,
};
use frostwatch_core::signals::Context;

/// Each task has a table.
const TASKS: usize = 50_000;
const CHAIN: usize = 10;
const DATABASES: usize = 50;
/// The first task of one chain in this many is suspended.
const CHAINS_A_FAULT: usize = 10;
const CLOSED: usize = 10_000;
/// With this many each, the record holds the most findings that it keeps.
const FINDINGS_AN_INCIDENT: usize = 20;
const REQUESTS: usize = 5;
const TARGET: Duration = Duration::from_millis(200);

fn name(prefix: &str, number: usize) -> ObjectName {
    let database = format!("DB_{:02}", number / CHAIN % DATABASES);
    ObjectName::new(&database, "PIPELINES", &format!("{prefix}_{number}"))
}

fn header(prefix: &str, number: usize, now: Time) -> Header {
    Header {
        name: name(prefix, number),
        owner: Some(format!("ROLE_{}", number / CHAIN % 20).into()),
        has_database_role: false,
        created_on: Some(now - Span::days(100)),
        seen_at: now,
    }
}

/// Every chain starts from table 0, so all of the account is downstream of that.
fn task(number: usize, now: Time) -> Task {
    let source = if number.is_multiple_of(CHAIN) {
        0
    } else {
        number
    };
    let body = format!(
        "INSERT INTO {} SELECT * FROM {}",
        name("TABLE", number + 1),
        name("TABLE", source)
    );
    let is_suspended = number.is_multiple_of(CHAIN * CHAINS_A_FAULT);
    // Tasks that were suspended together would be one incident.
    let earlier_by = Span::minutes(15) * (number / CHAIN / CHAINS_A_FAULT) as i64;
    let header = header("TASK", number, now);
    Task {
        code: Arc::new(TaskCode::read(&header.name, &body, None)),
        header,
        suspended: Some(is_suspended),
        schedule: Some(Arc::new("5 MINUTE".to_owned().into())),
        last_suspended_on: is_suspended.then_some(now - Span::HOUR - earlier_by),
        ..Task::default()
    }
}

/// Four weeks of hourly loads.
fn learner(now: Time) -> Learner {
    let reading = |hour: i64| Reading {
        at: now - Span::hours(28 * 24 - hour),
        rows: hour as u64 * 1000,
        ..Reading::default()
    };
    let allowances = Allowances {
        poll_interval: Span::HOUR,
        abandoned_after: Span::days(7),
        holidays: &[],
        stagger: 0,
    };
    let mut learner = Learner::new(reading(0));
    (1..=28 * 24).for_each(|hour| learner.observe(reading(hour), &allowances));
    learner
}

fn account() -> Result<AccountSettings> {
    let rule = |team: usize| Rule {
        pattern: format!("DB_{team:02}.*"),
        labels: BTreeMap::from([("team".to_owned(), format!("squad{team}"))]),
        ..Rule::default()
    };
    Ok(AccountSettings {
        label: "prod".to_owned(),
        policy: Policy::new(Thresholds::default(), (0..DATABASES).map(rule).collect())?,
        ..AccountSettings::default()
    })
}

fn closed(like: &Incident, number: usize, now: Time) -> Arc<Incident> {
    let mut incident = like.clone();
    let closed_at = now - Span::minutes(10) * (CLOSED - number) as i64;
    (incident.id, incident.started_at, incident.closed_at) = (
        format!("closed-{number}"),
        closed_at - Span::HOUR,
        Some(closed_at),
    );
    incident.cause = Cause::object(Task::KIND, &name("TASK", number));
    for member in like.members.values().take(1) {
        let id = |step| FaultId::flow_of(&ObjectId::new(Task::KIND, &name("TASK", number + step)));
        incident.members.0 = (0..FINDINGS_AN_INCIDENT)
            .map(|step| (id(step), member.clone()))
            .collect();
    }
    Arc::new(incident)
}

fn view() -> Result<View> {
    let (now, account, health) = (
        Time::from(jiff::Timestamp::now()),
        account()?,
        Health::default(),
    );
    let learner = Box::new(learner(now));
    let table = |number| Table {
        header: header("TABLE", number, now),
        learner: learner.clone(),
        ..Table::default()
    };
    let mut snapshot = Snapshot::default()
        .with_objects(Listing::whole(
            (0..TASKS).map(|number| task(number, now)).collect(),
        ))
        .with_part(Tables {
            listed: Listing::whole((0..TASKS).map(table).collect()),
            ..Tables::default()
        });
    snapshot.as_of = now;
    let lineage = Lineage::of(&snapshot);
    let context = Context::new(&account, &snapshot, &lineage, &health);
    let (faults, incidents) = assess_once(&context);
    let like = incidents.open.first().context("no incident is open")?;
    let record = Record {
        incidents: (0..CLOSED)
            .map(|number| closed(like, number, now))
            .collect(),
    };
    Ok(View {
        disclosure: frostwatch_core::model::Disclosure::Masked,
        account: Arc::new(account),
        snapshot,
        lineage: Arc::new(lineage),
        unlisted: Arc::default(),
        findings: faults.findings(),
        faults: Arc::new(faults),
        incidents: incidents.with_record(record),
        health,
        clock: Clock::System,
        activity: Activity {
            is_ready: true,
            ..Activity::default()
        },
        statuses: Default::default(),
        audit: Arc::default(),
    })
}

#[tokio::main]
async fn main() -> Result<ExitCode> {
    let view = view()?;
    println!(
        "{} objects, {} open incidents and {CLOSED} closed",
        TASKS * 2,
        view.incidents.open.len()
    );
    let open = format!("incident?account=prod&id={}", view.incidents.open[0].id);
    let publisher = Arc::<Publisher>::default();
    publisher.expect(&["prod".to_owned()]);
    publisher.publish(view);
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(Server::new(&Web::default(), publisher)?.serve(listener));

    let object = |kind, name| {
        format!("account=prod&kind={kind}&database=DB_00&schema=PIPELINES&name={name}")
    };
    let pages = [
        ("Status", String::new()),
        ("All closed incidents", "?closed=100".to_owned()),
        ("All objects", "?objects=1000".to_owned()),
        ("A team", "?label=team%3Dsquad7".to_owned()),
        (
            "An owner in a database",
            "?database=DB_07&owner=ROLE_7".to_owned(),
        ),
        ("A search for a label's value", "?q=squad7".to_owned()),
        ("A search by glob", "?q=DB_01.*".to_owned()),
        ("A search that finds nothing", "?q=no+such+thing".to_owned()),
        ("An open incident", open),
        (
            "The oldest incident",
            "incident?account=prod&id=closed-0".to_owned(),
        ),
        ("A task", format!("object?{}", object("task", "TASK_0"))),
        (
            "The table that feeds all",
            format!("object?{}", object("table", "TABLE_0")),
        ),
        (
            "A runbook",
            format!("runbooks/task_suspended?{}", object("task", "TASK_0")),
        ),
    ];
    let (client, mut is_met) = (frostwatch_sim::loopback_client().build()?, true);
    println!("\n| Page | Median of {REQUESTS} | Slowest |\n|---|---|---|");
    for (title, path) in pages {
        let mut times = Vec::new();
        for _ in 0..REQUESTS {
            let start = Instant::now();
            let answer = client
                .get(format!("http://{address}/{path}"))
                .send()
                .await?;
            answer.error_for_status()?.bytes().await?;
            times.push(start.elapsed());
        }
        times.sort();
        let (median, slowest) = (times[REQUESTS / 2], times[REQUESTS - 1]);
        println!(
            "| {title} | {} ms | {} ms |",
            median.as_millis(),
            slowest.as_millis()
        );
        is_met &= median <= TARGET;
    }
    println!(
        "\nThe target of {TARGET:?} is {}.",
        if is_met { "met" } else { "missed" }
    );
    Ok(if is_met {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
