//! A standard stream gives an update as a delete and an insert. The delete holds the old values, and must do nothing.

use super::consumer::{Consumer, target};
use crate::consumer::fix;
use crate::consumer::flow::rows::StreamRead;
use crate::consumer::logic::{Possible, Probe, StreamAction};
use crate::consumer::path::{Effect, Path};
use crate::consumer::term::{BeforeImage, Term};
use crate::consumer::verdict::{Verdict, fail, unknown};
use crate::consumer::write::Write;

pub fn check(consumer: &Consumer<'_>, write: &Write<'_>) -> Verdict {
    if write.logs_changes()
        || write.reverses_deletes()
        || write.is_insert() && consumer.is_followed_by_gap(write)
    {
        return Verdict::Pass;
    }
    let reads = write.paths().iter().flat_map(|path| {
        path.rows
            .standard_streams()
            .map(move |stream| (path, stream))
    });
    let kept = reads
        .map(|(path, stream)| (is_kept(consumer, write, path, stream), stream))
        .max_by_key(|(kept, _)| *kept);
    let Some((kept, stream)) = kept else {
        return Verdict::Pass;
    };
    match kept {
        Possible::No => Verdict::Pass,
        Possible::Unclear => unknown(format!(
            "What it does with the delete half of an update in {} cannot be made out",
            stream.name
        )),
        Possible::Yes if write.adds_to_totals() => fail(
            format!(
                "It adds the deleted rows of {} to the totals in {}, so an update or a delete counts twice",
                stream.name,
                target(write)
            ),
            "Take deleted rows off the totals: add SUM(IFF(METADATA$ACTION = 'DELETE', -amount, amount)).",
        ),
        Possible::Yes => fail(
            format!(
                "It keeps the delete half of each update in {}, so an updated row can be deleted from {} or get its \
                 old values back",
                stream.name,
                target(write)
            ),
            fix::without_before_image(write).unwrap_or_else(|| {
                format!(
                    "Read {} with WHERE {}, before any deduplication.",
                    stream.name,
                    fix::NO_BEFORE_IMAGE
                )
            }),
        ),
    }
}

fn is_kept(
    consumer: &Consumer<'_>,
    write: &Write<'_>,
    path: &Path,
    stream: &StreamRead,
) -> Possible {
    if path.recomputes() || path.replaces_versions() {
        return Possible::No;
    }
    // A DELETE, or an UPDATE that only marks a row as no longer current.
    let only_retires = path.clauses.iter().all(|clause| {
        clause.effect == Effect::Delete
            || !write.is_merge()
                && clause.effect == Effect::Update
                && !clause.values.iter().any(Term::reads_source)
    });
    // The old version's key is in the target already, so a MERGE that only inserts does nothing with it.
    if write.is_merge()
        && path
            .clauses
            .iter()
            .all(|clause| clause.effect == Effect::Insert)
    {
        return Possible::No;
    }
    // Retiring the old version is right when another statement inserts the new one.
    if only_retires
        && consumer
            .writes
            .iter()
            .any(|other| !std::ptr::eq(other, write) && reinserts(other, write))
    {
        return Possible::No;
    }
    let kept = match path.rows.before_image {
        BeforeImage::Competes => Possible::Yes,
        BeforeImage::Unclear => Possible::Unclear,
        BeforeImage::Untouched | BeforeImage::Loses => {
            path.acts_on(Probe::new(stream.table, StreamAction::BeforeImage))
        }
    };
    if only_retires && consumer.shares_target(write) {
        kept.min(Possible::Unclear)
    } else {
        kept
    }
}

fn reinserts(other: &Write<'_>, deletion: &Write<'_>) -> bool {
    let inserts_after_image = |path: &Path| {
        let probes = path
            .rows
            .streams
            .iter()
            .map(|stream| Probe::new(stream.table, StreamAction::AfterImage));
        let inserts = path
            .clauses
            .iter()
            .any(|clause| clause.effect == Effect::Insert);
        inserts && path.recomputes()
            || probes
                .flat_map(|probe| path.reach(probe))
                .any(|(clause, reached)| clause.effect == Effect::Insert && reached != Possible::No)
    };
    other.step.writes == deletion.step.writes && other.paths().iter().any(inserts_after_image)
}
