//! A row that arrives late must not overwrite a newer one.

use super::consumer::target;
use crate::consumer::fix;
use crate::consumer::logic::{Possible, Probe, StreamAction};
use crate::consumer::path::{Clause, Effect};
use crate::consumer::term::{TARGET, Term};
use crate::consumer::verdict::{Verdict, fail, unknown};
use crate::consumer::write::Write;

pub fn check(write: &Write<'_>) -> Verdict {
    if !write.is_merge() {
        return Verdict::Pass;
    }
    let (mut unguarded, mut unclear) = (Vec::new(), false);
    for path in write.paths().iter().filter(|path| !path.recomputes()) {
        let table = path
            .rows
            .streams
            .first()
            .map_or(TARGET, |stream| stream.table);
        // An update that only deletes reach marks its row as deleted, and needs a guard no more than DELETE does.
        for change in [StreamAction::Insert, StreamAction::AfterImage] {
            for (number, (clause, reached)) in path
                .reach(Probe {
                    table,
                    change,
                    is_late: true,
                })
                .enumerate()
            {
                if clause.effect == Effect::Update && !needs_no_guard(clause) {
                    unguarded.extend((reached == Possible::Yes).then_some(number));
                    unclear |= reached == Possible::Unclear;
                }
            }
        }
    }
    unguarded.sort_unstable();
    unguarded.dedup();
    // A source that reads the target may have left the late rows out already.
    if unguarded.is_empty() && unclear
        || !unguarded.is_empty() && write.step.reads.contains(target(write))
    {
        return unknown(format!(
            "Whether its MERGE into {} holds back a late row cannot be made out",
            target(write)
        ));
    }
    if unguarded.is_empty() {
        return Verdict::Pass;
    }
    fail(
        format!(
            "Its MERGE into {} updates without checking that the incoming row is newer, so a late or replayed row \
             overwrites a newer one",
            target(write)
        ),
        fix::guarded(write, &unguarded).unwrap_or_else(|| {
            "Add to WHEN MATCHED that the source's time or version is at least the target's."
                .to_owned()
        }),
    )
}

/// As in `SET total = IFF(s.at > t.at, s.total, t.total), at = GREATEST(s.at, t.at)`. A sum needs no guard.
fn needs_no_guard(clause: &Clause) -> bool {
    let compares = |part: &Term| {
        matches!(
            part.parts().0,
            "<" | "<=" | ">" | ">=" | "GREATEST" | "LEAST"
        ) && part.reads_source()
            && part.reads_target()
    };
    let mut incoming = clause
        .values
        .iter()
        .filter(|value| value.reads_source())
        .peekable();
    clause.adds_to_totals()
        || incoming.peek().is_some() && incoming.all(|value| value.has(compares))
}
