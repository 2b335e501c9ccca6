//! Objects that fail over one thing that is not watched: a share, a stage, an integration, a cloud role, a lock, or
//! Snowflake itself. An error about data is no evidence, and nor is a table that they merely all read.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::{ObjectName, Scope, Span, Time, ident, line_of_at_most, some_of};
use crate::explain::cause::{Cause, CauseKind, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::{Links, clusters};
use crate::kinds::pipe::model::{Pipe, stage_in};
use crate::kinds::table::columns::tables_around;
use crate::kinds::task::model::Task;
use crate::model::{Databases, Named, Object, RunError};
use crate::signals::{Fix, sql};

pub const WHY: &str = "It fails in the same way as others, over the same thing.";

const TOGETHER: Span = Span::HOUR;
const MAX_NAME_LENGTH: usize = 200;
const MAX_QUERY_IDS: usize = 5;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Thing {
    /// An error says that it is missing or refused. `place` is where a name without its schema was used.
    Named {
        kind: String,
        name: String,
        place: String,
    },
    /// Errors with this unknown code come from objects that all use it.
    Used {
        kind: &'static str,
        name: String,
        code: String,
    },
    WithdrawnShare(String),
    CloudRole(String),
    Lock(String),
    Snowflake,
}

/// For each database that may be a withdrawn share: how many objects that read it fail with that error.
type Suspects = BTreeMap<String, usize>;

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_thing = BTreeMap::<Thing, Vec<(Time, FaultIndex)>>::new();
    let (roots, mut suspects) = (links.unexplained(faults), Suspects::new());
    let is_withdrawn = |root: &&FaultIndex| faults.error(**root) == Some(&RunError::ShareWithdrawn);
    for root in roots.iter().filter(is_withdrawn) {
        for share in shares_of(faults, *root, true) {
            *suspects.entry(share).or_default() += 1;
        }
    }
    for root in roots {
        if let Some(thing) = thing_behind(faults, root, &suspects) {
            by_thing
                .entry(thing)
                .or_default()
                .push((faults[root].started_at(), root));
        }
    }
    for (thing, mut failures) in by_thing {
        let together = clusters(&mut failures, TOGETHER);
        let roots: Vec<FaultIndex> = match (&thing, together.first().map(|first| first[0].0)) {
            // An internal error also comes to one statement alone, now and then.
            (Thing::Snowflake, _) => together.concat().iter().map(|(_, root)| *root).collect(),
            // These errors name the cause itself, so they need no coincidence in time.
            (Thing::WithdrawnShare(_) | Thing::CloudRole(_) | Thing::Lock(_), _) => {
                failures.iter().map(|it| it.1).collect()
            }
            // A daily task meets the same fault hours later, so it joins those that failed together before it.
            (_, Some(first)) => failures
                .iter()
                .filter(|it| it.0 >= first)
                .map(|it| it.1)
                .collect(),
            (_, None) => continue,
        };
        if roots.len() > 1 {
            let shared = worded(faults, thing, &roots);
            links.share(roots, shared);
        }
    }
}

fn thing_behind(faults: &Inquiry<'_>, root: FaultIndex, suspects: &Suspects) -> Option<Thing> {
    let (context, failed) = (faults.context, faults.failed(root));
    let named = |kind: &str, name: &str| Thing::Named {
        kind: kind.to_owned(),
        name: line_of_at_most(name, MAX_NAME_LENGTH),
        place: place_of(kind, name, &failed.name),
    };
    Some(match faults.error(root)? {
        RunError::Missing(Named { kind, name, .. })
        | RunError::Denied(Named { kind, name, .. })
        | RunError::Refused(Named { kind, name, .. })
        | RunError::OtherAbout(Named { kind, name, .. }) => named(kind, name),
        // Where the tables are known and none is shared, these are different columns of one name.
        RunError::MissingColumn(column)
            if tables_around(context.snapshot, context.lineage, &failed).is_empty() =>
        {
            named("column", column)
        }
        RunError::ShareWithdrawn => {
            let shares = shares_of(faults, root, true).into_iter();
            let likeliest = shares.min_by_key(|share| Reverse(suspects.get(share)));
            Thing::WithdrawnShare(likeliest.unwrap_or_default())
        }
        RunError::CloudRoleUntrusted(Some(role)) => Thing::CloudRole(role.clone()),
        RunError::Locked { table, transaction } => {
            Thing::Lock(transaction.clone().or(table.clone())?)
        }
        RunError::Internal => Thing::Snowflake,
        RunError::CloudRoleUntrusted(None) | RunError::Other(_) => {
            let error = faults[root].facts().error.as_ref()?;
            let code = error.code.clone().filter(|code| {
                !error.is_of_a_procedure() && code.parse::<u32>().is_ok_and(|it| it != CANCELLED)
            })?;
            let stage = stage_of(faults, root).map(|stage| ("stage", stage.to_string()));
            let (kind, name) = stage
                .or_else(|| Some(("share", shares_of(faults, root, false).into_iter().next()?)))?;
            Thing::Used { kind, name, code }
        }
        _ => return None,
    })
}

