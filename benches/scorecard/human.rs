//! Faults during which people do something that is no fix, and faults that come back.

use frostwatch_sim::Account;

use crate::account::Pipeline;
use crate::faults::{Cause, ERROR, Fault, Reach, repair_all_but_merge, repair_zone};
use crate::rig::minutes;

type Action = fn(&mut Account, Pipeline) -> &mut Account;

fn after(account: &mut Account, delay: i64, pipeline: Pipeline, action: Action) -> &mut Account {
    let at = account.now() + minutes(delay);
    account.at(at, move |account| _ = action(account, pipeline))
}

fn fail_merge(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.fail_task(&pipeline.name("MERGE"), ERROR)
}

fn resume_merge(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.resume_task(&pipeline.name("MERGE"))
}

fn repair_merge(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    resume_merge(account.repair_task(&pipeline.name("MERGE")), pipeline)
}

fn fail_clean(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.fail_dynamic_table(&pipeline.name("CLEAN"), ERROR)
}

fn resume_clean(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.resume_dynamic_table(&pipeline.name("CLEAN"))
}

fn repair_clean(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    resume_clean(
        account.repair_dynamic_table(&pipeline.name("CLEAN")),
        pipeline,
    )
}

fn deploy_failing_report(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account
        .add_task(pipeline.report())
        .fail_task(&pipeline.name("REPORT"), ERROR)
}

fn spend_quota(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.spend_credits(&pipeline.zone().monitor(), 100.0, 0.0)
}

fn raise_quota(account: &mut Account, pipeline: Pipeline) -> &mut Account {
    account.spend_credits(&pipeline.zone().monitor(), 0.0, 0.0)
}

const EMPTIED: Fault = Fault {
    cause: Cause::Object("RATES"),
    begin: |a, p| a.stop_feed(&p.name("RATES")).truncate(&p.name("RATES")),
    repair: |a, p| a.resume_feed(&p.name("RATES")),
    lasts: 45,
    ..Fault::CRITICAL
};

const QUOTA_SPENT: Fault = Fault {
    reach: Reach::Zone,
    cause: Cause::Shared(|zone| zone.monitor()),
    begin: spend_quota,
    ..Fault::CRITICAL
};

pub const FAULTS: &[Fault] = &[
    Fault {
        name: "failing task deployed again without a fix",
        cause: Cause::Object("REPORT"),
        begin: |a, p| {
            a.fail_task(&p.name("REPORT"), ERROR);
            after(a, 35, p, deploy_failing_report);
            after(a, 70, p, deploy_failing_report)
        },
        repair: |a, p| a.add_task(p.report()),
        ..Fault::CRITICAL
    },
    Fault {
        name: "task resumed without a fix",
        cause: Cause::Object("MERGE"),
        begin: |a, p| after(fail_merge(a, p), 65, p, resume_merge),
        repair: repair_merge,
        ..Fault::CRITICAL
    },
    Fault {
        name: "dynamic table resumed without a fix",
        cause: Cause::Object("CLEAN"),
        begin: |a, p| after(fail_clean(a, p), 55, p, resume_clean),
        repair: repair_clean,
        ..Fault::CRITICAL
    },
    Fault {
        name: "failing task hidden for a while",
        cause: Cause::Object("MERGE"),
        begin: |a, p| {
            after(a, 35, p, |a, p| a.revoke(&p.name("MERGE")));
            after(a, 80, p, |a, p| a.grant(&p.name("MERGE")));
            fail_merge(a, p)
        },
        repair: repair_merge,
        ..Fault::CRITICAL
    },
    Fault {
        name: "stopped pipe hidden for a while",
        cause: Cause::Object("PIPE"),
        begin: |a, p| {
            after(a, 35, p, |a, p| a.revoke(&p.name("PIPE")));
            after(a, 80, p, |a, p| a.grant(&p.name("PIPE")));
            a.stop_pipe(&p.name("PIPE"), "STOPPED_STAGE_DROPPED")
        },
        repair: |a, p| a.repair_pipe(&p.name("PIPE")),
        ..Fault::CRITICAL
    },
    Fault {
        name: "failing task dismissed",
        cause: Cause::Object("MERGE"),
        begin: fail_merge,
        lasts: 60,
        is_dismissed: true,
        sequels: &[(
            75,
            Fault {
                name: "dismissed task resumed, and fails again",
                cause: Cause::Object("MERGE"),
                begin: resume_merge,
                repair: repair_merge,
                lasts: 45,
                ..Fault::CRITICAL
            },
        )],
        ..Fault::CRITICAL
    },
    Fault {
        name: "table emptied for the first time",
        sequels: &[(
            70,
            Fault {
                name: "table emptied for the second time",
                ..EMPTIED
            },
        )],
        ..EMPTIED
    },
    Fault {
        name: "quota spent, and one task forgotten in the repair",
        repair: |a, p| {
            let others = p.zone().pipelines().filter(|other| *other != p);
            let a = others.fold(raise_quota(a, p), resume_merge);
            p.zone().pipelines().fold(a, repair_all_but_merge)
        },
        sequels: &[
            (
                100,
                Fault {
                    name: "task left suspended after a spent quota",
                    cause: Cause::Object("MERGE"),
                    lasts: 170,
                    ..Fault::CRITICAL
                },
            ),
            (
                170,
                Fault {
                    name: "quota spent again",
                    repair: |a, p| repair_zone(raise_quota(a, p), p),
                    ..QUOTA_SPENT
                },
            ),
        ],
        ..QUOTA_SPENT
    },
];
