//! Objects that have no life of their own here: they are only the cells that SHOW gives for them.

use std::collections::BTreeMap;

use super::{Account, Catalog, DEFAULT_OWNER};
use crate::name::Name;
use crate::time::Ms;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    Time(Ms),
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// By column. The others are null.
pub type Cells = BTreeMap<&'static str, Cell>;

/// A kind of such objects.
pub struct Subject {
    /// The words after SHOW.
    pub name: &'static str,
    pub takes_limit: bool,
    /// Separated by spaces. Those that end in `_on` are timestamps.
    pub columns: &'static str,
}

pub const SUBJECTS: &[&Subject] = &[
    &super::materialized_view::SUBJECT,
    &super::external_table::SUBJECT,
    &super::iceberg_table::SUBJECT,
    &super::alert::SUBJECT,
    &super::task_graph::SUBJECT,
];

impl Account {
    pub(super) fn describe(
        &mut self,
        subject: &Subject,
        name: &str,
        cells: impl IntoIterator<Item = (&'static str, Cell)>,
    ) -> &mut Self {
        let name = self.place(name);
        let common = [
            ("created_on", Cell::Time(self.now)),
            ("name", name.bare().into()),
            ("database_name", name.database().into()),
            ("schema_name", name.schema().into()),
            ("owner", DEFAULT_OWNER.into()),
            ("owner_role_type", "ROLE".into()),
        ];
        let all = self
            .described
            .entry(subject.name)
            .or_insert_with(|| Catalog::new(subject.name));
        all.insert(name, self.now, common.into_iter().chain(cells).collect());
        self
    }

    pub(super) fn change_cells(
        &mut self,
        subject: &Subject,
        name: &str,
        cells: impl IntoIterator<Item = (&'static str, Cell)>,
    ) -> &mut Self {
        let all = self
            .described
            .entry(subject.name)
            .or_insert_with(|| Catalog::new(subject.name));
        all.named_mut(name).extend(cells);
        self
    }

    pub(super) fn drop_described(&mut self, scope: &Name) -> usize {
        self.described
            .values_mut()
            .map(|all| all.drop_within(scope))
            .sum()
    }
}
