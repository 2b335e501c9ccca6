//! What can go wrong: how each fault begins and is repaired, and what a page must name.

use frostwatch_sim::{Account, Kind as Objects, Stream};
use jiff::SignedDuration;

use crate::account::{LANDING_TABLES, Pipeline, Zone};
use crate::rig::minutes;

pub const FLAPPING: &str = "task flaps";
pub const ERROR: &str = "Numeric value 'n/a' is not recognized";
const NO_EXECUTE: &str =
    "Cannot execute task, EXECUTE TASK privilege must be granted to owner role";
const NO_COLUMN: &str =
    "SQL compilation error: error line 1 at position 7 invalid identifier 'TAX'";
const NO_FUNCTION: &str = "SQL compilation error: Unknown function TIDY";
const USUAL_RUN: SignedDuration = SignedDuration::from_secs(20);
const USUAL_REFRESH: SignedDuration = SignedDuration::from_secs(4);

#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Pipeline,
    Zone,
    Account,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// One of the pipeline's.
    Object(&'static str),
    /// Words that only a page with the true cause has.
    Shared(fn(Zone) -> String),
    Account,
}

pub struct Fault {
    pub name: &'static str,
    pub reach: Reach,
    pub cause: Cause,
    pub begin: fn(&mut Account, Pipeline) -> &mut Account,
    pub repair: fn(&mut Account, Pipeline) -> &mut Account,
    /// Minutes from the beginning to the repair.
    pub lasts: i64,
    /// By its runbook it is critical before it is repaired, so a warning alone misses it.
    pub is_critical: bool,
    /// In place of the repair, a person dismisses its incident.
    pub is_dismissed: bool,
    /// Faults that follow from it, each with the minutes from this one's beginning to its own.
    pub sequels: &'static [(i64, Fault)],
}

impl Fault {
    pub const WARNING: Self = Self {
        name: "",
        reach: Reach::Pipeline,
        cause: Cause::Account,
        begin: |account, _| account,
        repair: |account, _| account,
        lasts: 100,
        is_critical: false,
        is_dismissed: false,
        sequels: &[],
    };
    pub const CRITICAL: Self = Self {
        is_critical: true,
        ..Self::WARNING
    };
}

/// The part of a pipeline that an object is in. A fault in one part does not touch another.
pub fn branch(object: &str) -> &'static str {
    match object {
        "REPORT" => "report",
        "WEB" | "CLICKS" | "LIVE" => "clicks",
        "RATES" | "FORGOTTEN" => "rates",
        "EXPORTS" | "EXPORT_STREAM" | "ARCHIVE" | "HISTORY" => "exports",
        _ => "orders",
    }
}

fn outage(account: &mut Account, is_down: bool) -> &mut Account {
    account.faults().outage(is_down);
    account
}

/// It fails for 20 minutes in each 40, until it is repaired.
fn flap(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    for start in [0, 40, 80] {
        let at = account.now() + minutes(start);
        account.at(at, move |account| {
            _ = account.fail_next_runs(&pipeline.name("REPORT"), 4, ERROR)
        });
    }
    account
}

fn fail_each<'a>(
    account: &'a mut Account,
    one: Pipeline,
    task: &str,
    error: &str,
) -> &'a mut Account {
    one.zone().pipelines().fold(account, |account, pipeline| {
        account.fail_task(&pipeline.name(task), error)
    })
}

fn deploy(account: &mut Account, one: Pipeline) -> &mut Account {
    for (pipeline, minute) in one.zone().pipelines().zip((0..).step_by(3)) {
        let at = account.now() + minutes(minute);
        account.at(at, move |account| {
            _ = account.suspend_task(&pipeline.name("MERGE"))
        });
    }
    account
}

/// Something done to the object of that name.
type Step = for<'a> fn(&'a mut Account, &str) -> &'a mut Account;

fn each_landing(account: &mut Account, one: Pipeline, step: Step) -> &mut Account {
    LANDING_TABLES.iter().fold(account, |account, table| {
        step(account, &one.zone().landing(table))
    })
}

