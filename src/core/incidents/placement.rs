//! Decides which incident each finding belongs to, given where it was before.
//!
//! A finding stays where it is while that can still account for it. It leaves when it shows a fault of its own.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::blame::Verdicts;
use super::cause::Cause;
use super::incident::{Incident, Member, MemberId, Role};
use super::scene::Scene;
use crate::base::Span;

/// A cause is often noticed after what it holds up, as when it takes history to see it.
const NOTICED_LATE_BY: Span = Span::minutes(15);

/// The findings of one cause, or those that only stay in an incident.
#[derive(Default)]
pub struct Placed {
    /// A root that has the cause. `None` if the incident's cause is not seen in this poll.
    pub lead: Option<usize>,
    pub findings: Vec<(usize, Role)>,
}

#[derive(Default)]
pub struct Placement {
    /// By the position of the open incident.
    pub continued: HashMap<usize, Placed>,
    pub new: Vec<Placed>,
    /// The first of each pair has turned out to be the second.
    pub merges: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Move {
    /// It keeps its incident and its role, whatever it is put down to now.
    Stay(usize, Role),
    /// It goes with its cause, which may be a better diagnosis of this incident.
    Carry(usize),
    /// It goes with its cause.
    Go,
}

pub fn cause_of(scene: &Scene<'_>, verdicts: &Verdicts, root: usize) -> Cause {
    verdicts.of(root).map_or_else(
        || Cause::of(&scene.findings[root]),
        |blame| blame.cause.clone(),
    )
}

pub fn place(scene: &Scene<'_>, verdicts: &Verdicts, open: &[Incident]) -> Placement {
    let was_in: HashMap<&MemberId, (usize, &Member)> = open
        .iter()
        .enumerate()
        .flat_map(|(index, incident)| {
            incident
                .current_members()
                .map(move |(id, member)| (id, (index, member)))
        })
        .collect();
    let decide = |finding: usize| match was_in.get(&MemberId::of(&scene.findings[finding])) {
        Some((index, member)) => {
            next_move(scene, verdicts, finding, (*index, &open[*index]), member)
        }
        None => Move::Go,
    };
    let moves: HashMap<usize, Move> = scene
        .in_incidents()
        .map(|finding| (finding, decide(finding)))
        .collect();

    let mut placement = Placement::default();
    let mut groups = BTreeMap::<Cause, (Placed, Vec<usize>)>::new();
    // For each open incident, the causes that its own findings go to. `None` stands for those that stay.
    let mut claims = HashMap::<usize, Vec<Option<Cause>>>::default();
    let mut claim = |incident, cause: Option<&Cause>| {
        let causes: &mut Vec<_> = claims.entry(incident).or_default();
        if causes.len() < 2 && !causes.iter().any(|known| known.as_ref() == cause) {
            causes.push(cause.cloned());
        }
    };
    for finding in scene.in_incidents() {
        let root = scene.root_of(finding);
        let stays = match (moves[&finding], moves[&root]) {
            (Move::Stay(incident, role), _) => Some((incident, role)),
            (_, Move::Stay(incident, _)) => Some((incident, Role::Symptom)),
            _ => None,
        };
        if let Some((incident, role)) = stays {
            if role != Role::Symptom {
                claim(incident, None);
            }
            placement
                .continued
                .entry(incident)
                .or_default()
                .findings
                .push((finding, role));
            continue;
        }
        let cause = cause_of(scene, verdicts, root);
        if let Move::Carry(incident) = moves[&finding] {
            claim(incident, Some(&cause));
        }
        let role = match verdicts.of(root) {
            _ if finding != root => Role::Symptom,
            Some(blame) if blame.cause != Cause::of(&scene.findings[root]) => Role::Victim,
            _ => Role::Cause,
        };
        let (group, carried) = groups.entry(cause).or_default();
        group.lead.get_or_insert(root);
        group.findings.push((finding, role));
        if let Move::Carry(incident) = moves[&finding] {
            carried.push(incident);
        }
    }

    let by_cause: HashMap<&Cause, usize> = open
        .iter()
        .enumerate()
        .rev()
        .map(|(index, incident)| (&incident.cause, index))
        .collect();
    let is_spoken_for: Vec<bool> = open
        .iter()
        .map(|incident| groups.contains_key(&incident.cause))
        .collect();
    let idle = open
        .iter()
        .enumerate()
        .filter(|(index, _)| !claims.contains_key(index) && !is_spoken_for[*index]);
    let mut by_former_cause: HashMap<&Cause, usize> = idle
        .flat_map(|(index, incident)| {
            incident
                .former_causes
                .iter()
                .map(move |cause| (cause, index))
        })
        .collect();
    for (cause, (group, mut carried)) in groups {
        carried.sort_unstable();
        carried.dedup();
        carried.retain(|incident| claims[incident].len() == 1 && !is_spoken_for[*incident]);
        let home = by_cause
            .get(&cause)
            .copied()
            .or(carried.first().copied())
            .or(by_former_cause.get(&cause).copied());
        let Some(home) = home else {
            placement.new.push(group);
            continue;
        };
        by_former_cause.retain(|_, incident| *incident != home);
        placement.merges.extend(
            carried
                .into_iter()
                .filter(|other| *other != home)
                .map(|other| (other, home)),
        );
        let placed = placement.continued.entry(home).or_default();
        placed.lead = group.lead;
        placed.findings.extend(group.findings);
    }
    placement.merges.extend(emptied(scene, &placement, open));
    for (merged, home) in placement.merges.clone() {
        let stayed = placement.continued.remove(&merged).unwrap_or_default();
        placement
            .continued
            .entry(home)
            .or_default()
            .findings
            .extend(stayed.findings);
    }
    placement
}

/// The incidents whose findings have all gone to one other, each with that one. Nothing was mended, so they merge.
fn emptied(scene: &Scene<'_>, placement: &Placement, open: &[Incident]) -> Vec<(usize, usize)> {
    let mut homes = HashMap::default();
    for (home, placed) in &placement.continued {
        let ids = placed
            .findings
            .iter()
            .map(|(index, _)| MemberId::of(&scene.findings[*index]));
        homes.extend(ids.map(|id| (id, *home)));
    }
    let merged: HashSet<usize> = placement.merges.iter().map(|(merged, _)| *merged).collect();
    let successor = |(index, incident): (usize, &Incident)| {
        let mut went_to = incident.current_members().map(|(id, _)| homes.get(id));
        let home = went_to.next()??;
        let is_emptied = !placement.continued.contains_key(&index)
            && !merged.contains(&index)
            && !merged.contains(home)
            && incident.mended_at.is_none();
        (is_emptied && went_to.all(|other| other == Some(home))).then_some((index, *home))
    };
    open.iter().enumerate().filter_map(successor).collect()
}

fn next_move(
    scene: &Scene<'_>,
    verdicts: &Verdicts,
    index: usize,
    (position, incident): (usize, &Incident),
    member: &Member,
) -> Move {
    let (finding, root) = (&scene.findings[index], scene.root_of(index));
    if cause_of(scene, verdicts, root) == incident.cause {
        return Move::Carry(position);
    }
    let stay = Move::Stay(position, member.role);
    if root != index {
        let upstream = &scene.findings[root];
        let came_first = upstream.evidence.last_data.unwrap_or(upstream.started_at())
            <= incident.started_at + NOTICED_LATE_BY;
        return match (came_first, member.role) {
            (true, Role::Symptom) if incident.mended_at.is_some() => Move::Carry(position),
            (_, Role::Symptom) => Move::Go,
            (true, _) => Move::Carry(position),
            (false, _) => stay,
        };
    }
    let error = scene.fingerprint(index);
    let has_new_error = error.is_some() && error != member.error;
    match (member.role, verdicts.of(index)) {
        // Its own fault is still to be mended when the shared one has been.
        (Role::Cause, Some(_)) if has_new_error && member.error.is_some() => stay,
        (Role::Cause, _) => Move::Carry(position),
        _ if has_new_error => Move::Go,
        (Role::Victim, Some(_)) => Move::Carry(position),
        (Role::Victim, None) => stay,
        (Role::Symptom, None) if finding.may_be_symptom || finding.signal == member.signal => stay,
        (Role::Symptom, _) => Move::Go,
    }
}
