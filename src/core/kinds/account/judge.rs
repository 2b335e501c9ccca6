//! Findings about what Frostwatch cannot see.

use super::signals::{BUDGET_EXHAUSTED, OBJECT_MISSING, VISIBILITY_LOST};
use super::{absent, blindness};
use crate::base::{ObjectName, Span, counted};
use crate::kinds::dynamic_table::model::{DynamicTable, RefreshGraph};
use crate::kinds::table::listing::Tables;
use crate::model::{Absences, Expect, Kind, Object, Rule, Status};
use crate::signals::{Context, Observation, Severity, Signal};

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let mut rows = objects_missing(context);
    rows.extend(absent::judge(context));
    rows.extend(blindness::judge(context));
    rows.extend(
        [visibility_lost(context), budget_exhausted(context)]
            .into_iter()
            .flatten(),
    );
    rows
}

fn about_account(context: &Context<'_>, signal: Signal, severity: Severity) -> Observation {
    Observation::new(
        signal,
        severity,
        &ObjectName::default(),
        context.snapshot.as_of,
    )
}

fn objects_missing(context: &Context<'_>) -> Vec<Observation> {
    let rules = context.policy.rules();
    let is_ours = |pattern: &str| {
        let database = pattern
            .split('.')
            .next()
            .unwrap_or_default()
            .trim_matches('"');
        let watched = context.databases;
        watched.is_empty()
            || database.contains(['*', '?', '[', '{'])
            || watched.iter().any(|d| d.eq_ignore_ascii_case(database))
    };
    let mut unmatched: Vec<usize> = (0..rules.len())
        .filter(|i| context.policy.is_in_force(&rules[*i]))
        .filter(|i| rules[*i].expect == Some(Expect::Running) && is_ours(&rules[*i].pattern))
        .collect();
    let listed = context
        .snapshot
        .headers()
        .map(|(kind, header)| (kind, &header.name, header.owner.as_deref()));
    // One that was seen, and has vanished since, is reported under its own name.
    let absent = context.snapshot.part::<Absences>().iter();
    let absent = absent.map(|it| (it.id.kind, &it.id.name, it.header.owner.as_deref()));
    for (kind, name, owner) in
        listed
            .chain(absent)
            .chain(
                context
                    .checks
                    .iter()
                    .filter(|check| !check.is_matched)
                    .map(|check| {
                        (
                            Kind::TABLE,
                            &check.table,
                            context.snapshot.part::<Tables>().owner(&check.table),
                        )
                    }),
            )
    {
        if unmatched.is_empty() {
            break;
        }
        let matching = context.policy.matching(kind, name, owner);
        unmatched.retain(|index| !matching.contains(index));
    }
    // A table that is merely listed satisfies only an entry for tables.
    let tables = context.snapshot.part::<Tables>();
    let is_for_tables = |index: &usize| rules[*index].kind == Some(Kind::TABLE);
    for table in tables.plain() {
        if !unmatched.iter().any(is_for_tables) {
            break;
        }
        let matching =
            context
                .policy
                .matching(Kind::TABLE, table.name(), table.header.owner.as_deref());
        unmatched.retain(|index| !(is_for_tables(index) && matching.contains(index)));
    }
    unmatched.retain(|index| !is_for_tables(index) || tables.listed.is_whole());
    let mut missing: Vec<_> = unmatched
        .into_iter()
        .map(|index| &rules[index])
        .filter(|_| context.snapshot.is_whole())
        .collect();
    missing.sort_by_key(|rule| rule.to_string());
    missing.dedup_by_key(|rule| rule.to_string());
    let finding = |rule: &Rule| {
        let name = ObjectName::in_account(&rule.to_string());
        let what = rule.kind.map_or("object".to_owned(), Kind::in_words);
        let finding = Observation::new(
            OBJECT_MISSING,
            Severity::Critical,
            &name,
            context.snapshot.as_of,
        )
        .message(format!(
            "No {what} matches {rule}, which is expected to run: it was dropped, or a grant hides it"
        ));
        Observation {
            labels: rule.labels.clone(),
            ..finding
        }
    };
    missing.into_iter().map(finding).collect()
}

fn visibility_lost(context: &Context<'_>) -> Option<Observation> {
    let lost = about_account(context, VISIBILITY_LOST, Severity::Warning);
    Some(lost.message(format!(
        "A grant may be missing: {}",
        hidden_graph(context)?
    )))
}

/// Without MONITOR the history functions give no rows and no error, so failing refreshes would go unseen.
fn hidden_graph(context: &Context<'_>) -> Option<String> {
    let (snapshot, graph) = (context.snapshot, context.snapshot.part::<RefreshGraph>());
    if !graph.tables.is_empty()
        || !context.health.is(
            crate::kinds::dynamic_table::graph_history::READER.collector,
            Status::Ok,
        )
    {
        return None;
    }
    let expected = snapshot.objects::<DynamicTable>().iter().filter(|table| {
        table.header.created_on < Some(graph.as_of - Span::MINUTE)
            && !snapshot.is_in_replica(table.name())
            && !context.policy.of(*table).ignore
    });
    let count = expected.count();
    (count > 0).then(|| {
        format!(
            "SHOW lists {}, but DYNAMIC_TABLE_GRAPH_HISTORY has none, as when the role lacks MONITOR on them",
            counted(count, "dynamic table")
        )
    })
}

fn budget_exhausted(context: &Context<'_>) -> Option<Observation> {
    let held = context
        .budget_delay
        .filter(|held| held.unread_for > held.interval * 4)?;
    Some(about_account(context, BUDGET_EXHAUSTED, Severity::Warning).message(format!(
        "History should be read every {}, and has waited for over {}: a read costs about {:.3} credits of a daily budget of {}",
        held.interval, held.interval * 4, held.credits_per_read, held.budget
    )))
}
