//! Tables whose readers fail because the table, or a column of it, is gone.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::verdicts::{Blame, Verdicts};
use crate::base::ident::{self, quote_if_needed};
use crate::base::{ObjectName, Span};
use crate::findings::Finding;
use crate::incidents::cause::Cause;
use crate::incidents::scene::Scene;
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_REINITIALIZED;
use crate::kinds::stream::model::Stream;
use crate::kinds::stream::signals::{STREAM_INVALID, STREAM_STALE};
use crate::kinds::table::columns::{Columns, dropped_column_text, tables_around};
use crate::kinds::table::signals::FRESHNESS_UNKNOWN;
use crate::model::{Changed, Definitions, Kind, Named, Object, ObjectId, RunError};
use crate::registry;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum LostPart {
    Table,
    Column(String),
    ChangeTracking,
    Replaced,
}

#[derive(Default)]
struct Suspect {
    losses: Vec<LostPart>,
    roots: Vec<usize>,
    /// An error or a recorded change names it. Otherwise it takes two trees to blame it.
    is_sure: bool,
}

pub fn blame(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let mut suspects = BTreeMap::<ObjectName, Suspect>::new();
    let mut add = |table: ObjectName, loss: LostPart, root: usize, is_sure: bool| {
        let suspect = suspects.entry(table).or_default();
        if !suspect.losses.contains(&loss) {
            suspect.losses.push(loss);
        }
        suspect.roots.push(root);
        suspect.is_sure |= is_sure;
    };
    let sources_in_errors = sources_in_errors(scene);
    let mut lack_column = BTreeMap::<&str, Vec<usize>>::new();
    for root in verdicts.unexplained(scene) {
        let finding = &scene.findings[root];
        let named = |name: &str, loss| {
            Some((
                resolve(scene, &scene.failed(root), name)?,
                loss,
                !finding.signal.is_blindness,
            ))
        };
        let found = match &scene.errors[root] {
            _ if finding.signal == DYNAMIC_TABLE_REINITIALIZED => {
                replaced_input(scene, finding).map(|table| (table, LostPart::Replaced, false))
            }
            _ if [STREAM_STALE, STREAM_INVALID].contains(&finding.signal) => {
                lost_source(scene, finding)
                    .or_else(|| sources_in_errors.get(&root).cloned())
                    .map(|table| (table, LostPart::Table, false))
            }
            Some(RunError::Missing(missing)) if is_relation(missing) => {
                named(&missing.name, LostPart::Table)
            }
            Some(RunError::StreamSourceMissing(table)) => named(table, LostPart::Table),
            Some(RunError::NoChangeTracking(table)) => named(table, LostPart::ChangeTracking),
            Some(RunError::MissingColumn(column)) if finding.signal == FRESHNESS_UNKNOWN => Some((
                finding.id.name.clone(),
                LostPart::Column(column.clone()),
                false,
            )),
            Some(RunError::MissingColumn(column)) => {
                lack_column.entry(column).or_default().push(root);
                None
            }
            _ => None,
        };
        if let Some((table, loss, is_sure)) = found {
            add(table, loss, root, is_sure);
        }
    }
    for (column, roots) in lack_column {
        for (root, table, is_sure) in tables_without(scene, column, &roots) {
            add(table, LostPart::Column(column.to_owned()), root, is_sure);
        }
    }
    for (table, suspect) in suspects
        .into_iter()
        .filter(|(_, suspect)| suspect.is_sure || suspect.roots.len() > 1)
    {
        let blame = worded(scene, &table, &suspect);
        verdicts.give(suspect.roots, blame);
    }
}

pub fn is_relation(named: &Named) -> bool {
    ["object", "stream"].contains(&named.kind.as_str())
        || named.kind.ends_with("table")
        || named.kind.ends_with("view")
}

/// An error can give a name without its schema, and then the object's lineage knows which is meant.
pub fn resolve(scene: &Scene<'_>, failed: &ObjectId, text: &str) -> Option<ObjectName> {
    let (parts, lineage) = (ident::split(text)?, scene.context.lineage);
    if let [bare] = parts.as_slice() {
        let around = tables_around(scene.context.snapshot, lineage, failed);
        if let Some(known) = lineage
            .inputs(failed)
            .chain(around)
            .find(|id| id.name.name() == bare)
        {
            return Some(known.name.clone());
        }
    }
    failed.name.resolve(&parts)
}

