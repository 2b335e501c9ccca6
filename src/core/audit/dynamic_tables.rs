//! Refresh modes, targets and chains.

use foldhash::{HashMap, HashSet};

use super::check::Check;
use super::outcome::Sink;
use super::subject::Subject;
use crate::base::{ObjectName, Span};
use crate::kinds::dynamic_table::model::{DynamicTable, RefreshMode, TargetLag};
use crate::kinds::task::model::Task;
use crate::model::{Kind, Object, ObjectId};
use crate::sql::consumer::{Verdict, fail, unknown};

const DEEPEST_CHAIN: usize = 5;

pub fn audit(subject: &Subject<'_>, sink: &mut Sink<'_>) {
    let tables = subject.snapshot.objects::<DynamicTable>();
    let consumers: HashMap<_, _> = tables
        .iter()
        .map(|table| (table.name(), consumers(subject, table)))
        .collect();
    let depths = depths(subject, &consumers);
    let opaque = tables
        .iter()
        .find(|table| table.inputs(subject.snapshot).is_none());
    let blind_spot = match opaque {
        Some(table) => Some(format!(
            "The query of {} is hidden or cannot be parsed, and may read it",
            table.name()
        )),
        None => (!tables.is_whole())
            .then(|| "Some dynamic tables could not be listed, and may read it".to_owned()),
    };
    for table in tables.iter() {
        let consumers = consumers.get(table.name()).map_or(&[][..], Vec::as_slice);
        sink(Check::RefreshModeExplicit, table.id(), mode_explicit(table));
        sink(Check::RefreshModeIntended, table.id(), mode_intended(table));
        sink(
            Check::TargetLagRequired,
            table.id(),
            target_required(subject, table),
        );
        sink(
            Check::ChainDepth,
            table.id(),
            chain_depth(depths.get(table.name()).copied().unwrap_or_default()),
        );
        if table.target_lag == TargetLag::Downstream {
            sink(
                Check::DownstreamHasConsumer,
                table.id(),
                has_consumer(subject, table, consumers, blind_spot.as_deref()),
            );
        }
        if !consumers.is_empty() {
            sink(
                Check::IntermediateIsDownstream,
                table.id(),
                intermediate(subject, table, consumers),
            );
        }
    }
}

/// The dynamic tables whose refreshes wait for this one: through views too, but not across a refresh boundary.
fn consumers<'a>(subject: &Subject<'a>, table: &DynamicTable) -> Vec<&'a DynamicTable> {
    let (mut found, mut seen) = (Vec::new(), HashSet::default());
    let mut pending = Vec::from_iter(subject.lineage.node(&table.id()));
    while let Some(node) = pending.pop() {
        for edge in subject
            .lineage
            .downstream(node)
            .iter()
            .filter(|edge| !edge.inside_boundary && seen.insert(edge.node))
        {
            let id = subject.lineage.id(edge.node);
            match id.kind {
                DynamicTable::KIND => found.extend(subject.snapshot.get::<DynamicTable>(&id.name)),
                Kind::TABLE => pending.push(edge.node),
                _ => {}
            }
        }
    }
    found
}

/// Of the longest chain that ends in a table.
#[derive(Clone, Copy, Default)]
struct Depth {
    tables: usize,
    /// Whether the inputs of every table on the way are known.
    is_exact: bool,
}

