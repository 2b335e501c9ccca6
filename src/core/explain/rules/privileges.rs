//! Roles that lack a privilege, or are gone. Snowflake's own words come first, and a guess says that it is one.

use std::collections::BTreeMap;

use crate::base::ident::{self, quote_if_needed};
use crate::base::{ObjectName, Scope};
use crate::explain::cause::{Cause, CauseKind, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::explain::relations::{
    exists, grant_on_share, grantee_of, in_sql, is_relation, kind_of, resolve_named,
};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::model::Task;
use crate::model::{Named, NeededGrant, Object, RunError};
use crate::signals::{Fix, Identifier, Keywords, Statement, sql};
use crate::sql::{creates_a_table, privileges_on};

pub const WHY: &str = "Its error says that this role lacks a privilege.";

const A_GUESS: &str = "Snowflake's error does not say which privilege. This is a guess from the SQL, so check it first.";
const MAY_BE_ANOTHER_ROLE: &str =
    "The role is a guess: a procedure with owner's rights needs the grant for its own owner.";

struct Lack {
    role: String,
    /// `USAGE ON WAREHOUSE ETL`, or words where no privilege is known.
    what: String,
    advice: Fix,
}

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut lacking = BTreeMap::<(String, String), (Fix, Vec<FaultIndex>)>::new();
    let mut ownerless = BTreeMap::<&str, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        let fault = faults.get(root);
        match faults.error(root).filter(|_| !fault.signal().is_blindness) {
            // SHOW has no owner for an object whose role is gone.
            Some(RunError::OwnerGone) => {
                let role = fault.latest.owner.as_deref().unwrap_or("(dropped)");
                ownerless.entry(role).or_default().push(root);
            }
            Some(error) => {
                if let Some(Lack { role, what, advice }) = lack(faults, root, error) {
                    lacking
                        .entry((role, what))
                        .or_insert((advice, Vec::new()))
                        .1
                        .push(root);
                }
            }
            None => {}
        }
    }
    for (role, roots) in ownerless {
        let give = |root: &FaultIndex| {
            let id = faults[*root].object();
            Fix::statement(sql!(
                "GRANT OWNERSHIP ON {} {} TO ROLE <a role> COPY CURRENT GRANTS",
                id.kind,
                id.name
            ))
        };
        let cause = Cause::named(CauseKind::Role, role, "gone");
        let advice = roots.iter().map(give).collect();
        links.share(
            roots,
            SharedCause::new(cause, format!("The owner role {role} is gone"), advice),
        );
    }
    for ((role, what), (advice, roots)) in lacking {
        let summary = format!("The role {} lacks {what}", quote_if_needed(&role));
        links.share(
            roots,
            SharedCause::new(Cause::named(CauseKind::Role, &role, &what), summary, advice),
        );
    }
}

struct Role<'a> {
    name: &'a str,
    grantee: Statement,
}

impl<'a> Role<'a> {
    fn new(faults: &Inquiry<'_>, root: FaultIndex, name: &'a str) -> Self {
        let grantee = grantee_of(faults, root, name);
        Self { name, grantee }
    }
}

impl Lack {
    fn of(role: &Role<'_>, privilege: Statement) -> Self {
        Self {
            role: role.name.to_owned(),
            what: privilege.to_string(),
            advice: Fix::statement(sql!("GRANT {} TO {}", privilege, role.grantee)),
        }
    }

    fn noted(mut self, note: &str) -> Self {
        self.advice = Fix::advice(note).then(self.advice);
        self
    }
}

fn lack(faults: &Inquiry<'_>, root: FaultIndex, error: &RunError) -> Option<Lack> {
    let owner = faults[root].latest.owner.as_deref();
    let owner = owner.map(|name| Role::new(faults, root, name));
    match error {
        RunError::LacksAccountPrivilege(privilege) => {
            Some(Lack::of(&owner?, sql!("{} ON ACCOUNT", *privilege)))
        }
        RunError::WarehouseDenied(Some(name)) => {
            on_object(faults, root, &Named::new("warehouse", name), true)
        }
        RunError::WarehouseDenied(None) => {
            let name = Identifier(faults.warehouse(root)?);
            Some(Lack::of(&owner?, sql!("USAGE ON WAREHOUSE {}", name)))
        }
        RunError::Denied(named) => on_object(faults, root, named, true),
        RunError::Missing(named) => on_object(faults, root, named, false),
        RunError::StreamSourceMissing(name) => {
            on_object(faults, root, &Named::new("table", name), false)
        }
        _ => None,
    }
}

