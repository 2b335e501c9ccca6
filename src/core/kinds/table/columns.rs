//! The columns of the tables that pipelines read, so that an incident can name the one that was dropped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;

use crate::base::ident::quote;
use crate::base::{ObjectName, Scope, Span, Time};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::refreshes::Refreshes;
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::model::{
    Change, ChangeLog, Changed, Definitions, Failure, Kind, Lineage, Log, Object, ObjectId,
    RunError, Snapshot, Streak, part,
};
use crate::query::{Error, LOOKUPS_AT_ONCE, LookupLimits, Polled, Row, Source, unless_refused};
use crate::watch::Poll;

/// In each `poll.catalog`. Where that is too few, the tables take turns.
pub const MAX_STATEMENTS: usize = 20;
const MAX_TABLES: usize = 10_000;
/// SHOW COLUMNS stops there without a word, and a cut answer looks like dropped columns.
const MAX_ROWS: usize = 10_000;

#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub tables: BTreeMap<ObjectName, Arc<TableColumns>>,
    pub changes: ChangeLog,
    /// The scopes that have too many columns for one answer.
    pub too_wide: BTreeSet<Scope>,
    pub round_began: Option<Time>,
    pub sent_in_round: usize,
}

part!(Columns);

#[derive(Clone, Debug, Default)]
pub struct TableColumns {
    pub read_at: Time,
    /// A line for each, with its type after a tab. Empty if the table is gone or hidden.
    pub list: String,
}

impl TableColumns {
    fn by_name(&self) -> BTreeMap<&str, &str> {
        self.list
            .lines()
            .filter_map(|line| line.rsplit_once('\t'))
            .collect()
    }

    /// `None` if the table was not seen.
    pub fn has(&self, column: &str) -> Option<bool> {
        (!self.list.is_empty()).then(|| self.by_name().contains_key(column))
    }
}

pub fn dropped_column_text(column: &str) -> String {
    format!("The column {column} was dropped")
}

/// The tables that an object reads, through streams and views, and those that it writes.
pub fn tables_around<'a>(
    snapshot: &Snapshot,
    lineage: &'a Lineage,
    id: &ObjectId,
) -> Vec<&'a ObjectId> {
    const MOST: usize = 200;
    let views = &snapshot.part::<Definitions>().views;
    let mut found: Vec<&ObjectId> = lineage
        .inputs(id)
        .filter(|input| input.kind.is_read_by_sql())
        .collect();
    let mut next = 0;
    while let Some(input) = found.get(next).copied().filter(|_| next < MOST) {
        if passes_rows_on(input) || views.contains_key(&input.name) {
            let further: Vec<_> = lineage
                .inputs(input)
                .filter(|further| !found.contains(further))
                .collect();
            found.extend(further);
        }
        next += 1;
    }
    found.retain(|input| !passes_rows_on(input));
    found.extend(
        lineage
            .consumers(id)
            .filter(|output| id.kind == Task::KIND && output.kind == Kind::TABLE),
    );
    found
}

fn passes_rows_on(id: &ObjectId) -> bool {
    id.kind == crate::kinds::stream::model::Stream::KIND
}

/// The first round of a poll reads the tables that new errors are about, and the second those whose turn it is.
pub async fn look_up(poll: &Poll<'_>, limits: LookupLimits) -> Result<Polled<Snapshot>, Error> {
    let (old, now) = (poll.snapshot.part::<Columns>(), poll.snapshot.as_of);
    let mut columns = std::borrow::Cow::Borrowed(old);
    match (limits.max_age, old.round_began) {
        (None, _) => {
            let suspects = suspects(poll).into_iter().take(LOOKUPS_AT_ONCE);
            let reads = suspects.map(async |table| (read_table(poll.source, &table).await, table));
            for (list, table) in futures_util::future::join_all(reads).await {
                columns.to_mut().take(table, list?, now);
            }
        }
        // A command that polls once has nothing to compare them with.
        (Some(_), None) => columns.to_mut().round_began = Some(now),
        (Some(max_age), Some(began)) => {
            if now - began >= max_age {
                (columns.to_mut().round_began, columns.to_mut().sent_in_round) = (Some(now), 0);
            }
            if columns.sent_in_round < MAX_STATEMENTS {
                read_in_turn(poll, columns.to_mut()).await?;
            }
        }
    }
    Ok(Polled::whole(match columns {
        std::borrow::Cow::Borrowed(_) => Snapshot::default(),
        std::borrow::Cow::Owned(columns) => Snapshot::default().with_part(columns),
    }))
}

