//! Tables that fall late or are emptied together, and that no watched object writes: one dbt job, or one sync.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::{ObjectName, Scope, Span, Time, some_of};
use crate::explain::cause::{Cause, CauseKind, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::{Links, MIN_ALIKE};
use crate::kinds::table::listing::{Table, Tables};
use crate::kinds::table::signals::TABLE_SHRANK;
use crate::model::{Kind, Object, ObjectId};
use crate::signals::Fix;

pub const WHY: &str =
    "It is one of several tables of one loader that stopped or were emptied together.";

/// One run of a job reaches its tables within this time.
const ONE_RUN: Span = Span::HOUR;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Trouble {
    Late,
    Emptied,
}

/// The trouble came to a table at some time from `from` to `until`.
#[derive(Clone)]
struct Gap<'a> {
    from: Time,
    until: Time,
    table: &'a ObjectName,
    owner: Option<&'a str>,
    /// `None` while it is not late enough to alert.
    root: Option<FaultIndex>,
}

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_database = BTreeMap::<(Trouble, &str), Vec<Gap<'_>>>::new();
    for root in links.unexplained(faults) {
        if let Some((trouble, gap)) = gap_of(faults, root) {
            let key = (trouble, gap.table.database());
            by_database.entry(key).or_default().push(gap);
        }
    }
    for ((trouble, database), mut gaps) in by_database {
        if trouble == Trouble::Late {
            add_nearly_late(faults, database, &mut gaps);
        }
        // One owner's tables in any schemas, and then one schema's tables of any owners.
        gaps.sort_by_key(|gap| gap.owner);
        for of_owner in gaps.chunk_by(|a, b| a.owner == b.owner && a.owner.is_some()) {
            blame_jobs(links, trouble, of_owner.to_vec());
        }
        let rest = BTreeSet::from_iter(links.unexplained(faults));
        gaps.retain(|gap| gap.root.is_none_or(|root| rest.contains(&root)));
        gaps.sort_by_key(|gap| gap.table);
        for of_schema in gaps.chunk_by(|a, b| a.table.schema() == b.table.schema()) {
            blame_jobs(links, trouble, of_schema.to_vec());
        }
    }
}

fn gap_of<'a>(faults: &Inquiry<'a>, root: FaultIndex) -> Option<(Trouble, Gap<'a>)> {
    let fault = faults.get(root);
    let facts = fault.facts();
    if fault.object().kind != Kind::TABLE || has_watched_writer(faults, fault.object()) {
        return None;
    }
    let (trouble, from, until) = match fault.signal() == TABLE_SHRANK {
        true => (Trouble::Emptied, facts.event_at?, facts.event_at?),
        false => (
            Trouble::Late,
            facts.last_data?,
            facts.last_data? + facts.period?,
        ),
    };
    let gap = Gap {
        from,
        until,
        table: &fault.object().name,
        owner: fault.latest.owner.as_deref(),
        root: Some(root),
    };
    Some((trouble, gap))
}

/// A dbt model has inputs in the lineage, but nothing there that runs it.
fn has_watched_writer(faults: &Inquiry<'_>, table: &ObjectId) -> bool {
    let lineage = faults.context.lineage;
    let is_refreshed = lineage
        .node(table)
        .is_some_and(|node| lineage.id(node).kind != Kind::TABLE);
    is_refreshed
        || lineage
            .inputs(table)
            .any(|input| !input.kind.is_read_by_sql())
}

/// Tables of one job become certainly late at different times, and the first must not alert alone.
fn add_nearly_late<'a>(faults: &Inquiry<'a>, database: &str, gaps: &mut Vec<Gap<'a>>) {
    let context = faults.context;
    let known: BTreeSet<&ObjectName> = gaps.iter().map(|gap| gap.table).collect();
    let owners: BTreeSet<_> = gaps.iter().map(|gap| gap.owner).collect();
    let schemas: BTreeSet<_> = gaps.iter().map(|gap| gap.table.schema()).collect();
    let nearly_late = |table: &'a Table| {
        let owner = table.header.owner.as_deref();
        let is_related = owners.contains(&owner) || schemas.contains(table.name().schema());
        let from = table
            .learner
            .last_load()
            .filter(|_| is_related && !table.is_dynamic)?;
        let until = table.learner.overdue_since()?;
        let counts = !known.contains(table.name())
            && !context.policy.of(table).ignore
            && !has_watched_writer(faults, &table.id());
        counts.then_some(Gap {
            from,
            until,
            table: table.name(),
            owner,
            root: None,
        })
    };
    let tables = &context.snapshot.part::<Tables>().listed;
    let in_database = tables.in_scope(&Scope::Database(database.to_owned()));
    gaps.extend(in_database.iter().filter_map(nearly_late));
}

/// Tables stopped together if they fell due in one run. One that is loaded less often falls due later, and belongs
/// with them if it has had no load since theirs.
fn blame_jobs(links: &mut Links, trouble: Trouble, mut rest: Vec<Gap<'_>>) {
    rest.sort_by_key(|gap| gap.until);
    while rest.len() >= MIN_ALIKE {
        let (from, until) = (rest[0].from, rest[0].until);
        let is_together = |gap: &Gap<'_>| gap.until <= until + ONE_RUN || gap.from <= from;
        if rest.iter().filter(|gap| is_together(gap)).count() < MIN_ALIKE {
            // The first stopped alone, but the others may have stopped with later ones.
            rest.remove(0);
            continue;
        }
        let together: Vec<_> = rest.extract_if(.., |gap| is_together(gap)).collect();
        links.share(
            together.iter().filter_map(|gap| gap.root),
            worded(trouble, &together),
        );
    }
}

fn worded(trouble: Trouble, together: &[Gap<'_>]) -> SharedCause {
    let first = together[0].table;
    let (kind, place) = match together
        .iter()
        .all(|gap| gap.table.schema() == first.schema())
    {
        true => (
            CauseKind::Schema,
            format!("{}.{}", first.database(), first.schema()),
        ),
        false => (CauseKind::Database, first.database().to_owned()),
    };
    let what = match trouble {
        Trouble::Late => "stopped getting rows",
        Trouble::Emptied => "lost their rows",
    };
    let owners = BTreeSet::from_iter(together.iter().filter_map(|gap| gap.owner));
    let loader = match some_of(&Vec::from_iter(owners), MIN_ALIKE) {
        owners if owners.is_empty() => owners,
        owners => format!(" They belong to the role {owners}, which it probably uses."),
    };
    let detail = format!(
        "{what} by {}",
        together[0].until.floor(Span::MINUTE).timestamp()
    );
    SharedCause::new(
        Cause::named(kind, &place, &detail),
        format!(
            "Tables in the {} {place} have {what} together",
            kind.as_str()
        ),
        Fix::advice(format!(
            "Look at the job that loads them: nothing that Frostwatch watches writes them.{loader}"
        )),
    )
    .repaired_when(Repair::AllRecover)
}
