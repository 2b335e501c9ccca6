//! The account as a whole: what Frostwatch cannot see of it.

pub mod absent;
mod blindness;
mod idle;
mod judge;
pub mod own_failures;
pub mod signals;
pub mod tags;
#[cfg(test)]
mod tests;

use self::signals::{OBJECT_MISSING, VISIBILITY_LOST};
use crate::kinds::table::listing::Tables;
use crate::model::{
    Absences, Expect, IdleSchemas, Kind, Rule, Sightings, Snapshot, StarvedBuilds, TagValues,
};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::{Kept, StoredPart, Watched};

pub struct WholeAccount;

impl Watched for WholeAccount {
    fn kind(&self) -> Kind {
        Kind::ACCOUNT
    }

    fn signals(&self) -> &'static [Signal] {
        signals::SIGNALS
    }

    fn judge(&self, context: &Context<'_>, found: &mut Vec<Observation>) {
        found.extend(judge::judge(context));
        found.extend(own_failures::judge(context));
    }

    fn review(&self, context: &Context<'_>, last: &Observation) -> Review {
        let is_about =
            |rule: &Rule| rule.kind == Some(Kind::TABLE) && last.id.name.name() == rule.to_string();
        let needs_tables = || context.policy.rules().iter().any(is_about);
        let sees_tables = context.snapshot.part::<Tables>().listed.is_whole();
        let sees_all = context.snapshot.is_whole() && (sees_tables || !needs_tables());
        let is_expected = |rule: &Rule| {
            context.policy.is_in_force(rule)
                && rule.expect == Some(Expect::Running)
                && last.id.name.name() == rule.to_string()
        };
        if [OBJECT_MISSING, VISIBILITY_LOST].contains(&last.signal) && !sees_all {
            Review::Unread
        } else if last.signal == OBJECT_MISSING && !context.policy.rules().iter().any(is_expected) {
            Review::Silenced
        } else {
            Review::Sound
        }
    }

    /// A restart that forgot the tags would change the labels of open incidents.
    fn stored(&self) -> &'static [StoredPart] {
        const {
            &[
                StoredPart::of::<TagValues>("tags", Kept::WithFindings),
                StoredPart::of::<StarvedBuilds>("starved_builds", Kept::WithFindings),
            ]
        }
    }

    fn learn(&self, _: &Snapshot, now: &mut Snapshot, sightings: &mut Sightings) {
        idle::note_emptied_schemas(now, sightings);
        let idle = idle::find(now, sightings);
        if idle != *now.part::<IdleSchemas>() {
            now.set_part(idle);
        }
    }

    fn accept(&self, accepted: &[Observation], snapshot: &mut Snapshot) {
        if let Some(rest) = absent::accept(accepted, snapshot.part::<Absences>()) {
            snapshot.set_part(rest);
        }
    }
}
