//! `changes` is a standard stream and `events` an append-only one.

mod merges;
mod streams;
mod work_tables;

use proptest::prelude::*;

use super::review::Review;
use super::*;
use crate::stream_mode::StreamMode;
use crate::{Language, Routine};
use frostwatch_base::ObjectName;

const KEEP: &str = "NOT (METADATA$ACTION = 'DELETE' AND METADATA$ISUPDATE)";
const LATEST: &str = "QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY at DESC) = 1";
const UPSERT: &str = "WHEN MATCHED THEN UPDATE SET t.x = s.x WHEN NOT MATCHED THEN INSERT (id, x) VALUES (s.id, s.x)";
const APPLY: &str = "WHEN MATCHED AND s.METADATA$ACTION = 'DELETE' THEN DELETE
    WHEN MATCHED AND s.at > t.at THEN UPDATE SET t.x = s.x
    WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT (id, x) VALUES (s.id, s.x)";

fn name(name: &str) -> ObjectName {
    ObjectName::new("D", "S", name)
}

fn review_of(body: &str, waits_for: &[ObjectName]) -> Option<Review> {
    let stream_mode = |stream: &ObjectName| match stream.name() {
        _ if stream.schema() != "S" => None,
        "CHANGES" => Some(StreamMode::Standard),
        "EVENTS" => Some(StreamMode::AppendOnly),
        _ => None,
    };
    let routine = |procedure: &ObjectName| {
        let language = if procedure.name().ends_with("_JS") {
            Language::JavaScript
        } else {
            Language::Sql
        };
        let body = match procedure.name() {
            "WHOLE_JS" => format!("snowflake.execute({{sqlText: `{}`}})", sound()),
            "PARTLY_JS" => format!(
                "snowflake.execute({{sqlText: `{}`}})",
                upsert("SELECT * FROM changes ${REST}")
            ),
            "SOUND" | "AS_CALLER" => format!("BEGIN {}; RETURN 1; END", sound()),
            "ENDLESS" => "BEGIN CALL endless(); CALL endless(); END".to_owned(),
            _ => return None,
        };
        Some(Routine {
            body,
            runs_as_caller: procedure.name() == "AS_CALLER",
            language,
        })
    };
    let tidy = format!(
        "CREATE VIEW tidy (k, x, at, op) AS SELECT id, x, at, METADATA$ACTION FROM every WHERE {KEEP} {LATEST}"
    );
    let view_texts = [
        ("EVERY", "CREATE VIEW every AS SELECT * FROM changes"),
        ("TIDY", &tidy),
        (
            "CIRCLE",
            "CREATE VIEW circle AS WITH c AS (SELECT * FROM circle) SELECT * FROM c, changes",
        ),
    ];
    review(
        &name("TASK"),
        body,
        waits_for,
        &Lookups {
            stream_mode: &stream_mode,
            routine: &routine,
            other_readers: &|table| {
                let then = match table.name() {
                    "HANDOVER" => "TRUNCATE handover",
                    _ => "SELECT 1",
                };
                let body = format!("BEGIN INSERT INTO copy SELECT * FROM {table}; {then}; END");
                vec![(name("CHILD"), body)]
            },
            view_texts: &view_texts
                .map(|(view, text)| (name(view), text.to_owned()))
                .into(),
        },
    )
}

fn reviewed(body: &str) -> Review {
    review_of(
        body,
        &[name(if body.contains("events") {
            "EVENTS"
        } else {
            "CHANGES"
        })],
    )
    .unwrap()
}

fn merge(source: &str, on: &str, clauses: &str) -> String {
    format!("MERGE INTO orders t USING {source} s ON {on} {clauses}")
}

fn upsert(query: &str) -> String {
    merge(&format!("({query})"), "t.id = s.id", UPSERT)
}

fn sound() -> String {
    merge(
        &format!("(SELECT * FROM changes WHERE {KEEP} {LATEST})"),
        "t.id = s.id",
        APPLY,
    )
}

fn status(verdict: &Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "pass",
        Verdict::Fail { .. } => "fail",
        Verdict::Unknown { .. } => "unknown",
    }
}

fn statuses(body: &str) -> [&'static str; 6] {
    let review = reviewed(body);
    [
        &review.merge_on_stable_key,
        &review.merge_deduplicates,
        &review.merge_guards_order,
        &review.merge_filters_before_image,
        &review.stream_read_in_transaction,
        &review.streams[0].type_fits,
    ]
    .map(status)
}

