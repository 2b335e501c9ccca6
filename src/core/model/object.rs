//! What every object that SHOW lists has, whatever its kind.

use std::sync::Arc;

use super::differences::Differences;
use super::kind::Kind;
use crate::base::{ObjectName, Time};

/// A short text that many objects share, such as a role or a warehouse.
pub type Text = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    pub kind: Kind,
    pub name: ObjectName,
}

impl ObjectId {
    pub fn new(kind: Kind, name: &ObjectName) -> Self {
        Self {
            kind,
            name: name.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Header {
    pub name: ObjectName,
    pub owner: Option<Text>,
    /// Such a role is in the object's own database.
    pub has_database_role: bool,
    pub created_on: Option<Time>,
    /// The time of Snowflake's answer. The object is judged as of then.
    pub seen_at: Time,
}

impl Header {
    /// Makes it the header of a poll at an earlier time. If it was created since, it replaced an object of unknown age.
    pub fn rewind(&mut self, time: Time) {
        self.seen_at = time;
        self.created_on.take_if(|created| *created > time);
    }
}

pub trait Object: Clone + Send + Sync + 'static {
    const KIND: Kind;

    fn header(&self) -> &Header;

    fn name(&self) -> &ObjectName {
        &self.header().name
    }

    fn id(&self) -> ObjectId {
        ObjectId::new(Self::KIND, self.name())
    }

    /// Whether it is suspended, stale or the like. One that was so long before its first sight is abandoned.
    fn is_stopped(&self) -> bool {
        false
    }

    /// When it suspended itself for its errors, if it is known to have done so.
    fn gave_up_at(&self) -> Option<Time> {
        None
    }

    /// The warehouse that it needs, unless it is serverless.
    fn runs_on(&self) -> Option<&str> {
        None
    }

    /// Says what people have changed since `before`, beside its owner and its warehouse.
    fn compare(&self, _before: &Self, _differences: &mut Differences<'_>) {}

    /// Whether SHOW marks it as a replica, which makes its whole database one.
    fn is_replica(&self) -> bool {
        false
    }
}