/// The tables around objects that have begun to miss a column or a table since those were read.
fn suspects(poll: &Poll<'_>) -> BTreeSet<ObjectName> {
    let (snapshot, mut suspects) = (poll.snapshot, BTreeSet::new());
    let known = &snapshot.part::<Columns>().tables;
    let mut consider = |kind, name, streak: &Streak, failure: Option<&Failure>| {
        let Some((began, failure)) = streak.began().zip(failure) else {
            return;
        };
        let error = RunError::of(failure.code.as_deref(), &failure.error);
        if matches!(error, RunError::MissingColumn(_) | RunError::Missing(_)) {
            let tables = tables_around(snapshot, poll.lineage, &ObjectId::new(kind, name));
            let is_unread = |table: &&ObjectId| {
                known
                    .get(&table.name)
                    .is_none_or(|known| known.read_at < began)
            };
            suspects.extend(
                tables
                    .into_iter()
                    .filter(is_unread)
                    .map(|table| table.name.clone()),
            );
        }
    };
    for (name, runs) in &snapshot.part::<Log<Runs>>().summaries {
        consider(Task::KIND, name, &runs.streak, runs.last_failure.as_deref());
    }
    for (name, refreshes) in &snapshot.part::<Log<Refreshes>>().summaries {
        consider(
            DynamicTable::KIND,
            name,
            &refreshes.streak,
            refreshes.last_failure.as_deref(),
        );
    }
    suspects
}

/// Sends a few statements, for the tables that have waited longest.
async fn read_in_turn(poll: &Poll<'_>, columns: &mut Columns) -> Result<(), Error> {
    const A_POLL: usize = 4;
    let (lineage, now) = (poll.lineage, poll.snapshot.as_of);
    let views = &poll.snapshot.part::<Definitions>().views;
    let read = lineage
        .nodes()
        .filter(|node| !lineage.downstream(*node).is_empty())
        .map(|node| lineage.id(node));
    let read = read.filter(|id| {
        id.kind == Kind::TABLE
            && !views.contains_key(&id.name)
            && poll.source.watches(id.name.database())
    });
    let wanted: BTreeSet<&ObjectName> = read.map(|id| &id.name).take(MAX_TABLES).collect();
    columns
        .tables
        .retain(|name, table| wanted.contains(name) || now - table.read_at < Span::DAY * 8);
    for _ in 0..A_POLL.min(MAX_STATEMENTS - columns.sent_in_round) {
        let read_at = |name: &ObjectName| columns.tables.get(name).map(|table| table.read_at);
        let due = wanted
            .iter()
            .filter(|name| read_at(name).is_none_or(|at| Some(at) < columns.round_began));
        let Some(table) = due.min_by_key(|name| read_at(name)).copied() else {
            columns.sent_in_round = MAX_STATEMENTS;
            break;
        };
        columns.sent_in_round += 1;
        let Some(scope) = scope_to_read(table, &wanted, columns) else {
            columns.take(table.clone(), read_table(poll.source, table).await?, now);
            continue;
        };
        match show(poll.source, &scope_in_sql(&scope)).await? {
            Some(mut lists) => {
                for name in wanted.iter().filter(|name| scope.contains(name)) {
                    columns.take(
                        (*name).clone(),
                        lists.remove(*name).unwrap_or_default(),
                        now,
                    );
                }
            }
            None => _ = columns.too_wide.insert(scope),
        }
    }
    Ok(())
}

