//! When data is expected, and what holds it up.

use crate::base::{Span, Time};
use crate::model::ObjectId;
use crate::signals::{Message, message};

#[derive(Clone, Debug, PartialEq)]
pub struct Arrival {
    /// `None` if a person must act first.
    pub at: Option<Time>,
    pub delay: Option<Delay>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delay {
    /// The step that has lost the most time.
    pub step: ObjectId,
    pub trouble: Trouble,
    /// When the data would have arrived, had every step gone as usual.
    pub on_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trouble {
    Running {
        since: Time,
        usually: Span,
    },
    Waiting {
        since: Time,
    },
    RanLong {
        took: Span,
        usually: Span,
    },
    Failed,
    Stopped,
    /// A table that something outside Snowflake loads.
    Late,
}

impl Arrival {
    pub fn at(time: Time) -> Self {
        Self {
            at: Some(time),
            delay: None,
        }
    }

    pub fn never(step: &ObjectId, trouble: Trouble, on_time: Time) -> Self {
        Self {
            at: None,
            delay: Some(Delay {
                step: step.clone(),
                trouble,
                on_time,
            }),
        }
    }

    /// The arrival after one more step, which `step` takes from a time to a later one.
    pub fn then(mut self, step: impl Fn(Time) -> Option<Time>) -> Option<Self> {
        if let Some(at) = &mut self.at {
            *at = step(*at)?;
        }
        if let Some(delay) = &mut self.delay {
            delay.on_time = step(delay.on_time)?;
        }
        Some(self)
    }
}

impl Delay {
    /// `The task D.S.T has failed`
    pub fn in_words(&self) -> Message {
        let step = format!("The {} {}", self.step.kind.in_words(), self.step.name);
        match self.trouble {
            Trouble::Running { since, usually } => message![
                step,
                " has been running since ",
                since,
                format!(", and usually takes {usually}")
            ],
            Trouble::Waiting { since } => {
                message![step, " has been waiting to start since ", since]
            }
            Trouble::RanLong { took, usually } => {
                format!("{step} took {took} with its wait, and usually takes {usually}").into()
            }
            Trouble::Failed => message![step, " has failed"],
            Trouble::Stopped => message![step, " is stopped"],
            Trouble::Late => message![step, " is late"],
        }
    }
}