type Check = fn(Review) -> Verdict;
const STABLE_KEY: Check = |review| review.merge_on_stable_key;
const DEDUPLICATES: Check = |review| review.merge_deduplicates;
const GUARDS_ORDER: Check = |review| review.merge_guards_order;
const BEFORE_IMAGE: Check = |review| review.merge_filters_before_image;
const TRANSACTION: Check = |review| review.stream_read_in_transaction;
const TYPE_FITS: Check = |mut review| review.streams.remove(0).type_fits;

#[track_caller]
fn assert_all(check: Check, expected: &str, bodies: impl IntoIterator<Item = impl AsRef<str>>) {
    let found = bodies.into_iter().map(|body| {
        (
            status(&check(reviewed(body.as_ref()))),
            body.as_ref().to_owned(),
        )
    });
    let wrong: Vec<_> = found.filter(|(status, _)| *status != expected).collect();
    assert!(wrong.is_empty(), "expected {expected}: {wrong:#?}");
}

fn fix(check: Check, body: &str) -> String {
    let Verdict::Fail { fix, .. } = check(reviewed(body)) else {
        panic!("{body} does not fail")
    };
    fix
}

#[test]
fn sound_merge_passes_however_it_is_wrapped() {
    for body in [
        sound(),
        "CALL sound()".to_owned(),
        "CALL whole_js()".to_owned(),
        "CALL lib.as_caller()".to_owned(),
        merge(
            "tidy",
            "t.id = s.k",
            &APPLY
                .replace("METADATA$ACTION", "op")
                .replace("s.id", "s.k"),
        ),
        format!(
            "{}; MERGE INTO totals t USING orders s ON t.id = s.id {UPSERT}",
            sound()
        ),
        format!("EXECUTE IMMEDIATE $$ BEGIN {}; END; $$", sound()),
        format!("EXECUTE IMMEDIATE '{}'", sound().replace('\'', "''")),
        format!(
            "CREATE TEMP TABLE w AS SELECT * FROM changes WHERE {KEEP} {LATEST}; {}",
            merge("w", "t.id = s.id", APPLY)
        ),
        format!(
            "TRUNCATE w; INSERT INTO w (id, at, x, op) SELECT id, at, x, METADATA$ACTION FROM changes WHERE {KEEP} {LATEST}; {}",
            merge("w", "t.id = s.id", &APPLY.replace("METADATA$ACTION", "op"))
        ),
    ] {
        assert_eq!(statuses(&body), ["pass"; 6], "{body}");
    }
}

#[test]
fn what_cannot_be_read_is_unknown() {
    let partly = format!("{}; CALL hidden()", sound());
    for body in [
        "CALL hidden()",
        "CALL endless()",
        "CALL partly_js()",
        "MERGE INTO",
        "EXECUTE IMMEDIATE :sql",
        "",
        &partly,
    ] {
        assert_eq!(statuses(body), ["unknown"; 6], "{body}");
    }
    let staged = format!(
        "CREATE TABLE w AS SELECT * FROM (changes JOIN b USING (id)); {}",
        upsert("SELECT * FROM w")
    );
    assert_all(
        DEDUPLICATES,
        "unknown",
        [staged, merge("a_view", "t.id = s.id", UPSERT)],
    );
    assert_all(
        DEDUPLICATES,
        "fail",
        [upsert("SELECT * FROM changes") + "; CALL hidden()"],
    );
    assert_eq!(
        status(
            &review_of("SELECT 1", &[name("HIDDEN")])
                .unwrap()
                .merge_deduplicates
        ),
        "unknown"
    );
}

#[test]
fn fixes_are_the_users_own_statement_and_pass() {
    let naive = r"MERGE INTO orders t USING changes s ON t.id = s.id
        WHEN MATCHED AND s.x <> 'it''s \\' THEN UPDATE SET x = s.x, updated_at = s.updated_at WHEN NOT MATCHED THEN INSERT ALL BY NAME";
    assert_eq!(
        fix(GUARDS_ORDER, &fix(DEDUPLICATES, naive)),
        format!(
            "MERGE INTO orders t USING (SELECT * FROM (SELECT * FROM changes WHERE {KEEP}) s \
             QUALIFY ROW_NUMBER() OVER (PARTITION BY s.id ORDER BY s.UPDATED_AT DESC) = 1) s ON t.id = s.id \
             WHEN MATCHED AND (s.x <> 'it''s \\\\') AND s.UPDATED_AT >= t.UPDATED_AT THEN UPDATE SET x = s.x, \
             updated_at = s.updated_at WHEN NOT MATCHED THEN INSERT ALL BY NAME;"
        )
    );
    assert_eq!(
        statuses(&fix(GUARDS_ORDER, &fix(DEDUPLICATES, naive))),
        ["pass"; 6]
    );
    assert_all(
        BEFORE_IMAGE,
        "pass",
        [fix(
            BEFORE_IMAGE,
            &upsert(&format!("SELECT * FROM changes {LATEST}")),
        )],
    );
    assert_eq!(
        statuses(&fix(STABLE_KEY, "INSERT INTO orders SELECT * FROM changes")),
        ["pass"; 6]
    );
}

