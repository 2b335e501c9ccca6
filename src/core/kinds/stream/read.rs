//! SHOW STREAMS.

use super::model::Stream;
use crate::base::{ObjectName, Time, ident};
use crate::model::Listing;
use crate::query::{Interner, Polled, Show, Source, Splits, clipped, show};
use crate::sql::StreamMode;

const SHOW: Show = Show::paged("STREAMS", &["stale", "stale_after"]);

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Stream>,
) -> Polled<Listing<Stream>> {
    show::list(source, &SHOW, splits, previous, |answer| {
        let [
            table,
            source_type,
            base_tables,
            mode,
            stale,
            stale_after,
            invalid,
        ] = answer.columns([
            "table_name",
            "source_type",
            "base_tables",
            "mode",
            "stale",
            "stale_after",
            "invalid_reason",
        ]);
        let mut texts = Interner::default();
        move |row, header| {
            let base_tables = row
                .filled(base_tables)
                .filter(|tables| Some(*tables) != row.text(table));
            let invalid_reason = row
                .filled(invalid)
                .map(str::trim)
                .filter(|why| !why.is_empty() && !why.eq_ignore_ascii_case("N/A"));
            let mut stream = Stream {
                source: row.filled(table).and_then(ObjectName::parse),
                source_type: texts.get(row.filled(source_type)),
                base_tables: base_tables.map(names_in).unwrap_or_default(),
                mode: source
                    .word(&header.name, "mode", row.filled(mode), |text| {
                        text.parse().ok()
                    })
                    .unwrap_or(StreamMode::Unknown),
                stale: row.boolean(stale),
                stale_after: row.timestamp(stale_after).map(Time::from),
                invalid_reason: invalid_reason.map(clipped),
                header,
            };
            if stream.is_on_stage() {
                stream.source = row
                    .filled(table)
                    .and_then(|text| stage_name(text, &stream.header.name));
            }
            Some(stream)
        }
    })
    .await
}

/// Some releases name a stage without its database and schema. It is then taken to lie beside the stream.
fn stage_name(text: &str, stream: &ObjectName) -> Option<ObjectName> {
    stream.resolve(&ident::split(text)?)
}

/// Reads a list of qualified names, up to the first thing that is none.
fn names_in(mut list: &str) -> Vec<ObjectName> {
    let mut names = Vec::new();
    while let Some((parts, rest)) = ident::split_prefix(list) {
        let [database, schema, name] = parts.as_slice() else {
            break;
        };
        names.push(ObjectName::new(database, schema, name));
        list = rest.trim_start_matches([',', ' ']);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stage_may_be_bare_qualified_or_hidden() {
        let stream = ObjectName::new("D", "S", "NEW_FILES");
        let source = |text| stage_name(text, &stream);
        assert_eq!(source("DOCS"), Some(stream.sibling("DOCS")));
        assert_eq!(source("A.B.C"), ObjectName::parse("A.B.C"));
        assert_eq!(source("No privilege or table dropped"), None);
    }

    #[test]
    fn base_tables_may_hold_commas_or_be_hidden() {
        let wanted = [
            ObjectName::new("A", "B", "x, y"),
            ObjectName::new("A", "B", "C"),
        ];
        assert_eq!(names_in(r#"A.B."x, y", A.B.C"#), wanted);
        assert_eq!(names_in("No privilege or table dropped"), []);
    }
}
