//! Builds snapshots. Objects are healthy until a test changes them, and live in the schema `D.S`.

use std::sync::Arc;

use crate::base::{ObjectName, Span, Time};
use crate::faults::Finding;
use crate::incidents::assess_once;
use crate::kinds::channel::model::{Channel, ChannelStatus};
use crate::kinds::dynamic_table::model::RefreshGraph;
use crate::kinds::dynamic_table::model::{DynamicTable, GraphEntry, Query, TargetLag};
use crate::kinds::dynamic_table::refreshes::{Refresh, RefreshAction, RefreshState, Refreshes};
use crate::kinds::pipe::model::{Loads, Pipe, PipeStatus};
use crate::kinds::stream::model::Stream;
use crate::kinds::table::model::{Newest, Reading, Readings};
use crate::kinds::task::model::{Task, TaskCode};
use crate::kinds::task::runs::{Run, Runs};
use crate::model::{
    Cursor, Failure, FreshnessCheck, Header, Health, Lineage, Listing, Log, Object, Policy, Rule,
    Snapshot, Thresholds,
};
use crate::model::{Disclosure, ObjectId};
use crate::polling;
use crate::signals::{BudgetDelay, Context};
use crate::sql;
use crate::sql::Input;

pub const NOW: Time = Time(1_772_452_800_000);
pub const QUIET: [&str; 0] = [];

pub fn ago(text: &str) -> Time {
    NOW - span(text)
}

pub fn span(text: &str) -> Span {
    text.parse().unwrap()
}

pub fn name(bare: &str) -> ObjectName {
    ObjectName::new("D", "S", bare)
}

fn header(name: ObjectName) -> Header {
    Header {
        has_database_role: false,
        name,
        owner: None,
        created_on: Some(ago("30d")),
        seen_at: NOW,
    }
}

#[derive(Default)]
pub struct World {
    pub streams: Vec<Stream>,
    pub tasks: Vec<Task>,
    pub tables: Vec<DynamicTable>,
    pub pipes: Vec<Pipe>,
    pub channels: Vec<Channel>,
    pub runs: Log<Runs>,
    pub refreshes: Log<Refreshes>,
    pub graph: RefreshGraph,
    pub loads: Loads,
    pub readings: Readings,
    pub checks: Vec<FreshnessCheck>,
    /// Whatever else the snapshot holds.
    pub rest: Snapshot,
    pub rules: Vec<Rule>,
    pub health: Health,
    pub budget_delay: Option<BudgetDelay>,
    pub databases: Vec<String>,
    /// How far SHOW's clock is past `NOW`.
    pub elapsed: Span,
}

fn push<T>(list: &mut Vec<T>, item: T) -> &mut T {
    list.push(item);
    list.last_mut().unwrap()
}

impl World {
    pub fn new() -> Self {
        let mut world = Self::default();
        let cursor = Cursor {
            whole_from: ago("167h"),
            read_to: NOW,
            ..Cursor::default()
        };
        (world.runs.cursor, world.refreshes.cursor, world.graph.as_of) =
            (Some(cursor.clone()), Some(cursor), NOW);
        world
    }

    pub fn stream(&mut self, bare: &str, left: Span) -> &mut Stream {
        let (source, stale, stale_after) = (Some(name("SOURCE")), Some(false), Some(NOW + left));
        push(
            &mut self.streams,
            Stream {
                header: header(name(bare)),
                source,
                stale,
                stale_after,
                ..Stream::default()
            },
        )
    }

    pub fn task(&mut self, bare: &str, schedule: Option<&str>, body: &str) -> &mut Task {
        let code = TaskCode {
            references: sql::references(body, &name(bare)),
            ..TaskCode::default()
        };
        let schedule = schedule.map(|text| Arc::new(text.to_owned().into()));
        self.runs.summaries.entry(name(bare)).or_default();
        push(
            &mut self.tasks,
            Task {
                header: header(name(bare)),
                suspended: Some(false),
                schedule,
                code: code.into(),
                ..Task::default()
            },
        )
    }

    pub fn suspended_task(
        &mut self,
        bare: &str,
        since: &str,
        reason: &str,
        body: &str,
    ) -> &mut Task {
        let task = self.task(bare, Some("5 MINUTE"), body);
        (task.suspended, task.last_suspended_on, task.reason_code) =
            (Some(true), Some(ago(since)), Some(reason.into()));
        task
    }

