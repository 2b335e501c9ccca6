//! A finding that has no cause, with its symptoms, as the status page lists it.

use std::cmp::Reverse;

use frostwatch_core::faults::Finding;
use frostwatch_core::model::Kind;

use super::known::finding_index;
use super::search::Search;
use super::shown::Shown;
use crate::export::View;

/// The cause's page has the rest.
const MAX_SYMPTOMS: usize = 10;

pub struct FindingTree<'a> {
    view: &'a View,
    pub cause: &'a Finding,
    symptoms: Vec<&'a Finding>,
    /// The cause is there only because its symptoms are wanted.
    is_found_by_symptom: bool,
}

pub struct FindingCard<'a> {
    pub cause: Shown<'a>,
    pub symptoms: Vec<Shown<'a>>,
    pub symptom_count: usize,
    pub is_open: bool,
}

impl<'a> FindingTree<'a> {
    /// The most severe first, and of those the newest.
    pub fn all(views: &[&'a View], search: &Search<'_>) -> Vec<Self> {
        let mut trees = Vec::new();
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
                let is_found_by_symptom = !search.wants_finding(view, cause);
                symptoms
                    .retain(|symptom| !is_found_by_symptom || search.wants_finding(view, symptom));
                symptoms.sort_by_key(|symptom| Reverse(symptom.severity));
                if !is_found_by_symptom || !symptoms.is_empty() {
                    trees.push(Self {
                        view,
                        cause,
                        symptoms,
                        is_found_by_symptom,
                    });
                }
            }
        }
        trees.sort_by_key(|it| {
            Reverse((
                it.cause.severity,
                it.cause.id.kind == Kind::ACCOUNT,
                it.cause.since,
            ))
        });
        trees
    }

    pub fn card(self) -> FindingCard<'a> {
        let show = |finding| Shown::new(self.view, finding);
        FindingCard {
            cause: show(self.cause),
            symptoms: self
                .symptoms
                .iter()
                .copied()
                .take(MAX_SYMPTOMS)
                .map(show)
                .collect(),
            symptom_count: self.symptoms.len(),
            is_open: self.is_found_by_symptom,
        }
    }
}
