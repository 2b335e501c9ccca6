//! Tables that fall late together, with nothing broken above them that Frostwatch watches.

use std::collections::{BTreeMap, BTreeSet};

use super::verdicts::{Blame, FEWEST_ALIKE, Verdicts};
use crate::base::{ObjectName, Scope, Span, Time};
use crate::incidents::cause::{Cause, CauseKind};
use crate::incidents::scene::Scene;
use crate::kinds::table::listing::Tables;
use crate::model::{Kind, Object, ObjectId};

/// One loader's tables get their last rows a little apart.
const ONE_RUN: Span = Span::minutes(15);

/// A table got its last rows at `last_load`, and none by `due`.
struct Gap {
    last_load: Time,
    due: Time,
    table: ObjectId,
    /// `None` while it is not late enough to alert.
    root: Option<usize>,
}

pub fn blame(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let mut by_source = BTreeMap::<&ObjectName, Vec<usize>>::new();
    let mut by_schema = BTreeMap::<ObjectName, Vec<Gap>>::new();
    for root in verdicts.unexplained(scene) {
        let finding = &scene.findings[root];
        let times = finding.evidence.last_data.zip(finding.evidence.began);
        let Some((last_load, due)) = times.filter(|_| finding.id.kind == Kind::TABLE) else {
            continue;
        };
        if let Some(source) = &finding.evidence.quiet_source {
            by_source.entry(source).or_default().push(root);
        } else if has_no_writer(scene, &finding.id) {
            by_schema
                .entry(finding.id.name.schema_only())
                .or_default()
                .push(Gap {
                    last_load,
                    due,
                    table: finding.id.clone(),
                    root: Some(root),
                });
        }
    }
    for (source, roots) in by_source.into_iter().filter(|(_, roots)| roots.len() > 1) {
        let advice = scene.findings[roots[0]].fix.clone();
        verdicts.give(
            roots,
            Blame::new(
                Cause::object(Kind::TABLE, source),
                format!("The table {source} gets no rows"),
                advice,
            ),
        );
    }
    for (schema, mut gaps) in by_schema {
        add_nearly_late(scene, &schema, &mut gaps);
        blame_loader(scene, verdicts, &schema, gaps);
    }
}

fn has_no_writer(scene: &Scene<'_>, table: &ObjectId) -> bool {
    scene.context.lineage.inputs(table).next().is_none()
}

/// Tables of one loader become certainly late at different times, and the first must not alert alone.
fn add_nearly_late(scene: &Scene<'_>, schema: &ObjectName, gaps: &mut Vec<Gap>) {
    let snapshot = scene.context.snapshot;
    let scope = Scope::Schema(schema.database().to_owned(), schema.schema().to_owned());
    let known: BTreeSet<ObjectName> = gaps.iter().map(|gap| gap.table.name.clone()).collect();
    for table in snapshot.part::<Tables>().listed.in_scope(&scope) {
        let settings = scene.context.policy.of(table);
        let due = table
            .learner
            .next_due(&settings.holidays)
            .filter(|due| due.usually_by < table.header.seen_at);
        if let Some((last_load, due)) = table.learner.last_load().zip(due)
            && !table.is_dynamic
            && !settings.ignore
            && !known.contains(table.name())
            && has_no_writer(scene, &table.id())
        {
            gaps.push(Gap {
                last_load,
                due: due.usually_by,
                table: table.id(),
                root: None,
            });
        }
    }
}

/// Tables stopped together if one moment lies in all their gaps, however often each is loaded.
fn blame_loader(
    scene: &Scene<'_>,
    verdicts: &mut Verdicts,
    schema: &ObjectName,
    mut gaps: Vec<Gap>,
) {
    gaps.sort_by_key(|gap| gap.due);
    let (mut rest, mut is_first) = (gaps, true);
    while rest.len() >= FEWEST_ALIKE {
        let stopped_by = rest[0].due + ONE_RUN;
        let together;
        (together, rest) = rest
            .into_iter()
            .partition::<Vec<_>, _>(|gap| gap.last_load <= stopped_by);
        if together.len() < FEWEST_ALIKE {
            // The first stopped alone, but the others may have stopped with later ones.
            rest.extend(together.into_iter().skip(1));
            rest.sort_by_key(|gap| gap.due);
            continue;
        }
        let tables = scene.context.snapshot.part::<Tables>();
        let owners: BTreeSet<&str> = together
            .iter()
            .filter_map(|gap| tables.owner(&gap.table.name))
            .collect();
        let place = format!("{}.{}", schema.database(), schema.schema());
        let detail = if std::mem::take(&mut is_first) {
            String::new()
        } else {
            together[0].due.to_string()
        };
        let loader = match Vec::from_iter(owners).join(", ") {
            owners if owners.is_empty() => String::new(),
            owners => format!(" They belong to the role {owners}, which it probably uses."),
        };
        let blame = Blame::new(
            Cause::named(CauseKind::Schema, &place, &detail),
            format!("Tables in the schema {place} have stopped getting rows together"),
            format!(
                "Look at the system that loads them: nothing that Frostwatch watches writes them.{loader}"
            ),
        );
        verdicts.give(together.iter().filter_map(|gap| gap.root), blame);
    }
}
