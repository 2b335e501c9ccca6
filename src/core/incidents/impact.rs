//! Who is waiting for the data that an incident holds up.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;

use super::incident::{Impact, Labels, Share, TeamImpact};
use crate::base::{ObjectName, Time, counted, some_of};
use crate::data::DataStatuses;
use crate::faults::{Fault, Faults};
use crate::kinds::resource_monitor::model::ResourceMonitor;
use crate::kinds::table::judge_deadline::{missed_deadline, open_deadline};
use crate::kinds::table::signals::DATA_STALE;
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{DbtGraph, Expect, Kind, Object, ObjectId, Severity};
use crate::registry;
use crate::signals::{Context, Message, message};

const MAX_NAMED: usize = 5;
/// It bounds what is stored. Past it, a team's view still has the incidents that hold a fault of its own.
const MAX_SHARES: usize = 200;

pub struct Survey<'a> {
    pub context: &'a Context<'a>,
    pub faults: &'a Faults,
    pub statuses: DataStatuses,
}

impl Survey<'_> {
    /// The impact of an incident with these faults, and that in words. `cause` is its own object, if it has one.
    pub fn impact(&mut self, members: &[&Fault], cause: Option<&ObjectId>) -> (Impact, Message) {
        let mut starved = self.starved_by(members);
        let stops_data = !starved.is_empty();
        let names: HashSet<&ObjectName> = starved
            .iter()
            .chain(members.iter().map(|fault| fault.object()))
            .filter(|id| id.kind.is_read_by_sql())
            .map(|id| &id.name)
            .collect();
        let exposures = self.exposures(&names);
        let deadline = self.nearest_deadline(&names);
        let is_own = |id: &ObjectId| cause.is_some_and(|cause| self.resolved(cause) == *id);
        starved.retain(|id| !is_own(id) && !id.name.is_in_account());
        let objects = starved.len();
        let faulty = members.iter().map(|fault| self.resolved(fault.object()));
        starved.extend(faulty.filter(|id| !is_own(id)));

        let mut words = Message::from(held_up(starved.iter()));
        let dashboards = Vec::from_iter(exposures.iter().map(|(name, owner)| match owner {
            Some(owner) => format!("{name} ({owner})"),
            None => name.clone(),
        }));
        if !dashboards.is_empty() {
            words.add_sentence(format!(
                "Waiting for that data: {}",
                some_of(&dashboards, MAX_NAMED)
            ));
        }
        words.add_sentence(
            deadline.map(|(at, table)| match at <= self.context.snapshot.as_of {
                true => message![format!("The deadline of {table} was missed at "), at],
                false => message![format!("The nearest deadline is that of {table}, at "), at],
            }),
        );
        let (shares, teams) = self.whose(&starved, members);
        let impact = Impact {
            stops_data,
            objects,
            exposures: exposures.into_iter().map(|(name, _)| name).collect(),
            teams,
            shares,
        };
        (impact, words)
    }

    /// A check on a dynamic table makes a fault of the kind `table`, and is about the same object.
    fn resolved(&self, id: &ObjectId) -> ObjectId {
        match id.kind {
            Kind::TABLE => {
                ObjectId::new(self.context.snapshot.kind_of_relation(&id.name), &id.name)
            }
            _ => id.clone(),
        }
    }

    /// The objects of the faults that hold up data, and all below them that gets none.
    fn starved_by(&mut self, members: &[&Fault]) -> BTreeSet<ObjectId> {
        let (context, mut pending) = (self.context, Vec::new());
        for fault in members {
            let status = self.statuses.of(fault.object(), context, self.faults);
            if status.holders.iter().any(|it| it.fault == fault.id()) {
                pending.push(self.resolved(fault.object()));
            }
        }
        let mut starved = BTreeSet::from_iter(pending.iter().cloned());
        while let Some(id) = pending.pop() {
            for next in context
                .lineage
                .consumers(&id)
                .cloned()
                .chain(users_of(context, &id))
            {
                if !starved.contains(&next)
                    && !self
                        .statuses
                        .of(&next, context, self.faults)
                        .holders
                        .is_empty()
                {
                    starved.insert(next.clone());
                    pending.push(next);
                }
            }
        }
        starved
    }

    fn exposures(&self, tables: &HashSet<&ObjectName>) -> Vec<(String, Option<String>)> {
        let all = self.context.snapshot.part::<DbtGraph>().exposures.iter();
        let waiting = all.filter(|it| it.reads.iter().any(|table| tables.contains(table)));
        waiting
            .map(|it| (it.name.clone(), it.owner.clone()))
            .collect()
    }

    fn nearest_deadline(&self, tables: &HashSet<&ObjectName>) -> Option<(Time, ObjectName)> {
        let checks = tables
            .iter()
            .flat_map(|table| self.context.checks_of(table));
        checks
            .filter_map(|check| {
                let missed = missed_deadline(self.context, check);
                Some((
                    missed.or_else(|| open_deadline(self.context, check))?,
                    check.table.clone(),
                ))
            })
            .min()
    }

    fn whose(
        &self,
        objects: &BTreeSet<ObjectId>,
        members: &[&Fault],
    ) -> (Vec<Share>, Vec<TeamImpact>) {
        let is_past_error_after =
            |fault: &&&Fault| fault.signal() == DATA_STALE && fault.level == Severity::Critical;
        let overdue: HashSet<&ObjectName> = members
            .iter()
            .filter(is_past_error_after)
            .map(|it| &it.object().name)
            .collect();
        let (mut shares, mut teams) = (
            BTreeSet::new(),
            BTreeMap::<Labels, (Vec<&ObjectId>, bool)>::new(),
        );
        for id in objects {
            let header = registry::header(self.context.snapshot, id);
            let settings = registry::settings(self.context, id);
            // A fault knows the labels of an object that is no longer listed.
            let fault = self.faults.of_object(id).next();
            let labels = fault.map_or(settings.labels, |fault| fault.latest.labels.clone());
            if settings.ignore {
                continue;
            } else if !labels.is_empty() {
                let (theirs, breaks_a_promise) = teams.entry(labels.clone()).or_default();
                theirs.push(id);
                *breaks_a_promise |= overdue.contains(&id.name)
                    || settings.expect == Some(Expect::Running)
                        && fault.is_none_or(Fault::stops_data);
            }
            if shares.len() < MAX_SHARES {
                shares.insert(Share {
                    database: id.name.database().to_owned(),
                    owner: header.and_then(|header| header.owner.clone()),
                    labels,
                });
            }
        }
        let team =
            |(labels, (theirs, breaks_a_promise)): (Labels, (Vec<&ObjectId>, bool))| TeamImpact {
                labels,
                held_up: held_up(theirs.into_iter()),
                breaks_a_promise,
            };
        (
            shares.into_iter().collect(),
            teams.into_iter().map(team).collect(),
        )
    }
}

