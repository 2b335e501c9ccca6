//! What was learned of a table: its loads against the expected band, and when the next is due.

use frostwatch_core::base::{Span, Time, grouped};
use frostwatch_core::kinds::table::learning::{Due, Learner, RecentLoad, State};
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, ObjectId};

use super::chart::{BOTTOM, Chart, LEFT, PLOT_HEIGHT, RIGHT, TOP, rectangle, share};
use super::doubt;
use super::mark::Mark;
use crate::export::View;

const LOOK_BACK: Span = Span::days(28);
/// More would be too thin to tell apart on a phone.
const MAX_LOADS: usize = 72;
/// The top of a band can be many times its middle. It is cut off, so that the loads stay large enough to read.
const HEADROOM: f64 = 1.25;

pub fn of(view: &View, id: &ObjectId) -> Option<Chart> {
    let tables = view.snapshot.part::<Tables>();
    let table = tables
        .get_plain(&id.name)
        .filter(|_| id.kind == Kind::TABLE)?;
    let (learner, seen_at) = (&*table.learner, table.header.seen_at);
    let due = learner.next_due(&view.account.policy.of(table).holidays);
    let caption = match doubt::about_listing(view, id) {
        Some(_) => format!("{} Loads since {seen_at} are not known.", lesson(learner)),
        None => format!("{}{}", lesson(learner), next_load(due, seen_at)),
    };
    let caption = match learner.last_load_seen().is_none() && learner.last_load().is_some() {
        true => format!(
            "{caption} The last hours before {} were not observed.",
            learner.watched_from()
        ),
        false => caption,
    };
    let loads = learner.recent_loads(seen_at - LOOK_BACK);
    let loads = &loads[loads.len().saturating_sub(MAX_LOADS)..];
    let Some(first) = loads.first() else {
        return Some(Chart::new(
            "Loads",
            caption + " No load has been seen.",
            0.0,
        ));
    };
    let mut chart = Chart::new("Loads", caption, PLOT_HEIGHT);
    chart.legend = &[
        ("healthy", '■', "rows loaded"),
        ("waited", '■', "expected"),
        ("warning", '▲', "outside the band"),
        ("info", '●', "rows not counted"),
        ("warning", '┅', "next due"),
        ("unknown", '□', "not observed"),
    ];
    let (start, end) = (
        first.at,
        due.map_or(seen_at, |due| due.usually_by.max(seen_at)),
    );
    let highest = |load: &RecentLoad| {
        load.rows
            .unwrap_or(0.0)
            .max(load.band.map_or(0.0, |band| band.usual * HEADROOM))
    };
    let y = axes(
        &mut chart,
        loads.iter().map(highest).fold(1.0, f64::max),
        start,
        end,
    );
    let closest = loads.windows(2).map(|pair| pair[1].at - pair[0].at).min();
    let width =
        ((RIGHT - LEFT) * share(closest.unwrap_or(Span::HOUR), end - start) * 0.9).clamp(2.0, 16.0);
    let x =
        |time: Time| LEFT + width / 2.0 + (RIGHT - LEFT - width) * share(time - start, end - start);
    for unseen in learner.unseen(start) {
        let (left, right) = (x(unseen.start), x(unseen.end));
        let tooltip = format!("Not observed from {} to {}", unseen.start, unseen.end);
        chart.draw(
            "bar unseen unknown",
            rectangle(left, TOP, right - left, BOTTOM),
            tooltip,
        );
    }
    for load in loads {
        draw_load(&mut chart, load, x(load.at), width, &y);
    }
    if let Some(due) = due {
        let line = format!("M{:.1} {TOP}V{BOTTOM}", x(due.usually_by));
        chart.draw(
            "line target warning",
            line,
            format!("Due by {}", due.usually_by),
        );
    }
    Some(chart)
}

fn lesson(learner: &Learner) -> String {
    let observed = learner.observed_for();
    match (learner.state(), learner.expectation()) {
        (State::Watched, Some(expectation)) => format!("Watched: {expectation}."),
        (State::Watched, None) => "Watched.".to_owned(),
        (State::Learning, _) => {
            format!("Still learning, after {observed}. No pattern is known yet.")
        }
        (State::WithoutPattern, _) => {
            format!("Without a pattern, after {observed}. Only a freshness check can call it late.")
        }
    }
}

fn next_load(due: Option<Due>, now: Time) -> String {
    match due.map(|due| due.usually_by) {
        Some(time) if time < now => format!(" A load was due by {time}, {} ago.", now - time),
        Some(time) => format!(" The next load is due by {time}."),
        None => String::new(),
    }
}

/// Draws the axes, and gives the function from a number of rows to its height.
fn axes(chart: &mut Chart, most: f64, start: Time, end: Time) -> impl Fn(f64) -> f64 + use<> {
    let magnitude = 10_f64.powf((most / 4.0).max(1.0).log10().floor());
    let steps = [1.0, 2.0, 3.0, 5.0].map(|factor| factor * magnitude);
    let step = steps
        .into_iter()
        .find(|step| step * 4.0 >= most)
        .unwrap_or(10.0 * magnitude);
    let (unit, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(unit, _)| step >= *unit)
        .unwrap_or((1.0, ""));
    chart.grid(
        |line| match line {
            0 => "0".to_owned(),
            _ => format!("{}{suffix}", line as f64 * step / unit),
        },
        start,
        end,
    );
    move |rows| BOTTOM - (BOTTOM - TOP) * (rows / (step * 4.0)).clamp(0.0, 1.0)
}

fn draw_load(chart: &mut Chart, load: &RecentLoad, x: f64, width: f64, y: impl Fn(f64) -> f64) {
    let count = |rows: f64| grouped(rows.max(0.0).round() as u64);
    let expected = load.band.map(|band| {
        format!(
            ", where {} to {} were expected",
            count(band.low),
            count(band.high)
        )
    });
    let rows = load.rows.map_or("rows not counted".to_owned(), |rows| {
        format!("about {} rows", count(rows))
    });
    let tooltip = format!("{}: {rows}{}", load.at, expected.unwrap_or_default());
    if let Some(band) = load.band {
        chart.draw(
            "bar band waited",
            rectangle(x - width / 2.0, y(band.high), width, y(band.low)),
            &tooltip,
        );
    }
    let Some(rows) = load.rows else {
        return chart.draw("line dot info", format!("M{x:.1} {BOTTOM}h0"), tooltip);
    };
    let is_unusual = load
        .band
        .is_some_and(|band| rows < band.low || rows > band.high);
    let mark = if is_unusual {
        Mark::Warning
    } else {
        Mark::Healthy
    };
    let top = y(rows).min(BOTTOM - 1.5);
    chart.draw(
        format!("bar load {mark}"),
        rectangle(x - width / 4.0, top, width / 2.0, BOTTOM),
        tooltip,
    );
    if is_unusual {
        chart
            .labels
            .push((mark.as_str(), x, top - 5.0, mark.symbol().into()));
    }
}
