//! A dbt project: a nightly job, another run after some merges, and a schema for each pull request.

use jiff::{SignedDuration, Timestamp};

use super::WAREHOUSE;
use super::calendar::Calendar;
use crate::{Account, DynamicTable, Feed, Load, Table, Task, Way};

/// In the order in which a run builds them.
const MODELS: [(&str, Way); 8] = [
    ("STAGING.CUSTOMERS", Way::Rebuild),
    ("STAGING.ORDERS", Way::Rebuild),
    ("STAGING.EVENTS", Way::Append),
    ("MARTS.CUSTOMERS", Way::Rebuild),
    ("MARTS.ORDERS", Way::Rebuild),
    ("MARTS.SESSIONS", Way::Append),
    ("MARTS.PRICES", Way::Update),
    ("MARTS.REVENUE", Way::Rebuild),
];
const LAST_MODEL: &str = "ANALYTICS.MARTS.REVENUE";
const DASHBOARD: &str = "ANALYTICS.MARTS.REVENUE_BY_DAY";

pub fn add(account: &mut Account, calendar: &mut Calendar) {
    let days = calendar.days().into_iter();
    let mut runs = Vec::from_iter(days.map(|day| day + calendar.minutes(240..255)));
    runs.extend(calendar.at_work(2));
    runs.sort();
    for (model, way) in MODELS {
        runs.iter_mut().for_each(|at| *at += calendar.minutes(1..5));
        add_model(account, calendar, &format!("ANALYTICS.{model}"), way, &runs);
    }
    let dashboard = DynamicTable::new(DASHBOARD, WAREHOUSE).reads(LAST_MODEL);
    account.add_dynamic_table(dashboard.target_lag(SignedDuration::from_hours(1)));
    for at in runs.into_iter().filter(|at| calendar.future.contains(at)) {
        // A dynamic table starts from scratch when its input is replaced.
        account.at(at, |account| _ = account.reinitialize(DASHBOARD));
    }
    for (number, opened) in calendar.future_at_work(7).into_iter().enumerate() {
        plan_pull_request(account, calendar, number, opened);
    }
}

fn add_model(
    account: &mut Account,
    calendar: &mut Calendar,
    name: &str,
    way: Way,
    builds: &[Timestamp],
) {
    let size = calendar.random.i64(5_000..500_000);
    let mut previous = calendar.with_history().start - SignedDuration::from_hours(24);
    let load = |(count, at): (i64, &Timestamp)| {
        let hours = at.duration_since(std::mem::replace(&mut previous, *at));
        let rows = match way {
            Way::Rebuild => size + size * count / 300,
            _ => size * hours.as_hours() * calendar.random.i64(80..120) / 2400 + 1,
        };
        Load { at: *at, rows }
    };
    let feed = Feed {
        loads: (0..).zip(builds).map(load).collect(),
        way,
        ..Feed::default()
    };
    account
        .add_table(Table::new(name))
        .play_feed(name, &feed, calendar.future.end);
    if way == Way::Rebuild {
        return;
    }
    // An incremental model goes through a table that lasts a few minutes.
    for at in builds.iter().filter(|at| calendar.future.contains(at)) {
        let [made, dropped] = [(); 2].map(|()| format!("{name}__DBT_TMP"));
        account
            .at(*at - SignedDuration::from_mins(3), move |account| {
                account.add_table(Table::new(&made));
            })
            .at(*at, move |account| _ = account.drop(&dropped));
    }
}

/// Each push builds the models, and deploys tasks that nobody resumes. The merge drops the schema.
fn plan_pull_request(
    account: &mut Account,
    calendar: &mut Calendar,
    number: usize,
    opened: Timestamp,
) {
    let schema = format!("ANALYTICS.PR_{}", 100 + number);
    let mut at = opened;
    for _ in 0..calendar.random.u8(1..5) {
        let schema = schema.clone();
        account.at(at, move |account| {
            for (model, _) in MODELS {
                account.add_table(Table::new(&format!("{schema}.{}", model.replace('.', "_"))));
            }
            for task in ["EXPORT_ORDERS", "EXPORT_REVENUE", "PRUNE"] {
                let task = Task::new(&format!("{schema}.{task}")).schedule("60 MINUTE");
                account.add_task(task.reads("MARTS_ORDERS").never_resumed());
            }
        });
        at += calendar.minutes(30..20 * 60);
    }
    account.at(at, move |account| _ = account.drop(&schema));
}
