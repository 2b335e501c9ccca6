//! The checks on how changes are applied: the key, deduplication, order and the before image.

use super::*;

#[test]
fn key_must_not_change_between_runs() {
    let keyed = |key: &str| upsert(&format!("SELECT {key} AS id, x FROM changes"));
    let volatile = [
        "METADATA$ROW_ID",
        "UUID_STRING()",
        "MD5(a || CURRENT_TIMESTAMP)",
        "db.s.seq.NEXTVAL",
        "SEQ8()",
        "ROW_NUMBER() OVER (ORDER BY a)",
    ];
    assert_all(STABLE_KEY, "fail", volatile.map(keyed));
    assert_all(
        STABLE_KEY,
        "fail",
        ["t.id = s.metadata$row_id", "FALSE"].map(|on| merge("changes", on, UPSERT)),
    );
    assert_all(
        STABLE_KEY,
        "pass",
        [
            "a",
            "v:id::int",
            "MD5(a || b)",
            "UUID_STRING('ns', a)",
            "UUID_STRING() AS other, a",
        ]
        .map(keyed),
    );
    assert_all(
        STABLE_KEY,
        "unknown",
        [merge("changes", "t.id = s.id OR t.mail = s.mail", UPSERT)],
    );
}

#[test]
fn plain_insert_suits_only_an_append_only_stream() {
    assert_all(
        STABLE_KEY,
        "fail",
        [
            "INSERT INTO orders SELECT * FROM changes",
            "INSERT INTO orders (id) SELECT id FROM changes WHERE METADATA$ACTION = 'INSERT'",
            "INSERT ALL INTO a INTO b SELECT id FROM changes",
            "CREATE TEMP TABLE w AS SELECT * FROM changes; INSERT INTO orders SELECT id FROM w",
        ],
    );
    assert_all(
        STABLE_KEY,
        "pass",
        [
            "INSERT INTO orders SELECT * FROM events",
            "INSERT INTO history SELECT id, METADATA$ACTION FROM changes",
            "INSERT INTO counts SELECT COUNT(*) FROM changes",
            "INSERT INTO nowhere SELECT * FROM changes WHERE 0 = 1",
            "DELETE FROM orders WHERE id IN (SELECT id FROM changes); INSERT INTO orders SELECT id FROM changes",
        ],
    );
    assert_all(
        STABLE_KEY,
        "unknown",
        ["INSERT INTO w SELECT * FROM changes; CALL hidden()"],
    );
}

#[test]
fn deduplication_must_cover_the_key() {
    let ranked =
        "SELECT *, ROW_NUMBER() OVER (PARTITION BY c.id ORDER BY at DESC) AS n FROM changes c";
    let by = |keys: &str| {
        format!(
            "SELECT * FROM changes QUALIFY ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY at) = 1"
        )
    };
    let passing = [
        format!("{ranked} QUALIFY n = 1"),
        format!("SELECT * EXCLUDE n FROM ({ranked}) WHERE x > 0 AND 1 = n"),
        format!("WITH r AS ({ranked}), l AS (SELECT id, x FROM r WHERE r.n < 2) SELECT * FROM l"),
        format!("SELECT * FROM (SELECT * FROM changes UNION ALL SELECT * FROM backlog) {LATEST}"),
        format!("SELECT c.* FROM changes c JOIN regions r ON r.code = c.code {LATEST}"),
        "SELECT c.v:id::int AS id FROM changes c QUALIFY ROW_NUMBER() OVER (PARTITION BY v:id ORDER BY 1) = 1".into(),
        "SELECT MD5(a || '-' || b) AS id FROM changes QUALIFY ROW_NUMBER() OVER (PARTITION BY a, b ORDER BY 1) = 1"
            .into(),
        "SELECT id, MAX_BY(x, at) AS x FROM changes GROUP BY id".into(),
        "SELECT k AS id, MAX(x) AS x FROM changes GROUP BY 1".into(),
        "SELECT id, SUM(x) AS x FROM changes GROUP BY ALL".into(),
        "SELECT DISTINCT id FROM changes".into(),
        by("id, METADATA$ACTION").replace("QUALIFY", "WHERE METADATA$ACTION <> 'DELETE' QUALIFY"),
    ];
    assert_all(DEDUPLICATES, "pass", passing.map(|query| upsert(&query)));
    let wider_keys = [
        "(t.id = s.id AND t.b = s.b)",
        "EQUAL_NULL(s.id, t.id)",
        "t.id = s.id OR (t.id IS NULL AND s.id IS NULL)",
    ];
    assert_all(
        DEDUPLICATES,
        "pass",
        wider_keys.map(|on| merge(&format!("({})", by("id")), on, UPSERT)),
    );
    let failing = [
        format!("SELECT * FROM events /* {LATEST} */ WHERE note <> '{LATEST}'"),
        ranked.into(),
        by("id, region"),
        by("customer"),
        by("id, METADATA$ACTION"),
        by("id").replace("ROW_NUMBER", "RANK"),
        by("id").replace("= 1", "<= 2"),
        format!("{0} UNION ALL {0}", by("id")),
        "SELECT DISTINCT id, x FROM changes".into(),
        "SELECT id, x FROM changes GROUP BY id, x".into(),
        format!("SELECT c.* FROM changes c JOIN (SELECT * FROM regions {LATEST}) r ON r.id = c.id"),
    ];
    assert_all(DEDUPLICATES, "fail", failing.map(|query| upsert(&query)));
    let unclear = [
        format!(
            "SELECT c.* FROM ({}) c JOIN regions r ON r.code = c.code",
            by("id")
        ),
        "SELECT * FROM source WHERE id IN (SELECT id FROM changes)".into(),
    ];
    assert_all(DEDUPLICATES, "unknown", unclear.map(|query| upsert(&query)));
}

