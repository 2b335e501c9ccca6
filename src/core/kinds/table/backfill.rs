//! One read of `TABLE_DML_HISTORY`, which teaches on the first day what SHOW would take weeks to.

use foldhash::HashMap;

use super::learning::{Allowances, Hours, Learner, State};
use super::listing::Tables;
use crate::base::{ObjectName, Span, Time, ident};
use crate::model::{Collector, Snapshot, part};
use crate::query::{Error, Polled, Row, is_local_fault, timestamp_literal};
use crate::watch::{HistoryReader, Poll};

/// The view is up to this late.
const LATENCY: Span = Span::hours(6);
const LENGTH: Span = Span::days(29);
/// A grant can come later.
const RETRY_IF_REFUSED: Span = Span::DAY;
const RETRY_AFTER_OUTAGE: Span = Span::HOUR;
/// 7,000 tables that load every hour, or 170,000 that load daily.
const MAX_ROWS: usize = 5_000_000;

#[derive(Clone, Debug, Default)]
pub struct Backfill {
    retry_at: Option<Time>,
    /// The end of the time that was read. The next listing takes in `loads`.
    until: Option<Time>,
    loads: HashMap<ObjectName, Hours>,
}

part!(Backfill);

impl Backfill {
    pub fn is_waiting(&self, tables: &Tables) -> bool {
        self.until.is_some() && !tables.is_backfilled
    }

    pub fn teach(&self, name: &ObjectName, learner: &mut Learner, allowances: &Allowances<'_>) {
        if let Some((past, until)) = self.loads.get(name).zip(self.until) {
            learner.backfill(past.clone(), until - LENGTH..until, allowances);
        }
    }
}

/// Learning goes on without it, so no error of it is a failure.
pub const READER: HistoryReader = HistoryReader {
    collector: Collector::on_warehouse("table_history"),
    read: |poll, reads| {
        let (tables, now) = (poll.snapshot.part::<Tables>(), poll.snapshot.as_of);
        let last = poll.snapshot.part::<Backfill>();
        let is_wanted = reads.past_loads
            && !tables.is_backfilled
            && last.retry_at <= Some(now)
            && tables
                .plain()
                .any(|table| table.learner.state() == State::Learning);
        if !is_wanted {
            return None;
        }
        Some(Box::pin(async move {
            let until = (now - LATENCY).floor(Span::HOUR);
            let loads = read(poll, &reads.warehouse, until).await;
            if let Err(error) = &loads {
                tracing::info!(%error, "TABLE_DML_HISTORY cannot be read, so tables are learned from now on");
            }
            let pause = match &loads {
                Err(error) if !is_local_fault(error) => RETRY_AFTER_OUTAGE,
                _ => RETRY_IF_REFUSED,
            };
            Ok(Polled::whole(Snapshot::default().with_part(Backfill {
                retry_at: Some(now + pause),
                until: loads.is_ok().then_some(until),
                loads: loads.unwrap_or_default(),
            })))
        }))
    },
};

async fn read(
    poll: &Poll<'_>,
    warehouse: &str,
    until: Time,
) -> Result<HashMap<ObjectName, Hours>, Error> {
    const COLUMNS: [&str; 6] = [
        "DATABASE_NAME",
        "SCHEMA_NAME",
        "TABLE_NAME",
        "START_TIME",
        "ROWS_ADDED",
        "ROWS_REMOVED",
    ];
    let databases: Vec<String> = poll
        .account
        .databases
        .iter()
        .map(|name| ident::literal(name))
        .collect();
    let in_databases = match databases.is_empty() {
        true => String::new(),
        false => format!(" AND DATABASE_NAME IN ({})", databases.join(", ")),
    };
    let sql = format!(
        "SELECT {} FROM SNOWFLAKE.ACCOUNT_USAGE.TABLE_DML_HISTORY WHERE START_TIME >= {} AND START_TIME < {}{in_databases} \
         ORDER BY DATABASE_NAME, SCHEMA_NAME, TABLE_NAME LIMIT {MAX_ROWS}",
        COLUMNS.join(", "),
        timestamp_literal(until - LENGTH),
        timestamp_literal(until),
    );
    let answer = poll.source.on(warehouse, "table_history", &sql).await?;
    answer.require(&COLUMNS)?;
    let [database, schema, table, start, added, removed] = answer.columns(COLUMNS);
    let (tables, is_cut) = (
        poll.snapshot.part::<Tables>(),
        answer.row_count() >= MAX_ROWS,
    );
    let (mut loads, mut last) = (HashMap::<ObjectName, Hours>::default(), None);
    let mut take = |row: &Row<'_>| {
        let name = ObjectName::new(row.text(database)?, row.text(schema)?, row.text(table)?);
        let learner = &tables.get_plain(last.insert(name.clone()))?.learner;
        let (start, added, removed) = (
            row.timestamp(start)?.into(),
            row.integer(added)?,
            row.integer(removed)?,
        );
        // What SHOW will not show must not be expected of it.
        if (until - LENGTH..until).contains(&start) && (added != removed || learner.sees_updates())
        {
            let gained = (removed == 0).then_some(added as f64);
            loads
                .entry(name)
                .or_default()
                .add_load_in_hour(start, gained);
        }
        Some(())
    };
    answer.for_each(|row| _ = take(row)).await?;
    if let Some(partial) = last.filter(|_| is_cut) {
        loads.remove(&partial);
    }
    Ok(loads)
}
