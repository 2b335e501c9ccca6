//! How an object is linked to and a finding is shown, the same on every page.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::faults::Finding;
use frostwatch_core::model::{Kind, ObjectId};

use super::fix::Fix;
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
            place: if id.name.is_in_account() {
                String::new()
            } else {
                format!("{database}.{schema}.")
            },
            name: name.to_owned(),
        }
    }
}

/// A finding, as a template shows it.
pub struct Shown<'a> {
    pub finding: &'a Finding,
    pub message: String,
    pub account: &'a str,
    pub mark: Mark,
    pub link: Link,
    pub cause: Option<Link>,
    pub since: Option<Time>,
    /// It counts on while Snowflake gives no answer.
    age: Span,
}

impl<'a> Shown<'a> {
    pub fn new(view: &'a View, finding: &'a Finding) -> Self {
        Self {
            finding,
            message: finding.message(view.disclosure),
            account: &view.account.label,
            mark: Mark::of_finding(finding),
            link: Link::to(view, &finding.id),
            cause: finding.cause.as_ref().map(|cause| Link::to(view, cause)),
            since: finding.since.known(),
            age: view.age_of(finding.since),
        }
    }

    /// What is wrong, to follow the object's kind.
    pub fn summary(&self) -> &'static str {
        self.finding.summary
    }

    pub fn fix(&self) -> Fix {
        Fix::of(&self.finding.fix)
    }

    /// With the object, so that the runbook can fill in its SQL and lead back.
    pub fn runbook(&self) -> String {
        let query = object_path(self.account, &self.finding.id).replacen("object", "", 1);
        format!("runbooks/{}{query}", self.finding.signal)
    }

    pub fn age(&self) -> String {
        let age = self.age;
        if age < Span::MINUTE {
            "just seen".to_owned()
        } else {
            format!("first seen {age} ago")
        }
    }
}
