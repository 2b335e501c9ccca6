//! Works out statuses from the top of a pipeline down, each once.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::own::{Own, blindness_to_all};
use super::status::{DataStatus, Doubt, Holder};
use crate::base::{ObjectName, Span, Time};
use crate::faults::Faults;
use crate::kinds::table::listing::Tables;
use crate::kinds::task::model::Task;
use crate::model::{Kind, Object, ObjectId, StarvedBuild, StarvedBuilds};
use crate::signals::Context;
use crate::watch::{Evidence, PassesOn};

const MAX_HOLDERS: usize = 16;
/// News goes once more round a circle in each pass, and circles within circles are rare.
const MAX_PASSES: usize = 8;

/// The statuses that have been asked for, and those of all that is upstream. They hold for one poll.
#[derive(Debug, Default)]
pub struct DataStatuses {
    known: HashMap<ObjectId, Entry>,
}

#[derive(Clone, Debug, PartialEq)]
struct Entry {
    status: Arc<DataStatus>,
    /// See [`PassesOn::Nothing`].
    is_at_rest: bool,
    /// When it was last loaded, if it holds older data than that.
    starved_at: Option<Time>,
}

impl DataStatuses {
    pub fn of(&mut self, id: &ObjectId, context: &Context<'_>, faults: &Faults) -> Arc<DataStatus> {
        let id = match id.kind {
            Kind::TABLE => &ObjectId::new(context.snapshot.kind_of_relation(&id.name), &id.name),
            _ => id,
        };
        if !self.known.contains_key(id) {
            self.work_out(id, context, faults);
        }
        self.known
            .get(id)
            .map(|entry| entry.status.clone())
            .unwrap_or_default()
    }

    /// Why nothing in the account can be vouched for, if that is so.
    pub fn doubt_about_all(context: &Context<'_>, faults: &Faults) -> Option<Doubt> {
        blindness_to_all(context, faults)
    }

    /// Among the statuses that have been asked for.
    pub fn starved_builds(&self) -> Vec<(ObjectName, StarvedBuild)> {
        let build = |(id, entry): (&ObjectId, &Entry)| {
            let (loaded_at, as_of) = entry.starved_at.zip(entry.status.as_of)?;
            Some((id.name.clone(), StarvedBuild { loaded_at, as_of }))
        };
        self.known.iter().filter_map(build).collect()
    }

    fn work_out(&mut self, id: &ObjectId, context: &Context<'_>, faults: &Faults) {
        let (ordered, has_circle) = self.new_upstream_first(id, context, faults);
        let doubt_about_all = blindness_to_all(context, faults);
        for _ in 0..MAX_PASSES {
            let mut has_changed = false;
            for (id, own) in &ordered {
                let mut status = self.combine(id, own, context, faults);
                status.doubt = doubt_about_all.clone().or(status.doubt);
                let is_starved = |at: &Time| id.kind.is_like_a_table() && status.as_of < Some(*at);
                let entry = Entry {
                    starved_at: own.supply.changed_at.filter(is_starved),
                    status: Arc::new(status),
                    is_at_rest: own.supply.passes_on == PassesOn::Nothing,
                };
                has_changed |= self.known.insert(id.clone(), entry.clone()) != Some(entry);
            }
            if !has_circle || !has_changed {
                return;
            }
        }
    }

    /// The object and all upstream of it that has no status yet, each after its inputs unless they form a circle.
    fn new_upstream_first(
        &self,
        id: &ObjectId,
        context: &Context<'_>,
        faults: &Faults,
    ) -> (Vec<(ObjectId, Own)>, bool) {
        let mut path = vec![(id.clone(), Own::of(context, faults, id), 0)];
        let (mut on_path, mut done) = (HashSet::from_iter([id.clone()]), HashSet::default());
        let (mut ordered, mut has_circle) = (Vec::new(), false);
        while let Some((id, own, next_input)) = path.pop() {
            let Some(input) = own.inputs.get(next_input).cloned() else {
                on_path.remove(&id);
                done.insert(id.clone());
                ordered.push((id, own));
                continue;
            };
            path.push((id, own, next_input + 1));
            if self.known.contains_key(&input) || done.contains(&input) {
                continue;
            } else if on_path.insert(input.clone()) {
                let own = Own::of(context, faults, &input);
                path.push((input, own, 0));
            } else {
                has_circle = true;
            }
        }
        (ordered, has_circle)
    }

