//! Pipes that stopped because their stage was dropped, replaced or altered.

use std::collections::BTreeMap;

use crate::base::ObjectName;
use crate::explain::cause::{Cause, CauseKind, Repair, SharedCause};
use crate::explain::inquiry::{FaultIndex, Inquiry};
use crate::explain::links::Links;
use crate::kinds::pipe::model::Pipe;
use crate::model::Object;
use crate::signals::Fix;

pub const WHY: &str = "Its status says that this stage was dropped or altered.";

pub fn apply(faults: &Inquiry<'_>, links: &mut Links) {
    let mut by_stage = BTreeMap::<&ObjectName, Vec<FaultIndex>>::new();
    for root in links.unexplained(faults) {
        let object = faults[root].object();
        let pipe = faults.context.snapshot.get::<Pipe>(&object.name);
        let lost_its_stage = |pipe: &&Pipe| {
            let status = pipe.status.as_ref();
            object.kind == Pipe::KIND
                && status.is_some_and(|it| it.state_code.starts_with("STOPPED_STAGE_"))
        };
        if let Some(stage) = pipe
            .filter(lost_its_stage)
            .and_then(|pipe| pipe.stage.as_ref())
        {
            by_stage.entry(stage).or_default().push(root);
        }
    }
    by_stage.retain(|_, pipes| pipes.len() > 1);
    for (stage, pipes) in by_stage {
        let advice = Fix::advice("A pipe does not follow its stage through a replacement, so each of these must be created again.")
            .then(faults[pipes[0]].latest.fix.clone());
        let shared = SharedCause::new(
            Cause::named(CauseKind::Error, &stage.to_string(), "stage"),
            format!("The stage {stage} was dropped, replaced or altered under its pipes"),
            advice,
        );
        links.share(pipes, shared.repaired_when(Repair::AllRecover));
    }
}
