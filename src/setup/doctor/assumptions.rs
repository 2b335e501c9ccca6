//! Holds the assumptions in `docs/limits.md` against what the account shows.

use frostwatch_core::base::Scope;
use frostwatch_core::base::Span;
use frostwatch_core::base::ident::{literal, quote, quote_if_needed};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::kinds::dynamic_table::model::{DynamicTable, TargetLag};
use frostwatch_core::kinds::dynamic_table::refreshes::Refreshes;
use frostwatch_core::kinds::pipe::model::{Loads, Pipe};
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::kinds::task::runs::Runs;
use frostwatch_core::model::{Databases, Definitions, Log, Object, Snapshot, Status};
use frostwatch_core::query::Source;
use frostwatch_core::watch::Listed;

use super::exam::{Exam, Verdict};
use crate::export::View;

/// How many of the account's objects bear an assumption out, and how many contradict it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Tally {
    agree: usize,
    contradict: usize,
}

/// `true` agrees, and `false` contradicts.
fn tally(observations: impl IntoIterator<Item = bool>) -> Tally {
    let mut evidence = Tally::default();
    for agrees in observations {
        evidence.agree += usize::from(agrees);
        evidence.contradict += usize::from(!agrees);
    }
    evidence
}

/// Gives its part of the report.
pub async fn examine(exam: &mut Exam<'_>, source: &Source, view: &View) -> String {
    let snapshot = &view.snapshot;
    let has_no_warehouse = has_default_warehouse(source).await == Some(false);
    let pipe_statuses = pipe_statuses(view).filter(|_| has_no_warehouse);
    let procedures = readable_procedures(snapshot).count();
    let all = [
        (
            "SYSTEM$PIPE_STATUS needs no warehouse",
            tally(pipe_statuses),
        ),
        (
            "GET_DDL needs no warehouse",
            tally((0..procedures).map(|_| true).filter(|_| has_no_warehouse)),
        ),
        (
            "A slot that passes during a run leaves no row, or a SKIPPED one",
            slots_are_skipped(snapshot),
        ),
        (
            "A history row appears within 5 minutes",
            history_is_prompt(snapshot),
        ),
        (
            "last_committed_on moves when a task is resumed",
            resume_commits(snapshot),
        ),
        (
            "A run does not move last_committed_on",
            run_does_not_commit(snapshot),
        ),
        (
            "A STANDARD database with an origin is a replica",
            origin_means_replica(snapshot),
        ),
        (
            "NAME_PREFIX takes quoted names",
            tally(prefix_takes_quotes(source, view).await),
        ),
        (
            "A dynamic table with no scheduler is not listed as suspended",
            unscheduled_is_not_suspended(snapshot),
        ),
        (
            "A missing grant on a pipe gives error 002003, 002043 or 003001",
            tally(
                snapshot
                    .objects::<Pipe>()
                    .iter()
                    .filter(|pipe| pipe.status_refused)
                    .map(|pipe| pipe.status_denied),
            ),
        ),
        (
            "COPY_HISTORY without a grant is an error",
            tally(snapshot.part::<Loads>().denied.iter().map(|_| true)),
        ),
        (
            "GET_DDL takes argument types as SHOW spells them",
            tally((0..procedures).map(|_| true)),
        ),
        (
            "The streaming token exchange works with this credential",
            token_exchange_works(view),
        ),
    ];
    let mut report = String::new();
    for (assumption, Tally { agree, contradict }) in all {
        let outcome = match (agree, contradict) {
            (0, 0) => "untested, as nothing here shows it".to_owned(),
            (_, 0) => format!("holds for {agree}"),
            _ => format!("CONTRADICTED by {contradict} of {}", agree + contradict),
        };
        report += &format!("{assumption}: {outcome}\n");
        if contradict > 0 {
            let fix = "docs/limits.md says what follows from that. Please report it, with the text below.";
            exam.note(
                "assumed",
                Verdict::Warn,
                format!("{assumption}: {outcome}"),
                Some(fix.to_owned()),
            );
        }
    }
    let holding = all
        .iter()
        .filter(|(_, evidence)| evidence.agree > 0 && evidence.contradict == 0);
    exam.ok(
        "assumed",
        format!(
            "This account bears out {} of {} assumptions about Snowflake",
            holding.count(),
            all.len()
        ),
    );
    report
}

/// With one, a statement that needs a warehouse would work too, and so prove nothing.
async fn has_default_warehouse(source: &Source) -> Option<bool> {
    let answer = source
        .free("doctor", "SELECT CURRENT_WAREHOUSE() AS WAREHOUSE")
        .await
        .ok()?;
    let (column, mut has_one) = (answer.column("WAREHOUSE"), None);
    answer
        .for_each(|row| has_one = Some(row.filled(column).is_some()))
        .await
        .ok()?;
    has_one
}

fn pipe_statuses(view: &View) -> impl Iterator<Item = bool> {
    let error = view
        .health
        .get(Pipe::COLLECTOR)
        .and_then(|health| health.error.as_deref());
    let refusal = error.filter(|error| error.contains("391920") || error.contains("000606"));
    let read = view
        .snapshot
        .objects::<Pipe>()
        .iter()
        .filter(|pipe| pipe.status.is_some());
    read.map(|_| true).chain(refusal.map(|_| false))
}

/// One that cannot be read proves nothing, as the role may lack the grant.
fn readable_procedures(snapshot: &Snapshot) -> impl Iterator {
    let procedures = snapshot.part::<Definitions>().procedures.values();
    procedures.filter(|references| !references.reads.is_empty() || !references.writes.is_empty())
}

fn started_roots(snapshot: &Snapshot) -> impl Iterator<Item = &Task> {
    let tasks = snapshot.objects::<Task>().iter();
    tasks.filter(|task| task.is_started() && task.parents().next().is_none())
}

