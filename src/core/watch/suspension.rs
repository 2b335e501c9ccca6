//! An object that must be resumed before it runs again.

use crate::base::Time;

#[derive(Clone, Debug, PartialEq)]
pub struct Suspension {
    pub is_by_a_person: bool,
    pub at: Option<Time>,
    /// The statements that resume it.
    pub resume: String,
    /// In a script, it comes after the others. A root does, as no task of a started graph can be resumed.
    pub goes_last: bool,
}
