//! How an object is linked to and a finding is shown, the same on every page.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::findings::Finding;
use frostwatch_core::model::{Kind, ObjectId};

use super::mark::Mark;
use crate::export::{View, object_path};

pub struct Link {
    /// An account has no page of its own.
    pub href: Option<String>,
    pub kind: String,
    /// Database and schema, with the dot that follows them.
    pub place: String,
    pub name: String,
}

impl Link {
    pub fn to(view: &View, id: &ObjectId) -> Self {
        let [database, schema, name, pipe] = id.name.parts();
        let (label, kind) = (&view.account.label, id.kind.in_words());
        if id.kind == Kind::ACCOUNT {
            return Self {
                href: None,
                kind,
                place: String::new(),
                name: label.clone(),
            };
        }
        let kind = if pipe.is_empty() {
            kind
        } else {
            format!("{kind} of {pipe}")
        };
        Self {
            href: Some(object_path(label, id)),
            kind,
            place: format!("{database}.{schema}."),
            name: name.to_owned(),
        }
    }
}

/// A finding, as a template shows it.
pub struct Shown<'a> {
    pub finding: &'a Finding,
    pub account: &'a str,
    pub mark: Mark,
    pub link: Link,
    pub cause: Option<Link>,
    pub since: Option<Time>,
}

impl<'a> Shown<'a> {
    pub fn new(view: &'a View, finding: &'a Finding) -> Self {
        Self {
            finding,
            account: &view.account.label,
            mark: finding.severity.into(),
            link: Link::to(view, &finding.id),
            cause: finding.cause.as_ref().map(|cause| Link::to(view, cause)),
            since: finding.since.known(),
        }
    }

    pub fn age(&self) -> String {
        let age = self.finding.as_of - self.finding.since;
        if age < Span::MINUTE {
            "just seen".to_owned()
        } else {
            format!("first seen {age} ago")
        }
    }
}