/// Visits each table after its inputs. One in a cycle, which only stale definitions can show, stays inexact.
fn depths<'a>(
    subject: &Subject<'a>,
    consumers: &HashMap<&'a ObjectName, Vec<&'a DynamicTable>>,
) -> HashMap<&'a ObjectName, Depth> {
    let (snapshot, tables) = (subject.snapshot, subject.snapshot.objects::<DynamicTable>());
    let alone = |table: &DynamicTable| {
        let is_listed = |input: &crate::sql::Input| tables.covers(&input.name);
        Depth {
            tables: 1,
            is_exact: table
                .inputs(snapshot)
                .is_some_and(|inputs| inputs.iter().all(is_listed)),
        }
    };
    let mut waiting = HashMap::<_, (usize, Depth)>::default();
    for consumer in consumers.values().flatten() {
        waiting
            .entry(consumer.name())
            .or_insert_with(|| (0, alone(consumer)))
            .0 += 1;
    }
    let first = tables
        .iter()
        .filter(|table| !waiting.contains_key(table.name()));
    let mut ready: Vec<_> = first.map(|table| (table.name(), alone(table))).collect();
    let mut depths = HashMap::default();
    while let Some((name, depth)) = ready.pop() {
        depths.insert(name, depth);
        for consumer in consumers.get(name).into_iter().flatten() {
            let Some((inputs_left, below)) = waiting.get_mut(consumer.name()) else {
                continue;
            };
            *below = Depth {
                tables: below.tables.max(depth.tables + 1),
                is_exact: below.is_exact && depth.is_exact,
            };
            *inputs_left -= 1;
            if *inputs_left == 0 {
                ready.push((consumer.name(), *below));
            }
        }
    }
    depths
}

fn mode_explicit(table: &DynamicTable) -> Verdict {
    let is_auto = table.configured_mode == RefreshMode::Auto
        || table.mode == RefreshMode::Auto
        || table.fell_to_full();
    if is_auto {
        let mode = if table.mode == RefreshMode::Full {
            "FULL"
        } else {
            "INCREMENTAL"
        };
        fail(
            "Its refresh mode was left at AUTO, so the next deployment can turn it to full refreshes without a word",
            format!(
                "Put REFRESH_MODE = {mode} in the CREATE statement of {}. Replacing it refreshes it in full.",
                table.name()
            ),
        )
    } else if table.configured_mode == RefreshMode::Unknown {
        unknown(
            "Snowflake does not show which refresh mode was asked for; the role needs MONITOR on the table",
        )
    } else {
        Verdict::Pass
    }
}

fn mode_intended(table: &DynamicTable) -> Verdict {
    match (table.mode, table.configured_mode) {
        _ if table.fell_to_full() => fail(
            format!(
                "It fell to FULL, so every refresh computes the whole table again: {}",
                table
                    .mode_reason
                    .as_deref()
                    .unwrap_or("Snowflake gives no reason")
            ),
            "Rewrite the query and create it with REFRESH_MODE = INCREMENTAL, which fails if the query does not \
             qualify. If full refreshes are fine, say REFRESH_MODE = FULL.",
        ),
        (RefreshMode::Unknown | RefreshMode::Auto, _) => {
            unknown("Snowflake does not show which refresh mode it uses")
        }
        (RefreshMode::Full, RefreshMode::Unknown) => {
            unknown("It refreshes in full, and may not have been asked to")
        }
        _ => Verdict::Pass,
    }
}

fn target_required(subject: &Subject<'_>, table: &DynamicTable) -> Verdict {
    let Some(required) = subject.policy.of(table).limits.max_lag else {
        return unknown(
            "No max_lag says how fresh it must be; set one in the thresholds of an [[objects]] entry",
        );
    };
    match table.target(subject.lineage) {
        None => unknown(format!(
            "It has no target to compare with its max_lag of {required}"
        )),
        Some(target) if target > required => fail(
            format!(
                "Its target lag is {target}, so it can be on target and still miss its max_lag of {required}"
            ),
            set_target(table, required),
        ),
        Some(_) => Verdict::Pass,
    }
}

fn set_target(table: &DynamicTable, target: Span) -> String {
    // Snowflake takes one unit, and no less than a minute.
    format!(
        "ALTER DYNAMIC TABLE {} SET TARGET_LAG = '{} minutes';",
        table.name(),
        (target.0 / Span::MINUTE.0).max(1)
    )
}

