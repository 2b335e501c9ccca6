//! The objects that were listed before a restart, for the pages to show until Snowflake lists them again.
//!
//! It holds headers only, so no SQL. It is no part of the snapshot, so only what has vanished is judged by it.

use super::kind::Kind;
use super::object::{Header, ObjectId};
use super::snapshot::Snapshot;

#[derive(Clone, Debug, Default)]
pub struct Roster(Vec<(Kind, Header)>);

impl Roster {
    pub fn new(mut objects: Vec<(Kind, Header)>) -> Self {
        objects.sort_by(|a, b| (a.0, &a.1.name).cmp(&(b.0, &b.1.name)));
        Self(objects)
    }

    pub fn get(&self, id: &ObjectId) -> Option<&Header> {
        let found = self
            .0
            .binary_search_by(|(kind, header)| (*kind, &header.name).cmp(&(id.kind, &id.name)));
        found.ok().map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Kind, &Header)> {
        self.0.iter().map(|(kind, header)| (*kind, header))
    }

    /// Those that the snapshot neither lists nor knows to be gone.
    pub fn unread_in(&self, snapshot: &Snapshot) -> Self {
        let is_unread = |(kind, header): &&(Kind, Header)| {
            let id = ObjectId::new(*kind, &header.name);
            !snapshot.is_current(&id) && snapshot.header(&id).is_none()
        };
        Self(self.0.iter().filter(is_unread).cloned().collect())
    }
}