#[test]
fn update_must_hold_back_a_late_row() {
    let when = |condition: &str| {
        merge(
            "changes",
            "t.id = s.id",
            &format!("WHEN MATCHED AND {condition} THEN UPDATE SET x = s.x"),
        )
    };
    let guards = [
        "s.at >= t.at",
        "t.version < s.version AND s.x <> t.x",
        "(t.at IS NULL OR s.at > t.at)",
        "NOT s.at <= COALESCE(t.at, '1970-01-01')",
        "(s.at > t.at OR s.at = t.at AND s.n > t.n)",
        "METADATA$ACTION = 'DELETE'",
    ];
    assert_all(GUARDS_ORDER, "pass", guards.map(when));
    assert_all(GUARDS_ORDER, "pass", [
        merge("changes", "t.id = s.id AND s.at > t.at", UPSERT),
        merge("changes", "t.id = s.id", "WHEN MATCHED THEN UPDATE SET x = IFF(s.at > t.at, s.x, t.x), at = GREATEST(s.at, t.at)"),
        merge("changes", "t.id = s.id", "WHEN NOT MATCHED THEN INSERT (id) VALUES (id)"),
        "MERGE INTO d.s.orders USING changes ON orders.id = changes.id WHEN MATCHED AND changes.at > orders.at THEN UPDATE ALL BY NAME".into(),
    ]);
    assert_all(
        GUARDS_ORDER,
        "fail",
        [
            "TRUE",
            "s.x <> t.x",
            "s.x > 0",
            "s.at < t.at",
            "(s.at > t.at OR s.x <> t.x)",
        ]
        .map(when),
    );
    assert_all(
        GUARDS_ORDER,
        "fail",
        [upsert(&format!("SELECT * FROM changes {LATEST}"))],
    );
    assert_all(
        GUARDS_ORDER,
        "unknown",
        [
            when("DATEDIFF(second, t.at, s.at) > 0"),
            upsert("SELECT * FROM changes WHERE at > (SELECT MAX(at) FROM orders)"),
        ],
    );
}

#[test]
fn before_image_filter_is_judged_by_its_logic() {
    let filtered = |filter: &str| {
        upsert(&format!(
            "SELECT * FROM changes c WHERE {}",
            filter.replace('$', "metadata$")
        ))
    };
    let sound = [
        "$action = 'INSERT'",
        "c.$action != 'DELETE' OR c.$isupdate = 'FALSE'",
        "NOT ($isupdate = TRUE AND $action IN ('DELETE')) AND x > 0",
        "$action = 'INSERT' OR ($action = 'DELETE' AND NOT $isupdate)",
        "($action, $isupdate) NOT IN (('DELETE', TRUE))",
        "CASE $action WHEN 'DELETE' THEN NOT $isupdate ELSE TRUE END",
        "IFF($isupdate, LOWER($action), 'insert') ILIKE 'Insert'",
    ];
    assert_all(BEFORE_IMAGE, "pass", sound.map(filtered));
    let leaky = [
        "x > 0",
        "$action <> 'delete'",
        "$isupdate",
        "$action = 'INSERT' OR x > 0",
        "NOT ($action = 'DELETE' AND NOT $isupdate)",
    ];
    assert_all(BEFORE_IMAGE, "fail", leaky.map(filtered));
    assert_all(
        BEFORE_IMAGE,
        "unknown",
        ["is_wanted($action)", "LEFT($action, 1) = 'I'"].map(filtered),
    );
}

