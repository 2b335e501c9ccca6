//! A task's latest runs, and how long its runs took on each of its last days.

use frostwatch_core::base::{Span, Time, counted, median};
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::kinds::task::runs::{Run, RunState, Runs};
use frostwatch_core::model::{Log, Object, ObjectId};

use super::chart::{BOTTOM, Chart, LEFT, PLOT_HEIGHT, RIGHT, rectangle};
use super::mark::Mark;
use crate::export::View;

pub fn all(view: &View, id: &ObjectId) -> Vec<Chart> {
    let log = view.snapshot.part::<Log<Runs>>();
    let known = log
        .get(&id.name)
        .zip(log.as_of())
        .filter(|_| id.kind == Task::KIND);
    let charts = known.map(|(runs, read_at)| [recent(runs, read_at), by_day(runs)]);
    charts.into_iter().flatten().flatten().collect()
}

fn recent(summary: &Runs, read_at: Time) -> Option<Chart> {
    let running = summary
        .unfinished
        .iter()
        .rev()
        .filter(|run| run.started().is_some());
    let runs: Vec<&Run> = summary.recent.iter().chain(running).collect();
    let (first, last) = (runs.first()?, runs.last()?);
    let lengths = |run: &Run| {
        let so_far = run
            .started()
            .filter(|_| !run.has_ended())
            .map(|started| (read_at - started).max(Span::ZERO));
        (
            run.wait().unwrap_or_default(),
            run.duration().or(so_far).unwrap_or_default(),
        )
    };
    let failed = runs.iter().filter(|run| run.state.is_failure()).count();
    let (wait, duration) = lengths(last);
    let caption = format!(
        "{failed} of {} failed. The latest waited {wait} and ran for {duration}.",
        runs.len()
    );
    let mut chart = Chart::new("Recent runs", caption, PLOT_HEIGHT);
    chart.legend = &[
        ("waited", '■', "waited"),
        ("healthy", '■', "succeeded"),
        ("critical", '✕', "failed"),
        ("info", '●', "running or cancelled"),
    ];
    let longest = runs
        .iter()
        .map(|run| lengths(run))
        .map(|(wait, duration)| wait + duration)
        .max()?;
    let y = chart.axes(longest, first.scheduled, last.scheduled);
    let slot = (RIGHT - LEFT) / runs.len() as f64;
    let width = (slot * 0.64).min(36.0);
    for (index, run) in runs.into_iter().enumerate() {
        let (wait, duration) = lengths(run);
        let mark = match run.state {
            RunState::Succeeded => Mark::Healthy,
            state if state.is_failure() => Mark::Critical,
            _ => Mark::Info,
        };
        let (middle, top) = (
            LEFT + slot * (index as f64 + 0.5),
            y(wait + duration).min(y(wait) - 2.0),
        );
        let tooltip = format!(
            "{}: {}, waited {wait}, ran for {duration}",
            run.scheduled, run.state
        );
        chart.draw(
            "bar waited",
            rectangle(middle - width / 2.0, y(wait), width, BOTTOM),
            &tooltip,
        );
        chart.draw(
            format!("bar {mark}"),
            rectangle(middle - width / 2.0, top, width, y(wait)),
            tooltip,
        );
        if mark != Mark::Healthy {
            chart
                .labels
                .push((mark.as_str(), middle, top - 5.0, mark.symbol().into()));
        }
    }
    Some(chart)
}

/// Each bar has its value over it, since a phone shows no tooltip.
fn by_day(runs: &Runs) -> Option<Chart> {
    let days = Vec::from_iter(runs.days.iter().copied());
    let (first, last) = (days.first()?, days.last().filter(|_| days.len() > 1)?);
    let usual = median(days.iter().map(|day| day.mean()))?;
    let caption = format!(
        "A good run usually takes {usual}. On its latest day, they took {} on average.",
        last.mean()
    );
    let mut chart = Chart::new("Duration by day", caption, PLOT_HEIGHT);
    chart.legend = &[("healthy", '■', "average"), ("info", '┅', "usual")];
    let highest = days.iter().map(|day| day.mean()).max()?;
    let y = chart.axes(highest, first.start(), last.start());
    let slot = (RIGHT - LEFT) / days.len() as f64;
    let width = (slot * 0.64).min(36.0);
    for (index, day) in days.iter().enumerate() {
        let (middle, top) = (
            LEFT + slot * (index as f64 + 0.5),
            y(day.mean()).min(BOTTOM - 2.0),
        );
        let tooltip = format!(
            "From {}: {}, the longest {}",
            day.start(),
            counted(day.runs(), "good run"),
            day.longest()
        );
        chart.draw(
            "bar healthy",
            rectangle(middle - width / 2.0, top, width, BOTTOM),
            tooltip,
        );
        chart
            .labels
            .push(("value", middle, top - 5.0, in_few_letters(day.mean())));
    }
    chart.draw(
        "line target info",
        format!("M{LEFT} {:.1}H{RIGHT}", y(usual)),
        format!("Usually {usual}"),
    );
    Some(chart)
}

fn in_few_letters(span: Span) -> String {
    match span.as_seconds() {
        seconds @ ..99.5 => format!("{seconds:.0}s"),
        seconds @ ..5970.0 => format!("{:.0}m", seconds / 60.0),
        seconds => format!("{:.1}h", seconds / 3600.0),
    }
}