fn has_consumer(
    subject: &Subject<'_>,
    table: &DynamicTable,
    consumers: &[&DynamicTable],
    blind_spot: Option<&str>,
) -> Verdict {
    // The only thing that a task can write to a dynamic table is ALTER … REFRESH.
    let is_refreshed = subject
        .lineage
        .inputs(&table.id())
        .any(|input| input.kind == Task::KIND);
    match blind_spot {
        _ if is_refreshed || !consumers.is_empty() => Verdict::Pass,
        Some(why) => unknown(why),
        None => fail(
            "Its target is DOWNSTREAM, but no dynamic table that Frostwatch sees reads it, so it never refreshes",
            format!(
                "-- Choose the lag that its readers need.\n{}",
                set_target(
                    table,
                    tolerated_lag(subject, table).map_or(Span::HOUR, |lag| lag.min(Span::HOUR))
                )
            ),
        ),
    }
}

fn intermediate(
    subject: &Subject<'_>,
    table: &DynamicTable,
    consumers: &[&DynamicTable],
) -> Verdict {
    let own = match table.target_lag {
        TargetLag::Fixed(own) => own,
        TargetLag::Downstream => return Verdict::Pass,
        TargetLag::None => return unknown("It has no target, or its target is hidden"),
    };
    match consumers
        .iter()
        .filter_map(|consumer| consumer.target(subject.lineage))
        .min()
    {
        None => unknown("None of its consumers has a target to compare with"),
        Some(needed) if tolerated_lag(subject, table).is_some_and(|lag| lag < needed) => {
            Verdict::Pass
        }
        Some(needed) if own < needed => fail(
            format!(
                "Its target lag is {own}, but no consumer needs less than {needed}, so the extra refreshes only cost credits"
            ),
            format!(
                "ALTER DYNAMIC TABLE {} SET TARGET_LAG = DOWNSTREAM;",
                table.name()
            ),
        ),
        Some(_) => Verdict::Pass,
    }
}

/// The longest target that keeps the stated limits of this table, the views on it, and the tables that follow its target.
fn tolerated_lag(subject: &Subject<'_>, table: &DynamicTable) -> Option<Span> {
    let (lineage, tables) = (subject.lineage, subject.snapshot.objects::<DynamicTable>());
    let is_view = |id: &ObjectId| id.kind == Kind::TABLE;
    let follows = |id: &ObjectId| {
        is_view(id)
            || tables
                .get(&id.name)
                .is_some_and(|input| input.target_lag == TargetLag::Downstream)
    };
    let readers = reachable(table.id(), |id| {
        lineage.consumers(id).filter(|id| is_view(id))
    });
    let followers = reachable(table.id(), |id| lineage.inputs(id).filter(|id| follows(id)));
    let tied = readers
        .iter()
        .chain(followers.iter().filter(|id| !is_view(id)));
    let limits = tied.flat_map(|id| {
        let checks = subject
            .freshness
            .iter()
            .filter(|check| check.table == id.name && check.due.is_none());
        // A table that lags by a check's whole limit fails it.
        let by_checks =
            checks.filter_map(|check| Some(check.warn_after.or(check.error_after)? - Span::MINUTE));
        let max_lag = subject
            .policy
            .of_listed(subject.snapshot, id)
            .limits
            .max_lag;
        by_checks.chain(max_lag.filter(|_| !is_view(id)))
    });
    limits.min()
}

fn reachable<'a, Next: Iterator<Item = &'a ObjectId>>(
    start: ObjectId,
    next: impl Fn(&ObjectId) -> Next,
) -> HashSet<ObjectId> {
    let (mut found, mut pending) = (HashSet::default(), vec![start]);
    while let Some(id) = pending.pop() {
        if found.insert(id.clone()) {
            pending.extend(next(&id).cloned());
        }
    }
    found
}

fn chain_depth(depth: Depth) -> Verdict {
    if depth.tables > DEEPEST_CHAIN {
        fail(
            format!(
                "It ends a chain of {} dynamic tables. Each adds its refresh to the lag, and can stop the rest",
                depth.tables
            ),
            format!(
                "Fold steps together, as CTEs of one table, until at most {DEEPEST_CHAIN} are left."
            ),
        )
    } else if depth.is_exact {
        Verdict::Pass
    } else {
        unknown("A query in its chain is hidden or cannot be parsed")
    }
}
