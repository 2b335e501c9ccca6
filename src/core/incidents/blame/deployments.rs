//! Objects that people stopped within minutes of each other, as a deployment does.

use foldhash::HashMap;

use super::verdicts::{Blame, FEWEST_ALIKE, Verdicts, clusters};
use crate::base::{Span, Time};
use crate::incidents::cause::{Cause, CauseKind};
use crate::incidents::scene::Scene;
use crate::kinds::KINDS;
use crate::kinds::account::signals::OBJECT_MISSING;
use crate::model::{ChangeLog, Changed, Expect, ObjectId};
use crate::registry;

const TOGETHER: Span = Span::minutes(10);

pub fn blame(scene: &Scene<'_>, verdicts: &mut Verdicts) {
    let context = scene.context;
    let roots = verdicts.unexplained(scene).into_iter();
    let roots: HashMap<&ObjectId, usize> = roots
        .filter(|root| {
            scene.findings[*root].signal.is_suspension()
                || scene.findings[*root].signal == OBJECT_MISSING
        })
        .map(|root| (&scene.findings[root].id, root))
        .collect();
    if roots.is_empty() {
        return;
    }
    // Those that are still in their grace count too, or the first to leave it would alert alone.
    let suspensions = KINDS
        .iter()
        .flat_map(|watched| watched.suspensions(context));
    let by_people = suspensions.filter(|(id, suspension)| {
        let settings = registry::settings(context, id);
        suspension.is_by_a_person
            && !settings.ignore
            && settings.expect != Some(Expect::Suspended)
            && !context.snapshot.is_in_replica(&id.name)
    });
    let mut stops: Vec<(Time, ObjectId)> = by_people
        .filter_map(|(id, suspension)| Some((suspension.at?, id)))
        .collect();
    stops.extend(
        roots
            .values()
            .filter_map(|root| Some((dropped_at(scene, *root)?, scene.findings[*root].id.clone()))),
    );
    for cluster in clusters(&mut stops, TOGETHER) {
        let when = cluster[0]
            .0
            .timestamp()
            .strftime("%Y-%m-%d %H:%M UTC")
            .to_string();
        let ids = cluster.iter().map(|(_, id)| id);
        let (found, waiting): (Vec<_>, Vec<_>) = ids.partition(|id| roots.contains_key(id));
        let is_dropped = |id: &&&ObjectId| scene.findings[roots[**id]].signal == OBJECT_MISSING;
        let dropped = found.iter().filter(is_dropped).count();
        // A drop has no grace. Suspensions that still have theirs may be a deployment that is going well.
        if dropped == found.len() && dropped < FEWEST_ALIKE {
            continue;
        }
        let advice = if dropped > 0 {
            "-- Create again what was dropped, or take it out of Frostwatch's configuration."
        } else {
            ""
        };
        let summary = format!("Objects that people stopped together at {when} were left so");
        let blame = Blame::new(
            Cause::named(CauseKind::Change, &when, ""),
            summary,
            advice.to_owned(),
        );
        verdicts.give(
            found.iter().map(|id| roots[id]),
            Blame {
                also_stopped: waiting.into_iter().cloned().collect(),
                ..blame
            },
        );
    }
}

/// An object that was missing at the first poll may have gone at any time.
fn dropped_at(scene: &Scene<'_>, root: usize) -> Option<Time> {
    let finding = Some(&scene.findings[root]).filter(|finding| finding.signal == OBJECT_MISSING)?;
    let mut changes = scene
        .context
        .snapshot
        .part::<ChangeLog>()
        .changes
        .iter()
        .rev();
    let drop = changes.find(|change| {
        change.what == Changed::Dropped
            && (Span::ZERO..=TOGETHER).contains(&(finding.since - change.at))
    })?;
    Some(drop.at)
}
