//! What an incident is about.

use super::inquiry::FaultIndex;
use crate::base::ObjectName;
use crate::faults::Fault;
use crate::model::{Kind, ObjectId};
use crate::signals::Fix;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CauseKind {
    Object(Kind),
    Role,
    /// Several errors name the same missing or refused thing.
    Error,
    /// People stopped several objects together.
    Change,
    /// Several of its tables fell late or were emptied together.
    Schema,
    /// The same for tables in several of its schemas.
    Database,
    /// Several objects did not catch up once their cause was fixed.
    Objects,
}

impl CauseKind {
    pub const NOT_OBJECTS: [Self; 6] = [
        Self::Role,
        Self::Error,
        Self::Change,
        Self::Schema,
        Self::Database,
        Self::Objects,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Object(kind) => kind.as_str(),
            Self::Role => "role",
            Self::Error => "error",
            Self::Change => "change",
            Self::Schema => "schema",
            Self::Database => "database",
            Self::Objects => "objects",
        }
    }

    pub fn is_an_object(self) -> bool {
        matches!(self, Self::Object(_))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    pub kind: CauseKind,
    pub name: ObjectName,
    /// Tells apart the causes of one name, such as two privileges that a role lacks.
    pub detail: String,
}

impl Cause {
    pub fn object(kind: Kind, name: &ObjectName) -> Self {
        Self {
            kind: CauseKind::Object(kind),
            name: name.clone(),
            detail: String::new(),
        }
    }

    pub fn named(kind: CauseKind, name: &str, detail: &str) -> Self {
        Self {
            kind,
            name: ObjectName::in_account(name),
            detail: detail.to_owned(),
        }
    }

    pub fn with_detail(self, detail: &str) -> Self {
        Self {
            detail: detail.to_owned(),
            ..self
        }
    }

    /// The fault's own object. The account has no name, so its signal stands in for one.
    pub fn of(fault: &Fault) -> Self {
        let (ObjectId { kind, name }, signal) = (fault.object(), fault.signal());
        match (*kind, name.name()) {
            (Kind::ACCOUNT, "") => Self::named(CauseKind::Object(*kind), signal.name, signal.name),
            (Kind::ACCOUNT, name) => Self::named(CauseKind::Object(*kind), name, signal.name),
            _ => Self::object(*kind, name).with_detail(signal.aspect_name()),
        }
    }

    /// The object, if it is one that can have a page.
    pub fn id(&self) -> Option<ObjectId> {
        match self.kind {
            CauseKind::Object(kind) if kind != Kind::ACCOUNT => {
                Some(ObjectId::new(kind, &self.name))
            }
            _ => None,
        }
    }

    /// `the task RAW.INGEST.LOAD`
    pub fn in_words(&self) -> String {
        match self.id() {
            Some(id) => format!("the {} {}", id.kind.in_words(), id.name),
            None if self.kind == CauseKind::Error => self.name.name().to_owned(),
            None => format!("the {} {}", self.kind.as_str(), self.name.name()),
        }
    }
}

/// A cause that a rule has found for one or more faults.
#[derive(Debug)]
pub struct SharedCause {
    pub cause: Cause,
    /// One sentence, with no text from an error in it but names.
    pub summary: String,
    pub advice: Fix,
    /// The faults that it has brought about, and that are still in their grace.
    pub also_stopped: Vec<FaultIndex>,
    pub repair: Repair,
}

/// How Frostwatch knows that a shared cause has been fixed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repair {
    /// It stops all of its victims alike, so one that works again shows it.
    OneRecovers,
    /// Each victim is fixed by itself, as when people resume what they suspended.
    AllRecover,
    /// Snowflake reports it sound already, and only old errors name it.
    Seen,
}

impl SharedCause {
    pub fn new(cause: Cause, summary: String, advice: Fix) -> Self {
        Self {
            cause,
            summary,
            advice,
            also_stopped: Vec::new(),
            repair: Repair::OneRecovers,
        }
    }

    pub fn repaired_when(self, repair: Repair) -> Self {
        Self { repair, ..self }
    }
}
