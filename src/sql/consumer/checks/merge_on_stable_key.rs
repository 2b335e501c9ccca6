//! A changed row must find its earlier version in the target.

use super::consumer::{Consumer, target};
use crate::consumer::fix;
use crate::consumer::logic::{Possible, Probe, StreamAction};
use crate::consumer::path::Path;
use crate::consumer::term::Term;
use crate::consumer::verdict::{Verdict, fail, unknown, worst};
use crate::consumer::write::Write;

const VOLATILE: [&str; 18] = [
    "CURRENT_DATE",
    "CURRENT_TIME",
    "CURRENT_TIMESTAMP",
    "LOCALTIME",
    "LOCALTIMESTAMP",
    "SYSDATE",
    "SYSTIMESTAMP",
    "GETDATE",
    "RANDOM",
    "NEXTVAL",
    "SEQ1",
    "SEQ2",
    "SEQ4",
    "SEQ8",
    "ROW_NUMBER",
    "RANK",
    "DENSE_RANK",
    "LAST_QUERY_ID",
];

pub fn check(consumer: &Consumer<'_>, write: &Write<'_>) -> Verdict {
    if write.is_merge() {
        return worst(write.paths().iter().map(|path| check_key(write, path)));
    }
    // Reading the target is how an INSERT skips the rows that it already has.
    let is_plain = write.is_insert() && !write.step.reads.contains(target(write));
    if !is_plain
        || write.logs_changes()
        || consumer.replaces_rows(write)
        || consumer.is_followed_by_gap(write)
    {
        return Verdict::Pass;
    }
    let copied = write.paths().iter().find_map(|path| {
        path.rows.standard_streams().find(|stream| {
            path.acts_on(Probe::new(stream.table, StreamAction::Insert)) != Possible::No
        })
    });
    if copied.is_some() && write.paths().iter().all(Path::recomputes) {
        return unknown(format!(
            "It adds rows to {} for each key that changed, and whether their earlier rows should stay cannot be made out",
            target(write)
        ));
    }
    copied.map_or(Verdict::Pass, |stream| fail(
        format!(
            "It copies the standard stream {} into {} with a plain INSERT, so a row that is updated or deleted at \
             the source keeps its old version there",
            stream.name,
            target(write)
        ),
fix::merge_instead(target(write), &stream.name),))
}

fn check_key(write: &Write<'_>, path: &Path) -> Verdict {
    let keys = path.keys();
    let fails = |how: String| {
        fail(
            format!(
                "Its MERGE into {} {how}, so a row that comes again is added twice",
                target(write)
            ),
            "Match on the columns that identify the row at its source, such as its primary key.",
        )
    };
    if let Some(part) = keys.iter().find_map(|key| key.find(&is_volatile)) {
        let name = if let Term::Column { name, .. } = part {
            name
        } else {
            part.parts().0
        };
        fails(format!("matches on {name}, which can change between runs"))
    } else if path.on.is_unclear() || keys.is_empty() && path.on.reads_target() {
        unknown(format!(
            "The key of its MERGE into {} cannot be made out",
            target(write)
        ))
    } else if keys.is_empty() {
        fails("matches on no key".to_owned())
    } else {
        Verdict::Pass
    }
}

fn is_volatile(part: &Term) -> bool {
    match part.parts() {
        // With a namespace and a name, it is a hash of them.
        ("UUID_STRING", arguments) => arguments.is_empty(),
        // A row that is loaded again, or whose table is rebuilt, gets a new row id.
        (name, _) => {
            VOLATILE.contains(&name)
                || matches!(part, Term::Column { name, .. } if &**name == "METADATA$ROW_ID")
        }
    }
}
