//! Owner roles that lack a privilege, or are gone.

use std::collections::BTreeMap;

use super::tables::{exists, is_relation, is_view, resolve};
use super::verdicts::{Blame, Verdicts};
use crate::base::ident::{self, quote_if_needed};
use crate::base::{ObjectName, Scope};
use crate::incidents::cause::{Cause, CauseKind};
use crate::incidents::scene::Scene;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::model::Task;
use crate::model::{Kind, Named, Object, ObjectId, RunError};

const GONE: &str = "gone";
const OWNERSHIP: &str = "OWNERSHIP";

pub fn blame(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let mut lacking = BTreeMap::<(&str, String), Vec<usize>>::new();
    for root in verdicts.unexplained(scene) {
        let finding = &scene.findings[root];
        let Some(error) = scene.errors[root]
            .as_ref()
            .filter(|_| !finding.signal.is_blindness)
        else {
            continue;
        };
        // SHOW has no owner for an object whose role is gone.
        let role = finding
            .owner
            .as_deref()
            .or((*error == RunError::OwnerGone).then_some(""));
        if let Some(key) = role.zip(privilege(scene, root, error)) {
            lacking.entry(key).or_default().push(root);
        }
    }
    for ((role, privilege), roots) in lacking {
        let cause = Cause::named(
            CauseKind::Role,
            if role.is_empty() { "(dropped)" } else { role },
            &privilege,
        );
        let role = quote_if_needed(role);
        let blame = match privilege.as_str() {
            GONE => Blame::new(
                cause.clone(),
                format!("The owner role {} is gone", cause.name.name()),
                new_owner(scene, &roots),
            ),
            _ => Blame::new(
                cause,
                format!("The role {role} lacks {privilege}"),
                grant(&privilege, &role),
            ),
        };
        verdicts.give(roots, blame);
    }
}

fn grant(privilege: &str, role: &str) -> String {
    let grant = format!("GRANT {privilege} TO ROLE {role}");
    if privilege.starts_with(OWNERSHIP) {
        format!(
            "-- Only a table's owner may replace or alter it. This takes it from its present one.\n\
             {grant} COPY CURRENT GRANTS;"
        )
    } else if privilege.starts_with("USAGE ON STAGE") {
        format!("-- For an internal stage, write READ, WRITE in place of USAGE.\n{grant};")
    } else {
        format!("{grant};")
    }
}

fn new_owner(scene: &Scene<'_>, roots: &[usize]) -> String {
    let grant = |root: &usize| {
        let id = &scene.findings[*root].id;
        format!(
            "GRANT OWNERSHIP ON {} {} TO ROLE <a role> COPY CURRENT GRANTS;",
            in_sql(id.kind),
            id.name
        )
    };
    roots.iter().map(grant).collect::<Vec<_>>().join("\n")
}

fn in_sql(kind: Kind) -> String {
    kind.in_words().to_uppercase()
}

/// What follows GRANT, such as `USAGE ON WAREHOUSE ETL`.
fn privilege(scene: &Scene<'_>, root: usize, error: &RunError) -> Option<String> {
    match error {
        RunError::OwnerGone => Some(GONE.to_owned()),
        RunError::LacksAccountPrivilege(privilege) => Some(format!("{privilege} ON ACCOUNT")),
        RunError::WarehouseDenied(name) => {
            let name = name.as_deref().or(scene.warehouse(root))?;
            Some(format!("USAGE ON WAREHOUSE {}", quote_if_needed(name)))
        }
        RunError::Denied(named) => on_object(scene, root, named, true),
        RunError::Missing(named) => on_object(scene, root, named, false),
        RunError::StreamSourceMissing(name) => {
            on_object(scene, root, &Named::new("table", name), false)
        }
        _ => None,
    }
}

