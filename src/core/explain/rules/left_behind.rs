//! What did not catch up once its cause was fixed. Its old error must not lead it back to that cause.

use std::collections::BTreeMap;

use crate::explain::cause::{Cause, CauseKind, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::signals::Fix;

pub const WHY: &str = "It did not catch up when an earlier cause was fixed.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_incident = BTreeMap::<&str, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        if let Some(left) = &faults.get(root).left_behind {
            by_incident.entry(&left.incident).or_default().push(root);
        }
    }
    for (incident, roots) in by_incident {
        let first = &faults[roots[0]];
        let Some(left) = &first.left_behind else {
            continue;
        };
        let (cause, who) = match &left.group {
            Some(names) => (
                Cause::named(CauseKind::Objects, names, incident),
                format!("{names} have"),
            ),
            None => {
                let (kind, name) = (first.object().kind.in_words(), &first.object().name);
                (Cause::of(first), format!("The {kind} {name} has"))
            }
        };
        let summary = format!(
            "{who} not caught up, although the trouble with {} is over",
            left.cause
        );
        let shared = SharedCause::new(cause, summary, Fix::default());
        links.share(roots, shared.repaired_when(Repair::AllRecover));
    }
}
