//! One hourly task that writes a table, polled each minute.

use crate::base::{Span, Time};
use crate::budget::Urgency;
use crate::kinds::table::listing::{Table, Tables};
use crate::model::{AccountSettings, Header, Listing, Snapshot};
use crate::signs::mark::Reading;
use crate::signs::table_counts::{Counts, Listed};
use crate::signs::{Readings, Sign, Signs};
use crate::testing::{NOW, World, ago, name, span};

struct Trial {
    world: World,
    signs: Signs,
    rows: u64,
    /// The runs that history has yet to show.
    unread: Vec<(char, Time)>,
    /// The minutes at which the table was read.
    table_reads: Vec<i64>,
}

impl Trial {
    /// It runs at 10 minutes past each hour, and has ended 22 seconds later.
    fn new() -> Self {
        let mut world = World::new();
        for hours in (0..4).rev() {
            let slot = ago("50m") - Span::hours(hours);
            world.run("LOAD", 'S', slot, span("2s"), span("20s"));
        }
        world.task("LOAD", Some("60 MINUTE"), "INSERT INTO out SELECT 1");
        let out = Table {
            header: Header {
                name: name("OUT"),
                ..Header::default()
            },
            ..Table::default()
        };
        world.rest = Snapshot::default().with_part(Tables {
            listed: Listing::whole(vec![out]),
            ..Tables::default()
        });
        let mut trial = Self {
            world,
            signs: Signs::default(),
            rows: 0,
            unread: Vec::new(),
            table_reads: Vec::new(),
        };
        trial.poll(Span::ZERO);
        trial
    }

    fn minute(&self) -> i64 {
        self.world.elapsed.0 / Span::MINUTE.0
    }

    /// Gives what the signs asked for. History is read if they did, and every 15 minutes.
    fn poll(&mut self, after: Span) -> Option<Urgency> {
        let account = AccountSettings::default();
        let questions = self.signs.questions(&account, &self.world.snapshot());
        self.world.elapsed = self.world.elapsed + after;
        let (now, mut readings) = (NOW + self.world.elapsed, Readings::default());
        if questions.tables == [Listed::Table(name("OUT"))] {
            let rows = Reading::of(self.rows, now);
            let contents = rows;
            readings
                .tables
                .insert(name("OUT"), Counts { rows, contents });
            self.table_reads.push(self.minute());
        }
        (self.world).with_context(|context| self.signs.observe(&account, context, readings));
        let before = self.world.snapshot();
        let asked = self.signs.demand(&before).early_read;
        if asked.is_some() || self.minute() % 15 == 0 {
            self.signs.begin_read(asked.is_some());
            for (letter, slot) in self.unread.drain(..) {
                (self.world).run("LOAD", letter, slot, span("2s"), span("20s"));
            }
            self.world.runs.cursor.as_mut().unwrap().read_to = now;
            (self.world).with_context(|context| self.signs.review(&before, context));
        }
        asked
    }

    /// A run that `W`rites, writes `N`othing or `F`ails, or a write by someone `O`ther.
    fn happen(&mut self, letter: char) {
        self.rows += u64::from("WO".contains(letter));
        let state = if letter == 'F' { 'F' } else { 'S' };
        let run = (letter != 'O').then_some((state, NOW + self.world.elapsed));
        self.unread.extend(run);
    }

    /// Gives the minutes at which a read was asked for.
    fn hour(&mut self, events: &[(i64, char)]) -> Vec<i64> {
        let mut asked = Vec::new();
        for minute in 0..60 {
            for (_, letter) in events.iter().filter(|(at, _)| *at == minute) {
                self.happen(*letter);
            }
            asked.extend(self.poll(Span::MINUTE).map(|_| minute + 1));
        }
        asked
    }

    /// One letter a run. Gives `!` for each that prompted a read at the next poll, and `.` for each that prompted none.
    fn runs(&mut self, letters: &str) -> String {
        let play = |letter| match self.hour(&[(10, letter)])[..] {
            [] => '.',
            [11] => '!',
            ref other => panic!("reads at {other:?}"),
        };
        letters.chars().map(play).collect()
    }
}

#[test]
fn three_runs_earn_trust_and_the_recovery_is_read_too() {
    assert_eq!(Trial::new().runs("WWFW"), "...!");
    let mut trial = Trial::new();
    assert_eq!(trial.runs("WWWFW"), "...!!");
    let missing = trial.signs.early[&Sign::MissingEffect];
    assert_eq!(
        (missing.reads, missing.empty_reads, missing.failures),
        (1, 0, 1)
    );
    assert_eq!(missing.delay, span("38s"));
    assert_eq!(trial.signs.early[&Sign::Recovery].empty_reads, 0);
}

#[test]
fn failure_costs_no_trust() {
    assert_eq!(Trial::new().runs("WWWFWF"), "...!!!");
}

#[test]
fn task_that_often_writes_nothing_prompts_one_empty_read() {
    let mut trial = Trial::new();
    assert_eq!(trial.runs(&"WWWN".repeat(5)), "...!................");
    assert_eq!(trial.signs.early[&Sign::MissingEffect].empty_reads, 1);
}

#[test]
fn trust_returns_after_a_longer_record() {
    let letters = format!("WWWN{}F", "W".repeat(12));
    assert_eq!(Trial::new().runs(&letters), "...!............!");
}

#[test]
fn lasting_failure_is_read_until_it_is_critical() {
    assert_eq!(Trial::new().runs("WWWFFFFFW"), "...!!!..!");
}

#[test]
fn task_that_fails_on_and_off_gets_four_reads() {
    assert_eq!(Trial::new().runs("WWWFWFWFWFW"), "...!!!!....");
}

#[test]
fn other_writer_does_not_hide_a_failure() {
    let mut trial = Trial::new();
    trial.runs("WWW");
    assert_eq!(trial.hour(&[(3, 'O'), (10, 'F')]), [11]);
}

#[test]
fn repair_by_hand_is_read_at_once_and_does_not_move_the_schedule() {
    let mut trial = Trial::new();
    trial.runs("WWW");
    assert_eq!(trial.hour(&[(10, 'F'), (33, 'W')]), [11, 34]);
    assert_eq!(trial.runs("WF"), ".!");
}

#[test]
fn suspended_task_is_not_expected_to_run() {
    let mut trial = Trial::new();
    trial.runs("WWW");
    trial.world.tasks[0].suspended = Some(true);
    assert!(trial.hour(&[]).is_empty());
}

#[test]
fn table_is_read_only_before_and_after_a_run() {
    let mut trial = Trial::new();
    trial.runs("WW");
    assert_eq!(trial.table_reads, [10, 11, 70, 71]);
}

#[test]
fn trust_outlasts_a_restart() {
    let mut trial = Trial::new();
    trial.runs("WWW");
    let stored = serde_json::to_string(&trial.signs).unwrap();
    trial.signs = serde_json::from_str(&stored).unwrap();
    assert_eq!(trial.runs("F"), "!");
}
