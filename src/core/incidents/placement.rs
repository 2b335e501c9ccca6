//! Decides which incident each fault belongs to, given where it was before.
//!
//! A fault stays where it is while that can still account for it. It moves for a better diagnosis, which sends no
//! alert, or for a new cause, which does. An incident that loses all its faults in either way was not fixed, so it
//! is merged into the one that took them, and its alerts go on.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::incident::{ErrorSummary, Incident, Member, Role};
use crate::base::Span;
use crate::explain::{Cause, Explanation, FaultIndex};
use crate::faults::{FaultId, Visibility};

/// A cause is often noticed after what it holds up, as when it takes history to see it.
const NOTICED_LATE_BY: Span = Span::minutes(15);

/// A position in the list of open incidents, or past its end for one that is about to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct IncidentIndex(pub usize);

/// The faults of one incident in this poll.
#[derive(Default)]
pub struct Placed {
    /// A root that has the incident's cause. `None` if that cause does not show in this poll.
    pub lead: Option<FaultIndex>,
    pub faults: Vec<(FaultIndex, Role)>,
}

pub struct Placement {
    /// One for each open incident, in their order, and then one for each new incident.
    pub placed: Vec<Placed>,
    /// Each incident that has lost all of its faults to another, with that other.
    pub merges: BTreeMap<IncidentIndex, IncidentIndex>,
}

#[derive(Clone, PartialEq)]
enum Destination {
    Incident(IncidentIndex),
    /// Whichever incident has this cause, or a new one.
    Cause(Cause),
}

/// Where a fault was, and why it might leave.
struct Origin<'a> {
    index: IncidentIndex,
    incident: &'a Incident,
    member: &'a Member,
    /// Its error, if that is no longer the one that it was put there for.
    new_error: Option<ErrorSummary>,
}

struct Move<'a> {
    fault: FaultIndex,
    role: Role,
    from: Option<Origin<'a>>,
    to: Destination,
}

pub fn error_of(explanation: &Explanation<'_>, fault: FaultIndex) -> Option<ErrorSummary> {
    let error = explanation.faults.error(fault)?;
    Some(ErrorSummary {
        fingerprint: Some(error.fingerprint()?),
        blocks_the_run: error.blocks_the_run(),
    })
}

pub fn place(explanation: &Explanation<'_>, open: &[Incident]) -> Placement {
    let moves = moves(explanation, open);
    let mut placed: Vec<Placed> = open.iter().map(|_| Placed::default()).collect();

    // An incident keeps its identity through a better diagnosis if nothing holds it back: each fault that it was
    // opened for goes to one cause, and for no new error.
    let mut rediagnosed = BTreeMap::<IncidentIndex, Option<&Cause>>::new();
    for Move { from, to, .. } in &moves {
        let Some(from) = from
            .as_ref()
            .filter(|from| from.member.role != Role::Symptom)
        else {
            continue;
        };
        let cause = match to {
            Destination::Cause(cause)
                if from.new_error.is_none()
                    || from.member.error.is_none() && from.member.role == Role::Cause =>
            {
                Some(cause)
            }
            _ => None,
        };
        let agreed = rediagnosed.entry(from.index).or_insert(cause);
        agreed.take_if(|agreed| Some(*agreed) != cause);
    }
    let mut homes = HashMap::<&Cause, IncidentIndex>::default();
    let wanted =
        foldhash::HashSet::from_iter(moves.iter().map(|it| &it.to).filter_map(|to| match to {
            Destination::Cause(cause) => Some(cause),
            Destination::Incident(_) => None,
        }));
    for (position, incident) in open
        .iter()
        .enumerate()
        .filter(|(_, it)| wanted.contains(&it.cause))
    {
        homes
            .entry(&incident.cause)
            .or_insert(IncidentIndex(position));
        rediagnosed.remove(&IncidentIndex(position));
    }
    for (index, cause) in rediagnosed {
        homes.extend(
            cause
                .filter(|cause| !homes.contains_key(cause))
                .map(|cause| (cause, index)),
        );
    }

    let (mut successors, mut stays) = (BTreeMap::new(), vec![false; open.len()]);
    for Move {
        fault,
        role,
        from,
        to,
    } in &moves
    {
        let home = match to {
            Destination::Incident(index) => *index,
            Destination::Cause(cause) => *homes.entry(cause).or_insert_with(|| {
                placed.push(Placed::default());
                IncidentIndex(placed.len() - 1)
            }),
        };
        placed[home.0].faults.push((*fault, *role));
        if matches!(to, Destination::Cause(_)) && *role != Role::Symptom {
            placed[home.0].lead.get_or_insert(*fault);
        }
        if let Some(stays) = stays.get_mut(home.0) {
            *stays |= *role != Role::Symptom;
        }
        if let Some(from) = from
            .as_ref()
            .filter(|from| from.index != home && !from.was_seen_fixed())
        {
            successors.entry(from.index).or_insert(home);
        }
    }

    let mut merges = BTreeMap::new();
    for (emptied, home) in successors.into_iter().filter(|(from, _)| !stays[from.0]) {
        let home = merges.get(&home).copied().unwrap_or(home);
        if home != emptied && merges.values().all(|other| *other != emptied) {
            let symptoms = std::mem::take(&mut placed[emptied.0].faults);
            placed[home.0].faults.extend(symptoms);
            merges.insert(emptied, home);
        }
    }
    Placement { placed, merges }
}

