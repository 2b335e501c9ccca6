//! Tables whose readers fail because the table, or a column of it, is gone.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::ident::quote_if_needed;
use crate::base::{ObjectName, Span, Time};
use crate::explain::cause::{Cause, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::explain::relations::{
    grant_on_share, grantee_of, in_sql, is_relation, is_view, kind_of, resolve, resolve_named,
};
use crate::faults::Fault;
use crate::kinds::account::signals::OBJECT_MISSING;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_REINITIALIZED;
use crate::kinds::iceberg_table::model::IcebergTable;
use crate::kinds::stream::model::Stream;
use crate::kinds::stream::signals::{STREAM_INVALID, STREAM_STALE};
use crate::kinds::table::columns::{Columns, dropped_column_text, tables_around};
use crate::kinds::table::signals::FRESHNESS_UNKNOWN;
use crate::model::{Databases, Kind, Object, ObjectId, RunError};
use crate::registry;
use crate::signals::{Fix, Identifier, sql};

pub const WHY: &str = "It needs this table, or a part of it that is gone.";

/// Losses of one table that are this close together are one migration. A later one is a new cause.
const ONE_MIGRATION: Span = Span::HOUR;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Table,
    Column(String),
    ChangeTracking,
    Replaced,
}

/// A fault that points to a loss. Unless one is sure, it takes two to blame the table.
struct Witness {
    fault: FaultIndex,
    is_sure: bool,
}

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let sources_in_errors = sources_in_errors(faults, links);
    let mut by_table = BTreeMap::<ObjectName, BTreeMap<Loss, Vec<Witness>>>::new();
    for fault in links.unexplained(faults) {
        if let Some((table, loss, is_sure)) = loss_behind(faults, fault, &sources_in_errors) {
            let losses = by_table.entry(table).or_default();
            losses
                .entry(loss)
                .or_default()
                .push(Witness { fault, is_sure });
        }
    }
    for (table, mut losses) in by_table {
        // Two readers that each lack another column may just have two typing mistakes.
        losses.retain(|loss, witnesses| {
            !matches!(loss, Loss::Column(_))
                || witnesses.len() > 1
                || witnesses.iter().any(|it| it.is_sure)
        });
        let timed = |(loss, witnesses): (Loss, Vec<Witness>)| {
            (lost_at(faults, &table, &loss, &witnesses), loss, witnesses)
        };
        let mut losses: Vec<_> = losses.into_iter().map(timed).collect();
        losses.sort_by_key(|(at, ..)| *at);
        for migration in losses.chunk_by(|earlier, later| later.0 - earlier.0 <= ONE_MIGRATION) {
            let witnesses: Vec<&Witness> = migration
                .iter()
                .flat_map(|(.., witnesses)| witnesses)
                .collect();
            if witnesses.len() > 1 || witnesses.iter().any(|it| it.is_sure) {
                let roots: Vec<FaultIndex> = witnesses.iter().map(|it| it.fault).collect();
                let losses = migration.iter().map(|(_, loss, _)| loss).collect();
                let shared = worded(faults, &table, &losses, &roots);
                links.share(roots, shared);
            }
        }
    }
}

fn loss_behind(
    faults: &Inquiry<'_>,
    root: FaultIndex,
    sources_in_errors: &BTreeMap<FaultIndex, ObjectName>,
) -> Option<(ObjectName, Loss, bool)> {
    let (fault, signal) = (&faults[root], faults[root].signal());
    let is_sure = !signal.is_blindness;
    if signal == OBJECT_MISSING {
        let object = Some(fault.object()).filter(|id| id.kind.is_read_by_sql())?;
        return Some((object.name.clone(), Loss::Table, false));
    } else if signal == DYNAMIC_TABLE_REINITIALIZED {
        return Some((replaced_input(faults, fault)?, Loss::Replaced, false));
    } else if [STREAM_STALE, STREAM_INVALID].contains(&signal) {
        let source = lost_source(faults, fault).or_else(|| sources_in_errors.get(&root).cloned());
        return Some((source?, Loss::Table, false));
    }
    Some(match faults.error(root)? {
        RunError::Missing(named) if is_relation(&named.kind) => {
            (resolve_named(faults, root, named)?, Loss::Table, is_sure)
        }
        RunError::StreamSourceMissing(table) => {
            (resolve(faults, root, table)?, Loss::Table, is_sure)
        }
        RunError::NoChangeTracking(table) => {
            (resolve(faults, root, table)?, Loss::ChangeTracking, is_sure)
        }
        RunError::MissingColumn(column) => {
            let (table, is_sure) = match signal == FRESHNESS_UNKNOWN {
                true => (fault.object().name.clone(), false),
                false => table_without(faults, root, column)?,
            };
            (table, Loss::Column(column.clone()), is_sure)
        }
        _ => return None,
    })
}

