//! `change_keeps_readers`: what a replace, a drop or a rename would break.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::deployment::Deployment;
use super::details::Details;
use super::losses::{Loss, Turn};
use crate::base::ObjectName;
use crate::kinds::dynamic_table::model::{DynamicTable, RefreshMode};
use crate::kinds::pipe::model::Pipe;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::Object;
use crate::sql::Routine;
use crate::sql::columns::{Dependence, LostColumn};
use crate::sql::consumer::{Verdict, fail, unknown};
use crate::sql::file::{Noun, has_unknown_part};

const MAX_NAMED: usize = 20;

/// An object that reads or writes a table.
type User = (Noun, ObjectName);

pub struct Readers<'a> {
    deployment: &'a Deployment<'a>,
    details: &'a Details,
    /// By the name of what they use, as it will be after the change.
    users: HashMap<ObjectName, Vec<User>>,
}

impl<'a> Readers<'a> {
    pub fn new(deployment: &'a Deployment<'a>, details: &'a Details) -> Self {
        let (snapshot, mut users) = (&deployment.snapshot, HashMap::<_, Vec<User>>::default());
        let mut add = |noun, user: &ObjectName, used: &ObjectName| {
            users
                .entry(used.clone())
                .or_default()
                .push((noun, user.clone()))
        };
        for task in snapshot.objects::<Task>().iter() {
            let references = task.references(snapshot);
            let named = references
                .iter()
                .flat_map(|references| references.reads.iter().chain(&references.writes));
            BTreeSet::from_iter(named.chain(&task.code.waits_for))
                .into_iter()
                .for_each(|used| add(Noun::Task, task.name(), used));
        }
        for stream in snapshot
            .objects::<Stream>()
            .iter()
            .filter(|stream| !stream.is_on_stage())
        {
            stream
                .source
                .iter()
                .chain(&stream.base_tables)
                .for_each(|used| add(Noun::Stream, stream.name(), used));
        }
        for table in snapshot.objects::<DynamicTable>().iter() {
            table
                .inputs(snapshot)
                .unwrap_or_default()
                .iter()
                .for_each(|input| add(Noun::DynamicTable, table.name(), &input.name));
        }
        for pipe in snapshot.objects::<Pipe>().iter() {
            pipe.target
                .iter()
                .for_each(|used| add(Noun::Pipe, pipe.name(), used));
        }
        for (view, inputs) in &deployment.catalog.views {
            inputs
                .iter()
                .for_each(|input| add(Noun::View, view, &input.name));
        }
        Self {
            deployment,
            details,
            users,
        }
    }

    /// `was_in_use` is whether the live account's lineage has the name.
    pub fn check(&self, name: &ObjectName, loss: &Loss<'_>, was_in_use: bool) -> Verdict {
        if has_unknown_part(name) {
            return unknown(
                "Its full name is not known, so it cannot be found in the account; give the rest with --use or --var",
            );
        }
        let by_identity = self.with_their_users(self.broken_by_identity(name, loss));
        if let Some(broken) = in_words(&by_identity) {
            let (what, fix) = match (loss.is_gone, loss.destroyed) {
                (true, None) => (
                    "Renaming",
                    "Point them at the new name in the same change, or leave a view under the old one.",
                ),
                (true, Some(_)) => (
                    "Dropping",
                    "Drop them, or point them elsewhere, in the same change.",
                ),
                (false, None) if loss.moved.is_none() => (
                    "Switching off change tracking on",
                    "Leave it on, as they need the table's changes with no gap.",
                ),
                (false, None) => (
                    "Putting another table in place of",
                    "A stream stays on the old table. Create each one again after this statement, once it is consumed.",
                ),
                (false, Some(_)) => (
                    "Replacing",
                    "Use CREATE OR ALTER, ALTER or INSERT OVERWRITE, which keep the object. Or else consume each stream first, \
                     and create the streams and dynamic tables again after this statement.",
                ),
            };
            return fail(format!("{what} it breaks {broken}"), fix);
        }
        if loss.is_gone {
            Verdict::Pass
        } else {
            self.check_columns(name, loss, was_in_use)
        }
    }

