//! Whether the configuration's `[[objects]]` entries and tags apply to anything.

use foldhash::HashSet;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, Object, TagReads};

use super::exam::{Exam, Verdict};
use crate::export::View;

pub fn examine(exam: &mut Exam<'_>, view: &View, role: &str) {
    let (snapshot, policy) = (&view.snapshot, &view.account.policy);
    let tables = snapshot
        .part::<Tables>()
        .listed
        .iter()
        .map(|it| (Kind::TABLE, it.header()));
    let listed = snapshot.headers().chain(tables);
    let listed = listed.map(|(kind, header)| (kind, &header.name, header.owner.as_deref()));
    // Views are in no listing.
    let others = view.lineage.nodes().map(|node| view.lineage.id(node));
    let others = others.map(|id| (id.kind, &id.name, None));
    let checked = view
        .checks()
        .iter()
        .map(|check| (Kind::TABLE, &check.table, None));
    let objects = listed.chain(others).chain(checked);
    let matched: HashSet<usize> = objects
        .flat_map(|(kind, name, owner)| policy.matching(kind, name, owner))
        .collect();
    for (index, rule) in policy.rules().iter().enumerate() {
        let (message, fix) = if !policy.is_in_force(rule) {
            (
                format!("The [[objects]] entry for {rule} has ended"),
                "Remove it, or give it a later `until`.",
            )
        } else if !matched.contains(&index) && rule.kind != Some(Kind::ACCOUNT) {
            let message =
                format!("The [[objects]] entry for {rule} matches nothing that the role sees");
            (
                message,
                "Correct its `match`, `owner` or `kind`, or grant the role its objects.",
            )
        } else {
            continue;
        };
        exam.note("objects", Verdict::Warn, message, Some(fix.to_owned()));
    }
    for (tag, (_, error)) in &snapshot.part::<TagReads>().refused {
        let message = format!("The tag {tag} cannot be read, so it gives no labels: {error}");
        let fix = format!(
            "Check its name, and that the role {role} has USAGE on its database and its schema."
        );
        exam.note("tags", Verdict::Warn, message, Some(fix));
    }
}
