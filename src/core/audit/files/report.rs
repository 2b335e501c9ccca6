//! Judges a deployment, and gives each outcome the lines that it comes from.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::deployment::{Deployment, Trace};
use super::details::Details;
use super::readers::Readers;
use super::source::{Origin, SourceFile};
use crate::audit::all_checks::{outcomes, under};
use crate::audit::check::Check;
use crate::audit::outcome::{Grade, Location, Outcome};
use crate::audit::subject::Subject;
use crate::catalog::Catalog;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::{AccountSettings, Kind, Lineage, Object, ObjectId, Snapshot};
use crate::sql::consumer::Verdict;
use crate::sql::file::{Noun, Verb, has_unknown_part};

const KINDS: [(Noun, Kind); 6] = [
    (Noun::Task, Task::KIND),
    (Noun::Stream, Stream::KIND),
    (Noun::DynamicTable, DynamicTable::KIND),
    (Noun::Pipe, Pipe::KIND),
    (Noun::View, Kind::TABLE),
    (Noun::Table, Kind::TABLE),
];

/// A statement that cannot be read, or not all of it.
pub struct Unreadable {
    pub problem: &'static str,
    pub location: Location,
}

/// `needs_names` also lists the statements whose object cannot be looked up in an account.
pub fn unreadable(files: &[SourceFile], needs_names: bool) -> Vec<Unreadable> {
    let one = |origin: Origin<'_>| {
        let statement = origin.statement();
        let lacks_name = statement.ddl.iter().any(|ddl| {
            let only_sets_up =
                matches!(ddl.noun, Noun::Schema | Noun::Database) && ddl.verb != Verb::Drop;
            needs_names && !only_sets_up && has_unknown_part(&ddl.name)
        });
        let unnamed = lacks_name
            .then_some("Its object's full name is not known; give the rest with --use or --var");
        Some(Unreadable {
            problem: statement.problem.or(unnamed)?,
            location: origin.location(None, true),
        })
    };
    files
        .iter()
        .flat_map(SourceFile::origins)
        .filter_map(one)
        .collect()
}

/// The checks that need no account, on what the files define.
pub fn judge_files(deployment: &Deployment<'_>) -> Vec<Outcome> {
    let (account, lineage) = (
        AccountSettings::default(),
        Lineage::of(&deployment.snapshot),
    );
    let mut all = outcomes(&Subject::of(
        &account,
        &deployment.snapshot,
        &lineage,
        &deployment.catalog,
    ));
    all.retain_mut(|outcome| {
        let own = trace_of(deployment, &outcome.id).filter(|trace| trace.created > 0);
        let origin = own
            .filter(|_| !outcome.check.needs_account() && can_be_told(outcome))
            .map(|trace| trace.origin);
        origin
            .map(|origin| locate(outcome, deployment, origin))
            .is_some()
    });
    all
}

/// An account as it is.
pub struct Live<'a> {
    pub account: &'a AccountSettings,
    pub snapshot: &'a Snapshot,
    pub catalog: &'a Catalog,
    pub details: &'a Details,
}

/// Only what the files change or break.
pub fn judge_change(deployment: &Deployment<'_>, live: &Live<'_>) -> Vec<Outcome> {
    let lineages = [&deployment.snapshot, live.snapshot].map(Lineage::of);
    let before = outcomes(&Subject::of(
        live.account,
        live.snapshot,
        &lineages[1],
        live.catalog,
    ));
    let before: HashMap<_, _> = before
        .iter()
        .map(|outcome| ((outcome.check, &outcome.id), outcome))
        .collect();
    let mut all = outcomes(&Subject::of(
        live.account,
        &deployment.snapshot,
        &lineages[0],
        &deployment.catalog,
    ));
    all.retain_mut(|outcome| {
        let is_old = before
            .get(&(outcome.check, &outcome.id))
            .is_some_and(|old| old.message == outcome.message);
        let own = cause_in(deployment, &outcome.id);
        let is_reported = match outcome.grade {
            _ if outcome.id.kind == Kind::ACCOUNT || !can_be_told(outcome) => false,
            Grade::Pass => own.is_some() && !outcome.check.needs_account(),
            _ => !is_old || is_in_changed_code(outcome, deployment, live),
        };
        let origin =
            is_reported.then(|| own.or_else(|| nearest_cause(deployment, &lineages, &outcome.id)));
        origin
            .flatten()
            .map(|origin| locate(outcome, deployment, origin))
            .is_some()
    });
    let readers = Readers::new(deployment, live.details);
    for (name, loss) in &deployment.losses.by_name {
        let kind = KINDS
            .iter()
            .find(|(noun, _)| *noun == loss.noun)
            .map_or(Kind::TABLE, |(_, kind)| *kind);
        let was_in_use = lineages[1]
            .node(&ObjectId::new(Kind::TABLE, name))
            .is_some();
        let verdict = readers.check(name, loss, was_in_use);
        if let Some(mut outcome) = under(
            &live.account.policy,
            live.snapshot,
            Check::ChangeKeepsReaders,
            ObjectId::new(kind, name),
            verdict,
        ) {
            locate(&mut outcome, deployment, loss.origin);
            all.push(outcome);
        }
    }
    all
}

