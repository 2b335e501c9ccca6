//! What an object's page says of it.

use crate::model::Failure;

#[derive(Default)]
pub struct Description {
    /// Names and values, in the order in which they are shown.
    pub facts: Vec<(&'static str, String)>,
    /// The error in its status. Like a failure's, it can quote data.
    pub error: Option<String>,
    pub last_failure: Option<Failure>,
}

impl Description {
    /// What is unknown is left out.
    pub fn add(&mut self, name: &'static str, value: Option<impl ToString>) {
        self.facts
            .extend(value.map(|value| (name, value.to_string())));
    }
}
