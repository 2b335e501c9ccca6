//! Tables that fall late below one table that gets no rows, whether or not that has a fault of its own.

use std::collections::BTreeMap;

use crate::base::ObjectName;
use crate::explain::cause::{Cause, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::model::Kind;

pub const WHY: &str = "Its rows come from this table, which gets none.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_source = BTreeMap::<&ObjectName, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        if let Some(source) = &faults.get(root).facts().quiet_source {
            by_source.entry(source).or_default().push(root);
        }
    }
    by_source.retain(|_, roots| roots.len() > 1);
    for (source, roots) in by_source {
        let shared = SharedCause::new(
            Cause::object(Kind::TABLE, source),
            format!("The table {source} gets no rows"),
            faults[roots[0]].latest.fix.clone(),
        );
        links.share(roots, shared.repaired_when(Repair::AllRecover));
    }
}
