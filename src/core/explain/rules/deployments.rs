//! Objects of one owner and database that people stopped within minutes of each other, as a deployment does.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::base::{Span, Time};
use crate::explain::cause::{Cause, CauseKind, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::{Links, MIN_ALIKE, clusters};
use crate::faults::Fault;
use crate::kinds::account::signals::OBJECT_MISSING;
use crate::model::Kind;
use crate::signals::Fix;

pub const WHY: &str =
    "People stopped it within minutes of others that have its owner and database.";

const TOGETHER: Span = Span::minutes(10);

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let roots = HashSet::from_iter(links.unexplained(faults));
    let mut by_team = BTreeMap::<_, Vec<(Time, FaultIndex)>>::new();
    // Those that are still in their grace count too, or the first to leave it would alert alone.
    for index in faults.indexes() {
        let fault = faults.get(index);
        let is_waiting = !fault.is_confirmed && fault.is_in_grace();
        if let Some(at) = stopped_at(fault).filter(|_| is_waiting || roots.contains(&index)) {
            let team = (
                fault.object().name.database(),
                fault.latest.owner.as_deref(),
            );
            by_team.entry(team).or_default().push((at, index));
        }
    }
    for ((database, owner), mut stops) in by_team {
        for cluster in clusters(&mut stops, TOGETHER) {
            let indexes = cluster.iter().map(|(_, index)| *index);
            let (found, waiting): (Vec<_>, Vec<_>) = indexes.partition(|it| roots.contains(it));
            let is_dropped = |it: &&FaultIndex| faults[**it].signal() == OBJECT_MISSING;
            let dropped = found.iter().filter(is_dropped).count();
            // A drop has no grace. Suspensions that still have theirs may be a deployment that is going well.
            if dropped == found.len() && dropped < MIN_ALIKE {
                continue;
            }
            let when = cluster[0]
                .0
                .timestamp()
                .strftime("%Y-%m-%d %H:%M UTC")
                .to_string();
            let team = format!("{database} {}", owner.unwrap_or_default());
            let advice = match dropped {
                0 => Fix::default(),
                _ => Fix::advice(
                    "Create again what was dropped. If that was meant, dismiss this incident.",
                ),
            };
            let shared = SharedCause {
                also_stopped: waiting,
                repair: Repair::AllRecover,
                ..SharedCause::new(
                    Cause::named(CauseKind::Change, &when, team.trim_end()),
                    format!("Objects that people stopped together at {when} were left so"),
                    advice,
                )
            };
            links.share(found, shared);
        }
    }
}

/// An object that was missing at the first poll may have gone at any time. One that was failing was stopped for that.
fn stopped_at(fault: &Fault) -> Option<Time> {
    match &fault.facts().suspension {
        _ if fault.facts().failed_at.is_some() || fault.object().kind == Kind::ACCOUNT => None,
        Some(suspension) => suspension.at.filter(|_| suspension.is_by_a_person),
        None => fault
            .facts()
            .began
            .filter(|_| fault.signal() == OBJECT_MISSING),
    }
}
