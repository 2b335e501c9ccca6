//! Which incidents, findings and objects a search and its filters leave.

use std::collections::BTreeSet;

use frostwatch_core::base::ObjectName;
use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::{CauseKind, Incident, Labels};
use frostwatch_core::model::{Kind, ObjectId, name_glob};
use frostwatch_core::signals::Severity;
use globset::GlobMatcher;

use super::known::{Known, finding_index};
use super::parameters::{Parameters, choice, given};
use super::response::Problem;
use super::team::{Team, labels_of};
use crate::export::View;

const LONGEST: usize = 1000;
const MAX_WORDS: usize = 32;

pub struct Search<'a> {
    pub text: &'a str,
    pub severity: Option<Severity>,
    pub kind: Option<Kind>,
    pub team: Team,
    words: Vec<Word>,
    /// Finding an object's labels is slow, so it is only done if they could match.
    may_name_a_label: bool,
}

struct Word {
    /// In lower case.
    text: String,
    /// For a word with a star in it. It is matched against names.
    glob: Option<GlobMatcher>,
    /// The length of its plain start.
    before_wildcard: usize,
}

impl Word {
    fn new(text: &str) -> Self {
        let glob = text.contains('*').then(|| name_glob(text).ok()).flatten();
        Self {
            text: text.to_owned(),
            glob: glob.map(|glob| glob.compile_matcher()),
            before_wildcard: text.find(['*', '?', '[', '{', '\\']).unwrap_or(text.len()),
        }
    }

    /// `text` is in lower case, and starts with the name.
    fn is_in(&self, text: &str, name: &ObjectName) -> bool {
        let Some(glob) = &self.glob else {
            return text.contains(&self.text);
        };
        // This spares most names the glob, which is slow.
        if !text.contains(&self.text[..self.before_wildcard]) {
            return false;
        }
        // A glob can leave out the database, or the schema too.
        let name = name.dotted().to_uppercase();
        let mut starts = [0]
            .into_iter()
            .chain(name.match_indices('.').map(|(dot, _)| dot + 1));
        starts.any(|start| glob.is_match(&name[start..])) || text.contains(&self.text)
    }
}

impl<'a> Search<'a> {
    pub fn read(
        parameters: &'a Parameters,
        labels: &BTreeSet<(&str, &str)>,
    ) -> Result<Self, Problem> {
        let text = given(parameters, "q").unwrap_or_default();
        if text.chars().count() > LONGEST || text.split_whitespace().count() > MAX_WORDS {
            let limit = format!(
                "A search can have {MAX_WORDS} words and {LONGEST} characters at most. Shorten it."
            );
            return Err(Problem::bad_request(limit));
        }
        let mut team = Team::read(parameters)?;
        let terms = terms_of(&text.to_lowercase().replace(" = ", "="));
        let (mut terms, mut words) = (terms.iter().peekable(), Vec::new());
        while let Some(term) = terms.next() {
            match (term.split_once(['=', ':']), terms.peek()) {
                (Some((key, "")), Some(value)) if team.take(key, value, labels) => _ = terms.next(),
                (Some((key, value)), _) if !value.is_empty() && team.take(key, value, labels) => {}
                _ => words.push(Word::new(term)),
            }
        }
        let names_it = |value: &str| {
            words
                .iter()
                .any(|word| value.to_lowercase().contains(&word.text))
        };
        Ok(Self {
            text,
            severity: choice(parameters, "severity")?,
            kind: choice(parameters, "kind")?,
            team,
            may_name_a_label: labels.iter().any(|(_, value)| names_it(value)),
            words,
        })
    }

    pub fn is_narrowed(&self) -> bool {
        !self.words.is_empty()
            || self.severity.is_some()
            || self.kind.is_some()
            || !self.team.is_everyone()
    }

    /// By its cause, or by any of its findings.
    pub fn wants_incident(&self, view: &View, incident: &Incident) -> bool {
        if !self.is_of_severity(incident.severity()) || !self.team.has_incident(incident) {
            return false;
        }
        let (subject, wording) = (&incident.subject, &incident.wording);
        // A search must not match what is masked, or it would give that away.
        let (detail, error) = (
            incident.detail(view.disclosure),
            incident.error(view.disclosure),
        );
        let own = [&*incident.id, &wording.summary, &detail, &error];
        let own = own
            .into_iter()
            .chain(whose(subject.owner.as_deref(), &subject.labels));
        let is_of_kind = self
            .kind
            .is_none_or(|kind| incident.cause.kind == CauseKind::Object(kind));
        let holds_now = |id: &ObjectId| {
            finding_index(view, id).is_some_and(|index| self.describes(view, &view.findings[index]))
        };
        is_of_kind && self.matches(&incident.cause.name, own)
            || incident.members.iter().any(|(id, member)| {
                let texts =
                    whose(member.owner.as_deref(), &member.labels).chain([member.signal.as_str()]);
                self.is_of_kind(id.object.kind)
                    && (self.matches(&id.object.name, texts)
                        || incident.is_open() && holds_now(&id.object))
            })
    }

    pub fn wants_finding(&self, view: &View, finding: &Finding) -> bool {
        self.is_of_severity(finding.severity)
            && self.is_of_kind(finding.id.kind)
            && self.team.has_finding(finding)
            && self.describes(view, finding)
    }

    /// For one that is known to be the team's.
    pub fn wants_object(&self, view: &View, object: Known<'_>) -> bool {
        let labels = || {
            labels_of(&view.account.policy, object)
                .into_iter()
                .map(|(_, value)| value)
        };
        let labels = self.may_name_a_label.then(labels).into_iter().flatten();
        self.is_of_kind(object.kind) && self.matches(object.name, labels.chain(object.owner))
    }

    fn describes(&self, view: &View, finding: &Finding) -> bool {
        let message = finding.message(view.disclosure);
        let texts = [finding.signal.as_str(), &message]
            .into_iter()
            .chain(finding.query_id.as_deref());
        self.matches(
            &finding.id.name,
            texts.chain(whose(finding.owner.as_deref(), &finding.labels)),
        )
    }

    fn is_of_severity(&self, severity: Severity) -> bool {
        self.severity.is_none_or(|wanted| wanted == severity)
    }

    fn is_of_kind(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }

    fn matches<'t>(&self, name: &ObjectName, texts: impl Iterator<Item = &'t str>) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let [database, schema, bare, pipe] = name.parts();
        let mut all = String::with_capacity(128);
        all.extend([database, ".", schema, ".", bare]);
        all.extend([".", pipe]);
        texts.for_each(|text| all.extend([" ", text]));
        if all.is_ascii() && !all.contains('"') {
            all.make_ascii_lowercase();
        } else {
            all = all.replace('"', "").to_lowercase();
        }
        self.words.iter().all(|word| word.is_in(&all, name))
    }
}

/// Double quotes keep a value with spaces together. They are then dropped, so that a name can be pasted from SQL.
fn terms_of(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let terms = text.split(|letter: char| {
        is_quoted ^= letter == '"';
        letter.is_whitespace() && !is_quoted
    });
    terms
        .map(|term| term.replace('"', ""))
        .filter(|term| !term.is_empty())
        .collect()
}

fn whose<'a>(owner: Option<&'a str>, labels: &'a Labels) -> impl Iterator<Item = &'a str> {
    labels.values().map(String::as_str).chain(owner)
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_keep_a_value_together() {
        let terms = super::terms_of(r#"team="data platform"  "raw".orders"#);
        assert_eq!(terms, ["team=data platform", "raw.orders"]);
    }
}
