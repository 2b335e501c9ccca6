//! Findings about what Frostwatch cannot see.

use super::{Context, Finding, Severity, Signal, blindness, counted};
use crate::model::{Collector, Expect, Health, Kind, ObjectName, Rule, Span, Status};

/// How the monitoring itself is doing.
#[derive(Clone, Copy)]
pub struct Vitals<'a> {
    pub health: &'a Health,
    pub held_back: Option<HeldBack>,
    /// The only databases that are watched. Empty for all.
    pub databases: &'a [String],
}

/// History is overdue because of the credit budget.
#[derive(Clone, Copy, Debug)]
pub struct HeldBack {
    pub unread_for: Span,
    pub interval: Span,
    pub credits_per_read: f64,
    pub budget: f64,
}

pub fn judge(context: &Context<'_>) -> Vec<Finding> {
    let mut rows = objects_missing(context);
    rows.extend(blindness::judge(context));
    rows.extend(
        [visibility_lost(context), budget_exhausted(context)]
            .into_iter()
            .flatten(),
    );
    rows
}

fn about_account(context: &Context<'_>, signal: Signal, severity: Severity) -> Finding {
    Finding::new(
        signal,
        severity,
        &ObjectName::default(),
        context.snapshot.as_of,
    )
}

fn objects_missing(context: &Context<'_>) -> Vec<Finding> {
    let rules = context.policy.rules();
    let is_ours = |pattern: &str| {
        let database = pattern
            .split('.')
            .next()
            .unwrap_or_default()
            .trim_matches('"');
        let watched = context.vitals.databases;
        watched.is_empty()
            || database.contains(['*', '?', '[', '{'])
            || watched.iter().any(|d| d.eq_ignore_ascii_case(database))
    };
    let mut unmatched: Vec<usize> = (0..rules.len())
        .filter(|i| rules[*i].expect == Some(Expect::Running) && is_ours(&rules[*i].pattern))
        .collect();
    let listed = context
        .snapshot
        .headers()
        .map(|(kind, header)| (kind, &header.name));
    for (kind, name) in listed.chain(
        context
            .checks
            .iter()
            .map(|check| (Kind::Table, &check.table)),
    ) {
        if unmatched.is_empty() {
            break;
        }
        let matching = context.policy.matching(kind, name);
        unmatched.retain(|index| !matching.contains(index));
    }
    let mut missing: Vec<_> = unmatched
        .into_iter()
        .map(|index| &rules[index])
        .filter(|_| context.sees_everything())
        .collect();
    missing.sort_by_key(|rule| &rule.pattern);
    missing.dedup_by_key(|rule| &rule.pattern);
    let finding = |rule: &Rule| {
        let name = ObjectName::new("", "", &rule.pattern);
        let what = rule.kind.map_or("object".to_owned(), Kind::in_words);
        let finding = Finding::new(
            Signal::ObjectMissing,
            Severity::Critical,
            &name,
            context.snapshot.as_of,
        )
        .message(format!(
            "No {what} matches {}, which is expected to run: it was dropped, or a grant hides it",
            rule.pattern
        ));
        Finding {
            labels: rule.labels.clone(),
            ..finding
        }
    };
    missing.into_iter().map(finding).collect()
}

fn visibility_lost(context: &Context<'_>) -> Option<Finding> {
    let losses = context.snapshot.memory.losses.iter().map(|(kind, loss)| {
        format!(
            "the visible {}s fell from {} to {} at {}",
            kind.in_words(),
            loss.before,
            loss.after,
            loss.at
        )
    });
    let losses: Vec<_> = losses.chain(hidden_graph(context)).collect();
    (!losses.is_empty()).then(|| {
        about_account(context, Signal::VisibilityLost, Severity::Warning)
            .message(format!("A grant may be missing: {}", losses.join(", and ")))
    })
}

/// Without MONITOR the history functions give no rows and no error, so failing refreshes would go unseen.
fn hidden_graph(context: &Context<'_>) -> Option<String> {
    let (snapshot, graph) = (context.snapshot, &context.snapshot.history.graph);
    if !graph.tables.is_empty()
        || !context
            .vitals
            .health
            .is(Collector::GraphHistory, Status::Ok)
    {
        return None;
    }
    let expected = snapshot.dynamic_tables.iter().filter(|table| {
        table.header.created_on < Some(graph.as_of - Span::MINUTE)
            && !snapshot.is_in_replica(*table)
            && !context
                .policy
                .ignores(Kind::DynamicTable, &table.header.name)
    });
    let count = expected.count();
    (count > 0).then(|| {
        format!(
            "SHOW lists {}, but DYNAMIC_TABLE_GRAPH_HISTORY has none, as when the role lacks MONITOR on them",
            counted(count, "dynamic table")
        )
    })
}

fn budget_exhausted(context: &Context<'_>) -> Option<Finding> {
    let held = context
        .vitals
        .held_back
        .filter(|held| held.unread_for > held.interval * 4)?;
    Some(about_account(context, Signal::BudgetExhausted, Severity::Warning).message(format!(
        "History should be read every {}, and has waited for {}: a read costs about {:.3} credits of a daily budget of {}",
        held.interval, held.unread_for, held.credits_per_read, held.budget
    )))
}
