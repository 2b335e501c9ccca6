//! The account as a whole: what Frostwatch cannot see of it.

mod blindness;
mod judge;
pub mod own_failures;
pub mod signals;
#[cfg(test)]
mod tests;

use self::signals::OBJECT_MISSING;
use crate::findings::{Context, Finding, Signal};
use crate::kinds::table::listing::Tables;
use crate::model::{Kind, Rule};
use crate::watch::Watched;

pub struct WholeAccount;

impl Watched for WholeAccount {
    fn kind(&self) -> Kind {
        Kind::ACCOUNT
    }

    fn signals(&self) -> &'static [Signal] {
        signals::SIGNALS
    }

    fn judge(&self, context: &Context<'_>, found: &mut Vec<Finding>) {
        found.extend(judge::judge(context));
        found.extend(own_failures::judge(context));
    }

    fn can_judge(&self, context: &Context<'_>, finding: &Finding) -> bool {
        let is_about = |rule: &Rule| {
            rule.kind == Some(Kind::TABLE) && finding.id.name.name() == rule.to_string()
        };
        let needs_tables = || context.policy.rules().iter().any(is_about);
        let sees_tables = context.snapshot.part::<Tables>().listed.is_whole();
        finding.signal != OBJECT_MISSING
            || (context.snapshot.is_whole() && (sees_tables || !needs_tables()))
    }
}
