use frostwatch_sim::{Account, DynamicTable, Size, Stream, Table, Task};

use crate::{account, days, loader, minutes, start};

fn runs(account: &Account, task: &str, state: &str) -> u64 {
    let counts = account.run_counts(..);
    counts
        .iter()
        .filter(|((name, found), _)| name == task && *found == state)
        .map(|(_, count)| count)
        .sum()
}

fn refreshes(account: &Account, table: &str, outcome: &str) -> u64 {
    let counts = account.refresh_counts(..);
    let matching = counts
        .iter()
        .filter(|((name, state, action), _)| name == table && [*state, *action].contains(&outcome));
    matching.map(|(_, count)| count).sum()
}

fn chain() -> Account {
    let mut account = account();
    account
        .add_dynamic_table(DynamicTable::new("D.S.FIRST", "WH").reads("RAW"))
        .add_dynamic_table(
            DynamicTable::new("D.S.LAST", "WH")
                .reads("FIRST")
                .target_lag(minutes(5)),
        );
    account
}

#[test]
fn a_task_carries_rows_and_skips_when_none_come() {
    let mut account = account();
    account.add_task(loader()).advance_by(minutes(31));
    assert_eq!(runs(&account, "D.S.LOAD", "SUCCEEDED"), 6);
    assert!(account.newest_row("D.S.OUT").unwrap() > start() + minutes(28));
    account.stop_feed("D.S.RAW").advance_by(days(20));
    assert!(runs(&account, "D.S.LOAD", "SKIPPED") > 5000);
    assert!(
        !account.stream_is_stale("D.S.CHANGES"),
        "testing an empty stream keeps it fresh"
    );
}

#[test]
fn a_stream_goes_stale_behind_a_suspended_task_and_then_fails_it() {
    let mut account = account();
    account
        .add_task(loader())
        .suspend_task("D.S.LOAD")
        .advance_by(days(13));
    assert_eq!(
        account.stream_stale_after("D.S.CHANGES"),
        Some(start() + days(14))
    );
    assert!(!account.stream_is_stale("D.S.CHANGES"));
    account
        .advance_by(days(2))
        .resume_task("D.S.LOAD")
        .advance_by(minutes(6));
    assert_eq!(runs(&account, "D.S.LOAD", "FAILED"), 1);
    account
        .recreate_stream("D.S.CHANGES")
        .advance_by(minutes(5));
    assert_eq!(runs(&account, "D.S.LOAD", "SUCCEEDED"), 1);
}

#[test]
fn a_stream_on_a_share_gets_no_extension() {
    let mut account = account();
    account
        .import_database("SHARE")
        .add_table(Table::new("SHARE.S.T"))
        .add_stream(Stream::new("D.S.X", "SHARE.S.T"));
    assert_eq!(account.stream_stale_after("D.S.X"), Some(start() + days(1)));
}

#[test]
fn a_task_retries_and_then_suspends_itself_at_its_limit() {
    let mut account = account();
    account
        .add_task(loader().failure_limit(3).retries(1))
        .fail_task("D.S.LOAD", "no")
        .advance_by(minutes(60));
    assert_eq!(runs(&account, "D.S.LOAD", "FAILED"), 5);
    assert_eq!(runs(&account, "D.S.LOAD", "FAILED_AND_AUTO_SUSPENDED"), 1);
    assert!(account.task_is_suspended("D.S.LOAD"));
}

#[test]
fn a_failing_child_stops_its_children_suspends_the_root_and_still_has_the_finalizer_run() {
    let mut account = account();
    account
        .add_task(loader().failure_limit(2))
        .add_task(Task::new("D.S.LEFT").after("LOAD"))
        .add_task(Task::new("D.S.RIGHT").after("LOAD").takes(minutes(1)))
        .add_task(Task::new("D.S.JOINED").after("LEFT").after("RIGHT"))
        .add_task(Task::new("D.S.TIDY").finalizes("LOAD"))
        .advance_by(minutes(9))
        .fail_task("D.S.RIGHT", "no")
        .advance_by(minutes(60));
    assert_eq!(
        ["LOAD", "JOINED", "TIDY"].map(|task| runs(&account, &format!("D.S.{task}"), "SUCCEEDED")),
        [3, 1, 3]
    );
    assert!(account.task_is_suspended("D.S.LOAD") && !account.task_is_suspended("D.S.RIGHT"));
}

