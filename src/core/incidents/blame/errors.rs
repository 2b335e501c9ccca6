//! Errors of several objects that name the same missing or refused thing.

use std::collections::BTreeMap;

use super::verdicts::{Blame, Verdicts, clusters};
use crate::base::{ObjectName, Span, Time, ident, line_of_at_most};
use crate::incidents::cause::{Cause, CauseKind};
use crate::incidents::scene::Scene;
use crate::kinds::table::columns::tables_around;
use crate::model::{Named, RunError};

const LONGEST_NAME: usize = 200;

pub fn blame(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let mut by_thing = BTreeMap::<(&str, &str, String), Vec<(Time, usize)>>::new();
    for root in verdicts.unexplained(scene) {
        let thing = match &scene.errors[root] {
            Some(
                RunError::Missing(Named { kind, name, .. })
                | RunError::Denied(Named { kind, name, .. })
                | RunError::Refused(Named { kind, name, .. }),
            ) => (kind.as_str(), name.as_str()),
            // Where the tables are known and none is shared, these are different columns of one name.
            Some(RunError::MissingColumn(column))
                if tables_around(
                    scene.context.snapshot,
                    scene.context.lineage,
                    &scene.failed(root),
                )
                .is_empty() =>
            {
                ("column", column.as_str())
            }
            _ => continue,
        };
        let (kind, name) = thing;
        by_thing
            .entry((kind, name, place_of(kind, name, &scene.failed(root).name)))
            .or_default()
            .push((scene.findings[root].started_at(), root));
    }
    for ((kind, name, place), mut failures) in by_thing {
        // A daily task meets the same fault hours later, so it joins those that failed together before it.
        let Some(first) = clusters(&mut failures, Span::HOUR)
            .first()
            .map(|cluster| cluster[0].0)
        else {
            continue;
        };
        let name = line_of_at_most(name, LONGEST_NAME);
        let blame = Blame::new(
            Cause::named(
                CauseKind::Error,
                &name,
                format!("{kind} {place}").trim_end(),
            ),
            format!("The {kind} {name} is missing, or refuses those that use it"),
            match kind {
                "column" => format!(
                    "-- Find the table that has lost {name}. Put it back, or change its readers."
                ),
                _ => format!("-- Restore the {kind} {name}, or the grant on it."),
            },
        );
        verdicts.give(
            failures
                .iter()
                .filter(|(began, _)| *began >= first)
                .map(|(_, root)| *root),
            blame,
        );
    }
}

/// What a name leaves out is taken from where the object is, so one name can mean several things.
fn place_of(kind: &str, name: &str, failed: &ObjectName) -> String {
    let whole = match kind {
        "database" | "integration" | "role" | "user" | "volume" | "pool" | "share" => 1,
        // A query also looks for a function in its database's PUBLIC schema.
        "function" if !name.contains('.') => 2,
        "schema" => 2,
        _ => 3,
    };
    let given = ident::split_prefix(name).map_or(whole, |(parts, _)| parts.len());
    failed.parts()[..whole - given.clamp(1, whole)].join(".")
}
