//! What the earlier listings of one kind have taught about how to ask for the next with few statements.

use std::collections::BTreeMap;

use crate::base::Scope;

/// A scope that could not be asked as a whole is tried again after this many polls.
const POLLS_SPLIT: u64 = 240;
/// A part that held nothing is asked in one of this many polls.
const POLLS_WHILE_EMPTY: u64 = 15;
/// Past this many parts with objects in them, each is asked in every other poll.
const MAX_PARTS_PER_POLL: usize = 25;

#[derive(Clone, Debug, Default)]
pub struct Splits {
    poll: u64,
    /// State polls since the last listing.
    polls_waited: u64,
    pub(super) was_refused: bool,
    /// The scopes that are too large or too slow for one answer, each with the poll that tries it again.
    split_until: BTreeMap<Scope, u64>,
    /// The parts whose latest answer was whole, each with whether it was empty.
    answered: BTreeMap<Scope, bool>,
}

impl Splits {
    /// Counts a state poll, and gives whether a kind that is listed in one of `polls_apart` has its turn.
    pub fn is_due(&mut self, polls_apart: u64) -> bool {
        self.polls_waited += 1;
        let is_due = self.poll == 0 || self.polls_waited >= polls_apart;
        if is_due {
            self.polls_waited = 0;
        }
        is_due
    }

    /// Whether Snowflake refused the last listing, and gave no part of it.
    pub fn was_refused(&self) -> bool {
        self.was_refused
    }

    /// Starts a poll. Gives what the last one knew, and keeps only what this one confirms.
    pub fn begin(&mut self) -> Self {
        self.poll += 1;
        let poll = self.poll;
        self.split_until.retain(|_, until| *until > poll);
        let before = self.clone();
        self.answered.clear();
        before
    }

    pub fn polls(&self) -> u64 {
        self.poll
    }

    pub fn is_split(&self, scope: &Scope) -> bool {
        self.split_until.contains_key(scope)
    }

    pub fn note_split(&mut self, scope: Scope) {
        self.split_until
            .entry(scope)
            .or_insert(self.poll + POLLS_SPLIT);
    }

    pub fn note_answer(&mut self, scope: Scope, is_empty: bool) {
        self.answered.insert(scope, is_empty);
    }

    /// Gives the parts that this poll must ask, and those whose answer in `before` stands for it too.
    pub fn take_turns(&mut self, before: &Self, parts: Vec<Scope>) -> (Vec<Scope>, Vec<Scope>) {
        let filled = before.answered.values().filter(|is_empty| !**is_empty);
        let polls_while_filled = if filled.count() > MAX_PARTS_PER_POLL {
            2
        } else {
            1
        };
        let (mut due, mut skipped) = (Vec::new(), Vec::new());
        for (turn, part) in (self.poll..).zip(parts) {
            let every = |is_empty| {
                if is_empty {
                    POLLS_WHILE_EMPTY
                } else {
                    polls_while_filled
                }
            };
            match before.answered.get(&part) {
                Some(&is_empty) if !turn.is_multiple_of(every(is_empty)) => {
                    self.note_answer(part.clone(), is_empty);
                    skipped.push(part);
                }
                _ => due.push(part),
            }
        }
        (due, skipped)
    }
}
