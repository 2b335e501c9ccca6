//! Which databases are shares or replicas.

use super::part::part;
use crate::base::{Span, Time};

#[derive(Clone, Debug, Default)]
pub struct Databases {
    /// `None` before the first read.
    pub read_at: Option<Time>,
    pub all: Vec<Database>,
}

part!(Databases);

#[derive(Clone, Debug, Default)]
pub struct Database {
    pub name: String,
    pub is_imported: bool,
    pub is_replica: bool,
    pub retention: Option<Span>,
}

impl Databases {
    pub fn get(&self, name: &str) -> Option<&Database> {
        self.all.iter().find(|known| known.name == name)
    }

    pub fn is_imported(&self, name: &str) -> bool {
        self.get(name).is_some_and(|database| database.is_imported)
    }
}