    /// `S`ucceeded, `F`ailed, s`K`ipped, `C`ancelled, `E`xecuting or `W`aiting. Lower case is a retry.
    pub fn run(&mut self, bare: &str, letter: char, scheduled: Time, wait: Span, takes: Span) {
        use crate::kinds::task::runs::RunState::*;
        let state = [Succeeded, Failed, Skipped, Cancelled, Executing, Scheduled]
            ["SFKCEW".find(letter.to_ascii_uppercase()).unwrap()];
        let started = Some(scheduled + wait).filter(|_| !matches!(state, Skipped | Scheduled));
        let mut run = Run::new(
            scheduled,
            state,
            started,
            started.map(|at| at + takes).filter(|_| state != Executing),
        );
        run.is_retry = letter.is_lowercase();
        let failure = state.is_failed_or_cancelled().then(|| {
            Box::new(Failure {
                at: scheduled,
                error: "boom".into(),
                ..Failure::default()
            })
        });
        let runs = Arc::make_mut(self.runs.summaries.entry(name(bare)).or_default());
        runs.add(run, failure);
        // The collector's count only spares the signal its work when it is low.
        runs.missed = 2;
    }

    /// A task on an interval, whose runs are spelled oldest first. The last was scheduled at `last`.
    pub fn ran(&mut self, bare: &str, every: &str, letters: &str, last: &str) -> &mut Task {
        for (back, letter) in letters.chars().rev().enumerate() {
            self.run(
                bare,
                letter,
                ago(last) - span(every) * back as i64,
                span("2s"),
                span("20s"),
            );
        }
        self.task(bare, Some(every), "SELECT 1")
    }

    pub fn table(
        &mut self,
        bare: &str,
        target: &str,
        lag: &str,
        inputs: &[&str],
    ) -> &mut DynamicTable {
        let inputs = inputs.iter().map(|input| Input {
            name: name(input.trim_start_matches('|')),
            inside_boundary: input.starts_with('|'),
        });
        let table = DynamicTable {
            header: header(name(bare)),
            suspended: Some(false),
            target_lag: target.parse().map_or(
                if target.is_empty() {
                    TargetLag::None
                } else {
                    TargetLag::Downstream
                },
                TargetLag::Fixed,
            ),
            data_time: Some(ago(lag)),
            has_refreshed: true,
            query: Query {
                inputs: Some(inputs.collect()),
                ..Query::default()
            }
            .into(),
            ..DynamicTable::default()
        };
        push(&mut self.tables, table)
    }

    pub fn suspended_table(
        &mut self,
        bare: &str,
        since: &str,
        reason: Option<&str>,
        inputs: &[&str],
    ) -> &mut DynamicTable {
        self.graph.tables.insert(
            name(bare),
            GraphEntry {
                inputs: None,
                reason_code: reason.map(Into::into),
            },
        );
        let table = self.table(bare, "10m", since, inputs);
        (table.suspended, table.last_suspended_on) = (Some(true), Some(ago(since)));
        table
    }

    /// `I`ncremental, `N`o data, `R`einitialized, `F`ailed, `U`pstream failed, the same s`P`elt as failed, `C`ancelled or s`K`ipped, a second apart up to `last`.
    pub fn refreshed(&mut self, bare: &str, letters: &str, last: &str, takes: &str) {
        for (back, letter) in letters.chars().rev().enumerate() {
            let (state, action) = match letter {
                'I' => (RefreshState::Succeeded, RefreshAction::Incremental),
                'N' => (RefreshState::Succeeded, RefreshAction::NoData),
                'R' => (RefreshState::Succeeded, RefreshAction::Reinitialize),
                'C' => (RefreshState::Cancelled, RefreshAction::Incremental),
                'F' | 'P' => (RefreshState::Failed, RefreshAction::Incremental),
                'U' => (RefreshState::UpstreamFailed, RefreshAction::NoData),
                _ => (RefreshState::Skipped, RefreshAction::NoData),
            };
            let at = ago(last) - Span::seconds(back as i64);
            let refresh = Refresh {
                data_time: at,
                ended: at,
                duration: Some(span(takes)),
                state,
                action,
                is_scheduled: true,
            };
            let detail = Box::new(Failure {
                at,
                code: (letter == 'P').then(|| "002753".into()),
                error: "boom".into(),
                query_id: None,
            });
            Arc::make_mut(self.refreshes.summaries.entry(name(bare)).or_default())
                .add(refresh, Some(detail));
        }
    }

    pub fn pipe(&mut self, bare: &str, state: &str) -> &mut PipeStatus {
        let pipe = Pipe {
            header: header(name(bare)),
            target: Some(name("SOURCE")),
            ..Pipe::default()
        };
        push(&mut self.pipes, pipe).status.insert(PipeStatus {
            read_at: NOW,
            state_code: state.into(),
            ..PipeStatus::default()
        })
    }