/// When the column was seen to go, or else when the first of them failed.
fn lost_at(faults: &Inquiry<'_>, table: &ObjectName, loss: &Loss, witnesses: &[Witness]) -> Time {
    let first_failure = witnesses
        .iter()
        .map(|it| faults[it.fault].started_at())
        .min();
    let seen = match loss {
        Loss::Column(column) => column_dropped_at(faults, table, column),
        _ => None,
    };
    seen.or(first_failure).unwrap_or_default()
}

fn column_dropped_at(faults: &Inquiry<'_>, table: &ObjectName, column: &str) -> Option<Time> {
    let text = dropped_column_text(column);
    let mut changes = faults.changes(table).iter();
    changes
        .rfind(|change| change.text == text)
        .map(|change| change.at)
}

/// The error names no table. It is one that was seen to lose the column, or the object's only input.
/// Gives whether it was seen, since one reader alone may just have a typing mistake.
fn table_without(
    faults: &Inquiry<'_>,
    root: FaultIndex,
    column: &str,
) -> Option<(ObjectName, bool)> {
    let (context, failed) = (faults.context, faults.failed(root));
    let mut around = tables_around(context.snapshot, context.lineage, &failed);
    if let Some(table) = around
        .iter()
        .find(|it| column_dropped_at(faults, &it.name, column).is_some())
    {
        return Some((table.name.clone(), true));
    }
    let outputs = BTreeSet::from_iter(context.lineage.consumers(&failed));
    around.retain(|table| !outputs.contains(table) && !is_view(faults, &table.name));
    let [only] = around[..] else {
        return None;
    };
    let known = context.snapshot.part::<Columns>().tables.get(&only.name);
    let has_it = known
        .is_some_and(|it| it.read_at >= faults[root].started_at() && it.has(column) == Some(true));
    (!has_it).then(|| (only.name.clone(), false))
}

/// A stream that went stale with time has a STALE_AFTER in the past, and is no sign of a lost source.
fn lost_source(faults: &Inquiry<'_>, fault: &Fault) -> Option<ObjectName> {
    let stream = faults
        .context
        .snapshot
        .get::<Stream>(&fault.object().name)?;
    let ran_out = fault.signal() == STREAM_STALE
        && stream
            .stale_after
            .is_some_and(|at| at <= stream.header.seen_at);
    stream.source.clone().filter(|_| !ran_out)
}

/// By the stream's fault. SHOW need not name a source that was dropped, but its readers' errors do.
fn sources_in_errors(faults: &Inquiry<'_>, links: &Links) -> BTreeMap<FaultIndex, ObjectName> {
    let named = |reader: FaultIndex| match faults.error(reader)? {
        RunError::StreamSourceMissing(table) => {
            Some((links.root_of(reader), resolve(faults, reader, table)?))
        }
        _ => None,
    };
    faults.indexes().filter_map(named).collect()
}

fn replaced_input(faults: &Inquiry<'_>, rebuilt: &Fault) -> Option<ObjectName> {
    let context = faults.context;
    let is_new = |input: &&ObjectId| {
        let created =
            registry::header(context.snapshot, input).and_then(|header| header.created_on);
        created.is_some_and(|created| {
            (Span::ZERO..Span::DAY).contains(&(rebuilt.started_at() - created))
        })
    };
    let inputs = tables_around(context.snapshot, context.lineage, rebuilt.object());
    inputs
        .into_iter()
        .find(is_new)
        .map(|input| input.name.clone())
}