fn repair_reports(account: &mut Account, one: Pipeline) -> &mut Account {
    let reports = one
        .zone()
        .pipelines()
        .map(|pipeline| pipeline.name("REPORT"));
    reports.fold(account, |account, task| {
        account.repair_task(&task).resume_task(&task)
    })
}

pub fn repair_all_but_merge(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    for task in ["SUMMARIZE", "ARCHIVE"].map(|task| pipeline.name(task)) {
        account.repair_task(&task).resume_task(&task);
    }
    for table in ["CLEAN", "FACTS", "MART", "LIVE"] {
        account.resume_dynamic_table(&pipeline.name(table));
    }
    account
}

pub fn repair_zone(account: &mut Account, one: Pipeline) -> &mut Account {
    one.zone().pipelines().fold(account, |account, pipeline| {
        let merge = pipeline.name("MERGE");
        repair_all_but_merge(account, pipeline)
            .repair_task(&merge)
            .resume_task(&merge)
    })
}

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "source of a stream replaced",
        cause: Cause::Object("EXPORT_STREAM"),
        begin: |a, p| a.add_table(p.exports()),
        repair: |a, p| {
            a.recreate_stream(&p.name("EXPORT_STREAM"))
                .resume_task(&p.name("ARCHIVE"))
        },
        ..Fault::CRITICAL
    },
    Fault {
        name: "stream invalid",
        cause: Cause::Object("CHANGES"),
        begin: |a, p| {
            a.invalidate_stream(
                &p.name("CHANGES"),
                "Change tracking is not enabled on the base table",
            )
        },
        repair: |a, p| {
            a.recreate_stream(&p.name("CHANGES"))
                .resume_task(&p.name("MERGE"))
        },
        ..Fault::CRITICAL
    },
    Fault {
        name: "stream left unconsumed",
        cause: Cause::Object("FORGOTTEN"),
        begin: |a, p| {
            a.add_stream(
                Stream::new(&p.name("FORGOTTEN"), "RATES")
                    .unconsumed_for(minutes(13 * 24 * 60 + 60)),
            )
        },
        repair: |a, p| a.drop(&p.name("FORGOTTEN")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "task suspended by Snowflake",
        cause: Cause::Object("MERGE"),
        begin: |a, p| a.suspend_task_because(&p.name("MERGE"), "GRANT_OWNERSHIP"),
        repair: |a, p| a.resume_task(&p.name("MERGE")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "task suspended and forgotten",
        cause: Cause::Object("MERGE"),
        begin: |a, p| a.suspend_task(&p.name("MERGE")),
        repair: |a, p| a.resume_task(&p.name("MERGE")),
        ..Fault::WARNING
    },
    Fault {
        name: "root task fails until it suspends itself",
        cause: Cause::Object("MERGE"),
        begin: |a, p| a.fail_task(&p.name("MERGE"), ERROR),
        repair: |a, p| {
            a.repair_task(&p.name("MERGE"))
                .resume_task(&p.name("MERGE"))
        },
        ..Fault::CRITICAL
    },
    Fault {
        name: "child task fails until its root is suspended",
        cause: Cause::Object("SUMMARIZE"),
        begin: |a, p| a.fail_task(&p.name("SUMMARIZE"), ERROR),
        repair: |a, p| {
            a.repair_task(&p.name("SUMMARIZE"))
                .resume_task(&p.name("MERGE"))
        },
        ..Fault::CRITICAL
    },
    Fault {
        name: "task hangs",
        cause: Cause::Object("REPORT"),
        begin: |a, p| a.hang_task(&p.name("REPORT")),
        repair: |a, p| a.repair_task(&p.name("REPORT")),
        ..Fault::WARNING
    },
    Fault {
        name: "task is no longer scheduled",
        cause: Cause::Object("REPORT"),
        begin: |a, p| a.stall_task(&p.name("REPORT")),
        repair: |a, p| a.repair_task(&p.name("REPORT")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "task outlasts its schedule",
        cause: Cause::Object("REPORT"),
        begin: |a, p| a.set_task_duration(&p.name("REPORT"), minutes(7)),
        repair: |a, p| a.set_task_duration(&p.name("REPORT"), USUAL_RUN),
        ..Fault::WARNING
    },
    Fault {
        name: "task queues",
        cause: Cause::Object("REPORT"),
        begin: |a, p| a.overload_warehouse(&p.report_warehouse(), minutes(3)),
        repair: |a, p| a.repair_warehouse(&p.report_warehouse()),
        ..Fault::WARNING
    },
    Fault {
        name: "task dropped",
        cause: Cause::Object("REPORT"),
        begin: |a, p| a.drop(&p.name("REPORT")),
        repair: |a, p| a.add_task(p.report()),
        ..Fault::CRITICAL
    },
    Fault {
        name: "dynamic table fails until it suspends itself",
        cause: Cause::Object("CLEAN"),
        begin: |a, p| a.fail_dynamic_table(&p.name("CLEAN"), ERROR),
        repair: |a, p| {
            a.repair_dynamic_table(&p.name("CLEAN"))
                .resume_dynamic_table(&p.name("CLEAN"))
        },
        ..Fault::CRITICAL
    },
    Fault {
        name: "dynamic table suspended and forgotten",
        cause: Cause::Object("FACTS"),
        begin: |a, p| a.suspend_dynamic_table(&p.name("FACTS")),
        repair: |a, p| a.resume_dynamic_table(&p.name("FACTS")),
        ..Fault::WARNING
    },
    Fault {
        name: "dynamic table lags",
        cause: Cause::Object("FACTS"),
        begin: |a, p| a.set_refresh_duration(&p.name("FACTS"), minutes(40)),
        repair: |a, p| a.set_refresh_duration(&p.name("FACTS"), USUAL_REFRESH),
        ..Fault::CRITICAL
    },
    Fault {
        name: "dynamic table reinitialized",
        cause: Cause::Object("FACTS"),
        begin: |a, p| a.reinitialize(&p.name("FACTS")),
        ..Fault::WARNING
    },
    Fault {
        name: "dynamic table refreshes slowly",
        cause: Cause::Object("LIVE"),
        begin: |a, p| a.set_refresh_duration(&p.name("LIVE"), SignedDuration::from_secs(55)),
        repair: |a, p| a.set_refresh_duration(&p.name("LIVE"), USUAL_REFRESH),
        ..Fault::WARNING
    },
    Fault {
        name: "pipe stops",
        cause: Cause::Object("PIPE"),
        begin: |a, p| a.stop_pipe(&p.name("PIPE"), "STOPPED_STAGE_DROPPED"),
        repair: |a, p| a.repair_pipe(&p.name("PIPE")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "pipe fails to load",
        cause: Cause::Object("PIPE"),
        begin: |a, p| a.fail_loads(&p.name("PIPE"), ERROR),
        repair: |a, p| a.repair_pipe(&p.name("PIPE")),
        ..Fault::WARNING
    },
    Fault {
        name: "pipe backs up",
        cause: Cause::Object("PIPE"),
        begin: |a, p| a.clog_pipe(&p.name("PIPE")),
        repair: |a, p| a.repair_pipe(&p.name("PIPE")),
        ..Fault::WARNING
    },
    Fault {
        name: "channel breaks",
        cause: Cause::Object("WEB"),
        begin: |a, p| a.break_channel(&p.name("CLICKS"), "WEB", "ERR_CHANNEL_MUST_BE_REOPENED"),
        repair: |a, p| a.repair_channel(&p.name("CLICKS"), "WEB"),
        ..Fault::CRITICAL
    },
    Fault {
        name: "channel rejects rows",
        cause: Cause::Object("WEB"),
        begin: |a, p| a.reject_rows(&p.name("CLICKS"), "WEB", ERROR),
        repair: |a, p| a.repair_channel(&p.name("CLICKS"), "WEB"),
        ..Fault::WARNING
    },
    Fault {
        name: "channel slows",
        cause: Cause::Object("WEB"),
        begin: |a, p| a.slow_channel(&p.name("CLICKS"), "WEB", minutes(2)),
        repair: |a, p| a.repair_channel(&p.name("CLICKS"), "WEB"),
        ..Fault::WARNING
    },
    Fault {
        name: "table emptied",
        cause: Cause::Object("RATES"),
        begin: |a, p| a.stop_feed(&p.name("RATES")).truncate(&p.name("RATES")),
        repair: |a, p| a.resume_feed(&p.name("RATES")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "feed stops",
        cause: Cause::Object("RATES"),
        begin: |a, p| a.stop_feed(&p.name("RATES")),
        repair: |a, p| a.resume_feed(&p.name("RATES")),
        ..Fault::WARNING
    },
    Fault {
        name: "grant revoked",
        reach: Reach::Account,
        cause: Cause::Account,
        begin: |a, _| a.revoke_all(Objects::Stream, "DB"),
        repair: |a, _| a.grant("DB"),
        // What vanishes for under an hour raises nothing.
        lasts: 75,
        ..Fault::WARNING
    },
    Fault {
        name: "Snowflake is down",
        reach: Reach::Account,
        cause: Cause::Account,
        begin: |a, _| outage(a, true),
        repair: |a, _| outage(a, false),
        lasts: 8,
        ..Fault::CRITICAL
    },
    Fault {
        name: "task flaps",
        cause: Cause::Object("REPORT"),
        begin: flap,
        repair: |a, p| a.repair_task(&p.name("REPORT")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "quota spent",
        reach: Reach::Zone,
        cause: Cause::Shared(|zone| zone.monitor()),
        begin: |a, p| a.spend_credits(&p.zone().monitor(), 100.0, 0.0),
        repair: |a, p| repair_zone(a.spend_credits(&p.zone().monitor(), 0.0, 0.0), p),
        ..Fault::CRITICAL
    },
    Fault {
        name: "warehouse does not resume",
        reach: Reach::Zone,
        cause: Cause::Shared(|zone| zone.warehouse()),
        begin: |a, p| a.set_auto_resume(&p.zone().warehouse(), false),
        repair: |a, p| repair_zone(a.set_auto_resume(&p.zone().warehouse(), true), p),
        ..Fault::CRITICAL
    },
    Fault {
        name: "warehouse overloaded",
        reach: Reach::Zone,
        cause: Cause::Shared(|zone| zone.warehouse()),
        begin: |a, p| a.overload_warehouse(&p.zone().warehouse(), minutes(3)),
        repair: |a, p| a.repair_warehouse(&p.zone().warehouse()),
        ..Fault::WARNING
    },
    Fault {
        name: "role loses a privilege",
        reach: Reach::Zone,
        cause: Cause::Shared(|_| "PIPELINES".to_owned()),
        begin: |a, p| fail_each(a, p, "MERGE", NO_EXECUTE),
        repair: repair_zone,
        ..Fault::CRITICAL
    },
    Fault {
        name: "column dropped",
        reach: Reach::Zone,
        cause: Cause::Shared(|_| LANDING_TABLES[0].to_owned()),
        begin: |a, p| fail_each(a, p, "REPORT", NO_COLUMN),
        repair: repair_reports,
        ..Fault::CRITICAL
    },
    Fault {
        name: "function dropped",
        reach: Reach::Zone,
        cause: Cause::Shared(|_| "TIDY".to_owned()),
        begin: |a, p| fail_each(a, p, "SUMMARIZE", NO_FUNCTION),
        repair: repair_zone,
        ..Fault::CRITICAL
    },
    Fault {
        name: "deployment left unfinished",
        reach: Reach::Zone,
        cause: Cause::Shared(|_| "people stopped".to_owned()),
        begin: deploy,
        repair: repair_zone,
        ..Fault::WARNING
    },
    Fault {
        name: "loader stops",
        reach: Reach::Zone,
        cause: Cause::Shared(|zone| format!("DB.{}", zone.schema())),
        begin: |a, p| each_landing(a, p, Account::stop_feed),
        repair: |a, p| each_landing(a, p, Account::resume_feed),
        ..Fault::WARNING
    },
];