/// The widest that fits one answer and holds more than its next part. `None` for the table alone.
fn scope_to_read(
    table: &ObjectName,
    wanted: &BTreeSet<&ObjectName>,
    columns: &Columns,
) -> Option<Scope> {
    let database = Scope::Database(table.database().to_owned());
    let schema = Scope::Schema(table.database().to_owned(), table.schema().to_owned());
    let count = |scope: &Scope| wanted.iter().filter(|name| scope.contains(name)).count();
    let (in_database, in_schema) = (count(&database), count(&schema));
    let choices = [(database, in_database > in_schema), (schema, in_schema > 1)];
    choices
        .into_iter()
        .find(|(scope, holds_more)| *holds_more && !columns.too_wide.contains(scope))
        .map(|(scope, _)| scope)
}

fn scope_in_sql(scope: &Scope) -> String {
    match scope {
        Scope::Account => "ACCOUNT".to_owned(),
        Scope::Database(database) => format!("DATABASE {}", quote(database)),
        Scope::Schema(database, schema) => format!("SCHEMA {}.{}", quote(database), quote(schema)),
    }
}

async fn read_table(source: &Source, table: &ObjectName) -> Result<String, Error> {
    let lists = show(source, &format!("TABLE {}", table.sql())).await?;
    Ok(lists
        .and_then(|mut lists| lists.remove(table))
        .unwrap_or_default())
}

#[derive(Default, Deserialize)]
struct DataType {
    #[serde(rename = "type")]
    name: String,
    length: Option<u64>,
    precision: Option<u64>,
    scale: Option<u64>,
}

/// Gives `None` if the answer was refused, or may be cut.
async fn show(source: &Source, place: &str) -> Result<Option<BTreeMap<ObjectName, String>>, Error> {
    let answer = unless_refused(
        source
            .free("catalog", &format!("SHOW COLUMNS IN {place}"))
            .await,
    )?;
    let Some(answer) = answer.filter(|answer| answer.row_count() < MAX_ROWS) else {
        return Ok(None);
    };
    let place = answer.columns(["database_name", "schema_name", "table_name"]);
    let [column, data_type] = answer.columns(["column_name", "data_type"]);
    let mut lists = BTreeMap::<ObjectName, String>::new();
    let each = |row: &Row<'_>| {
        let [database, schema, table] = place.map(|column| row.text(column).unwrap_or_default());
        let DataType {
            name,
            length,
            precision,
            scale,
        } = row.json(data_type).unwrap_or_default();
        let sizes: Vec<String> = [length, precision, scale]
            .iter()
            .flatten()
            .map(u64::to_string)
            .collect();
        let sizes = if sizes.is_empty() {
            String::new()
        } else {
            format!("({})", sizes.join(", "))
        };
        let column = crate::query::clipped(row.text(column).unwrap_or_default());
        let list = lists
            .entry(ObjectName::new(database, schema, table))
            .or_default();
        *list += &format!("{column}\t{}{sizes}\n", crate::query::clipped(&name));
    };
    answer.for_each(each).await?;
    Ok(Some(lists))
}

impl Columns {
    fn take(&mut self, table: ObjectName, list: String, now: Time) {
        let new = TableColumns { read_at: now, list };
        if let Some(old) = self
            .tables
            .get(&table)
            .filter(|old| !old.list.is_empty() && !new.list.is_empty())
        {
            let id = ObjectId::new(Kind::TABLE, &table);
            let change = |text| Change {
                id: id.clone(),
                what: Changed::Property,
                text,
                after: old.read_at,
                at: now,
            };
            let changes: Vec<Change> = differences(old, &new).into_iter().map(change).collect();
            if !changes.is_empty() {
                self.changes.add(changes, now);
            }
        }
        self.tables.insert(table, Arc::new(new));
    }
}

fn differences(before: &TableColumns, now: &TableColumns) -> Vec<String> {
    let (before, now) = (before.by_name(), now.by_name());
    let changed = before
        .iter()
        .filter_map(|(column, old)| match now.get(column) {
            None => Some(dropped_column_text(column)),
            Some(new) => {
                (new != old).then(|| format!("The column {column} changed from {old} to {new}"))
            }
        });
    let added = now.keys().filter(|column| !before.contains_key(*column));
    changed
        .chain(added.map(|column| format!("The column {column} was added")))
        .collect()
}
