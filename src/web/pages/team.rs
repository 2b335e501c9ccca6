//! Whose objects a page is narrowed to: by a label, a database and an owner.

use std::collections::BTreeSet;

use frostwatch_core::base::ObjectName;
use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::{Incident, Labels};
use frostwatch_core::model::{Kind, Policy};

use super::known::Known;
use super::parameters::Parameters;
use super::response::Problem;
use crate::export::View;

/// Letter case is ignored throughout. Any of several values of one key will do.
#[derive(Default)]
pub struct Team {
    pub labels: Vec<(String, String)>,
    pub databases: Vec<String>,
    pub owners: Vec<String>,
}

impl Team {
    pub fn read(parameters: &Parameters) -> Result<Self, Problem> {
        let pair = |text: &str| {
            let (key, value) = text.split_once(['=', ':']).ok_or_else(|| {
                Problem::bad_request(format!("label: {text:?} is not like team=growth."))
            })?;
            Ok((key.trim().to_owned(), value.trim().to_owned()))
        };
        Ok(Self {
            labels: parameters
                .all("label")
                .into_iter()
                .map(pair)
                .collect::<Result<_, _>>()?,
            databases: parameters.all_owned("database"),
            owners: parameters.all_owned("owner"),
        })
    }

    /// Takes a term of a search, such as `team=growth`, if its key is one that can narrow.
    pub fn take(&mut self, key: &str, value: &str, known: &BTreeSet<(&str, &str)>) -> bool {
        match key {
            "database" => self.databases.push(value.to_owned()),
            "owner" => self.owners.push(value.to_owned()),
            _ if known.iter().any(|(label, _)| is_same(label, key)) => {
                self.labels.push((key.to_owned(), value.to_owned()));
            }
            _ => return false,
        }
        true
    }

    pub fn is_everyone(&self) -> bool {
        self.labels.is_empty() && self.databases.is_empty() && self.owners.is_empty()
    }

    /// ` for team growth, database RAW`, to end a headline.
    pub fn in_words(&self) -> String {
        let labels = self
            .labels
            .iter()
            .map(|(key, value)| format!("{key} {value}"));
        let database = self.databases.iter().map(|name| format!("database {name}"));
        let owner = self.owners.iter().map(|name| format!("owner {name}"));
        match Vec::from_iter(labels.chain(database).chain(owner)).join(", ") {
            all if all.is_empty() => all,
            all => format!(" for {all}"),
        }
    }

    pub fn has_object(&self, policy: &Policy, object: Known<'_>) -> bool {
        self.is_in_place(object.name, object.owner)
            && (self.labels.is_empty() || self.has_labels(labels_of(policy, object).into_iter()))
    }

    /// What blinds Frostwatch concerns every team.
    pub fn has_finding(&self, finding: &Finding) -> bool {
        finding.id.kind == Kind::ACCOUNT && finding.labels.is_empty()
            || self.has(&finding.id.name, finding.owner.as_deref(), &finding.labels)
    }

    /// Its own, and those that hold up something of its own.
    pub fn has_incident(&self, incident: &Incident) -> bool {
        let subject = &incident.subject;
        self.has(&subject.name, subject.owner.as_deref(), &subject.labels)
            || incident.wording.impact.shares.iter().any(|share| {
                self.has(
                    &ObjectName::new(&share.database, "", ""),
                    share.owner.as_deref(),
                    &share.labels,
                )
            })
            || incident.members.iter().any(|(id, member)| {
                id.object.kind == Kind::ACCOUNT && member.labels.is_empty()
                    || self.has(&id.object.name, member.owner.as_deref(), &member.labels)
            })
    }

    fn has(&self, name: &ObjectName, owner: Option<&str>, labels: &Labels) -> bool {
        self.is_in_place(name, owner)
            && self.has_labels(
                labels
                    .iter()
                    .map(|(key, value)| (key.as_str(), value.as_str())),
            )
    }

    fn is_in_place(&self, name: &ObjectName, owner: Option<&str>) -> bool {
        let is_among = |wanted: &[String], value: &str| {
            wanted.is_empty() || wanted.iter().any(|it| is_same(it, value))
        };
        is_among(&self.databases, name.database())
            && is_among(&self.owners, owner.unwrap_or_default())
    }

    fn has_labels<'a>(&self, labels: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> bool {
        let is_wanted = |(key, value): (&str, &str)| {
            self.labels
                .iter()
                .any(|it| is_same(&it.0, key) && is_same(&it.1, value))
        };
        self.labels.iter().all(|(key, _)| {
            labels
                .clone()
                .any(|label| is_same(key, label.0) && is_wanted(label))
        })
    }
}

pub fn is_same(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other) || !one.is_ascii() && one.to_lowercase() == other.to_lowercase()
}

/// As the policy's settings have them, but with no copy, since a search asks for those of every object.
pub fn labels_of<'a>(policy: &'a Policy, object: Known<'a>) -> Vec<(&'a str, &'a str)> {
    let matching = policy
        .matching(object.kind, object.name, object.owner)
        .into_iter();
    let of_rules = matching.flat_map(|rule| &policy.rules()[rule].labels);
    let of_rules = of_rules.map(|(key, value)| (key.as_str(), value.as_str()));
    let mut labels: Vec<(&str, &str)> = Vec::new();
    for (key, value) in policy
        .imported_labels(object.kind, object.name)
        .chain(of_rules)
    {
        labels.retain(|(earlier, _)| *earlier != key);
        labels.push((key, value));
    }
    labels
}

/// Every label that the configuration gives to anything.
pub fn all_labels<'a>(views: &[&'a View]) -> BTreeSet<(&'a str, &'a str)> {
    views
        .iter()
        .flat_map(|view| view.account.policy.all_labels())
        .collect()
}