/// False where a file cannot say enough for a result, as of its object's owner.
fn can_be_told(outcome: &Outcome) -> bool {
    outcome.grade != Grade::Unknown
        || !(outcome.check.needs_account() || outcome.check == Check::TaskFailureLimit)
}

fn trace_of<'d, 'a>(deployment: &'d Deployment<'a>, id: &ObjectId) -> Option<&'d Trace<'a>> {
    let mut nouns = KINDS.iter().filter(|(_, kind)| *kind == id.kind);
    nouns.find_map(|(noun, _)| deployment.trace(*noun, &id.name))
}

/// The statement that changes the object, or a procedure that it calls.
fn cause_in<'a>(deployment: &Deployment<'a>, id: &ObjectId) -> Option<Origin<'a>> {
    let of_procedure = || {
        let task = deployment
            .snapshot
            .get::<Task>(&id.name)
            .filter(|_| id.kind == Task::KIND)?;
        let references = task.references(&deployment.snapshot);
        let mut calls = references.iter().flat_map(|references| &references.calls);
        calls.find_map(|name| deployment.trace(Noun::Procedure, name))
    };
    trace_of(deployment, id)
        .or_else(of_procedure)
        .map(|trace| trace.origin)
}

/// For an object that the files break without naming it: the statement on its nearest neighbour, before or after.
fn nearest_cause<'a>(
    deployment: &Deployment<'a>,
    lineages: &[Lineage],
    start: &ObjectId,
) -> Option<Origin<'a>> {
    let (mut pending, mut seen) = (VecDeque::from([start]), HashSet::default());
    while let Some(id) = pending.pop_front() {
        if let Some(origin) = cause_in(deployment, id) {
            return Some(origin);
        }
        let neighbours = lineages
            .iter()
            .flat_map(|lineage| lineage.consumers(id).chain(lineage.inputs(id)));
        pending.extend(neighbours.filter(|neighbour| seen.insert(*neighbour)));
    }
    let last = deployment
        .traces
        .iter()
        .max_by_key(|(object, trace)| (trace.created, *object));
    last.map(|(_, trace)| trace.origin)
}

/// An old fault counts as the change's once the code that it is in is rewritten.
fn is_in_changed_code(outcome: &Outcome, deployment: &Deployment<'_>, live: &Live<'_>) -> bool {
    let Some(place) = &outcome.place else {
        return false;
    };
    let words = |snapshot: &Snapshot, catalog: &Catalog| {
        let body = match &place.procedure {
            Some(procedure) => catalog.routine(procedure)?.body,
            None => snapshot.get::<Task>(&outcome.id.name)?.code.body.clone(),
        };
        Some(body.replace(|letter: char| letter.is_whitespace() || letter == ';', ""))
    };
    words(&deployment.snapshot, &deployment.catalog) != words(live.snapshot, live.catalog)
}

/// Also applies what only files can say: hooks, and the waivers of the object's statements and of the one at fault.
fn locate(outcome: &mut Outcome, deployment: &Deployment<'_>, origin: Origin<'_>) {
    let own = trace_of(deployment, &outcome.id);
    if outcome.check == Check::DownstreamHasConsumer
        && own.is_some_and(|trace| trace.is_refreshed_by_hook)
    {
        *outcome = Outcome::new(outcome.check, outcome.id.clone(), Verdict::Pass);
    }
    let in_code = outcome.place.as_ref().and_then(|place| {
        let holder = match &place.procedure {
            Some(procedure) => deployment.trace(Noun::Procedure, procedure),
            None => own,
        };
        let (origin, start) = holder?.code?;
        Some((
            origin,
            Some(start + place.lines.start..start + place.lines.end),
        ))
    });
    let suspension = own
        .and_then(|trace| trace.suspension)
        .filter(|_| outcome.check == Check::TaskResumed);
    let (at_fault, lines) = in_code.unwrap_or((suspension.unwrap_or(origin), None));
    let of_object = own
        .into_iter()
        .flat_map(|trace| trace.alterations.iter().chain([&trace.origin]));
    let mut statements = of_object.copied().chain([at_fault, origin]);
    if let Some(reason) = statements.find_map(|statement| statement.waiver(outcome.check)) {
        outcome.waive(reason);
    }
    outcome.location = Some(at_fault.location(lines, outcome.grade != Grade::Pass));
}
