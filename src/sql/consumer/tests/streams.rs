//! The checks on how a stream is read: what consumes it, in which transaction, and whether its type fits.

use super::*;

#[test]
fn only_dml_consumes_a_stream() {
    let consumed = |body| reviewed(body).streams[0].consumed;
    assert_eq!(
        ["CALL sound()", "SELECT * FROM changes", "CALL hidden()"].map(consumed),
        [Some(true), Some(false), None]
    );
    assert_eq!(
        review_of(
            "INSERT INTO log SELECT 'changes' FROM other -- changes",
            &[]
        ),
        None
    );
    assert_eq!(
        review_of(&sound(), &[]).unwrap().streams[0].stream,
        name("CHANGES")
    );
}

#[test]
fn several_reads_need_one_transaction() {
    let script = |text: &str| text.replace("READ", "INSERT INTO a SELECT * FROM changes");
    let together = [
        "READ; INSERT INTO b SELECT * FROM a",
        "BEGIN BEGIN TRANSACTION; READ; READ; COMMIT; EXCEPTION WHEN OTHER THEN ROLLBACK; RAISE; END",
        "BEGIN; READ; CALL sound(); COMMIT;",
        "BEGIN START TRANSACTION; READ; IF (bad) THEN ROLLBACK; RETURN 1; END IF; READ; COMMIT; END",
        "BEGIN IF (a) THEN READ; ELSE CALL sound(); END IF; END",
    ];
    assert_all(TRANSACTION, "pass", together.map(script));
    let apart = [
        "BEGIN READ; READ; END",
        "BEGIN READ; READ; COMMIT; END",
        "BEGIN /* TRANSACTION; */ READ; CALL sound(); END",
        "BEGIN; READ; COMMIT; BEGIN; READ; COMMIT",
        "BEGIN TRANSACTION; READ; CREATE TEMP TABLE w (x INT); READ; COMMIT",
        "BEGIN IF (a) THEN READ; END IF; IF (b) THEN NULL; ELSE READ; END IF; END",
    ];
    assert_all(TRANSACTION, "fail", apart.map(script));
}

#[test]
fn stream_must_give_what_its_consumer_handles() {
    assert_all(
        TYPE_FITS,
        "fail",
        [
            sound().replace("changes", "events"),
            merge("events", "t.id = s.id", "WHEN MATCHED AND s.METADATA$ISUPDATE THEN UPDATE SET x = s.x"),
            merge("events", "t.id = s.id", "WHEN MATCHED THEN UPDATE SET gone = s.METADATA$ACTION = 'DELETE'"),
            "DELETE FROM orders WHERE id IN (SELECT id FROM events WHERE METADATA$ACTION = 'DELETE')".into(),
            "INSERT INTO orders SELECT id FROM changes WHERE METADATA$ACTION = 'INSERT'".into(),
            upsert("SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT' AND NOT METADATA$ISUPDATE"),
        ],
    );
    assert_all(
        TYPE_FITS,
        "pass",
        [
            upsert(&format!("SELECT * FROM events WHERE {KEEP}")),
            upsert("SELECT * FROM changes WHERE METADATA$ACTION = 'INSERT'"),
            "INSERT INTO orders SELECT id FROM events WHERE METADATA$ACTION = 'INSERT'".into(),
            "INSERT INTO history SELECT id, METADATA$ACTION FROM changes".into(),
            "SELECT 1".into(),
        ],
    );
}
