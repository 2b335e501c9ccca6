//! The kinds of incident: how each is caused and mended, and when Snowflake first shows it.

use frostwatch_sim::{Account, Kind as Objects, RefreshMode, Stream};
use jiff::{SignedDuration, Timestamp};

use crate::account::{Pipeline, STALE_AFTER_MINUTES};
use crate::rig::minutes;

const ERROR: &str = "Numeric value 'n/a' is not recognized";
const USUAL_RUN: SignedDuration = SignedDuration::from_secs(20);
const USUAL_REFRESH: SignedDuration = SignedDuration::from_secs(4);
const GRACE: i64 = 30;
const HOLD: i64 = 2;

/// The cheapest source that shows it.
#[derive(Clone, Copy, PartialEq)]
pub enum Tier {
    Show,
    History,
    Freshness,
}

pub struct Kind {
    pub name: &'static str,
    pub tier: Tier,
    /// The object at fault. Empty for the account as a whole.
    pub root: &'static str,
    pub cause: fn(&mut Account, Pipeline) -> &mut Account,
    pub mend: fn(&mut Account, Pipeline) -> &mut Account,
    /// Given when it was caused: whether Snowflake's answers now meet a signal's definition.
    pub shows: fn(&Account, Pipeline, Timestamp) -> bool,
    /// Minutes that the definition then asks to wait, which are not the monitor's delay.
    pub wait: i64,
}

fn at_once(_: &Account, _: Pipeline, _: Timestamp) -> bool {
    true
}

fn has_failed(account: &Account, task: String, since: Timestamp) -> bool {
    account
        .run_counts(since..)
        .keys()
        .any(|(name, state)| *name == task && state.starts_with("FAILED"))
}

fn refreshes(account: &Account, table: String, since: Timestamp, word: &str) -> u64 {
    let counts = account.refresh_counts(since..).into_iter();
    counts
        .filter(|((name, state, action), _)| *name == table && [*state, *action].contains(&word))
        .map(|(_, count)| count)
        .sum()
}

fn outage(account: &mut Account, is_down: bool) -> &mut Account {
    account.faults().outage(is_down);
    account
}

