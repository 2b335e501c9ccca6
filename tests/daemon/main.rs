//! The real binary against the simulator.

#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../support/person.rs"]
mod person;
#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../support/prometheus.rs"]
mod prometheus;
#[path = "../support/rig.rs"]
mod rig;

mod accounts;
mod alerting;
mod commands;
mod cost;
mod counting;
mod defaults;
mod dismissals;
mod expectations;
mod first_contact;
mod first_use;
mod fixes;
mod freshness;
mod grants;
mod incidents;
mod load;
mod outages;
mod pager;
mod quiet_failures;
mod replay;
mod restarts;
mod scale;
mod scenarios;
mod series;
mod signs;
mod tables;
