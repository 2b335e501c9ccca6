//! What a change does to the tables, views and streams that other objects use.

use std::collections::{BTreeMap, BTreeSet};

use super::source::Origin;
use crate::base::ObjectName;
use crate::sql::file::{Noun, Property};

/// The number of a statement in the order in which they run, counted from 1.
pub type Turn = usize;

/// All that has happened to one name, as it stands after the last statement so far.
pub struct Loss<'a> {
    pub noun: Noun,
    /// The last statement that took something away.
    pub origin: Origin<'a>,
    /// Nothing has the name any more.
    pub is_gone: bool,
    /// When the object that had the name was dropped or replaced.
    pub destroyed: Option<Turn>,
    /// When it was given another name. Its streams go with it.
    pub moved: Option<Turn>,
    pub dropped_columns: BTreeSet<String>,
    pub renamed_columns: BTreeSet<String>,
    /// All its columns, where a statement gives them.
    pub columns: Option<Vec<String>>,
    pub tracks_changes: bool,
    /// When its change tracking was switched off.
    pub untracked: Option<Turn>,
}

#[derive(Default)]
pub struct Losses<'a> {
    pub by_name: BTreeMap<ObjectName, Loss<'a>>,
    /// For a name that an object was given, the one that it had first.
    former_names: BTreeMap<ObjectName, ObjectName>,
}

impl<'a> Losses<'a> {
    fn of(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>) -> &mut Loss<'a> {
        let loss = self.by_name.entry(name.clone()).or_insert(Loss {
            noun,
            origin,
            is_gone: false,
            destroyed: None,
            moved: None,
            dropped_columns: BTreeSet::new(),
            renamed_columns: BTreeSet::new(),
            columns: None,
            tracks_changes: false,
            untracked: None,
        });
        loss.origin = origin;
        loss
    }

    pub fn destroy(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>, turn: Turn) {
        let loss = self.of(noun, name, origin);
        (loss.is_gone, loss.destroyed, loss.tracks_changes) = (true, Some(turn), false);
        if let Some(former) = self
            .former_names
            .remove(name)
            .and_then(|former| self.by_name.get_mut(&former))
        {
            former.destroyed = former.moved;
        }
    }

    /// A CREATE that keeps an object that exists, and gives it another definition.
    pub fn redefine(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>) {
        self.of(noun, name, origin);
    }

    /// Something has the name again. Its columns are not known until a property gives them.
    pub fn refill(&mut self, name: &ObjectName) {
        if let Some(loss) = self.by_name.get_mut(name).filter(|loss| loss.is_gone) {
            (loss.is_gone, loss.columns) = (false, None);
            loss.dropped_columns.clear();
            loss.renamed_columns.clear();
        }
    }

    pub fn rename(
        &mut self,
        noun: Noun,
        from: &ObjectName,
        to: &ObjectName,
        origin: Origin<'a>,
        turn: Turn,
    ) {
        let loss = self.of(noun, from, origin);
        (loss.is_gone, loss.moved) = (true, Some(turn));
        self.refill(to);
        let first = self
            .former_names
            .remove(from)
            .unwrap_or_else(|| from.clone());
        if first != *to {
            self.former_names.insert(to.clone(), first);
        } else if let Some(returned) = self.by_name.get_mut(to) {
            returned.moved = None;
        }
    }

    pub fn swap(&mut self, noun: Noun, names: [&ObjectName; 2], origin: Origin<'a>, turn: Turn) {
        for (name, other) in [(names[0], names[1]), (names[1], names[0])] {
            self.displace(noun, name, origin, turn);
            self.former_names.insert(other.clone(), name.clone());
        }
    }

    /// Another object takes the name, while this one lives on under another.
    pub fn displace(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>, turn: Turn) {
        self.of(noun, name, origin).moved = Some(turn);
    }

    pub fn set(
        &mut self,
        noun: Noun,
        name: &ObjectName,
        property: &Property,
        origin: Origin<'a>,
        turn: Turn,
    ) {
        match (property, self.by_name.get_mut(name)) {
            (Property::DropColumns(columns), _) if !columns.is_empty() => {
                self.of(noun, name, origin)
                    .dropped_columns
                    .extend(columns.iter().cloned());
            }
            (Property::RenameColumn { from, to }, _) => {
                let loss = self.of(noun, name, origin);
                loss.renamed_columns.insert(from.clone());
                loss.regain(std::slice::from_ref(to));
            }
            (Property::AddColumns(columns), Some(loss)) => loss.regain(columns),
            (Property::Columns(columns), Some(loss)) => loss.columns = Some(columns.clone()),
            (Property::Setting(key, value), loss) if key == "CHANGE_TRACKING" => {
                let is_on = value
                    .as_ref()
                    .is_some_and(|value| value.eq_ignore_ascii_case("TRUE"));
                match loss {
                    Some(loss) if is_on => loss.tracks_changes = true,
                    None if is_on => {}
                    _ => {
                        let loss = self.of(noun, name, origin);
                        (loss.tracks_changes, loss.untracked) = (false, Some(turn));
                    }
                }
            }
            _ => {}
        }
    }
}

impl Loss<'_> {
    fn regain(&mut self, columns: &[String]) {
        self.dropped_columns.retain(|lost| !columns.contains(lost));
        self.renamed_columns.retain(|lost| !columns.contains(lost));
        self.columns
            .iter_mut()
            .for_each(|all| all.extend_from_slice(columns));
    }
}