#[test]
fn fix_orders_only_by_the_time_of_every_change() {
    let guard = |set: &str| {
        let clause = format!("WHEN MATCHED THEN UPDATE SET {set}");
        fix(GUARDS_ORDER, &merge("events", "t.id = s.id", &clause))
    };
    let others = "a = s.app_version, b = s.price_changed_at, c = s.updated_by";
    assert!(guard(others).contains("<ordering column>"));
    let both = guard(&format!("{others}, d = s.loaded_at, e = s.last_modified"));
    assert!(
        both.contains("s.LAST_MODIFIED >= t.LAST_MODIFIED"),
        "{both}"
    );
}

#[test]
fn merge_that_keeps_history_needs_both_halves_of_an_update() {
    for retire in ["UPDATE SET is_current = FALSE", "DELETE"] {
        let body = merge(
            "changes",
            "t.id = s.id AND t.is_current AND s.METADATA$ACTION = 'DELETE'",
            &format!(
                "WHEN MATCHED THEN {retire}
                 WHEN NOT MATCHED AND s.METADATA$ACTION = 'INSERT' THEN INSERT (id, x) VALUES (s.id, s.x)"
            ),
        );
        assert!(!statuses(&body).contains(&"fail"), "{:?}", statuses(&body));
    }
}

#[test]
fn table_that_another_task_reads_and_empties_is_no_target() {
    let into = |table: &str| statuses(&format!("INSERT INTO {table} SELECT id, x FROM changes"));
    assert!(!into("handover").contains(&"fail"));
    assert!(into("orders").contains(&"fail"));
    let new_rows = "INSERT INTO handover SELECT id, x FROM events";
    assert_eq!(statuses(new_rows), ["pass"; 6]);
}

#[test]
fn huge_and_deep_queries_fit_a_small_stack() {
    let work = || {
        let doubling = |item: &str, from: &str| {
            let ctes = (1..200).map(|n| {
                format!(
                    ", c{n} AS (SELECT {item} FROM {})",
                    from.replace('#', &format!("c{}", n - 1))
                )
            });
            format!(
                "WITH c0 AS (SELECT id FROM changes){} SELECT * FROM c199",
                ctes.collect::<String>()
            )
        };
        for query in [
            format!("SELECT * FROM changes WHERE x{}", " + 1".repeat(1900)),
            format!("SELECT * FROM changes WHERE x{}", " OR x".repeat(1900)),
            format!(
                "SELECT * FROM changes WHERE x IN (SELECT 1{})",
                " UNION SELECT 1".repeat(3900)
            ),
            format!("SELECT * FROM changes{}", " UNION SELECT 1".repeat(3900)),
            format!(
                "{}changes{}",
                "SELECT * FROM (".repeat(38)
                    + &format!("SELECT {}1 AS id FROM ", "1 + ".repeat(100)),
                ")".repeat(38)
            ),
            doubling("id + id AS id", "#"),
            doubling("*", "# a, # b"),
            doubling("*", "# UNION ALL SELECT * FROM #"),
        ] {
            assert_ne!(statuses(&upsert(&query))[1], "pass");
        }
    };
    crate::testing::on_a_small_stack(work);
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn damaged_statement_passes_only_if_it_parses(at in any::<prop::sample::Index>(), length in 0..30_usize, noise in "[ (),=a1*']{0,3}") {
        let mut body = sound();
        let start = at.index(body.len());
        body.replace_range(start..body.len().min(start + length), &noise);
        let parses = crate::references(&body, &name("TASK")).complete;
        prop_assert!(parses || !statuses(&body).contains(&"pass"));
        prop_assert!(reviewed(&body).streams[0].consumed.is_some() || !parses);
    }
}
