//! The pages, as headless Chromium shows them.

#[path = "../support/browser.rs"]
mod browser;
#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../daemon/pager.rs"]
mod pager;
#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../support/person.rs"]
mod person;
#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../support/prometheus.rs"]
mod prometheus;
#[allow(dead_code, reason = "other tests use other parts")]
#[path = "../support/rig.rs"]
mod rig;

mod browsing;
mod data;
mod incidents;
mod objects;
mod old_readings;
mod sign_in;
mod site;
mod teams;