/// Whether Frostwatch has seen the table since the failures began, and has not seen it vanish.
pub fn exists(scene: &Scene<'_>, table: &ObjectName, failing: &Finding) -> bool {
    let (snapshot, began) = (scene.context.snapshot, failing.started_at());
    let header = registry::header(
        snapshot,
        &ObjectId::new(snapshot.kind_of_relation(table), table),
    );
    let columns = snapshot
        .part::<Columns>()
        .tables
        .get(table)
        .filter(|columns| columns.read_at >= began);
    let is_listed = header.is_some_and(|header| header.seen_at >= began);
    let is_back = header.is_some_and(|header| header.created_on > Some(began + Span::MINUTE));
    let vanished = scene
        .changes(table)
        .iter()
        .any(|change| change.what == Changed::Dropped && change.at >= began - Span::HOUR);
    (is_listed || columns.is_some_and(|columns| !columns.list.is_empty())) && !is_back && !vanished
}

/// A stream that went stale with time has a STALE_AFTER in the past, and is no sign of a lost source.
fn lost_source(scene: &Scene<'_>, finding: &Finding) -> Option<ObjectName> {
    let stream = scene.context.snapshot.get::<Stream>(&finding.id.name)?;
    let ran_out = finding.signal == STREAM_STALE
        && stream
            .stale_after
            .is_some_and(|at| at <= stream.header.seen_at);
    stream.source.clone().filter(|_| !ran_out)
}

/// By the position of the stream's finding. SHOW need not name a source that was dropped, but its readers' errors do.
fn sources_in_errors(scene: &Scene<'_>) -> BTreeMap<usize, ObjectName> {
    let named = |finding: usize| match &scene.errors[finding] {
        Some(RunError::StreamSourceMissing(table)) => Some((
            scene.root_of(finding),
            resolve(scene, &scene.failed(finding), table)?,
        )),
        _ => None,
    };
    scene.in_incidents().filter_map(named).collect()
}

fn replaced_input(scene: &Scene<'_>, rebuilt: &Finding) -> Option<ObjectName> {
    let snapshot = scene.context.snapshot;
    let is_new = |input: &&ObjectId| {
        let created = registry::header(snapshot, input).and_then(|header| header.created_on);
        created.is_some_and(|created| {
            (Span::ZERO..Span::DAY).contains(&(rebuilt.started_at() - created))
        })
    };
    tables_around(snapshot, scene.context.lineage, &rebuilt.id)
        .into_iter()
        .find(is_new)
        .map(|input| input.name.clone())
}

/// The error names no table. It is the one that was seen to lose the column, or else the one that most of them share.
fn tables_without(
    scene: &Scene<'_>,
    column: &str,
    roots: &[usize],
) -> Vec<(usize, ObjectName, bool)> {
    let (snapshot, lineage) = (scene.context.snapshot, scene.context.lineage);
    let text = dropped_column_text(column);
    let lost_it = |table: &ObjectName| {
        scene
            .changes(table)
            .iter()
            .any(|change| change.text == text)
    };
    let candidates = |root: &usize| {
        let began = scene.findings[*root].started_at();
        let has_it = |table: &ObjectName| {
            let known = snapshot
                .part::<Columns>()
                .tables
                .get(table)
                .filter(|known| known.read_at >= began);
            known.is_some_and(|known| known.has(column) == Some(true)) && !lost_it(table)
        };
        let around = tables_around(snapshot, lineage, &scene.failed(*root));
        around
            .into_iter()
            .map(|table| &table.name)
            .filter(|table| !has_it(table))
            .collect::<Vec<_>>()
    };
    let candidates: Vec<Vec<&ObjectName>> = roots.iter().map(candidates).collect();
    let mut readers = foldhash::HashMap::<&ObjectName, usize>::default();
    candidates
        .iter()
        .flatten()
        .for_each(|table| *readers.entry(table).or_default() += 1);
    let likeliest = |(root, tables): (&usize, &Vec<&ObjectName>)| {
        let table = tables
            .iter()
            .copied()
            .min_by_key(|table| (!lost_it(table), Reverse(readers[table]), *table))?;
        Some((*root, table.clone(), lost_it(table)))
    };
    roots
        .iter()
        .zip(&candidates)
        .filter_map(likeliest)
        .collect()
}

