//! Who owns pipelines, where they run, and whether they are watched.

use super::check::Check;
use super::outcome::Sink;
use super::subject::Subject;
use crate::base::ident::quote_if_needed;
use crate::base::{ObjectName, Span};
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{Header, Kind, Object, ObjectId};
use crate::sql::consumer::{Verdict, fail, unknown};

const ADMINISTRATORS: [&str; 6] = [
    "ACCOUNTADMIN",
    "SYSADMIN",
    "SECURITYADMIN",
    "USERADMIN",
    "ORGADMIN",
    "GLOBALORGADMIN",
];
const LONGEST_IDLE: Span = Span::minutes(5);

pub fn audit(subject: &Subject<'_>, sink: &mut Sink<'_>) {
    let (snapshot, account) = (
        subject.snapshot,
        ObjectId::new(Kind::ACCOUNT, &ObjectName::default()),
    );
    let no_history = fail(
        "The history collectors are off, so failing, late and slowing runs go unseen",
        "Set `warehouse` or `ride_along` for this account.",
    );
    sink(
        Check::DriftWatched,
        account.clone(),
        if subject.reads_history {
            Verdict::Pass
        } else {
            no_history
        },
    );
    let no_freshness = fail(
        "No freshness check is configured, so a source that stops sending goes unseen while every run succeeds",
        "Add a [[freshness]] entry, with `table`, `column` and `warn_after`, for each table that people rely on.",
    );
    sink(
        Check::FreshnessWatched,
        account,
        if subject.freshness.is_empty() {
            no_freshness
        } else {
            Verdict::Pass
        },
    );

    // Channels and default pipes are Snowflake's own making.
    let is_default_pipe = |name| {
        snapshot
            .get::<Pipe>(name)
            .is_some_and(|pipe| pipe.is_default)
    };
    for (kind, header) in snapshot.headers() {
        if [Stream::KIND, Task::KIND, DynamicTable::KIND, Pipe::KIND].contains(&kind)
            && !(kind == Pipe::KIND && is_default_pipe(&header.name))
        {
            sink(
                Check::DedicatedIdentity,
                ObjectId::new(kind, &header.name),
                identity(subject, kind, header),
            );
        }
    }
    for task in snapshot.objects::<Task>().iter() {
        // A task with no warehouse is serverless.
        let verdict = task.warehouse.as_deref().map_or(Verdict::Pass, |name| {
            warehouse(subject, name, || {
                super::tasks::alter(subject, task, "SET WAREHOUSE = \"<pipeline warehouse>\"")
            })
        });
        sink(Check::DedicatedWarehouse, task.id(), verdict);
    }
    for table in snapshot.objects::<DynamicTable>().iter() {
        let to_move = || {
            format!(
                "ALTER DYNAMIC TABLE {} SET WAREHOUSE = \"<pipeline warehouse>\";",
                table.name()
            )
        };
        let verdict = match &table.warehouse {
            Some(name) => warehouse(subject, name, to_move),
            None => unknown("Its warehouse is hidden; the role needs MONITOR on the table"),
        };
        sink(Check::DedicatedWarehouse, table.id(), verdict);
    }
}

fn identity(subject: &Subject<'_>, kind: Kind, header: &Header) -> Verdict {
    match header.owner.as_deref() {
        None => unknown("Its owner is hidden from this role"),
        Some(owner) if ADMINISTRATORS.contains(&owner) => {
            let (name, root) = (&header.name, subject.lineage.root(&header.name));
            let (before, objects) = match kind {
                Task::KIND if !subject.lineage.members(root).is_empty() => (
                    format!(
                        "-- Giving away one task would cut it from its graph. This moves and suspends every task of the schema.\n\
                         ALTER TASK {root} SUSPEND;\n"
                    ),
                    format!(
                        "ALL TASKS IN SCHEMA {}.{}",
                        quote_if_needed(name.database()),
                        quote_if_needed(name.schema())
                    ),
                ),
                Task::KIND => (
                    "-- This suspends the task.\n".to_owned(),
                    format!("TASK {name}"),
                ),
                Pipe::KIND => (
                    "-- Pause the pipe first, and resume it with SYSTEM$PIPE_FORCE_RESUME.\n"
                        .to_owned(),
                    format!("PIPE {name}"),
                ),
                _ => (
                    String::new(),
                    format!("{} {name}", kind.in_words().to_uppercase()),
                ),
            };
            fail(
                format!(
                    "{owner} owns it, so the pipeline works with an administrator's rights, and only one can repair it"
                ),
                format!(
                    "{before}GRANT OWNERSHIP ON {objects} TO ROLE \"<pipeline role>\" COPY CURRENT GRANTS;"
                ),
            )
        }
        Some(_) => Verdict::Pass,
    }
}

fn warehouse(subject: &Subject<'_>, name: &str, to_move: impl Fn() -> String) -> Verdict {
    let shown = quote_if_needed(name);
    if subject.warehouse == Some(name) {
        let why = "so their costs mix, and what stops the pipeline also blinds the monitor";
        return fail(
            format!("It runs on {shown}, the monitor's warehouse, {why}"),
            to_move(),
        );
    }
    if Warehouse::named(subject.snapshot, name).is_some_and(|warehouse| warehouse.is_adaptive) {
        return Verdict::Pass;
    }
    let idles =
        match Warehouse::named(subject.snapshot, name).map(|warehouse| warehouse.auto_suspend) {
            None => {
                return unknown(format!(
                    "Its warehouse {shown} is missing or hidden from this role"
                ));
            }
            Some(Some(idle)) if idle <= LONGEST_IDLE => return Verdict::Pass,
            Some(Some(idle)) => format!("idles for {idle} after each run"),
            Some(None) => "never suspends".to_owned(),
        };
    fail(
        format!("Its warehouse {shown} {idles}, and idle time is billed"),
        format!("ALTER WAREHOUSE {shown} SET AUTO_SUSPEND = 60;"),
    )
}