const CANCELLED: u32 = 604;

fn stage_of(faults: &Inquiry<'_>, root: FaultIndex) -> Option<ObjectName> {
    let (snapshot, failed) = (faults.context.snapshot, faults.failed(root));
    match failed.kind {
        Task::KIND => stage_in(&snapshot.get::<Task>(&failed.name)?.code.body, &failed.name),
        Pipe::KIND => snapshot.get::<Pipe>(&failed.name)?.stage.clone(),
        _ => None,
    }
}

/// The shared databases that an object reads, the likeliest to be at fault first. One that was withdrawn may no
/// longer be listed as a share.
fn shares_of(faults: &Inquiry<'_>, root: FaultIndex, was_withdrawn: bool) -> Vec<String> {
    let (context, failed) = (faults.context, faults.failed(root));
    let inputs = tables_around(context.snapshot, context.lineage, &failed);
    let rank = |database: &str| {
        let is_imported = context.snapshot.part::<Databases>().is_imported(database);
        let is_seen = faults.has_objects_in(&Scope::Database(database.to_owned()));
        (is_imported || was_withdrawn && !is_seen)
            .then(|| (!is_imported, is_seen, database.to_owned()))
    };
    let ranked = BTreeSet::from_iter(inputs.iter().filter_map(|it| rank(it.name.database())));
    ranked.into_iter().map(|(.., name)| name).collect()
}

/// What a name leaves out is taken from where the object is, so one name can mean several things.
fn place_of(kind: &str, name: &str, failed: &ObjectName) -> String {
    let whole = match kind {
        "database" | "integration" | "role" | "user" | "external volume" | "compute pool"
        | "share" => 1,
        // A query also looks for a function in its database's PUBLIC schema.
        "function" if !name.contains('.') => 2,
        "schema" => 2,
        _ => 3,
    };
    let given = ident::split_prefix(name).map_or(whole, |(parts, _)| parts.len());
    failed.parts()[..whole - given.clamp(1, whole)].join(".")
}

fn worded(faults: &Inquiry<'_>, thing: Thing, roots: &[FaultIndex]) -> SharedCause {
    let error = faults[roots[0]].facts().error.as_ref();
    let remedy = Fix::advice(error.and_then(|error| error.remedy()).unwrap_or_default());
    let shared = |name: &str, detail: &str, summary: String, advice: Fix| {
        SharedCause::new(
            Cause::named(CauseKind::Error, name, detail.trim_end()),
            summary,
            advice,
        )
    };
    match thing {
        Thing::Named { kind, name, place } => shared(
            &name,
            &format!("{kind} {place}"),
            format!("The {kind} {name} is missing, or refuses those that use it"),
            Fix::advice(match kind.as_str() {
                "column" => format!(
                    "Find the table that has lost {name}. Put it back, or change its readers."
                ),
                _ => format!("Restore the {kind} {name}, or the grant on it."),
            }),
        ),
        Thing::Used { kind, name, code } => shared(
            &name,
            &format!("{kind} {code}"),
            format!("Objects that use the {kind} {name} fail with error {code}"),
            Fix::advice(format!(
                "Look at the {kind} {name}, and at what it depends on outside Snowflake."
            ))
            .then(remedy),
        ),
        Thing::WithdrawnShare(name) if name.is_empty() => shared(
            "(a share)",
            "share",
            "A shared database has been withdrawn by its provider".to_owned(),
            remedy,
        ),
        Thing::WithdrawnShare(name) => {
            let summary = format!("The shared database {name} has been withdrawn by its provider");
            shared(&name, "share", summary, remedy)
        }
        Thing::CloudRole(role) => {
            let summary = format!("Snowflake may no longer assume the cloud role {role}");
            shared(&role, "cloud role", summary, remedy)
        }
        Thing::Lock(holder) => shared(
            &format!("lock {holder}"),
            "lock",
            format!("One transaction's lock ({holder}) makes others fail"),
            Fix::advice("As ACCOUNTADMIN, find the transaction, and have its owner end it:")
                .run(sql!("SHOW LOCKS IN ACCOUNT")),
        ),
        Thing::Snowflake => {
            let ids = roots
                .iter()
                .filter_map(|root| faults[*root].facts().query_id.as_ref());
            let ids = some_of(&Vec::from_iter(ids.take(MAX_QUERY_IDS)), MAX_QUERY_IDS);
            let advice = Fix::advice(format!(
                "Nothing of yours needs changing. Look at Snowflake's status page, and give its support these query ids: {ids}"
            ));
            let summary = "Snowflake has an internal error on several objects at once, which is Snowflake's fault";
            shared("Snowflake", "internal error", summary.to_owned(), advice)
        }
    }
}
