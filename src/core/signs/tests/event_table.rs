//! An event table that is read each minute.

use crate::base::{Span, Time};
use crate::signs::event_table::EventTable;
use crate::signs::failures::NewFailure;
use crate::signs::mark::Reading;
use crate::signs::{EventSource, EventTableState};
use crate::testing::{NOW, name};

struct Trial {
    table: EventTable,
    now: Time,
    rows: u64,
    unread: Vec<NewFailure>,
}

impl Trial {
    fn new() -> Self {
        let mut trial = Self {
            table: EventTable::default(),
            now: NOW,
            rows: 0,
            unread: Vec::new(),
        };
        trial.table.set_source(EventSource::RowCount(name("LOG")));
        trial.table.observe(Reading::of(0_u64, NOW));
        trial
    }

    /// One letter a minute: a `F`ailure with its event, a `R`epeated one with its event, a `S`ilent one, or a `L`og.
    /// History is read when the table asks for it, and every 15 minutes. Gives how often it asked.
    fn play(&mut self, letters: &str) -> usize {
        let mut asked = 0;
        for letter in letters.chars() {
            self.rows += u64::from("FRL".contains(letter));
            self.unread
                .extend("FRS".contains(letter).then(|| NewFailure {
                    name: name("LOAD"),
                    ended: self.now + Span::seconds(30),
                    is_first: letter != 'R',
                }));
            self.now = self.now + Span::MINUTE;
            let asks = self.table.observe(Reading::of(self.rows, self.now));
            asked += usize::from(asks.is_some());
            if asks.is_some() || self.now.floor(Span::minutes(15)) == self.now {
                (self.table).review(&std::mem::take(&mut self.unread), self.now);
            }
        }
        asked
    }

    fn wait(&mut self, minutes: usize) {
        assert_eq!(self.play(&".".repeat(minutes)), 0);
    }

    fn state(&self) -> EventTableState {
        self.table.state(self.now)
    }
}

#[test]
fn it_is_trusted_once_it_has_announced_a_failure() {
    let mut trial = Trial::new();
    trial.wait(60);
    assert!(!trial.table.covers(NOW, trial.now));
    assert_eq!(trial.play("F"), 1);
    assert!(trial.table.covers(NOW, trial.now));
}

#[test]
fn one_missed_failure_ends_the_trust_but_not_the_early_reads() {
    let mut trial = Trial::new();
    trial.play("F.......S......");
    assert_eq!(trial.state(), EventTableState::Unreliable);
    assert_eq!(trial.play("F"), 1);
    assert!(!trial.table.covers(NOW, trial.now));
}

#[test]
fn event_that_comes_after_history_has_shown_its_failure_is_in_time() {
    let mut trial = Trial::new();
    trial.wait(14);
    trial.play("S.L.....");
    assert_eq!(trial.state(), EventTableState::Trusted);
}

#[test]
fn logs_get_three_reads_and_prove_nothing() {
    let mut trial = Trial::new();
    let logs = "L".repeat(600);
    assert_eq!(trial.play(&format!("{logs}F{logs}")), 3);
    assert_eq!(trial.state(), EventTableState::Noisy);
    trial.wait(7 * 60);
    assert_eq!(trial.state(), EventTableState::Unproven);
}

#[test]
fn task_that_fails_every_minute_silences_it_until_an_hour_after() {
    let mut trial = Trial::new();
    assert!(trial.play(&format!("F{}", "R".repeat(600))) <= 7);
    assert!(!trial.table.covers(NOW, trial.now));
    trial.wait(60);
    assert_eq!(trial.play("F"), 1);
    assert_eq!(trial.state(), EventTableState::Trusted);
}

#[test]
fn it_is_not_relied_on_for_a_time_in_which_it_was_not_read() {
    let mut trial = Trial::new();
    trial.play("F");
    let (read_to, later) = (trial.now, trial.now + Span::minutes(10));
    assert!(!trial.table.covers(read_to, later));

    let stored = serde_json::to_string(&trial.table).unwrap();
    (trial.table, trial.now) = (serde_json::from_str(&stored).unwrap(), later);
    trial.table.set_source(EventSource::RowCount(name("LOG")));
    trial.play("S...................");
    assert_eq!(trial.state(), EventTableState::Trusted);
    assert!(!trial.table.covers(read_to, trial.now));
}

#[test]
fn another_table_starts_unproven() {
    let mut trial = Trial::new();
    trial.play("F");
    trial.table.set_source(EventSource::RowCount(name("NEW")));
    assert_eq!(trial.state(), EventTableState::Unproven);
}
