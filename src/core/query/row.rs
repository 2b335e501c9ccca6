//! One row of an answer, and its cells as the types that they stand for.

use std::cell::Cell;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::cells::Cells;
use super::moment;
use super::moment::Moment;

/// A column of one answer. One that the answer lacks reads as null.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    index: usize,
    kind: ColumnType,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ColumnType {
    Missing,
    Instant,
    WallClock,
    Day,
    Text,
    Other,
}

#[derive(Deserialize)]
pub struct Heading {
    pub(super) name: String,
    #[serde(rename = "type")]
    type_name: Option<String>,
}

pub struct Row<'a> {
    cells: &'a Cells<'a>,
    headings: &'a [Heading],
    unreadable: Cell<Option<usize>>,
}

impl Column {
    pub(super) fn find(headings: &[Heading], name: &str) -> Self {
        let Some(index) = headings
            .iter()
            .position(|heading| heading.name.eq_ignore_ascii_case(name))
        else {
            return Self {
                index: usize::MAX,
                kind: ColumnType::Missing,
            };
        };
        let kind = match headings[index]
            .type_name
            .as_deref()
            .unwrap_or("text")
            .to_ascii_lowercase()
            .as_str()
        {
            "timestamp_ltz" | "timestamp_tz" => ColumnType::Instant,
            "timestamp_ntz" | "timestamp" => ColumnType::WallClock,
            "date" => ColumnType::Day,
            "text" | "variant" => ColumnType::Text,
            _ => ColumnType::Other,
        };
        Self { index, kind }
    }

    pub fn exists(self) -> bool {
        self.kind != ColumnType::Missing
    }
}

impl<'a> Row<'a> {
    pub(super) fn new(cells: &'a Cells<'a>, headings: &'a [Heading]) -> Self {
        Self {
            cells,
            headings,
            unreadable: Cell::new(None),
        }
    }

    pub fn text(&self, column: Column) -> Option<&str> {
        self.cells.get(column.index)
    }

    /// SHOW writes some empty cells as the text `null`.
    pub fn filled(&self, column: Column) -> Option<&str> {
        self.text(column)
            .filter(|text| !matches!(*text, "" | "null"))
    }

    /// A time with no zone counts as UTC.
    pub fn timestamp(&self, column: Column) -> Option<Timestamp> {
        self.read(column, |cell| match column.kind {
            ColumnType::Day => moment_of(cell, column.kind)?.in_utc(),
            _ => moment::from_epoch(cell)
                .or_else(|| moment::parse_text_timestamp(cell.trim_matches('"'))),
        })
    }

    pub fn moment(&self, column: Column) -> Option<Moment> {
        self.read(column, |cell| moment_of(cell, column.kind))
    }

    /// Also reads `60.000`, as a NUMBER with a scale is written.
    pub fn integer(&self, column: Column) -> Option<i64> {
        self.read(column, |cell| match cell.split_once('.') {
            Some((whole, fraction)) => whole
                .parse()
                .ok()
                .filter(|_| fraction.bytes().all(|digit| digit == b'0')),
            None => cell.parse().ok(),
        })
    }

    pub fn boolean(&self, column: Column) -> Option<bool> {
        self.read(column, |cell| {
            let is_any =
                |words: [&str; 3]| words.iter().any(|word| cell.eq_ignore_ascii_case(word));
            if is_any(["false", "0", "n"]) {
                Some(false)
            } else {
                is_any(["true", "1", "y"]).then_some(true)
            }
        })
    }

    pub fn json<T: DeserializeOwned>(&self, column: Column) -> Option<T> {
        self.read(column, |cell| serde_json::from_str(cell).ok())
    }

    /// The name of a column whose cell was not empty, yet could not be read as the type asked for.
    pub fn unreadable(&self) -> Option<&str> {
        Some(&self.headings.get(self.unreadable.get()?)?.name)
    }

    fn read<T>(&self, column: Column, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let value = parse(self.filled(column)?);
        if value.is_none() {
            self.unreadable.set(Some(column.index));
        }
        value
    }
}