    fn combine(
        &self,
        id: &ObjectId,
        own: &Own,
        context: &Context<'_>,
        faults: &Faults,
    ) -> DataStatus {
        let supply = &own.supply;
        let mut status = DataStatus {
            holders: own.holders.clone(),
            doubt: own.doubt.clone(),
            has_evidence: matches!(supply.evidence, Evidence::Works(_)),
            as_of: supply.changed_at,
            unchanged_since: supply.unchanged_since,
            is_time_a_guess: supply.passes_on == PassesOn::BadNews
                && supply.changed_at.is_none()
                && supply.unchanged_since.is_some(),
        };
        let is_table = id.kind.is_like_a_table();
        let (mut newest_input, mut oldest_stopped_input) = (None, None::<Time>);
        for input_id in &own.inputs {
            let Some(Entry {
                status: input,
                is_at_rest,
                ..
            }) = self.known.get(input_id)
            else {
                continue;
            };
            let is_writer = is_table && !input_id.kind.is_read_by_sql();
            if is_writer {
                let is_stopped = input
                    .holders
                    .iter()
                    .any(|it| it.stopped_writer_at.is_some());
                if *is_at_rest && !is_stopped || is_loaded_without(context, id, input) {
                    continue;
                } else if proves_a_good_run(context, faults, (id, input_id), input) {
                    status.has_evidence = true;
                    continue;
                }
            }
            for holder in &input.holders {
                let is_new = status
                    .holders
                    .iter()
                    .all(|known| known.fault != holder.fault);
                if is_new && status.holders.len() < MAX_HOLDERS {
                    status.holders.push(Holder {
                        fault: holder.fault.clone(),
                        stopped_writer_at: holder.stopped_writer_at.filter(|_| !is_table),
                    });
                }
            }
            let is_blindness = |doubt: &Option<Doubt>| doubt.as_ref().map(|it| it.is_blindness);
            if is_blindness(&input.doubt) > is_blindness(&status.doubt) {
                status.doubt.clone_from(&input.doubt);
            }
            status.has_evidence |=
                input.has_evidence && (is_writer || supply.passes_on == PassesOn::AllNews);
            if is_writer || matches!(supply.passes_on, PassesOn::AllNews | PassesOn::TimeOfData) {
                newest_input = newest_input.max(input.as_of);
            }
            status.is_time_a_guess |= supply.passes_on != PassesOn::BadNews
                && supply.changed_at.is_none()
                && input.is_time_a_guess;
            if !input.holders.is_empty() {
                oldest_stopped_input = oldest_stopped_input.into_iter().chain(input.as_of).min();
            }
        }
        let newest = match supply.passes_on {
            PassesOn::TimeOfData => status.as_of.max(newest_input),
            _ => status.as_of.or(newest_input),
        };
        let starved = context.snapshot.part::<StarvedBuilds>().get(&id.name);
        let starved = starved.filter(|it| is_table && Some(it.loaded_at) == supply.changed_at);
        let limits = supply
            .unchanged_since
            .into_iter()
            .chain(oldest_stopped_input)
            .chain(starved.map(|build| build.as_of));
        status.as_of = supply
            .newest_row
            .or(newest)
            .or(oldest_stopped_input)
            .map(|newest| limits.fold(newest, Time::min));
        status
    }
}

/// The earliest time at which the table's last load can have come. It is seen only at the next listing.
fn loaded_after(context: &Context<'_>, table: &ObjectId) -> Option<Time> {
    let listed = context.snapshot.part::<Tables>().listed.get(&table.name)?;
    let between_listings = context.poll.tables.max(context.poll.state) + Span::MINUTE;
    let gain = listed.last_gain.map(|gain| gain.after);
    gain.max(
        listed
            .learner
            .last_fill_seen()
            .map(|seen| seen - between_listings),
    )
}

/// Whether something else has loaded the table since this writer stopped. A gate that is shut for ever gets removed.
fn is_loaded_without(context: &Context<'_>, table: &ObjectId, writer: &DataStatus) -> bool {
    /// A run that was going when its task was suspended still ends.
    const LAST_RUN: Span = Span::MINUTE;
    let stopped_at = writer
        .holders
        .iter()
        .filter_map(|it| it.stopped_writer_at)
        .max();
    stopped_at.is_some_and(|at| loaded_after(context, table) > Some(at + LAST_RUN))
}

/// A task of one statement writes all or nothing. So if it is a table's only writer, a load shows that a run has
/// worked before history does.
fn proves_a_good_run(
    context: &Context<'_>,
    faults: &Faults,
    (table, writer): (&ObjectId, &ObjectId),
    status: &DataStatus,
) -> bool {
    let failed_at = match status.holders.as_slice() {
        [only] if only.fault.object == *writer => {
            faults.get(&only.fault).and_then(|it| it.facts().failed_at)
        }
        _ => None,
    };
    let task = context
        .snapshot
        .get::<Task>(&writer.name)
        .filter(|_| writer.kind == Task::KIND);
    failed_at.is_some()
        && loaded_after(context, table) > failed_at
        && context.lineage.inputs(table).count() == 1
        && task.is_some_and(Task::is_one_statement)
}
