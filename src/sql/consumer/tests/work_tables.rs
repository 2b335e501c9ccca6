//! Tables that hold a stream's rows, or only their keys, on the way to the target.

use super::*;

const FILL: &str = "INSERT INTO batch SELECT * FROM changes";
const COPY: &str = "DELETE FROM replica WHERE id IN (SELECT id FROM batch);
    INSERT INTO replica SELECT id, n FROM batch WHERE METADATA$ACTION = 'INSERT'";

#[test]
fn rows_are_followed_through_a_table_that_the_body_empties_or_makes() {
    for start in [
        format!("TRUNCATE TABLE batch; {FILL}; USE"),
        format!("DELETE FROM batch; {FILL}; USE"),
        format!("{FILL}; USE; TRUNCATE batch"),
        format!("DELETE FROM batch WHERE 1 = 1; {FILL}; USE"),
        format!("CREATE TABLE IF NOT EXISTS batch LIKE other; {FILL}; USE; DROP TABLE batch"),
        format!("CREATE OR REPLACE TABLE batch LIKE other; {FILL}; USE"),
        "INSERT OVERWRITE INTO batch SELECT * FROM changes; USE".to_owned(),
        "TRUNCATE a; TRUNCATE batch; INSERT INTO a SELECT * FROM changes; INSERT INTO batch SELECT * FROM a; USE".to_owned(),
    ] {
        assert_eq!(statuses(&start.replace("USE", COPY)), ["pass"; 6], "{start}");
        let careless = "INSERT INTO replica SELECT id, n FROM batch";
        assert_all(STABLE_KEY, "fail", [start.replace("USE", careless)]);
    }
}

#[test]
fn rows_that_wait_for_something_else_are_unknown() {
    for body in [
        format!("TRUNCATE batch; {FILL}"),
        format!("DELETE FROM batch WHERE run = 7; {FILL}; {COPY}"),
        format!(
            "{FILL}; INSERT INTO sent SELECT id FROM batch WHERE NOT done; UPDATE batch SET done = TRUE"
        ),
        "INSERT INTO history SELECT o.* FROM sales o JOIN changes c ON c.id = o.id".to_owned(),
        format!(
            "{FILL}; INSERT INTO sent SELECT id FROM batch WHERE ok; DELETE FROM batch WHERE ok"
        ),
        format!("INSERT INTO sent SELECT id FROM batch; DELETE FROM batch WHERE tries > 3; {FILL}"),
        "INSERT INTO dirty SELECT DISTINCT id, CURRENT_TIMESTAMP() FROM changes".to_owned(),
        format!(
            "TRUNCATE batch; {FILL}; DELETE FROM batch b USING batch newer WHERE b.id = newer.id AND b.at < newer.at; {}",
            merge("batch", "t.id = s.id", UPSERT)
        ),
    ] {
        let found = statuses(&body);
        assert!(
            !found.contains(&"fail") && found[0] == "unknown",
            "{body}: {found:?}"
        );
    }
}

#[test]
fn table_that_is_only_made_if_missing_is_a_target() {
    assert_all(
        STABLE_KEY,
        "fail",
        [format!("CREATE TABLE IF NOT EXISTS batch (id INT); {FILL}")],
    );
}

#[test]
fn action_may_have_another_name_in_a_work_table() {
    let body = format!(
        "TRUNCATE batch; {FILL}; {}",
        COPY.replace("METADATA$ACTION", "op")
    );
    assert!(!statuses(&body).contains(&"fail"));
}

#[test]
fn stream_that_only_names_the_keys_to_recompute_has_no_fault() {
    let sums = "SELECT id, SUM(n) AS x FROM sales WHERE id IN (SELECT id FROM KEYS) GROUP BY id";
    let joined = "SELECT o.id, SUM(o.n) AS x FROM sales o JOIN (SELECT DISTINCT id FROM KEYS) k ON k.id = o.id GROUP BY 1";
    for load in [
        upsert(sums),
        upsert(joined),
        format!(
            "DELETE FROM totals USING KEYS c WHERE totals.id = c.id; INSERT INTO totals {joined}"
        ),
        format!("DELETE FROM totals WHERE id IN (SELECT id FROM KEYS); INSERT INTO totals {sums}"),
    ] {
        for body in [
            format!("BEGIN; {}; COMMIT", load.replace("KEYS", "changes")),
            format!(
                "TRUNCATE k; INSERT INTO k SELECT DISTINCT id FROM changes; {}",
                load.replace("KEYS", "k")
            ),
        ] {
            assert_eq!(statuses(&body), ["pass"; 6], "{body}");
        }
    }
    let looked_up = "SELECT c.id, d.x FROM changes c JOIN shops d ON d.id = c.shop";
    assert_all(GUARDS_ORDER, "fail", [upsert(looked_up)]);
}

#[test]
fn old_version_may_be_closed_when_the_new_one_is_inserted() {
    let body = "BEGIN;
        UPDATE dim SET is_current = FALSE WHERE id IN (SELECT id FROM changes WHERE METADATA$ACTION = 'DELETE');
        INSERT INTO dim SELECT id, x, TRUE FROM changes WHERE METADATA$ACTION = 'INSERT'; COMMIT";
    assert_eq!(statuses(body), ["pass"; 6]);
}
