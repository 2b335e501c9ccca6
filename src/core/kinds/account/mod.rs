//! The account as a whole: what Frostwatch cannot see of it.

mod blindness;
mod judge;
pub mod signals;
#[cfg(test)]
mod tests;

use self::signals::OBJECT_MISSING;
use crate::findings::{Context, Finding, Signal};
use crate::model::Kind;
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
    }

    fn can_judge(&self, context: &Context<'_>, finding: &Finding) -> bool {
        finding.signal != OBJECT_MISSING || context.snapshot.is_whole()
    }
}