fn moves<'a>(explanation: &Explanation<'_>, open: &'a [Incident]) -> Vec<Move<'a>> {
    let mut was_in = HashMap::<&FaultId, (usize, &Member)>::default();
    for (position, incident) in open.iter().enumerate() {
        was_in.extend(
            incident
                .current_members()
                .map(|(id, member)| (id, (position, member))),
        );
    }
    let origin = |fault: FaultIndex| {
        let (position, member) = *was_in.get(&explanation.faults[fault].id())?;
        Some(Origin {
            index: IncidentIndex(position),
            incident: &open[position],
            member,
            new_error: error_of(explanation, fault).filter(|new| {
                member.error.is_none_or(|old| {
                    old.fingerprint.is_some() && old.fingerprint != new.fingerprint
                })
            }),
        })
    };
    let of_root = |root: FaultIndex| {
        let cause = explanation.cause_of(root);
        let is_own = cause == Cause::of(&explanation.faults[root]);
        match origin(root)
            .filter(|from| from.incident.cause != cause && from.keeps(explanation, root))
        {
            Some(from) => (Destination::Incident(from.index), from.member.role),
            None if is_own => (Destination::Cause(cause), Role::Cause),
            None => (Destination::Cause(cause), Role::Victim),
        }
    };
    let decide = |fault: FaultIndex| {
        let (root, from) = (explanation.root_of(fault), origin(fault));
        let (to, role) = match &from {
            _ if root == fault => of_root(root),
            Some(from)
                if from.is_older_than(explanation, root)
                    && origin(root).is_none_or(|it| it.index != from.index) =>
            {
                (Destination::Incident(from.index), from.member.role)
            }
            _ => (of_root(root).0, Role::Symptom),
        };
        Move {
            fault,
            role,
            from,
            to,
        }
    };
    explanation.alerting().map(decide).collect()
}

impl Origin<'_> {
    /// Whether a root stays, although the rules give it another cause than its incident's.
    fn keeps(&self, explanation: &Explanation<'_>, root: FaultIndex) -> bool {
        let (fault, member) = (&explanation.faults[root], self.member);
        if fault.visibility != Visibility::Current || fault.is_in_grace() {
            return true;
        }
        let is_shared = explanation.shared_cause(root).is_some();
        match (member.role, self.new_error) {
            // Its own fault is still to be fixed when the shared one has been.
            (Role::Cause, Some(_)) => is_shared && member.error.is_some(),
            (Role::Cause, None) => false,
            // A spent quota hides the error that it is here for, which will be back.
            (_, Some(new)) => {
                new.blocks_the_run && member.error.is_some_and(|old| !old.blocks_the_run)
            }
            (Role::Victim, None) => !is_shared || self.incident.fixed_at.is_some(),
            (Role::Symptom, None) => {
                fault.facts().may_be_symptom || fault.signal() == member.signal
            }
        }
    }

    /// A fault that had an incident of its own before something upstream broke is not explained by that.
    fn is_older_than(&self, explanation: &Explanation<'_>, root: FaultIndex) -> bool {
        let upstream = &explanation.faults[root];
        let stopped_at = upstream.facts().last_data.unwrap_or(upstream.started_at());
        self.member.role != Role::Symptom && stopped_at > self.incident.started_at + NOTICED_LATE_BY
    }

    /// Whether its incident's cause is known to be over. A run that fails in its SQL has got past what blocked it.
    fn was_seen_fixed(&self) -> bool {
        let was_blocked = self.member.error.is_some_and(|old| old.blocks_the_run);
        self.incident.fixed_at.is_some()
            || was_blocked && self.new_error.is_some_and(|new| !new.blocks_the_run)
    }
}