/// Snowflake has one error for an object that is gone and for one that is hidden. It is hidden if Frostwatch sees it.
fn on_object(faults: &Inquiry<'_>, root: FaultIndex, named: &Named, is_seen: bool) -> Option<Lack> {
    let needs = named.needs.as_deref();
    let role = needs
        .map(|it| it.role.as_str())
        .or(faults[root].latest.owner.as_deref())?;
    let role = &Role::new(faults, root, role);
    let kind = needs.map_or(named.kind.as_str(), |it| &it.kind);
    let parts = match needs {
        Some(needs) => needs.name.clone(),
        None => ident::split_prefix(&named.name)?.0,
    };
    let failed = faults.failed(root).name;
    let (object, database) = match (kind, parts.as_slice()) {
        ("account", _) => (Target::Other(sql!("ACCOUNT")), None),
        ("database", [database]) => (
            Target::Place(Scope::Database(database.clone())),
            Some(database.clone()),
        ),
        ("schema", [.., schema]) => {
            let database = parts
                .iter()
                .rev()
                .nth(1)
                .map_or(failed.database(), String::as_str);
            (
                Target::Place(Scope::Schema(database.to_owned(), schema.clone())),
                Some(database.to_owned()),
            )
        }
        ("integration" | "warehouse" | "external volume" | "compute pool", [name]) => (
            Target::Other(sql!("{} {}", Keywords(kind), Identifier(name))),
            None,
        ),
        _ if is_relation(kind) => {
            let name = resolve_named(faults, root, named)?;
            let database = name.database().to_owned();
            (Target::Relation(name), Some(database))
        }
        _ => {
            let name = failed.resolve(&parts)?;
            let signature = needs
                .and_then(|it| it.signature.as_deref())
                .unwrap_or_default();
            let object = sql!("{} {}{}", Keywords(kind), name, Keywords(signature));
            (Target::Other(object), Some(name.database().to_owned()))
        }
    };
    let is_there = is_seen
        || match &object {
            Target::Place(scope) => faults.has_objects_in(scope),
            Target::Relation(name) => exists(faults, name, root),
            Target::Other(_) => false,
        };
    if !is_there {
        return None;
    }
    if let Some((database, advice)) =
        database.and_then(|it| Some((it.clone(), grant_on_share(faults, &it, role.name)?)))
    {
        let lack = Lack::of(
            role,
            sql!("IMPORTED PRIVILEGES ON DATABASE {}", Identifier(&database)),
        );
        return Some(Lack { advice, ..lack });
    }
    match needs.filter(|it| it.privilege.is_some()) {
        Some(needs) => as_snowflake_says(faults, role, needs, &object),
        None => guess(faults, root, role, (kind, &object), is_seen),
    }
}

enum Target {
    Place(Scope),
    Relation(ObjectName),
    Other(Statement),
}

impl Target {
    fn in_sql(&self, faults: &Inquiry<'_>) -> Statement {
        match self {
            Self::Place(Scope::Account) => sql!("ACCOUNT"),
            Self::Place(Scope::Database(name)) => sql!("DATABASE {}", Identifier(name)),
            Self::Place(Scope::Schema(database, name)) => {
                sql!("SCHEMA {}.{}", Identifier(database), Identifier(name))
            }
            Self::Relation(name) => in_sql(faults, name),
            Self::Other(object) => object.clone(),
        }
    }
}