fn worded(scene: &Scene<'_>, table: &ObjectName, suspect: &Suspect) -> Blame {
    let kind = scene.context.snapshot.kind_of_relation(table);
    let is_listed = registry::header(scene.context.snapshot, &ObjectId::new(kind, table)).is_some();
    let mut losses = suspect.losses.clone();
    losses.sort();
    let word = |loss: &LostPart| match loss {
        LostPart::Table if is_listed => (
            "was dropped or replaced".to_owned(),
            "-- It exists now. Check that it has its grants.".to_owned()
                + &recreate_streams(scene, suspect),
        ),
        LostPart::Table => (
            "is gone, or its readers may no longer see it".to_owned(),
            restore(scene, table, suspect),
        ),
        LostPart::Column(column) => {
            let column = quote_if_needed(column);
            (
                format!("has no column {column}"),
                format!(
                    "-- Change its readers, or put the column back and fill it:\n\
                     ALTER TABLE {table} ADD COLUMN {column} <its type>;"
                ),
            )
        }
        LostPart::ChangeTracking => (
            "has lost its change tracking".to_owned(),
            format!(
                "-- If it was replaced, create its readers again as well.\n\
                 ALTER TABLE {table} SET CHANGE_TRACKING = TRUE;"
            ),
        ),
        LostPart::Replaced => (
            "was replaced, so its readers were rebuilt".to_owned(),
            "-- Change it in place from now on, as with INSERT OVERWRITE.".to_owned(),
        ),
    };
    let (what, advice): (Vec<String>, Vec<String>) = losses.iter().map(word).unzip();
    Blame::new(
        Cause::object(Kind::TABLE, table),
        format!("The {} {table} {}", kind.in_words(), what.join(", and ")),
        advice.join("\n"),
    )
}

fn restore(scene: &Scene<'_>, table: &ObjectName, suspect: &Suspect) -> String {
    let failed = suspect
        .roots
        .iter()
        .map(|root| &scene.findings[*root])
        .filter(|finding| !finding.signal.is_blindness);
    let roles: BTreeSet<&str> = failed
        .filter_map(|finding| finding.owner.as_deref())
        .collect();
    let (kind, undo) = match kind_in_sql(scene, table, suspect) {
        "TABLE" => (
            "TABLE",
            format!("-- If it was dropped by mistake:\nUNDROP TABLE {table};"),
        ),
        kind => (kind, "-- If it was dropped, create it again.".to_owned()),
    };
    let grant = |role| {
        format!(
            "\nGRANT SELECT ON {kind} {table} TO ROLE {};",
            quote_if_needed(role)
        )
    };
    let grants: String = roles.into_iter().map(grant).collect();
    let otherwise = if grants.is_empty() {
        ""
    } else {
        "\n-- Or, if it exists:"
    };
    format!("{undo}{otherwise}{grants}")
}

/// Views and streams cannot be undropped.
fn kind_in_sql(scene: &Scene<'_>, table: &ObjectName, suspect: &Suspect) -> &'static str {
    let is_called = |word: &str| {
        suspect.roots.iter().any(|root| matches!(&scene.errors[*root], Some(RunError::Missing(named)) if named.kind == word))
    };
    let is_waited_for = scene
        .context
        .lineage
        .node(&ObjectId::new(Stream::KIND, table))
        .is_some();
    if is_called("view") || is_view(scene, table) {
        "VIEW"
    } else if is_called("stream") || is_waited_for {
        "STREAM"
    } else {
        "TABLE"
    }
}

pub fn is_view(scene: &Scene<'_>, name: &ObjectName) -> bool {
    scene
        .context
        .snapshot
        .part::<Definitions>()
        .views
        .contains_key(name)
}

/// A stream does not follow its table through a replacement.
fn recreate_streams(scene: &Scene<'_>, suspect: &Suspect) -> String {
    let findings = suspect.roots.iter().map(|root| &scene.findings[*root]);
    let streams =
        findings.filter(|finding| [STREAM_STALE, STREAM_INVALID].contains(&finding.signal));
    streams
        .map(|finding| format!("\n{}", finding.fix))
        .collect()
}
