//! The scorecard's figures, and which targets they miss.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};

use crate::faults::FLAPPING;
use crate::pager::Notification;
use crate::replica::place;
use crate::score::{Score, Told};
use crate::script::Incident;

pub struct Figures {
    incidents: usize,
    found: usize,
    hidden: usize,
    pages_a_critical: f64,
    notifications_an_incident: f64,
    named_share: f64,
    resolved_early: usize,
    false_pages: usize,
    other_warnings: usize,
    most_reopenings: usize,
    median_minutes: i64,
}

fn mean(values: impl Iterator<Item = usize>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<usize>() as f64 / values.len().max(1) as f64
}

impl Figures {
    pub fn of(score: &Score, incidents: &[Incident]) -> Self {
        let steady = || score.steady(incidents).map(|(_, told)| told);
        let found = || steady().filter(|told| told.first_at.is_some());
        let flapping = incidents
            .iter()
            .zip(&score.told)
            .filter(|(incident, _)| incident.fault.name == FLAPPING);
        let delays = score.steady(incidents).filter_map(|(incident, told)| {
            Some(told.first_at?.duration_since(incident.began).as_mins())
        });
        let mut delays = Vec::from_iter(delays);
        delays.sort_unstable();
        Self {
            incidents: steady().count(),
            found: score
                .steady(incidents)
                .filter(|(incident, told)| told.is_found(incident))
                .count(),
            hidden: steady().filter(|told| told.is_hidden).count(),
            pages_a_critical: mean(steady().map(|told| told.pages).filter(|pages| *pages > 0)),
            notifications_an_incident: mean(found().map(|told| told.notifications)),
            named_share: mean(found().map(|told| told.first_names_the_cause.into())),
            resolved_early: steady().map(|told| told.resolved_early).sum(),
            false_pages: score.needless.iter().filter(|it| it.is_page).count(),
            other_warnings: score.needless.iter().filter(|it| !it.is_page).count(),
            most_reopenings: flapping
                .map(|(_, told)| told.pages.saturating_sub(1))
                .max()
                .unwrap_or(0),
            median_minutes: delays.get(delays.len() / 2).copied().unwrap_or_default(),
        }
    }

    /// Each measure, its figure, and whether that meets its target.
    pub fn rows(&self) -> [(&'static str, String, bool); 10] {
        [
            (
                "Incidents found",
                format!("{} of {}", self.found, self.incidents),
                self.found == self.incidents,
            ),
            (
                "Hidden in another's incident",
                self.hidden.to_string(),
                self.hidden == 0,
            ),
            (
                "Pages for each critical incident",
                format!("{:.2}", self.pages_a_critical),
                self.pages_a_critical <= 1.05,
            ),
            (
                "First notification names the cause",
                format!("{:.1}%", self.named_share * 100.0),
                self.named_share >= 0.95,
            ),
            (
                "Resolved while it lasts",
                self.resolved_early.to_string(),
                self.resolved_early == 0,
            ),
            (
                "False pages",
                self.false_pages.to_string(),
                self.false_pages == 0,
            ),
            (
                "Most reopenings of a flapping fault",
                self.most_reopenings.to_string(),
                self.most_reopenings <= 1,
            ),
            (
                "All notifications for each incident",
                format!("{:.2}", self.notifications_an_incident),
                true,
            ),
            (
                "Warnings outside incidents",
                self.other_warnings.to_string(),
                true,
            ),
            (
                "Median minutes to the first",
                self.median_minutes.to_string(),
                true,
            ),
        ]
    }
}

pub fn print(incidents: &[Incident], score: &Score) {
    let during = incidents
        .iter()
        .filter(|incident| incident.is_during_a_large_one)
        .count();
    println!(
        "{} incidents, of which {during} begin during a large one",
        incidents.len()
    );
    println!("\n| Measure | Figure |\n|---|---|");
    for (measure, figure, _) in Figures::of(score, incidents).rows() {
        println!("| {measure} | {figure} |");
    }
    println!("\n| Fault | Played | Told, named, pages, resolved early |\n|---|---|---|");
    for name in BTreeSet::from_iter(incidents.iter().map(|it| it.fault.name)) {
        let is_it = |(incident, _): &(&Incident, &Told)| incident.fault.name == name;
        let cell = {
            let sum = |count: fn(&Told) -> usize| {
                incidents
                    .iter()
                    .zip(&score.told)
                    .filter(is_it)
                    .map(|(_, told)| count(told))
                    .sum::<usize>()
            };
            let sums = [
                sum(|told| told.first_at.is_some().into()),
                sum(|told| told.first_names_the_cause.into()),
                sum(|told| told.pages),
                sum(|told| told.resolved_early),
            ];
            sums.map(|sum| sum.to_string()).join(", ")
        };
        let played = incidents.iter().zip(&score.told).filter(is_it).count();
        println!("| {name} | {played} | {cell} |");
    }
    println!();
    for (incident, told) in score.steady(incidents) {
        let trouble = match told.first_at {
            None => "Missed",
            Some(_) if !told.is_found(incident) => "Only warned",
            Some(_) if told.resolved_early > 0 => "Resolved early",
            Some(_) if told.pages > 1 => "Paged again",
            Some(_) if !told.first_names_the_cause => "Misnamed",
            Some(_) => continue,
        };
        let (at, schema) = (incident.began, incident.pipeline.schema());
        println!("{trouble}: {at:.0} in {schema}, {}", incident.fault.name);
    }
}

/// The alerts that needed no action: how many in each week, and then each of them.
pub fn print_needless(score: &Score, start: Timestamp, hours: i64) {
    const WEEK: i64 = 7 * 24;
    println!("\n| Week | Hours | Needless pages | Needless warnings |\n|---|---|---|---|");
    for first_hour in (0..hours).step_by(WEEK as usize) {
        let [from, to] = [first_hour, first_hour + WEEK].map(SignedDuration::from_hours);
        let [pages, warnings] = [true, false].map(|is_page| {
            let of_kind = score.needless.iter().filter(|it| it.is_page == is_page);
            of_kind
                .filter(|it| it.at > start + from && it.at <= start + to)
                .count()
        });
        let (week, length) = (first_hour / WEEK + 1, WEEK.min(hours - first_hour));
        println!("| {week} | {length} | {pages} | {warnings} |");
    }
    for alert in &score.needless {
        println!("Needless: {:.0} {}", alert.at, alert.summary);
    }
}

/// Every fault and every notification, in order.
pub fn print_log(incidents: &[Incident], sent: &[Notification]) {
    let mut lines = Vec::new();
    for Incident {
        fault,
        pipeline,
        began,
        repaired,
        ..
    } in incidents
    {
        lines.push((
            *began,
            format!("BEGINS in {}: {}", pipeline.schema(), fault.name),
        ));
        lines.push((
            *repaired,
            format!("REPAIRED in {}: {}", pipeline.schema(), fault.name),
        ));
    }
    for Notification {
        at,
        receiver,
        new,
        resolved,
    } in sent
    {
        lines.extend(new.iter().map(|(labels, summary)| {
            (*at, format!("  {receiver}: {:?} {summary}", place(labels)))
        }));
        lines.extend(
            resolved
                .iter()
                .map(|labels| (*at, format!("  {receiver}: {:?} resolved", place(labels)))),
        );
    }
    lines.sort();
    lines
        .iter()
        .for_each(|(at, line)| println!("{at:.0} {line}"));
}