/// What a monitor or a warehouse stops directly.
fn users_of(context: &Context<'_>, id: &ObjectId) -> Vec<ObjectId> {
    let snapshot = context.snapshot;
    match id.kind {
        ResourceMonitor::KIND => {
            let monitor = snapshot.get::<ResourceMonitor>(&id.name);
            let warehouses = snapshot.objects::<Warehouse>().iter();
            let is_governed = |it: &&Warehouse| {
                monitor.is_some_and(|monitor| monitor.governs(snapshot, it.name().name()))
            };
            warehouses.filter(is_governed).map(Object::id).collect()
        }
        Warehouse::KIND => {
            let users = snapshot
                .listings()
                .flat_map(|listing| listing.warehouse_users());
            let users = users.filter(|user| user.warehouse == id.name.name() && !user.is_stopped);
            users
                .map(|user| ObjectId::new(user.kind, &user.header.name))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// `It holds up 2 tasks and 1 table: A.B.C, A.B.D and A.B.E`. It takes them in order, each once.
fn held_up<'a>(objects: impl Iterator<Item = &'a ObjectId>) -> String {
    let (own, objects): (Vec<_>, Vec<_>) = objects.partition(|id| id.kind == Kind::ACCOUNT);
    let of_kind = |ids: &[&ObjectId]| counted(ids.len(), &ids[0].kind.in_words());
    let kinds = objects.chunk_by(|a, b| a.kind == b.kind).map(of_kind);
    let kinds =
        Vec::from_iter(kinds.chain(own.first().map(|_| "Frostwatch's own reads".to_owned())));
    let names = Vec::from_iter(objects.iter().map(|id| &id.name));
    match (some_of(&kinds, kinds.len()), some_of(&names, MAX_NAMED)) {
        (kinds, _) if kinds.is_empty() => kinds,
        (kinds, names) if names.is_empty() => format!("It holds up {kinds}"),
        (kinds, names) => format!("It holds up {kinds}: {names}"),
    }
}
