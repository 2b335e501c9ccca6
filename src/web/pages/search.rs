//! Which findings and objects a search and its filters leave.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::str::FromStr;

use frostwatch_core::base::ObjectName;
use frostwatch_core::findings::{Finding, Severity};
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::Kind;

use super::mark::finding_index;
use super::{Parameters, Problem};
use crate::export::View;

const LONGEST: usize = 1000;
const MOST_WORDS: usize = 32;

pub struct Search<'a> {
    pub text: &'a str,
    pub account: Option<&'a str>,
    pub severity: Option<Severity>,
    pub kind: Option<Kind>,
    words: Vec<String>,
}

/// A finding that has no cause, with those of its symptoms that are wanted.
pub struct Incident<'a> {
    pub view: &'a View,
    pub cause: &'a Finding,
    pub symptoms: Vec<&'a Finding>,
    /// The cause is there only because its symptoms are wanted.
    pub is_found_by_symptom: bool,
}

impl<'a> Search<'a> {
    pub fn read(parameters: &'a Parameters) -> Result<Self, Problem> {
        let text = given(parameters, "q").unwrap_or_default();
        // Names are matched unquoted, so that one can be pasted from SQL.
        let words: Vec<String> = text
            .replace('"', "")
            .split_whitespace()
            .map(str::to_lowercase)
            .collect();
        if text.chars().count() > LONGEST || words.len() > MOST_WORDS {
            let limit = format!(
                "A search can have {MOST_WORDS} words and {LONGEST} characters at most. Shorten it."
            );
            return Err(Problem::bad_request(limit));
        }
        let (severity, kind) = (choice(parameters, "severity")?, choice(parameters, "kind")?);
        Ok(Self {
            text,
            account: given(parameters, "account"),
            severity,
            kind,
            words,
        })
    }

    pub fn is_narrowed(&self) -> bool {
        !self.words.is_empty() || self.severity.is_some() || self.kind.is_some()
    }

    pub fn covers(&self, view: &View) -> bool {
        self.account
            .is_none_or(|account| account == view.account.label)
    }

    /// The most severe first, and of those the newest.
    pub fn incidents<'v>(&self, views: &[&'v View]) -> Vec<Incident<'v>> {
        let mut incidents = Vec::new();
        for &view in views {
            let cause_of = |finding: &Finding| {
                finding_index(view, finding.cause.as_ref()?)
                    .filter(|cause| view.findings[*cause].cause.is_none())
            };
            let mut symptoms = vec![Vec::new(); view.findings.len()];
            for finding in &view.findings {
                cause_of(finding)
                    .into_iter()
                    .for_each(|cause| symptoms[cause].push(finding));
            }
            for (cause, mut symptoms) in view
                .findings
                .iter()
                .zip(symptoms)
                .filter(|(it, _)| cause_of(it).is_none())
            {
                let is_found_by_symptom = !self.wants(cause);
                symptoms.retain(|symptom| !is_found_by_symptom || self.wants(symptom));
                symptoms.sort_by_key(|symptom| Reverse(symptom.severity));
                if !is_found_by_symptom || !symptoms.is_empty() {
                    incidents.push(Incident {
                        view,
                        cause,
                        symptoms,
                        is_found_by_symptom,
                    });
                }
            }
        }
        incidents.sort_by_key(|it| {
            Reverse((
                it.cause.severity,
                it.cause.id.kind == Kind::ACCOUNT,
                it.cause.since,
            ))
        });
        incidents
    }

    pub fn objects<'v>(&self, views: &[&'v View]) -> Vec<(&'v View, Kind, &'v ObjectName)> {
        let mut found = Vec::new();
        for &view in views {
            let listed = view
                .snapshot
                .headers()
                .map(|(kind, header)| (kind, &header.name));
            let mut tables = checked_tables(view);
            tables.extend(
                view.snapshot
                    .part::<Tables>()
                    .plain()
                    .map(|table| &table.header.name),
            );
            let all = listed.chain(tables.into_iter().map(|table| (Kind::TABLE, table)));
            let wanted =
                all.filter(|(kind, name)| self.is_of_kind(*kind) && self.matches(name, []));
            found.extend(wanted.map(|(kind, name)| (view, kind, name)));
        }
        found
    }

    fn wants(&self, finding: &Finding) -> bool {
        let details = [finding.query_id.as_deref(), finding.owner.as_deref()]
            .into_iter()
            .flatten();
        let labels = finding.labels.values().map(String::as_str);
        let texts = [finding.signal.as_str(), &finding.message]
            .into_iter()
            .chain(details)
            .chain(labels);
        self.severity
            .is_none_or(|severity| severity == finding.severity)
            && self.is_of_kind(finding.id.kind)
            && self.matches(&finding.id.name, texts)
    }

    fn is_of_kind(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }

    fn matches<'t>(&self, name: &ObjectName, texts: impl IntoIterator<Item = &'t str>) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let mut all = name.parts().join(".");
        texts.into_iter().for_each(|text| all.extend([" ", text]));
        let all = all.replace('"', "").to_lowercase();
        self.words.iter().all(|word| all.contains(word))
    }
}

pub fn checked_tables(view: &View) -> BTreeSet<&ObjectName> {
    view.checks().iter().map(|check| &check.table).collect()
}

/// A form sends its empty fields too.
fn given<'a>(parameters: &'a Parameters, key: &str) -> Option<&'a str> {
    parameters
        .get(key)
        .map(|value| value.trim())
        .filter(|value| !value.is_empty())
}

pub fn choice<T: FromStr<Err = String>>(
    parameters: &Parameters,
    key: &str,
) -> Result<Option<T>, Problem> {
    given(parameters, key)
        .map(str::parse)
        .transpose()
        .map_err(|error| Problem::bad_request(format!("{key}: {error}.")))
}