/// Snowflake has one error for an object that is gone and for one that is hidden. It is hidden if Frostwatch sees it.
fn on_object(
    scene: &Scene<'_>,
    root: usize,
    named: &Named,
    is_known_to_exist: bool,
) -> Option<String> {
    let (failed, kind) = (scene.failed(root), named.kind.to_uppercase());
    let parts = ident::split(&named.name)?;
    let scope = match (named.kind.as_str(), parts.as_slice()) {
        ("database", [database]) => Some(Scope::Database(database.clone())),
        ("schema", [schema]) => Some(Scope::Schema(
            failed.name.database().to_owned(),
            schema.clone(),
        )),
        ("schema", [database, schema]) => Some(Scope::Schema(database.clone(), schema.clone())),
        _ => None,
    };
    if let Some(scope) = scope {
        let creates = created_kind(scene, &failed)
            .filter(|_| is_known_to_exist && matches!(scope, Scope::Schema(..)));
        let place = scope.to_string();
        let place = place.split_once(' ')?.1;
        let privilege = creates.map_or("USAGE".to_owned(), |kind| format!("CREATE {kind}"));
        return (is_known_to_exist || scene.has_objects_in(&scope))
            .then(|| format!("{privilege} ON {kind} {place}"));
    }
    if ["integration", "account"].contains(&named.kind.as_str()) {
        return (is_known_to_exist && kind == "INTEGRATION")
            .then(|| format!("USAGE ON INTEGRATION {}", named.name));
    }
    let name = resolve(scene, &failed, &named.name)?;
    let listed = scene.context.snapshot.kind_of_relation(&name);
    let is_relation = is_relation(named);
    let is_there =
        is_known_to_exist || (is_relation && exists(scene, &name, &scene.findings[root]));
    if !is_there {
        return None;
    }
    Some(match named.kind.as_str() {
        _ if is_relation => {
            let kind = if listed != Kind::TABLE {
                in_sql(listed)
            } else if is_view(scene, &name) {
                "VIEW".to_owned()
            } else {
                kind.replace("OBJECT", "TABLE")
            };
            let privilege = match listed {
                DynamicTable::KIND if body_says(scene, &failed, "ALTER") => "OPERATE".to_owned(),
                Kind::TABLE => on_table(scene, &failed, &name),
                _ => "SELECT".to_owned(),
            };
            format!("{privilege} ON {kind} {name}")
        }
        "task" | "pipe" | "alert" => format!("OPERATE ON {kind} {name}"),
        _ => format!("USAGE ON {kind} {name}"),
    })
}

/// What the object's SQL does with a table.
fn on_table(scene: &Scene<'_>, failed: &ObjectId, table: &ObjectName) -> String {
    let lineage = scene.context.lineage;
    if failed.kind != Task::KIND
        || !lineage
            .consumers(failed)
            .any(|output| output.name == *table)
    {
        return "SELECT".to_owned();
    }
    let changes = ["INSERT", "UPDATE", "DELETE", "TRUNCATE"];
    let mut needed: Vec<&str> = changes
        .into_iter()
        .filter(|verb| body_says(scene, failed, verb))
        .collect();
    if body_says(scene, failed, "OVERWRITE") && !needed.contains(&"DELETE") {
        needed.push("DELETE");
    }
    if needed.is_empty()
        && ["REPLACE", "ALTER", "DROP"]
            .iter()
            .any(|verb| body_says(scene, failed, verb))
    {
        return OWNERSHIP.to_owned();
    }
    // It calls a procedure, or loads with COPY.
    if needed.is_empty() {
        needed.push("INSERT");
    }
    if lineage.inputs(failed).any(|input| input.name == *table) {
        needed.insert(0, "SELECT");
    }
    needed.join(", ")
}

/// What the first CREATE in a task's body makes.
fn created_kind(scene: &Scene<'_>, task: &ObjectId) -> Option<&'static str> {
    const KINDS: [&str; 10] = [
        "DYNAMIC TABLE",
        "MATERIALIZED VIEW",
        "TABLE",
        "VIEW",
        "STREAM",
        "TASK",
        "STAGE",
        "FUNCTION",
        "PROCEDURE",
        "SEQUENCE",
    ];
    let mut after = words(scene, task).skip_while(|word| !word.eq_ignore_ascii_case("CREATE"));
    after.find_map(|word| {
        KINDS.into_iter().find(|kind| {
            kind.split(' ')
                .next()
                .is_some_and(|first| first.eq_ignore_ascii_case(word))
        })
    })
}

fn body_says(scene: &Scene<'_>, task: &ObjectId, word: &str) -> bool {
    words(scene, task).any(|said| said.eq_ignore_ascii_case(word))
}

fn words<'a>(scene: &Scene<'a>, task: &ObjectId) -> impl Iterator<Item = &'a str> + use<'a> {
    let body = scene
        .context
        .snapshot
        .get::<Task>(&task.name)
        .map_or("", |task| &task.code.body);
    body.split(|c: char| !c.is_alphanumeric() && c != '_')
}
