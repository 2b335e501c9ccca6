//! What a check says of an object.

use std::ops::Range;

use super::check::Check;
use crate::base::keywords;
use crate::model::ObjectId;
use crate::sql::Place;
use crate::sql::consumer::Verdict;

keywords! {
    pub enum Grade {
        Fail = "fail",
        Unknown = "unknown",
        Pass = "pass",
    }
}

/// Takes a check's verdict on an object.
pub type Sink<'a> = dyn FnMut(Check, ObjectId, Verdict) + 'a;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub check: Check,
    pub id: ObjectId,
    pub grade: Grade,
    pub message: String,
    pub fix: Option<String>,
    /// The reason, if it passes only because it is waived.
    pub waived: Option<String>,
    /// In a task's code, of the statement at fault.
    pub(super) place: Option<Place>,
    /// Only in an audit of files.
    pub location: Option<Location>,
}

/// Lines of a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub file: String,
    /// Counted from 1.
    pub lines: Range<usize>,
    /// The first few of them. A pass has none.
    pub excerpt: Vec<String>,
}

impl Outcome {
    pub(super) fn new(check: Check, id: ObjectId, verdict: Verdict) -> Self {
        let (grade, message, fix, place) = match verdict {
            Verdict::Pass => (Grade::Pass, check.goal().to_owned(), None, None),
            Verdict::Unknown { message } => (Grade::Unknown, message, None, None),
            Verdict::Fail {
                message,
                fix,
                place,
            } => (Grade::Fail, message, Some(fix), place),
        };
        Self {
            check,
            id,
            grade,
            message,
            fix,
            waived: None,
            place,
            location: None,
        }
    }

    pub(super) fn waive(&mut self, reason: &str) {
        if self.grade != Grade::Pass {
            (self.grade, self.message, self.fix) = (Grade::Pass, format!("Waived: {reason}"), None);
            self.waived = Some(reason.to_owned());
        }
    }
}