fn moment_of(cell: &str, kind: ColumnType) -> Option<Moment> {
    let encoded = match kind {
        ColumnType::Instant => moment::from_epoch(cell).map(Moment::Instant),
        ColumnType::WallClock => moment::from_epoch(cell)
            .map(moment::wall_clock)
            .map(Moment::WallClock),
        ColumnType::Day => moment::from_epoch_days(cell).map(Moment::Day),
        ColumnType::Text => None,
        ColumnType::Missing | ColumnType::Other => return None,
    };
    // A VARIANT holds its text in quotes.
    encoded.or_else(|| moment::from_text(cell.trim_matches('"')))
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;
    use proptest::prelude::*;
    use serde_json::json;

    use super::super::partition;
    use super::*;

    /// Reads `cell` from a column of `type_name`, and tells whether it was unreadable.
    fn read<T>(
        type_name: &str,
        cell: &str,
        getter: impl Fn(&Row<'_>, Column) -> Option<T>,
    ) -> (Option<T>, bool) {
        let headings = [Heading {
            name: "Cell".into(),
            type_name: Some(type_name.into()),
        }];
        let mut outcome = None;
        let mut each = |row: &Row<'_>| {
            outcome = Some((
                getter(row, Column::find(&headings, "CELL")),
                row.unreadable() == Some("Cell"),
            ));
        };
        partition::read(
            &json!({ "data": [[cell]] }).to_string(),
            &headings,
            &mut each,
        )
        .unwrap();
        outcome.unwrap()
    }

    #[test]
    fn moment_follows_the_columns_type() {
        let moment = |type_name, cell| read(type_name, cell, |row, column| row.moment(column)).0;
        let (day, instant) = (
            date(2020, 1, 1),
            Timestamp::from_second(1_577_840_400).unwrap(),
        );
        assert_eq!(
            moment("TIMESTAMP_TZ", "1577840400.000 1500"),
            Some(Moment::Instant(instant))
        );
        assert_eq!(
            moment("timestamp_ntz", "1577840400.000"),
            Some(Moment::WallClock(day.at(1, 0, 0, 0)))
        );
        assert_eq!(moment("date", "18262"), Some(Moment::Day(day)));
        assert_eq!(moment("text", "2020-01-01"), Some(Moment::Day(day)));
        assert_eq!(
            moment("text", "2020-01-01 01:00:00"),
            Some(Moment::WallClock(day.at(1, 0, 0, 0)))
        );
        assert_eq!(
            moment("variant", "\"2020-01-01T01:00:00Z\""),
            Some(Moment::Instant(instant))
        );
        assert_eq!(moment("fixed", "1577840400"), None);
    }

    #[test]
    fn only_a_filled_cell_can_be_unreadable() {
        let integer = |cell| read("fixed", cell, |row, column| row.integer(column));
        assert_eq!(
            ["0040003", "-60.00"].map(integer),
            [(Some(40003), false), (Some(-60), false)]
        );
        assert_eq!(
            ["", "null", "1.5"].map(integer),
            [(None, false), (None, false), (None, true)]
        );
        assert_eq!(
            read("text", "TRUE", |row, column| row.boolean(column)),
            (Some(true), false)
        );
        assert_eq!(
            read("array", "[\n  1\n]", |row, column| row.json(column)),
            (Some(vec![1]), false)
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_cell_is_read_or_flagged(type_name in "timestamp_(ltz|ntz)|date|text|fixed", cell in crate::testing::noise()) {
            let is_filled = !matches!(cell.as_str(), "" | "null");
            let getters: [fn(&Row<'_>, Column) -> Option<()>; 4] = [
                |row, column| row.timestamp(column).map(drop),
                |row, column| row.moment(column).map(drop),
                |row, column| row.integer(column).map(drop),
                |row, column| row.boolean(column).map(drop),
            ];
            for getter in getters {
                let (value, flagged) = read(&type_name, &cell, getter);
                prop_assert_eq!(flagged, is_filled && value.is_none());
            }
        }
    }
}
