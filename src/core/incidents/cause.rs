//! What an incident is about.

use crate::base::ObjectName;
use crate::findings::Finding;
use crate::model::{Kind, ObjectId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CauseKind {
    Object(Kind),
    Role,
    /// Several errors name the same missing or refused thing.
    Error,
    /// People stopped several objects together.
    Change,
    /// Several of its tables fell late together.
    Schema,
}

impl CauseKind {
    pub const NOT_OBJECTS: [Self; 4] = [Self::Role, Self::Error, Self::Change, Self::Schema];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Object(kind) => kind.as_str(),
            Self::Role => "role",
            Self::Error => "error",
            Self::Change => "change",
            Self::Schema => "schema",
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

    /// The finding's own object. The account can have several findings, so its signal tells them apart.
    pub fn of(finding: &Finding) -> Self {
        let (kind, name, signal) = (finding.id.kind, &finding.id.name, finding.signal.as_str());
        match (kind, name.name()) {
            (Kind::ACCOUNT, "") => Self::named(CauseKind::Object(kind), signal, signal),
            (Kind::ACCOUNT, name) => Self::named(CauseKind::Object(kind), name, signal),
            _ if finding.evidence.is_second_fault => Self {
                detail: "no new rows".to_owned(),
                ..Self::object(kind, name)
            },
            _ => Self::object(kind, name),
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
            None => format!("the {} {}", self.kind.as_str(), self.name.name()),
        }
    }
}
