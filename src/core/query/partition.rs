//! Streams the rows out of one partition's JSON, with no allocation for a row or a cell.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::cells::{CellText, Cells, LONGEST_CELL};
use super::error::Error;
use super::row::{Heading, Row};

/// Calls `each` for every row under the body's `data`, and gives their number.
pub fn read(
    body: &str,
    headings: &[Heading],
    each: &mut dyn FnMut(&Row<'_>),
) -> Result<usize, Error> {
    let cells = Cells {
        body,
        places: Vec::with_capacity(headings.len()),
        unescaped: String::new(),
        oversized: false,
    };
    let mut rows = Rows {
        cells,
        headings,
        each,
        count: 0,
    };
    let mut json = serde_json::Deserializer::from_str(body);
    match json
        .deserialize_map(Body(&mut rows))
        .and_then(|()| json.end())
    {
        Ok(()) => Ok(rows.count),
        Err(_) if rows.cells.oversized => Err(Error::TooLarge {
            what: "a cell",
            limit: LONGEST_CELL,
        }),
        // The parser's own words can quote the body.
        Err(_) => Err(Error::Malformed(format!(
            "row {} of a partition is not {} cells of text",
            rows.count + 1,
            headings.len()
        ))),
    }
}

struct Rows<'a> {
    cells: Cells<'a>,
    headings: &'a [Heading],
    each: &'a mut dyn FnMut(&Row<'_>),
    count: usize,
}

struct Body<'r, 'a>(&'r mut Rows<'a>);
struct Data<'r, 'a>(&'r mut Rows<'a>);
struct OneRow<'r, 'a>(&'r mut Rows<'a>);
struct OneCell<'r, 'a>(&'r mut Cells<'a>);

impl<'de> Visitor<'de> for Body<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a partition")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            if name == "data" {
                fields.next_value_seed(Data(self.0))?;
            } else {
                fields.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Data<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Data<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("rows")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        while rows.next_element_seed(OneRow(self.0))?.is_some() {
            (self.0.each)(&Row::new(&self.0.cells, self.0.headings));
            self.0.count += 1;
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for OneRow<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for OneRow<'_, '_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a row")
    }

    // The parser itself refuses a row that goes on past the last column.
    fn visit_seq<A: SeqAccess<'de>>(self, mut row: A) -> Result<(), A::Error> {
        let cells = &mut self.0.cells;
        cells.places.clear();
        cells.unescaped.clear();
        for _ in self.0.headings {
            let place = row
                .next_element_seed(OneCell(cells))?
                .ok_or_else(|| de::Error::custom("short row"))?;
            cells.places.push(place);
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for OneCell<'_, '_> {
    type Value = CellText;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<CellText, D::Error> {
        json.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for OneCell<'_, '_> {
    type Value = CellText;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("text or null")
    }

    fn visit_none<E>(self) -> Result<CellText, E> {
        Ok(CellText::Null)
    }

    // As bytes, so that half a surrogate pair in one cell does not fail the whole answer.
    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<CellText, D::Error> {
        json.deserialize_bytes(self)
    }

    fn visit_borrowed_bytes<E: de::Error>(self, cell: &'de [u8]) -> Result<CellText, E> {
        self.0.admit(cell)?;
        // These bytes lie within the body, which is known to be UTF-8, so their position saves checking them again.
        let start = cell.as_ptr().addr() - self.0.body.as_ptr().addr();
        Ok(CellText::Body(start..start + cell.len()))
    }

    fn visit_bytes<E: de::Error>(self, cell: &[u8]) -> Result<CellText, E> {
        self.0.admit(cell)?;
        let unescaped = &mut self.0.unescaped;
        let start = unescaped.len();
        match str::from_utf8(cell) {
            Ok(text) => unescaped.push_str(text),
            Err(_) => unescaped.push_str(&String::from_utf8_lossy(cell)),
        }
        Ok(CellText::Unescaped(start..unescaped.len()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::query::row::Column;

    fn rows(body: &str) -> Result<Vec<[Option<String>; 2]>, Error> {
        let headings: Vec<Heading> =
            serde_json::from_value(json!([{ "name": "a" }, { "name": "b" }])).unwrap();
        let columns = ["a", "b"].map(|name| Column::find(&headings, name));
        let mut rows = Vec::new();
        let count = read(body, &headings, &mut |row| {
            rows.push(columns.map(|c| row.text(c).map(str::to_owned)))
        })?;
        assert_eq!(count, rows.len());
        Ok(rows)
    }

    #[test]
    fn half_a_surrogate_pair_spoils_only_its_own_character() {
        let [[first, second]] = rows(r#"{"data": [["cut \ud83d", "fine"]]}"#)
            .unwrap()
            .try_into()
            .unwrap();
        assert!(first.unwrap().starts_with("cut \u{fffd}"));
        assert_eq!(second.unwrap(), "fine");
    }

    #[test]
    fn row_of_the_wrong_width_is_a_failure() {
        for body in [
            r#"{"data": [["a"]]}"#,
            r#"{"data": [["a", "b", "c"]]}"#,
            r#"{"data": [["a", "b"]]} more"#,
        ] {
            assert!(matches!(rows(body), Err(Error::Malformed(_))), "{body}");
        }
    }

    #[test]
    fn oversized_cell_is_refused() {
        let body = format!(
            r#"{{"data": [[null, "{}"]]}}"#,
            "x".repeat(LONGEST_CELL + 1)
        );
        assert!(
            rows(&body)
                .unwrap_err()
                .to_string()
                .starts_with("a cell is over the limit of 16 MiB")
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_rows_come_back_as_sent(
            data in prop::collection::vec(prop::array::uniform2(prop::option::of(crate::testing::noise())), 0..4),
            cut in any::<prop::sample::Index>(),
        ) {
            let body = json!({ "before": [1], "data": data, "later": {} }).to_string();
            prop_assert_eq!(rows(&body).unwrap(), data);
            prop_assert!(rows(&String::from_utf8_lossy(&body.as_bytes()[..cut.index(body.len())])).is_err());
        }

        #[test]
        fn noise_in_a_cell_never_adds_a_row(noise in crate::testing::noise()) {
            let body = format!(r#"{{"data": [[null, "{noise}"]]}}"#);
            prop_assert!(rows(&body).map_or(true, |rows| rows.len() == 1));
        }
    }
}