#[rustfmt::skip]
pub const KINDS: &[Kind] = &[
    Kind { name: "source of a stream replaced", tier: Tier::Show, root: "EXPORT_STREAM", shows: at_once, wait: 0,
        cause: |a, p| a.add_table(p.exports()), mend: |a, p| a.recreate_stream(&p.name("EXPORT_STREAM")).resume_task(&p.name("ARCHIVE")) },
    Kind { name: "stream invalid", tier: Tier::Show, root: "CHANGES", shows: at_once, wait: 0,
        cause: |a, p| a.invalidate_stream(&p.name("CHANGES"), "Change tracking is not enabled on the base table"),
        mend: |a, p| a.recreate_stream(&p.name("CHANGES")).resume_task(&p.name("MERGE")) },
    Kind { name: "stream left unconsumed", tier: Tier::Show, root: "FORGOTTEN", shows: at_once, wait: 0,
        cause: |a, p| a.add_stream(Stream::new(&p.name("FORGOTTEN"), "RATES").unconsumed_for(minutes(13 * 24 * 60 + 60))),
        mend: |a, p| a.drop(&p.name("FORGOTTEN")) },
    Kind { name: "task suspended by Snowflake", tier: Tier::Show, root: "MERGE", shows: at_once, wait: 0,
        cause: |a, p| a.suspend_task_because(&p.name("MERGE"), "GRANT_OWNERSHIP"), mend: |a, p| a.resume_task(&p.name("MERGE")) },
    Kind { name: "task suspended and forgotten", tier: Tier::Show, root: "MERGE", shows: at_once, wait: GRACE,
        cause: |a, p| a.suspend_task(&p.name("MERGE")), mend: |a, p| a.resume_task(&p.name("MERGE")) },
    Kind { name: "root task fails until it suspends itself", tier: Tier::History, root: "MERGE", wait: 0,
        cause: |a, p| a.fail_task(&p.name("MERGE"), ERROR), mend: |a, p| a.mend_task(&p.name("MERGE")).resume_task(&p.name("MERGE")),
        shows: |a, p, since| has_failed(a, p.name("MERGE"), since) },
    Kind { name: "child task fails until its root is suspended", tier: Tier::History, root: "SUMMARIZE", wait: 0,
        cause: |a, p| a.fail_task(&p.name("SUMMARIZE"), ERROR), mend: |a, p| a.mend_task(&p.name("SUMMARIZE")).resume_task(&p.name("MERGE")),
        shows: |a, p, since| has_failed(a, p.name("SUMMARIZE"), since) },
    Kind { name: "task hangs", tier: Tier::History, root: "REPORT", wait: 0,
        cause: |a, p| a.hang_task(&p.name("REPORT")), mend: |a, p| a.mend_task(&p.name("REPORT")),
        shows: |a, p, since| a.now() >= p.next_report(since) + minutes(10) },
    Kind { name: "task is no longer scheduled", tier: Tier::History, root: "REPORT", wait: 0,
        cause: |a, p| a.stall_task(&p.name("REPORT")), mend: |a, p| a.mend_task(&p.name("REPORT")),
        shows: |a, p, since| a.now() >= p.next_report(since) + minutes(10) },
    Kind { name: "task outlasts its schedule", tier: Tier::History, root: "REPORT", wait: 0,
        cause: |a, p| a.set_task_duration(&p.name("REPORT"), minutes(7)), mend: |a, p| a.set_task_duration(&p.name("REPORT"), USUAL_RUN),
        shows: |a, p, since| a.now() >= p.next_report(since) + minutes(15) },
    Kind { name: "task queues", tier: Tier::History, root: "REPORT", wait: HOLD,
        cause: |a, p| a.overload_warehouse(&p.report_warehouse(), minutes(3)), mend: |a, p| a.mend_warehouse(&p.report_warehouse()),
        shows: |a, p, since| a.now() >= p.next_report(since) + minutes(5 + 3) },
    Kind { name: "task dropped", tier: Tier::Show, root: "REPORT", shows: at_once, wait: 0,
        cause: |a, p| a.drop(&p.name("REPORT")), mend: |a, p| a.add_task(p.report()) },
    Kind { name: "dynamic table fails until it suspends itself", tier: Tier::History, root: "CLEAN", wait: 0,
        cause: |a, p| a.fail_dynamic_table(&p.name("CLEAN"), ERROR),
        mend: |a, p| a.mend_dynamic_table(&p.name("CLEAN")).resume_dynamic_table(&p.name("CLEAN")),
        shows: |a, p, since| refreshes(a, p.name("CLEAN"), since, "FAILED") > 0 },
    Kind { name: "dynamic table suspended and forgotten", tier: Tier::Show, root: "FACTS", shows: at_once, wait: GRACE,
        cause: |a, p| a.suspend_dynamic_table(&p.name("FACTS")), mend: |a, p| a.resume_dynamic_table(&p.name("FACTS")) },
    Kind { name: "dynamic table lags", tier: Tier::Show, root: "FACTS", wait: HOLD,
        cause: |a, p| a.set_refresh_duration(&p.name("FACTS"), minutes(40)), mend: |a, p| a.set_refresh_duration(&p.name("FACTS"), USUAL_REFRESH),
        shows: |a, p, _| a.dynamic_table_lag(&p.name("FACTS")) > minutes(11) },
    Kind { name: "dynamic table reinitialized", tier: Tier::History, root: "FACTS", wait: 0,
        cause: |a, p| a.reinitialize(&p.name("FACTS")), mend: |a, _| a,
        shows: |a, p, since| refreshes(a, p.name("FACTS"), since, "REINITIALIZE") > 0 },
    Kind { name: "dynamic table refreshes slowly", tier: Tier::History, root: "LIVE", wait: 0,
        cause: |a, p| a.set_refresh_duration(&p.name("LIVE"), SignedDuration::from_secs(55)),
        mend: |a, p| a.set_refresh_duration(&p.name("LIVE"), USUAL_REFRESH),
        shows: |a, p, since| refreshes(a, p.name("LIVE"), since + SignedDuration::from_secs(45), "INCREMENTAL") >= 2 },
    Kind { name: "dynamic table falls to full refresh", tier: Tier::Show, root: "MART", shows: at_once, wait: 0,
        cause: |a, p| a.set_refresh_mode(&p.name("MART"), RefreshMode::AutoFellToFull),
        mend: |a, p| a.set_refresh_mode(&p.name("MART"), RefreshMode::Incremental) },
    Kind { name: "pipe stops", tier: Tier::Show, root: "PIPE", shows: at_once, wait: 0,
        cause: |a, p| a.stop_pipe(&p.name("PIPE"), "STOPPED_STAGE_DROPPED"), mend: |a, p| a.mend_pipe(&p.name("PIPE")) },
    Kind { name: "pipe fails to load", tier: Tier::History, root: "PIPE", shows: at_once, wait: 0,
        cause: |a, p| a.fail_loads(&p.name("PIPE"), ERROR), mend: |a, p| a.mend_pipe(&p.name("PIPE")) },
    Kind { name: "pipe backs up", tier: Tier::Show, root: "PIPE", shows: at_once, wait: 15 + HOLD,
        cause: |a, p| a.clog_pipe(&p.name("PIPE")), mend: |a, p| a.mend_pipe(&p.name("PIPE")) },
    Kind { name: "channel breaks", tier: Tier::Show, root: "WEB", shows: at_once, wait: 0,
        cause: |a, p| a.break_channel(&p.name("CLICKS"), "WEB", "ERR_CHANNEL_MUST_BE_REOPENED"), mend: |a, p| a.mend_channel(&p.name("CLICKS"), "WEB") },
    Kind { name: "channel rejects rows", tier: Tier::Show, root: "WEB", shows: at_once, wait: 0,
        cause: |a, p| a.reject_rows(&p.name("CLICKS"), "WEB", ERROR), mend: |a, p| a.mend_channel(&p.name("CLICKS"), "WEB") },
    Kind { name: "channel slows", tier: Tier::Show, root: "WEB", shows: at_once, wait: 0,
        cause: |a, p| a.slow_channel(&p.name("CLICKS"), "WEB", minutes(2)), mend: |a, p| a.mend_channel(&p.name("CLICKS"), "WEB") },
    Kind { name: "table emptied", tier: Tier::Freshness, root: "RATES", shows: at_once, wait: 0,
        cause: |a, p| a.stop_feed(&p.name("RATES")).truncate(&p.name("RATES")), mend: |a, p| a.resume_feed(&p.name("RATES")) },
    Kind { name: "feed stops", tier: Tier::Freshness, root: "RATES", wait: 0,
        cause: |a, p| a.stop_feed(&p.name("RATES")), mend: |a, p| a.resume_feed(&p.name("RATES")),
        shows: |a, p, _| a.newest_row(&p.name("RATES")).is_some_and(|newest| a.now() > newest + minutes(STALE_AFTER_MINUTES)) },
    Kind { name: "grant revoked", tier: Tier::Show, root: "", shows: at_once, wait: 0,
        cause: |a, _| a.revoke_all(Objects::Channel, "DB"), mend: |a, _| a.grant("DB") },
    // The third failed poll is two intervals after the first.
    Kind { name: "Snowflake is down", tier: Tier::Show, root: "", shows: at_once, wait: 2,
        cause: |a, _| outage(a, true), mend: |a, _| outage(a, false) },
];
