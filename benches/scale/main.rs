//! The scale benchmarks: the real daemon on large simulated accounts, beside other programs that do part of its job.
//!
//! `scripts/benchmark [polls] [scrapes] [exporter] [week] [tables] [statements] [objects=N] [hours=N] [weeks=N]`.
//! docs/performance.md has the method.

#[allow(dead_code, reason = "the tests use other parts")]
#[path = "../../tests/support/rig.rs"]
mod rig;

mod answers;
mod exporter;
mod fleet;
mod polls;
mod process;
mod scrapes;
mod statements;
mod table;
mod tables;
mod week;

use anyhow::{Result, bail};

use crate::fleet::Fleet;
use crate::table::Table;

const PARTS: [&str; 6] = [
    "statements",
    "polls",
    "scrapes",
    "exporter",
    "week",
    "tables",
];
const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
/// At ten times this, the other exporters take many seconds a scrape.
const SIZE_FOR_EXPORTERS: usize = 10_000;
/// By then a task that runs every 10 minutes has a full summary.
const HOURS_OF_AGE: i64 = 16;

struct Plan {
    parts: Vec<String>,
    /// One size for every part, in place of their own.
    objects: Option<usize>,
    hours: i64,
    /// For how long the memory of tables is followed.
    weeks: i64,
}

impl Plan {
    fn of_arguments() -> Result<Self> {
        let mut plan = Self {
            parts: Vec::new(),
            objects: None,
            hours: HOURS_OF_AGE,
            weeks: 8,
        };
        for argument in std::env::args()
            .skip(1)
            .filter(|argument| argument != "--bench")
        {
            match argument
                .split_once('=')
                .map(|(key, value)| (key, value.parse::<u32>()))
            {
                Some(("objects", Ok(count @ 10..))) => plan.objects = Some(count as usize),
                Some(("hours", Ok(count))) => plan.hours = count.into(),
                Some(("weeks", Ok(count))) => plan.weeks = count.into(),
                None if PARTS.contains(&argument.as_str()) => plan.parts.push(argument),
                _ => bail!(
                    "cannot read {argument:?}; give any of {}, objects=N, hours=N and weeks=N",
                    PARTS.join(", ")
                ),
            }
        }
        Ok(plan)
    }

    fn has(&self, part: &str) -> bool {
        self.parts.is_empty() || self.parts.iter().any(|wanted| wanted == part)
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let plan = Plan::of_arguments()?;
    let (mut table, mut costs) = (Table::default(), Vec::new());
    for objects in plan.objects.map_or(SIZES.to_vec(), |objects| vec![objects]) {
        let with_exporters = objects == plan.objects.unwrap_or(SIZE_FOR_EXPORTERS);
        let with_query_exporter = plan.has("exporter") && with_exporters;
        if !(plan.has("polls") || plan.has("scrapes") || with_query_exporter) {
            continue;
        }
        let fleet = Fleet::aged(objects, plan.hours).await;
        if plan.has("polls") {
            costs.push(polls::measure(&fleet, &mut table).await);
        }
        if with_query_exporter {
            exporter::compare(&fleet, &mut table).await;
        }
        if plan.has("scrapes") {
            scrapes::compare(&fleet, with_exporters, &mut table).await;
        }
    }
    polls::growth(&costs, &mut table);
    if plan.has("week") {
        week::measure(plan.objects.unwrap_or(SIZES[0]), &mut table).await;
    }
    if plan.has("tables") {
        tables::measure(plan.objects.unwrap_or(SIZES[1]), plan.weeks, &mut table).await;
    }
    if plan.has("statements") {
        statements::measure(&mut table).await;
    }
    println!("{table}");
    Ok(())
}
