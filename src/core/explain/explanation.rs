//! The one function that explains faults, and its answer.

use super::cause::{Cause, SharedCause};
use super::inquiry::{FaultIndex, Inquiry};
use super::links::Links;
use super::rules::RULES;
use crate::faults::Faults;
use crate::signals::Context;

pub struct Explanation<'a> {
    pub faults: Inquiry<'a>,
    links: Links,
}

pub fn explain<'a>(faults: &'a Faults, context: &'a Context<'a>) -> Explanation<'a> {
    let faults = Inquiry::new(faults, context);
    let mut links = Links::new(&faults);
    for rule in RULES {
        links.begin(rule.name);
        (rule.apply)(&faults, &mut links);
    }
    Explanation { faults, links }
}

impl Explanation<'_> {
    /// The fault at the top of its lineage, which can be itself.
    pub fn root_of(&self, fault: FaultIndex) -> FaultIndex {
        self.links.root_of(fault)
    }

    /// The faults above `info`, and those that they are symptoms of.
    pub fn alerting(&self) -> impl Iterator<Item = FaultIndex> {
        let all = self.faults.indexes();
        all.filter(|fault| self.faults[*fault].alerts() || self.links.has_alerts(*fault))
    }

    pub fn shared_cause(&self, root: FaultIndex) -> Option<&SharedCause> {
        self.links.shared_cause(root)
    }

    pub fn cause_of(&self, root: FaultIndex) -> Cause {
        match self.shared_cause(root) {
            Some(shared) => shared.cause.clone(),
            None => Cause::of(&self.faults[root]),
        }
    }

    /// The name of the rule that explained it.
    pub fn rule_of(&self, fault: FaultIndex) -> Option<&'static str> {
        self.links.rule_of(fault)
    }
}
