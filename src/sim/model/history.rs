//! Rows in the order of their time, which keep their numbers when old ones are forgotten.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use crate::time::Ms;

pub struct History<T> {
    rows: VecDeque<T>,
    forgotten: usize,
}

impl<T> History<T> {
    pub fn new() -> Self {
        Self {
            rows: VecDeque::new(),
            forgotten: 0,
        }
    }

    pub fn push(&mut self, row: T) -> usize {
        self.rows.push_back(row);
        self.forgotten + self.rows.len() - 1
    }

    pub fn get(&self, number: usize) -> Option<&T> {
        self.rows.get(number.checked_sub(self.forgotten)?)
    }

    pub fn forget_while(&mut self, is_old: impl Fn(&T) -> bool) {
        while self.rows.front().is_some_and(&is_old) {
            self.rows.pop_front();
            self.forgotten += 1;
        }
    }

    /// The rows from `start` to `end`, both included, with their numbers.
    pub fn between(
        &self,
        start: Ms,
        end: Ms,
        time: fn(&T) -> Ms,
    ) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        let first = self.rows.partition_point(|row| time(row) < start);
        let last = self.rows.partition_point(|row| time(row) <= end).max(first);
        (first..last).map(|index| (self.forgotten + index, &self.rows[index]))
    }
}

impl<T> Index<usize> for History<T> {
    type Output = T;

    fn index(&self, number: usize) -> &T {
        &self.rows[number - self.forgotten]
    }
}

impl<T> IndexMut<usize> for History<T> {
    fn index_mut(&mut self, number: usize) -> &mut T {
        &mut self.rows[number - self.forgotten]
    }
}
