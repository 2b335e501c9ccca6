//! Holds the notifications that people got against the incidents that really happened.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::account::DATABASE;
use crate::faults::{Cause, FLAPPING, Reach, branch};
use crate::pager::Notification;
use crate::replica::{Labels, Played, place};
use crate::rig::minutes;
use crate::script::Incident;

/// Alerts where an incident was are put down to it for this long after the repair.
const AFTERMATH: i64 = 150;

/// What people were told of one incident.
#[derive(Clone, Default)]
pub struct Told {
    pub first_at: Option<Timestamp>,
    pub first_names_the_cause: bool,
    /// Notifications with a new alert, to whoever is on call.
    pub pages: usize,
    /// To anyone, with those that say "resolved".
    pub notifications: usize,
    /// Notifications that said "resolved" before the repair.
    pub resolved_early: usize,
    /// It had a finding, and no alert of its own.
    pub is_hidden: bool,
    /// A critical alert came before the repair.
    pub was_critical: bool,
}

impl Told {
    pub fn is_found(&self, incident: &Incident) -> bool {
        self.first_at.is_some() && (self.was_critical || !incident.fault.is_critical)
    }
}

/// An alert that no fault accounts for, so that it needed no action.
pub struct Needless {
    pub at: Timestamp,
    pub is_page: bool,
    pub summary: String,
}

pub struct Score {
    /// In the order of the incidents.
    pub told: Vec<Told>,
    pub needless: Vec<Needless>,
}

fn names_the_cause(incident: &Incident, labels: &Labels, summary: &str) -> bool {
    let (schema, name) = place(labels);
    match incident.fault.cause {
        Cause::Object(object) => name == object && schema == incident.pipeline.schema(),
        Cause::Shared(words) => summary.contains(&words(incident.pipeline.zone())),
        Cause::Account => labels["kind"] == "account" && schema.is_empty(),
    }
}

/// The lower, the likelier that the alert is about the incident. `None` if it cannot be.
fn distance(incident: &Incident, labels: &Labels, at: Timestamp) -> Option<u8> {
    let is_elsewhere = labels.get("database").is_some_and(|it| it != DATABASE);
    if is_elsewhere || !(incident.began..incident.repaired + minutes(AFTERMATH)).contains(&at) {
        return None;
    }
    let ((schema, name), zone) = (place(labels), incident.pipeline.zone());
    let is_about_the_account = labels["kind"] == "account" && schema.is_empty();
    let is_in_zone =
        schema == zone.schema() || zone.pipelines().any(|pipeline| pipeline.schema() == schema);
    let has_no_place = schema.is_empty() && !is_about_the_account;
    match (incident.fault.cause, incident.fault.reach) {
        (Cause::Object(object), _) => {
            (schema == incident.pipeline.schema() && branch(&name) == branch(object)).then_some(0)
        }
        (_, Reach::Zone) => (is_in_zone || has_no_place).then_some(1),
        _ => is_about_the_account.then_some(0),
    }
}

impl Score {
    pub fn of(notifications: &[Notification], replicas: &[Played]) -> Self {
        let incidents = &replicas[0].incidents;
        let mut score = Self {
            told: vec![Told::default(); incidents.len()],
            needless: Vec::new(),
        };
        let mut owners = std::collections::BTreeMap::<&Labels, usize>::new();
        for Notification {
            at,
            receiver,
            new,
            resolved,
        } in notifications
        {
            let is_page = receiver.ends_with("on-call");
            let (mut firing, mut ended) = (BTreeSet::new(), BTreeSet::new());
            ended.extend(resolved.iter().filter_map(|labels| owners.remove(labels)));
            for (labels, summary) in new {
                // A notice names its cause in a label of its own, and is no page.
                let mut about = labels.clone();
                about.extend(
                    labels
                        .get("cause")
                        .map(|cause| ("name".to_owned(), cause.clone())),
                );
                let distances =
                    incidents
                        .iter()
                        .enumerate()
                        .rev()
                        .filter_map(|(index, incident)| {
                            let is_unnamed = !names_the_cause(incident, labels, summary);
                            Some(((is_unnamed, distance(incident, &about, *at)?), index))
                        });
                let Some((_, index)) = distances.min_by_key(|(distance, _)| *distance) else {
                    score.needless.push(Needless {
                        at: *at,
                        is_page,
                        summary: summary.clone(),
                    });
                    continue;
                };
                owners.insert(labels, index);
                firing.insert(index);
                let told = &mut score.told[index];
                let is_in_time = *at <= incidents[index].repaired && !labels.contains_key("cause");
                told.was_critical |= is_in_time && labels["severity"] == "critical";
                if is_in_time && *told.first_at.get_or_insert(*at) == *at {
                    told.first_names_the_cause |=
                        names_the_cause(&incidents[index], labels, summary);
                }
            }
            firing
                .iter()
                .for_each(|index| score.told[*index].pages += usize::from(is_page));
            firing
                .union(&ended)
                .for_each(|index| score.told[*index].notifications += 1);
            ended.iter().for_each(|index| {
                score.told[*index].resolved_early += usize::from(
                    *at < incidents[*index].repaired && !is_over_by_itself(&incidents[*index]),
                )
            });
        }
        for (incident, told) in incidents.iter().zip(&mut score.told) {
            told.is_hidden = told.first_at.is_none() && had_a_finding(incident, &replicas[0]);
        }
        score
    }

    /// Flapping faults are counted apart.
    pub fn steady<'a>(
        &'a self,
        incidents: &'a [Incident],
    ) -> impl Iterator<Item = (&'a Incident, &'a Told)> {
        incidents
            .iter()
            .zip(&self.told)
            .filter(|(incident, _)| incident.fault.name != FLAPPING)
    }
}

/// A rebuild is one event, and has no repair.
fn is_over_by_itself(incident: &Incident) -> bool {
    incident.fault.name.ends_with("reinitialized")
}

fn had_a_finding(incident: &Incident, replica: &Played) -> bool {
    let Cause::Object(object) = incident.fault.cause else {
        return false;
    };
    let minute = |time: Timestamp| {
        (time.duration_since(replica.start).as_mins() as usize).min(replica.scrapes.len())
    };
    let scrapes = replica.scrapes[minute(incident.began)..minute(incident.repaired)]
        .iter()
        .flatten();
    let own = (incident.pipeline.schema(), object.to_owned());
    scrapes
        .into_iter()
        .any(|scrape| scrape.findings.contains(&own))
}