fn worded(
    faults: &Inquiry<'_>,
    table: &ObjectName,
    losses: &BTreeSet<&Loss>,
    roots: &[FaultIndex],
) -> SharedCause {
    let (snapshot, kind) = (faults.context.snapshot, kind_of(faults, table));
    let is_listed = registry::header(snapshot, &ObjectId::new(kind, table)).is_some();
    // Snowflake refuses these statements on a share, and ADD COLUMN on what a query defines.
    let is_ours = !snapshot.part::<Databases>().is_imported(table.database());
    let takes_columns =
        [Kind::TABLE, IcebergTable::KIND].contains(&kind) && !is_view(faults, table);
    let word = |loss: &&Loss| match loss {
        Loss::Table if is_listed => (
            "was dropped or replaced".to_owned(),
            Fix::advice("It exists now. Check that it has its grants.")
                .then(recreate_streams(faults, roots)),
        ),
        Loss::Table => (
            "is gone, or its readers may no longer see it".to_owned(),
            restore(faults, table, roots),
        ),
        Loss::Column(column) => (
            format!("has no column {}", quote_if_needed(column)),
            match (is_ours, takes_columns) {
                (false, _) => {
                    Fix::advice("Change its readers, or ask the share's provider for the column.")
                }
                (_, false) => Fix::advice(
                    "Change its readers, or create it again with the column in its query.",
                ),
                _ => Fix::advice("Change its readers, or put the column back and fill it:").run(
                    sql!(
                        "ALTER {} ADD COLUMN {} <its type>",
                        in_sql(faults, table),
                        Identifier(column)
                    ),
                ),
            },
        ),
        Loss::ChangeTracking => (
            "has lost its change tracking".to_owned(),
            match is_ours && kind != DynamicTable::KIND {
                true => Fix::advice("If it was replaced, create its readers again as well.").run(
                    sql!("ALTER {} SET CHANGE_TRACKING = TRUE", in_sql(faults, table)),
                ),
                false => Fix::advice(
                    "If it is shared, ask its provider to switch change tracking on. If it was replaced, create its readers again.",
                ),
            },
        ),
        Loss::Replaced => (
            "was replaced, so its readers were rebuilt".to_owned(),
            Fix::advice("Change it in place from now on, as with INSERT OVERWRITE."),
        ),
    };
    let (what, advice): (Vec<String>, Vec<Fix>) = losses.iter().map(word).unzip();
    let detail = match losses.first() {
        Some(Loss::Column(column)) => format!("no column {column}"),
        Some(Loss::ChangeTracking) => "no change tracking".to_owned(),
        Some(Loss::Replaced) => "replaced".to_owned(),
        Some(Loss::Table) | None => String::new(),
    };
    SharedCause::new(
        Cause::object(Kind::TABLE, table).with_detail(&detail),
        format!("The {} {table} {}", kind.in_words(), what.join(", and ")),
        advice.into_iter().collect(),
    )
}

/// Only one of its two ways can work, and a refusal ends a script. So the second is left to the reader.
fn restore(faults: &Inquiry<'_>, table: &ObjectName, roots: &[FaultIndex]) -> Fix {
    let missing = |root: &FaultIndex| match faults.error(*root) {
        Some(RunError::Missing(named)) => Some(named),
        _ => None,
    };
    let is_called = |word: &str| {
        roots
            .iter()
            .filter_map(missing)
            .any(|named| named.kind == word)
    };
    let is_waited_for = faults
        .context
        .lineage
        .node(&ObjectId::new(Stream::KIND, table))
        .is_some();
    let kind = kind_of(faults, table);
    let object = match kind {
        _ if is_called("view") => sql!("VIEW {}", table),
        Kind::TABLE if is_called("stream") || is_waited_for => sql!("STREAM {}", table),
        Kind::TABLE if is_called("dynamic table") => sql!("DYNAMIC TABLE {}", table),
        _ => in_sql(faults, table),
    };
    let role_of = |root: &FaultIndex| {
        let (fault, needs) = (
            faults.get(*root),
            missing(root).and_then(|named| named.needs.as_ref()),
        );
        let is_a_reader = !fault.signal().is_blindness && fault.signal() != OBJECT_MISSING;
        needs
            .map(|it| it.role.as_str())
            .or(fault.latest.owner.as_deref())
            .filter(|_| is_a_reader)
            .map(|role| (role, *root))
    };
    let grant = |(role, root): (&str, FaultIndex)| {
        grant_on_share(faults, table.database(), role).unwrap_or_else(|| {
            Fix::statement(sql!(
                "GRANT SELECT ON {} TO {}",
                object,
                grantee_of(faults, root, role)
            ))
        })
    };
    let grants: Fix = BTreeMap::from_iter(roots.iter().filter_map(role_of))
        .into_iter()
        .map(grant)
        .collect();
    let is_shared = faults
        .context
        .snapshot
        .part::<Databases>()
        .is_imported(table.database());
    let undroppable = [
        sql!("TABLE {}", table),
        sql!("DYNAMIC TABLE {}", table),
        sql!("ICEBERG TABLE {}", table),
    ];
    let undo = match undroppable.contains(&object) {
        _ if is_shared => Fix::advice("If it was taken out of the share, ask its provider."),
        true => Fix::advice("If it was dropped by mistake:").run(sql!("UNDROP {}", object)),
        false => Fix::advice("If it was dropped, create it again."),
    };
    match (grants.is_empty(), undo.has_sql()) {
        (true, _) => undo,
        (_, true) => undo
            .note("If it exists, run this in its place:")
            .then(grants.commented_out()),
        (_, false) => undo.note("If it exists:").then(grants),
    }
}

/// A stream does not follow its table through a replacement.
fn recreate_streams(faults: &Inquiry<'_>, roots: &[FaultIndex]) -> Fix {
    let broken = roots.iter().map(|root| &faults[*root]);
    let streams = broken.filter(|fault| [STREAM_STALE, STREAM_INVALID].contains(&fault.signal()));
    streams.map(|fault| fault.latest.fix.clone()).collect()
}