fn as_snowflake_says(
    faults: &Inquiry<'_>,
    role: &Role<'_>,
    needs: &NeededGrant,
    target: &Target,
) -> Option<Lack> {
    let (privilege, object) = (needs.privilege.as_deref()?, target.in_sql(faults));
    // A table has no MODIFY privilege. Snowflake says so where it means the owner.
    if privilege != "OWNERSHIP" && !(privilege == "MODIFY" && matches!(target, Target::Relation(_)))
    {
        return Some(Lack::of(
            role,
            sql!("{} ON {}", Keywords(privilege), object),
        ));
    }
    let transfer = sql!(
        "GRANT OWNERSHIP ON {} TO {} COPY CURRENT GRANTS",
        object,
        role.grantee
    );
    Some(Lack {
        advice: Fix::advice("Only its owner may do this. Run the statement as that role, or take the object from it:").run(transfer),
        ..Lack::of(role, sql!("OWNERSHIP ON {}", object))
    })
}

fn guess(
    faults: &Inquiry<'_>,
    root: FaultIndex,
    role: &Role<'_>,
    (kind, target): (&str, &Target),
    is_seen: bool,
) -> Option<Lack> {
    let (failed, object) = (faults.failed(root), target.in_sql(faults));
    let task = faults
        .context
        .snapshot
        .get::<Task>(&failed.name)
        .filter(|_| failed.kind == Task::KIND);
    let calls = task.is_some_and(|task| !task.code.references.calls.is_empty());
    let whose = if calls { MAY_BE_ANOTHER_ROLE } else { "" };
    let alters_a_warehouse =
        |task: &Task| task.code.body.to_uppercase().contains("ALTER WAREHOUSE");
    let privileges = match (target, kind) {
        // What the role cannot see, it lacks the least privilege on.
        (Target::Place(_), _) if !is_seen => {
            return Some(Lack::of(role, sql!("USAGE ON {}", object)).noted(whose));
        }
        (Target::Place(Scope::Schema(..)), _) => task
            .filter(|task| creates_a_table(&task.code.body, task.name()))
            .map(|_| vec!["CREATE TABLE"]),
        (Target::Relation(name), _) => on_relation(faults, task, name, is_seen),
        (_, "task" | "pipe" | "alert") => Some(vec!["OPERATE"]),
        (_, "warehouse") if !task.is_some_and(alters_a_warehouse) => Some(vec!["USAGE"]),
        (_, "stage" | "integration" | "file format" | "sequence") => Some(vec!["USAGE"]),
        _ => None,
    };
    let Some(privileges) = privileges else {
        return Some(Lack {
            role: role.name.to_owned(),
            what: format!("a privilege on {object}"),
            advice: Fix::advice("Neither Snowflake's error nor the SQL says which. Only an owner may replace or alter an object. See who has what:")
                .run(sql!("SHOW GRANTS ON {}", object)),
        });
    };
    let lack = Lack::of(
        role,
        sql!("{} ON {}", Keywords(&privileges.join(", ")), object),
    );
    let caveat = if kind == "stage" {
        "For an internal stage, write READ, WRITE in place of USAGE."
    } else {
        ""
    };
    Some(lack.noted(caveat).noted(whose).noted(A_GUESS))
}

/// `None` where it may take ownership, which is never guessed.
fn on_relation(
    faults: &Inquiry<'_>,
    task: Option<&Task>,
    name: &ObjectName,
    is_seen: bool,
) -> Option<Vec<&'static str>> {
    let Some(task) = task else {
        return Some(vec!["SELECT"]);
    };
    let needed = privileges_on(&task.code.body, task.name(), name);
    let lineage = faults.context.lineage;
    let is_read = || lineage.inputs(&task.id()).any(|input| input.name == *name);
    let is_written = || {
        lineage
            .consumers(&task.id())
            .any(|output| output.name == *name)
    };
    match needed {
        Some(needed) if !needed.is_empty() => Some(needed),
        // Nothing writes a dynamic table, so a statement that names it refreshes, resumes or suspends it.
        _ if kind_of(faults, name) == DynamicTable::KIND && !is_read() => Some(vec!["OPERATE"]),
        // A procedure, or a view or stream, reaches the table for it.
        Some(_) if !is_written() && (is_read() || !is_seen) => Some(vec!["SELECT"]),
        _ => None,
    }
}