fn slots_are_skipped(snapshot: &Snapshot) -> Tally {
    tally(started_roots(snapshot).filter_map(|task| {
        let gap = task.schedule.as_ref()?.shortest_gap();
        let runs = &snapshot.part::<Log<Runs>>().get(task.name())?.recent;
        let pair = runs
            .windows(2)
            .rfind(|pair| pair[0].duration() > Some(gap))?;
        // A task that is allowed to overlap starts its next run meanwhile, and so tells nothing.
        let overlaps = pair[1]
            .started()
            .is_some_and(|started| Some(started) < pair[0].ended());
        (!overlaps).then(|| Some(pair[1].scheduled + Span::seconds(2)) >= pair[0].ended())
    }))
}

/// SHOW gives the time of a table's last refresh, so history should have that refresh.
fn history_is_prompt(snapshot: &Snapshot) -> Tally {
    let log = snapshot.part::<Log<Refreshes>>();
    let tables = snapshot
        .objects::<DynamicTable>()
        .iter()
        .filter(|table| table.has_refreshed && !table.is_replica);
    tally(tables.filter_map(|table| {
        let cursor = log.cursor.as_ref()?;
        let refreshed = table.data_time.filter(|time| *time > cursor.whole_from)?;
        let is_young = cursor.read_to - refreshed <= Span::minutes(5);
        let is_there = log.get(table.name())?.recent.last()?.data_time >= refreshed;
        (is_there == is_young).then_some(is_there)
    }))
}

fn resume_commits(snapshot: &Snapshot) -> Tally {
    tally(
        started_roots(snapshot)
            .filter_map(|task| Some(task.last_committed_on? >= task.last_suspended_on?)),
    )
}

fn run_does_not_commit(snapshot: &Snapshot) -> Tally {
    tally(started_roots(snapshot).filter_map(|task| {
        let committed = task.last_committed_on?;
        let runs = &snapshot.part::<Log<Runs>>().get(task.name())?.recent;
        let last = runs
            .iter()
            .rfind(|run| run.ended().is_some_and(|ended| ended < task.header.seen_at))?;
        // A commit after the last run is a person's.
        (Some(committed) <= last.ended()).then(|| committed < { last.scheduled })
    }))
}

/// Dynamic tables say for themselves whether they are replicas.
fn origin_means_replica(snapshot: &Snapshot) -> Tally {
    let databases = snapshot.part::<Databases>().all.iter();
    tally(databases.filter_map(|database| {
        let table = snapshot
            .objects::<DynamicTable>()
            .in_scope(&Scope::Database(database.name.clone()))
            .first()?;
        (table.is_replica || database.is_replica).then_some(table.is_replica == database.is_replica)
    }))
}

async fn prefix_takes_quotes(source: &Source, view: &View) -> Option<bool> {
    let snapshot = &view.snapshot;
    let prefix = |table: &DynamicTable| {
        let [database, schema] =
            [table.name().database(), table.name().schema()].map(quote_if_needed);
        let last = snapshot
            .part::<Log<Refreshes>>()
            .get(table.name())?
            .recent
            .last()?;
        // The function looks back one day by default.
        let is_recent = snapshot.as_of - last.data_time < Span::hours(23);
        Some(format!("{database}.{schema}.")).filter(|prefix| is_recent && prefix.contains('"'))
    };
    let sql = format!(
        "SELECT NAME FROM TABLE({}.INFORMATION_SCHEMA.DYNAMIC_TABLE_REFRESH_HISTORY(RESULT_LIMIT => 1, NAME_PREFIX => {}))",
        quote(&source.history_database),
        literal(&snapshot.objects::<DynamicTable>().iter().find_map(prefix)?)
    );
    match source
        .on(view.account.warehouse.as_ref()?, "doctor", &sql)
        .await
    {
        Ok(answer) => Some(answer.row_count() > 0),
        Err(error) => error.is_refusal().then_some(false),
    }
}

fn unscheduled_is_not_suspended(snapshot: &Snapshot) -> Tally {
    // One with a time of suspension may really have been suspended.
    let tables = snapshot.objects::<DynamicTable>().iter();
    let unscheduled = tables
        .filter(|table| table.target_lag == TargetLag::None && table.last_suspended_on.is_none());
    tally(unscheduled.filter_map(|table| Some(!table.suspended?)))
}

fn token_exchange_works(view: &View) -> Tally {
    let channels = view.snapshot.objects::<Channel>();
    let works = channels.iter().any(|channel| channel.status.is_some());
    let fails = channels.is_whole() && view.health.is(Channel::COLLECTOR, Status::Failed);
    tally((works || fails).then_some(works))
}

#[cfg(test)]
mod tests {
    use super::*;
    use frostwatch_core::base::{ObjectName, Time};
    use frostwatch_core::model::{Header, Listing};

    #[test]
    fn task_that_was_resumed_without_a_commit_contradicts_the_assumption() {
        let task = |(name, committed, suspended): (&str, i64, Option<i64>)| Task {
            header: Header {
                name: ObjectName::new("D", "S", name),
                ..Header::default()
            },
            suspended: Some(false),
            last_committed_on: Some(Time(committed)),
            last_suspended_on: suspended.map(Time),
            ..Task::default()
        };
        let tasks = [
            ("MOVED", 9, Some(5)),
            ("STAYED", 1, Some(5)),
            ("NEVER_SUSPENDED", 1, None),
        ];
        let snapshot = Snapshot::default().with_objects(Listing::whole(tasks.map(task).into()));
        assert_eq!(
            resume_commits(&snapshot),
            Tally {
                agree: 1,
                contradict: 1
            }
        );
    }
}
