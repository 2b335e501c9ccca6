//! Tags on objects, schemas and databases.

use super::Account;
use crate::name::Name;

impl Account {
    /// The tag exists from its first use.
    pub fn set_tag(&mut self, tag: &str, on: &str, value: &str) -> &mut Self {
        let values = self.tags.entry(Name::object(tag)).or_default();
        values.insert(Name::scope(on), value.to_owned());
        self
    }
}
