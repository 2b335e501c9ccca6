//! A MERGE must see one row for each key.

use super::consumer::target;
use crate::consumer::fix;
use crate::consumer::logic::{Possible, Probe, StreamAction, Value};
use crate::consumer::path::Path;
use crate::consumer::term::Term;
use crate::consumer::verdict::{Verdict, fail, unknown};
use crate::consumer::write::Write;

/// Different arguments give these different results, near enough, as when a key is a hash of several columns.
const ONE_TO_ONE: [&str; 12] = [
    "||",
    "CONCAT",
    "CONCAT_WS",
    "HASH",
    "MD5",
    "MD5_BINARY",
    "SHA1",
    "SHA2",
    "UUID_STRING",
    "COALESCE",
    "TO_VARCHAR",
    "TO_CHAR",
];

pub fn check(write: &Write<'_>) -> Verdict {
    let (true, Some(first)) = (write.is_merge(), write.paths().first()) else {
        return Verdict::Pass;
    };
    // One SELECT must have deduplicated all the sides of a UNION together.
    let by_select = |select| {
        write
            .paths()
            .iter()
            .map(|path| is_unique(path, select))
            .min()
            .unwrap_or(Possible::No)
    };
    let unique = first
        .rows
        .unique
        .iter()
        .map(|unique| by_select(unique.select))
        .max()
        .unwrap_or(Possible::No);
    let reads_stream_rows = write
        .paths()
        .iter()
        .any(|path| !path.rows.streams.is_empty());
    if unique == Possible::Yes {
        return Verdict::Pass;
    }
    if unique == Possible::Unclear || !reads_stream_rows || write.paths().iter().any(is_unclear) {
        return unknown(format!(
            "Whether its MERGE into {} sees one row for each key depends on the data",
            target(write)
        ));
    }
    let has_before_image = write.paths().iter().any(|path| {
        path.rows.standard_streams().any(|stream| {
            path.rows
                .can_hold(Probe::new(stream.table, StreamAction::BeforeImage))
                != Possible::No
        })
    });
    let advice = if write.adds_to_totals() {
        // Keeping the latest row would drop the amounts of the others.
        Some("Add up the rows of each key in the MERGE's source: GROUP BY the key, with SUM of each amount.".to_owned())
    } else if write.paths().iter().all(Path::recomputes) {
        Some(
            "Join to SELECT DISTINCT the key FROM the stream, so that each key is worked out once."
                .to_owned(),
        )
    } else {
        fix::deduplicated(write, has_before_image)
    };
    fail(
        format!(
            "Its MERGE into {} can see two rows for one key. It then inserts both, or fails on every run until the \
             stream goes stale",
            target(write)
        ),
        advice.unwrap_or_else(|| {
            "Keep one row for each key of the MERGE: QUALIFY ROW_NUMBER() OVER (PARTITION BY the key ORDER BY the \
             time of the change DESC) = 1."
                .to_owned()
        }),
    )
}

fn is_unique(path: &Path, select: usize) -> Possible {
    let keys = path.keys();
    let verdicts = path
        .rows
        .unique
        .iter()
        .filter(|unique| unique.select == select)
        .map(|unique| {
            let is_covered =
                |part: &Term| keys.iter().any(|key| determines(key, part)) || is_fixed(path, part);
            if unique.keys.iter().any(Term::is_unclear) {
                Possible::Unclear
            } else if !unique.keys.iter().all(is_covered) {
                Possible::No
            } else if unique.tables < path.rows.tables {
                // A later join repeats a row for each match.
                Possible::Unclear
            } else {
                Possible::Yes
            }
        });
    verdicts.max().unwrap_or(Possible::No)
}

fn determines(key: &Term, part: &Term) -> bool {
    let (function, arguments) = key.parts();
    key == part
        || ONE_TO_ONE.contains(&function)
            && arguments.iter().any(|argument| determines(argument, part))
}

/// Whether every row that is left has the same value, as METADATA$ACTION does when only inserts are kept.
fn is_fixed(path: &Path, part: &Term) -> bool {
    let pins = |filter: &Term| matches!(filter.parts(), ("=", [pinned, Term::Constant(_)]) if pinned == part);
    matches!(part, Term::Constant(_))
        || path.rows.filters.iter().any(pins)
        || path.rows.streams.iter().any(|stream| {
            let probes = stream
                .changes()
                .iter()
                .map(|&change| Probe::new(stream.table, change));
            let mut values: Vec<_> = probes
                .filter(|&probe| path.rows.can_hold(probe) != Possible::No)
                .map(|probe| probe.value(part))
                .collect();
            values.dedup();
            matches!(values.as_slice(), [Value::Known(_)])
        })
}

/// It has no clear key, needs both halves of an update, or ranks its rows in a way that is not understood.
fn is_unclear(path: &Path) -> bool {
    let is_plain = |filter: &&Term| matches!(filter.parts(), (_, [rank, Term::Constant(_)]) if rank.parts().0 == "ROW_NUMBER");
    let filters = path.rows.filters.iter().filter(|filter| !is_plain(filter));
    let mut conditions = filters
        .chain([&path.on])
        .chain(path.clauses.iter().map(|clause| &clause.condition));
    path.keys().is_empty()
        || path.replaces_versions()
        || conditions.any(|condition| {
            condition.is_unclear() || condition.has(|part| part.parts().0 == "ROW_NUMBER")
        })
}
