//! Tasks that Snowflake suspended because they were given to another role.

use std::collections::BTreeMap;

use crate::base::ident::quote_if_needed;
use crate::base::{Span, Time};
use crate::explain::cause::{Cause, CauseKind, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::kinds::task::model::Task;
use crate::model::Object;
use crate::signals::{Fix, Identifier, sql};

pub const WHY: &str = "Snowflake suspended it when it was given to this role.";

const ONE_TRANSFER: Span = Span::HOUR;

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_owner = BTreeMap::<&str, Vec<(Time, FaultIndex)>>::new();
    for root in links.unexplained(faults) {
        let object = faults[root].object();
        let task = faults.context.snapshot.get::<Task>(&object.name);
        let task = task.filter(|task| object.kind == Task::KIND && task.is_suspended());
        if let Some(task) =
            task.filter(|task| task.reason_code.as_deref() == Some("GRANT_OWNERSHIP"))
            && let Some((owner, at)) = task.header.owner.as_deref().zip(task.last_suspended_on)
        {
            by_owner.entry(owner).or_default().push((at, root));
        }
    }
    for (owner, mut moved) in by_owner {
        moved.sort_unstable();
        let transfers = moved.chunk_by(|earlier, later| later.0 - earlier.0 <= ONE_TRANSFER);
        for transfer in transfers.filter(|transfer| transfer.len() > 1) {
            let detail = format!(
                "ownership at {}",
                transfer[0].0.floor(Span::MINUTE).timestamp()
            );
            let advice = Fix::advice("Check that this is the right role, and that it may run tasks and use what they need:")
                .run(sql!("SHOW GRANTS TO ROLE {}", Identifier(owner)));
            let shared = SharedCause::new(
                Cause::named(CauseKind::Role, owner, &detail),
                format!(
                    "A transfer of ownership to the role {} suspended its tasks",
                    quote_if_needed(owner)
                ),
                advice,
            );
            let roots = transfer.iter().map(|(_, root)| *root);
            links.share(roots, shared.repaired_when(Repair::AllRecover));
        }
    }
}
