//! Frostwatch's learner, given what SHOW TABLES would say every five minutes.

use frostwatch_core::base::{Span, Time};
use frostwatch_core::kinds::table::learning::{Allowances, Learner, Reading};
use jiff::Timestamp;

use crate::trial::{Trial, days};

const POLL: Span = Span::minutes(5);
const LEARNING_DAYS: i64 = 28;

/// When each warning began.
pub fn warnings(trial: &Trial) -> Vec<Timestamp> {
    let allowances = Allowances {
        poll_interval: POLL,
        abandoned_after: Span::days(7),
        holidays: &[],
        stagger: trial
            .feed
            .loads
            .first()
            .map_or(0, |load| load.at.as_second() as u32),
    };
    let mut changes = trial.feed.changes(trial.judged.end).into_iter().peekable();
    let mut reading = Reading {
        at: (trial.judged.start - days(LEARNING_DAYS)).into(),
        ..Reading::default()
    };
    let (mut learner, mut warnings, mut held) = (None, Vec::new(), [false; 3]);
    while reading.at < trial.judged.end.into() {
        while let Some(change) = changes.next_if(|change| Time::from(change.at) <= reading.at) {
            reading.rows = change.rows as u64;
            reading.bytes = (!trial.feed.is_clustered).then_some(change.bytes as u64);
            reading.created_on = change
                .is_created
                .then_some(change.at.into())
                .or(reading.created_on);
        }
        let learner = learner.get_or_insert_with(|| Learner::new(reading));
        learner.observe(reading, &allowances);
        let holds = [
            learner.late().is_some_and(|due| due.is_certain),
            learner
                .unusual_volume()
                .is_some_and(|volume| volume.is_low()),
            learner.shrank().is_some(),
        ];
        if holds.iter().zip(held).any(|(holds, held)| *holds && !held) {
            warnings.push(reading.at.timestamp());
        }
        (held, reading.at) = (holds, reading.at + POLL);
    }
    warnings
}