#[test]
fn before_image_must_neither_act_nor_win_the_deduplication() {
    let exact = APPLY
        .replace("'DELETE'", "'DELETE' AND NOT s.METADATA$ISUPDATE")
        .replace("s.at >", "s.METADATA$ACTION = 'INSERT' AND s.at >");
    let ranked = "SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY at DESC) AS n FROM changes";
    let delete = "DELETE FROM orders USING changes c WHERE orders.id = c.id AND c.METADATA$ACTION = 'DELETE'";
    assert_all(
        BEFORE_IMAGE,
        "pass",
        [
            merge("changes", "t.id = s.id", &exact),
            upsert("SELECT * FROM events"),
            upsert(&format!(
                "SELECT * FROM ({ranked} WHERE {KEEP}) WHERE n = 1"
            )),
            upsert(&format!(
                "SELECT * FROM changes {}",
                LATEST.replace("DESC", "DESC, METADATA$ACTION DESC")
            )),
            format!(
                "CREATE TABLE w AS SELECT * FROM changes; DELETE FROM w WHERE NOT ({KEEP}); {}",
                upsert("SELECT * FROM w")
            ),
            format!(
                "{delete}; INSERT INTO orders SELECT id FROM changes WHERE METADATA$ACTION = 'INSERT'"
            ),
        ],
    );
    assert_all(
        BEFORE_IMAGE,
        "fail",
        [
            merge("changes", "t.id = s.id", APPLY),
            merge(
                &format!("(SELECT * FROM changes {LATEST})"),
                "t.id = s.id",
                &exact,
            ),
            upsert(&format!("SELECT * FROM ({ranked}) WHERE n = 1 AND {KEEP}")),
            upsert(&format!(
                "SELECT * FROM changes {}",
                LATEST.replace("DESC", "DESC, METADATA$ACTION")
            )),
            "UPDATE orders SET x = c.x FROM changes c WHERE orders.id = c.id".into(),
            "INSERT INTO orders SELECT id FROM changes".into(),
            delete.into(),
        ],
    );
}

#[test]
fn faults_behind_a_view_fail() {
    let careless = merge("every", "t.id = s.id", UPSERT);
    assert_eq!(
        statuses(&careless),
        ["pass", "fail", "fail", "fail", "pass", "pass"]
    );
    assert_all(
        STABLE_KEY,
        "fail",
        ["INSERT INTO orders SELECT * FROM every"],
    );
    assert_all(
        TRANSACTION,
        "fail",
        [format!("{careless}; DELETE FROM b USING changes")],
    );
    assert_all(
        DEDUPLICATES,
        "unknown",
        [merge("circle", "t.id = s.id", UPSERT)],
    );
}

#[test]
fn merge_whose_target_feeds_a_later_merge_is_still_judged() {
    let later = format!("MERGE INTO totals t USING orders s ON t.id = s.id {UPSERT}");
    assert_all(
        DEDUPLICATES,
        "fail",
        [format!("{}; {later}", upsert("SELECT * FROM changes"))],
    );
}

#[test]
fn merge_that_only_adds_needs_no_order() {
    let set = |values: &str| {
        merge(
            "events",
            "t.id = s.id",
            &format!("WHEN MATCHED THEN UPDATE SET {values}"),
        )
    };
    let sums = [
        "n = t.n + s.n, seen = CURRENT_TIMESTAMP()",
        "n = s.n + COALESCE(t.n, 0), at = GREATEST(t.at, s.at)",
        "n = t.n + s.bought - s.sold",
        "n = t.n + s.n, last_at = s.at",
        "n = COALESCE(t.n + s.n, s.n)",
    ];
    assert_all(GUARDS_ORDER, "pass", sums.map(set));
    assert_all(
        GUARDS_ORDER,
        "fail",
        [
            "version = t.version + 1, x = s.x",
            "n = s.n - t.n",
            "n = s.a + s.b",
        ]
        .map(set),
    );
    let new_keys = merge(
        "changes",
        "t.id = s.id",
        "WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)",
    );
    assert_all(BEFORE_IMAGE, "pass", [new_keys]);
}

#[test]
fn reversal_rows_want_the_before_image() {
    let rows = |amount, action| {
        format!("SELECT id, {amount} FROM changes WHERE METADATA$ACTION = '{action}'")
    };
    let (new, reversed) = (rows("x", "INSERT"), rows("-1 * x", "DELETE"));
    let netted =
        "SELECT id, SUM(IFF(METADATA$ACTION = 'DELETE', -x, x)) AS x FROM changes GROUP BY id";
    for body in [
        format!("INSERT INTO ledger {new} UNION ALL {reversed}"),
        format!(
            "BEGIN; INSERT INTO ledger {new}; INSERT INTO ledger {}; COMMIT",
            rows("-x", "DELETE")
        ),
        upsert(netted).replace("t.x = s.x", "t.x = t.x + s.x"),
    ] {
        assert_eq!(statuses(&body)[..5], ["pass"; 5], "{body}");
    }
    assert_all(
        BEFORE_IMAGE,
        "fail",
        [
            "INSERT INTO ledger SELECT id, -x FROM changes".to_owned(),
            format!("INSERT INTO gone {}", rows("x", "DELETE")),
        ],
    );
}

#[test]
fn advice_for_totals_drops_no_amount() {
    let totals = merge(
        "changes",
        "t.id = s.id",
        "WHEN MATCHED THEN UPDATE SET n = t.n + s.n",
    );
    assert!(fix(DEDUPLICATES, &totals).contains("GROUP BY"));
    assert!(fix(BEFORE_IMAGE, &totals).contains("-amount"));
}