    fn users(&self, name: &ObjectName) -> &[User] {
        self.users.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_older(&self, (noun, name): &User, than: Option<Turn>) -> bool {
        let created = self
            .deployment
            .trace(*noun, name)
            .map_or(0, |trace| trace.created);
        than.is_some_and(|turn| created < turn)
    }

    /// Those that lose the object itself, whatever its columns.
    fn broken_by_identity(&self, name: &ObjectName, loss: &Loss<'_>) -> Vec<User> {
        let snapshot = &self.deployment.snapshot;
        let changes_lost = loss.destroyed.max(loss.untracked);
        let is_broken = |user: &&User| match user.0 {
            Noun::Stream if self.is_older(user, changes_lost) => true,
            // A stream follows a table that is renamed, which only does harm if another takes its place.
            Noun::Stream
                if snapshot
                    .get::<Stream>(&user.1)
                    .is_some_and(|stream| stream.source.as_ref() == Some(name)) =>
            {
                !loss.is_gone && self.is_older(user, loss.moved)
            }
            _ => loss.is_gone,
        };
        let mut broken: Vec<_> = self.users(name).iter().filter(is_broken).cloned().collect();
        // An incremental refresh needs change tracking, which a new table lacks.
        if loss.noun == Noun::Table && !loss.tracks_changes {
            let is_incremental = |user: &User| {
                snapshot
                    .get::<DynamicTable>(&user.1)
                    .is_some_and(|table| table.mode != RefreshMode::Full)
            };
            let readers = self
                .reachable(self.users(name).to_vec(), &[Noun::View])
                .into_iter();
            broken.extend(readers.filter(|user| {
                user.0 == Noun::DynamicTable
                    && is_incremental(user)
                    && self.is_older(user, changes_lost)
            }));
        }
        broken
    }

    fn with_their_users(&self, broken: Vec<User>) -> BTreeSet<User> {
        self.reachable(broken, &[Noun::View, Noun::Stream])
    }

    fn reachable(&self, mut pending: Vec<User>, through: &[Noun]) -> BTreeSet<User> {
        let mut found = BTreeSet::new();
        while let Some(user) = pending.pop() {
            if found.insert(user.clone()) && through.contains(&user.0) {
                pending.extend_from_slice(self.users(&user.1));
            }
        }
        found
    }

    fn check_columns(&self, name: &ObjectName, loss: &Loss<'_>, was_in_use: bool) -> Verdict {
        let before = self.details.columns.get(name);
        let mut lost: Vec<_> = loss
            .dropped_columns
            .iter()
            .map(|column| (column, true))
            .collect();
        lost.extend(loss.renamed_columns.iter().map(|column| (column, false)));
        if let Some((before, after)) = before.zip(loss.columns.as_ref()) {
            let left_out = before.iter().filter(|column| !after.contains(column));
            lost.extend(left_out.map(|column| (column, after.len() != before.len())));
        }
        let streams = self
            .users(name)
            .iter()
            .filter(|user| user.0 == Noun::Stream)
            .map(|(_, stream)| stream);
        let tables: Vec<_> = streams.chain([name]).cloned().collect();
        let users = BTreeSet::from_iter(tables.iter().flat_map(|table| self.users(table)));
        let (mut broken, mut unclear, mut columns) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (column, shifts_positions) in lost {
            let lost = LostColumn {
                name: column,
                tables: &tables,
                shifts_positions,
            };
            for user in users.iter().copied() {
                match self.dependence(user, &lost) {
                    Dependence::Yes => {
                        broken.push(user.clone());
                        columns.insert(column.as_str());
                    }
                    Dependence::Unclear => unclear.push(user.clone()),
                    Dependence::No => {}
                }
            }
        }
        if let Some(broken) = in_words(&self.with_their_users(broken)) {
            let columns = Vec::from_iter(columns).join(", ");
            fail(
                format!("It loses {columns}, which breaks {broken}"),
                "Keep the column until nothing uses it, or change them in the same change.",
            )
        } else if let Some(unclear) = in_words(&self.with_their_users(unclear)) {
            unknown(format!(
                "It loses a column, and which columns are used cannot be made out for {unclear}"
            ))
        } else if was_in_use && !users.is_empty() && loss.columns.is_some() && before.is_none() {
            unknown("Its present columns are hidden from this role, so which it loses is not known")
        } else {
            Verdict::Pass
        }
    }

    fn dependence(&self, (noun, name): &User, lost: &LostColumn<'_>) -> Dependence {
        let Deployment {
            snapshot, catalog, ..
        } = self.deployment;
        match (noun, snapshot.get::<Task>(name)) {
            (Noun::Task, Some(task)) => {
                let own = Routine {
                    body: task.code.body.clone(),
                    runs_as_caller: true,
                    ..Routine::default()
                };
                let references = task.references(snapshot);
                let calls = references.iter().flat_map(|references| &references.calls);
                let called =
                    calls.filter_map(|procedure| Some((catalog.routine(procedure)?, procedure)));
                let each = called.chain([(own, name)]).map(|(routine, owner)| {
                    lost.in_routine(&routine, if routine.runs_as_caller { name } else { owner })
                });
                each.max().unwrap_or(Dependence::No)
            }
            (Noun::View | Noun::DynamicTable, _) => {
                let of_files = self
                    .deployment
                    .trace(*noun, name)
                    .and_then(|trace| trace.query);
                let text = of_files.or_else(|| self.details.queries.get(name).map(String::as_str));
                text.map_or(Dependence::Unclear, |text| {
                    lost.in_query(text, name, *noun == Noun::View)
                })
            }
            (Noun::Pipe, _) => Dependence::Unclear,
            _ => Dependence::No,
        }
    }
}

/// Nothing if there are only views, which no pipeline reads.
fn in_words(users: &BTreeSet<User>) -> Option<String> {
    let words = |noun: &Noun| match noun {
        Noun::Task => Some("task"),
        Noun::Stream => Some("stream"),
        Noun::DynamicTable => Some("dynamic table"),
        Noun::Pipe => Some("pipe"),
        _ => None,
    };
    let mut named = users
        .iter()
        .filter_map(|(noun, name)| Some(format!("{} {name}", words(noun)?)));
    let list = named
        .by_ref()
        .take(MAX_NAMED)
        .collect::<Vec<_>>()
        .join(", ");
    match named.count() {
        0 => Some(list).filter(|list| !list.is_empty()),
        more => Some(format!("{list} and {more} more")),
    }
}