#[test]
fn a_hung_run_swallows_slots_until_it_times_out_or_is_repaired() {
    let mut account = account();
    account
        .add_task(loader())
        .hang_task("D.S.LOAD")
        .advance_by(minutes(64));
    assert!(account.run_counts(..).is_empty());
    account
        .advance_by(minutes(8))
        .repair_task("D.S.LOAD")
        .advance_by(minutes(1));
    assert_eq!(
        ["FAILED", "SUCCEEDED"].map(|state| runs(&account, "D.S.LOAD", state)),
        [1, 1]
    );
}

#[test]
fn a_triggered_task_runs_when_rows_come() {
    let mut account = account();
    account
        .stop_feed("D.S.RAW")
        .add_task(Task::new("D.S.LOAD").consumes("CHANGES").writes("OUT"));
    assert!(account.advance_by(minutes(60)).run_counts(..).is_empty());
    account
        .insert_rows("D.S.RAW", start() + minutes(60))
        .advance_by(minutes(10));
    assert_eq!(runs(&account, "D.S.LOAD", "SUCCEEDED"), 1);
    assert_eq!(account.newest_row("D.S.OUT"), Some(start() + minutes(60)));
}

#[test]
fn lag_is_a_sawtooth_under_the_target_and_a_downstream_table_follows_only_a_consumer() {
    let mut account = chain();
    account.add_dynamic_table(DynamicTable::new("D.S.ORPHAN", "WH").reads("RAW"));
    let lags: Vec<_> = (0..600)
        .map(|_| {
            account
                .advance_by(minutes(1) / 6)
                .dynamic_table_lag("D.S.FIRST")
        })
        .collect();
    assert!((minutes(3)..minutes(5)).contains(lags.iter().max().unwrap()));
    assert!(*lags.iter().min().unwrap() < minutes(1) / 2);
    assert_eq!(account.dynamic_table_lag("D.S.ORPHAN"), minutes(100));
    account.stop_feed("D.S.RAW").advance_by(minutes(32));
    assert!(refreshes(&account, "D.S.LAST", "NO_DATA") >= 8);
}

#[test]
fn five_failures_suspend_a_dynamic_table_with_everything_downstream() {
    let mut account = chain();
    account
        .fail_dynamic_table("D.S.FIRST", "no")
        .advance_by(minutes(60));
    assert_eq!(refreshes(&account, "D.S.FIRST", "FAILED"), 5);
    assert_eq!(refreshes(&account, "D.S.LAST", "UPSTREAM_FAILED"), 5);
    assert!(account.dynamic_table_is_suspended("D.S.LAST"));
    account
        .repair_dynamic_table("D.S.FIRST")
        .resume_dynamic_table("D.S.FIRST")
        .advance_by(minutes(1));
    assert!(account.dynamic_table_lag("D.S.LAST") <= minutes(1));
}

#[test]
fn a_chain_a_thousand_deep_refreshes_in_order() {
    let mut account = account();
    account.add_dynamic_table(DynamicTable::new("D.S.T0", "WH").reads("RAW"));
    for depth in 1..1000 {
        account.add_dynamic_table(
            DynamicTable::new(&format!("D.S.T{depth}"), "WH").reads(&format!("T{}", depth - 1)),
        );
    }
    account
        .add_dynamic_table(
            DynamicTable::new("D.S.END", "WH")
                .reads("T999")
                .target_lag(days(1)),
        )
        .advance_by(days(2));
    assert!(account.newest_row("D.S.END").unwrap() > start() + days(1));
}

#[test]
fn a_warehouse_bills_a_minute_at_least_and_twice_as_much_for_each_size() {
    let mut account = account();
    account
        .add_warehouse("BIG", Size::Medium, 1)
        .add_task(loader().warehouse("BIG"))
        .advance_by(minutes(64));
    assert!((account.credits("BIG") - 12.0 * 4.0 / 60.0).abs() < 1e-9);
    assert_eq!(account.monitor_credits(), 0.0);
}

#[test]
fn the_truth_can_be_asked_for_a_range_and_follows_the_seed() {
    let play = || {
        let mut account = chain();
        account.add_task(loader()).advance_by(minutes(61));
        (
            account
                .run_counts(start() + minutes(31)..)
                .into_values()
                .sum::<u64>(),
            account.credits("WH"),
        )
    };
    assert_eq!(play().0, 6);
    assert_eq!(play(), play());
}