    pub fn channel(&mut self, bare: &str, code: &str) -> &mut ChannelStatus {
        let channel = Channel {
            header: header(ObjectName::channel("D", "S", bare, "P")),
            table: Some(name("SOURCE")),
            status: None,
        };
        push(&mut self.channels, channel)
            .status
            .insert(ChannelStatus {
                read_at: NOW,
                state_code: Some(code.into()),
                ..Default::default()
            })
    }

    /// A check that warns after 1 h and is critical after 6 h.
    pub fn check(&mut self, bare: &str, newest: Newest) {
        let (warn_after, error_after) = (Some(Span::HOUR), Some(span("6h")));
        self.checks.push(FreshnessCheck {
            table: name(bare),
            key: bare.into(),
            column: Some("LOADED_AT".into()),
            warn_after,
            error_after,
            ..Default::default()
        });
        self.readings.insert(
            bare.into(),
            Reading {
                read_at: NOW,
                newest,
                change_token: None,
            },
        );
    }

    pub fn rule(&mut self, bare: &str) -> &mut Rule {
        push(
            &mut self.rules,
            Rule {
                pattern: format!("D.S.{bare}"),
                ..Rule::default()
            },
        )
    }

    pub fn snapshot(&self) -> Snapshot {
        fn listing<T: Object>(items: &[T], stamp: impl Fn(&mut T)) -> Listing<T> {
            let mut listing = Listing::whole(items.to_vec());
            listing.iter_mut().for_each(stamp);
            listing
        }
        let now = NOW + self.elapsed;
        let mut snapshot = self
            .rest
            .clone()
            .with_objects(listing(&self.streams, |one| one.header.seen_at = now))
            .with_objects(listing(&self.tasks, |one| one.header.seen_at = now))
            .with_objects(listing(&self.tables, |one| one.header.seen_at = now))
            .with_objects(listing(&self.pipes, |_| ()))
            .with_objects(listing(&self.channels, |_| ()))
            .with_part(self.runs.clone())
            .with_part(self.refreshes.clone())
            .with_part(self.graph.clone())
            .with_part(self.loads.clone())
            .with_part(self.readings.clone());
        snapshot.as_of = now;
        snapshot
    }

    /// Learns what a state poll would, if it found the world as it is now.
    pub fn learn(&mut self, before: &Snapshot) {
        let (mut snapshot, now) = (before.clone(), self.snapshot());
        let as_of = Some(now.as_of);
        polling::take_listings(&mut snapshot, now, as_of);
        self.rest = snapshot;
    }

    pub fn with_context<T>(&self, work: impl FnOnce(&Context<'_>) -> T) -> T {
        let (snapshot, policy) = (
            self.snapshot(),
            Policy::new(Thresholds::default(), self.rules.clone()).unwrap(),
        );
        work(&Context {
            snapshot: &snapshot,
            lineage: &Lineage::of(&snapshot),
            policy: &policy,
            checks: &self.checks,
            check_patterns: &[],
            health: &self.health,
            budget_delay: self.budget_delay,
            databases: &self.databases,
            poll: Default::default(),
            checks_by_table: Default::default(),
        })
    }

    fn all_findings(&self) -> Vec<Finding> {
        self.with_context(|context| assess_once(context).0.findings())
    }

    pub fn findings(&self) -> Vec<String> {
        lines(&self.all_findings())
    }

    pub fn finding(&self, bare: &str) -> ShownFinding {
        let mut findings = self.all_findings().into_iter();
        let finding = findings.find(|it| it.id.name.name() == bare).unwrap();
        ShownFinding {
            message: finding.message(Disclosure::Whole),
            fix: finding.fix.to_string(),
            cause: finding.cause,
        }
    }
}

#[derive(Debug)]
pub struct ShownFinding {
    pub message: String,
    pub fix: String,
    pub cause: Option<ObjectId>,
}

/// Each finding as `NAME signal severity`, with ` <- CAUSE` if it has one, in sorted order.
pub fn lines(findings: &[Finding]) -> Vec<String> {
    let line = |finding: &Finding| {
        assert!(
            !finding.text.is_empty() && !finding.fix.is_empty(),
            "{finding:?}"
        );
        let cause = finding
            .cause
            .as_ref()
            .map(|cause| format!(" <- {}", cause.name.name()))
            .unwrap_or_default();
        format!(
            "{} {} {}{cause}",
            finding.id.name.name(),
            finding.signal,
            finding.severity
        )
        .trim()
        .to_owned()
    };
    let mut lines: Vec<String> = findings.iter().map(line).collect();
    lines.sort();
    lines
}
