//! An object's recent past or time left, drawn as SVG.

use askama::Template;
use frostwatch_core::base::{Span, Time};
use frostwatch_core::kinds::dynamic_table::model::DynamicTable;
use frostwatch_core::kinds::dynamic_table::refreshes::{RefreshState, Refreshes};
use frostwatch_core::kinds::stream::model::Stream;
use frostwatch_core::kinds::table::model::reading_of;
use frostwatch_core::model::{FreshnessCheck, Log, Object, ObjectId};

use super::doubt;
use super::mark::Mark;
use crate::export::View;

const WIDTH: f64 = 560.0;
pub const LEFT: f64 = 52.0;
pub const RIGHT: f64 = WIDTH - 10.0;
pub const TOP: f64 = 22.0;
pub const BOTTOM: f64 = 162.0;
pub const PLOT_HEIGHT: f64 = BOTTOM + 28.0;

#[derive(Template)]
#[template(path = "chart.html")]
pub struct Chart {
    title: &'static str,
    /// What the picture says, in words.
    caption: String,
    height: f64,
    shapes: Vec<Shape>,
    /// Class, position and text.
    pub labels: Vec<(&'static str, f64, f64, String)>,
    /// Class, symbol and meaning.
    pub legend: &'static [(&'static str, char, &'static str)],
}

struct Shape {
    class: String,
    path: String,
    tooltip: String,
}

pub fn all(view: &View, id: &ObjectId) -> Vec<Chart> {
    let snapshot = &view.snapshot;
    match id.kind {
        Stream::KIND => snapshot
            .get::<Stream>(&id.name)
            .and_then(|it| stream(view, it, id))
            .into_iter()
            .collect(),
        kind if !kind.is_read_by_sql() => Vec::new(),
        _ => {
            let checks = view.checks().iter().filter(|check| check.table == id.name);
            let lag = snapshot
                .get::<DynamicTable>(&id.name)
                .and_then(|table| lag(view, table));
            lag.into_iter()
                .chain(checks.filter_map(|check| freshness(view, check)))
                .collect()
        }
    }
}

impl Chart {
    pub fn new(title: &'static str, caption: String, height: f64) -> Self {
        Self {
            title,
            caption,
            height,
            shapes: Vec::new(),
            labels: Vec::new(),
            legend: &[],
        }
    }

    pub fn draw(&mut self, class: impl Into<String>, path: String, tooltip: impl Into<String>) {
        self.shapes.push(Shape {
            class: class.into(),
            path,
            tooltip: tooltip.into(),
        });
    }

    /// Draws the axes, and gives the function from a length of time to its height.
    pub fn axes(&mut self, largest: Span, first: Time, last: Time) -> impl Fn(Span) -> f64 + use<> {
        let units = [(Span::SECOND, "s"), (Span::MINUTE, "m"), (Span::HOUR, "h")];
        let steps = units
            .into_iter()
            .flat_map(|(unit, name)| [1, 2, 5, 10, 15, 20, 30].map(|count| (count, unit, name)));
        let (count, unit, name) = { steps }
            .find(|(count, unit, _)| *unit * (count * 4) >= largest)
            .unwrap_or((largest.0 / (Span::DAY * 4).0 + 1, Span::DAY, "d"));
        self.grid(|line| format!("{}{name}", count * line), first, last);
        move |span: Span| BOTTOM - (BOTTOM - TOP) * share(span, unit * (count * 4))
    }

    /// Draws five lines, which `label` names from the bottom up, and the times at both ends.
    pub fn grid(&mut self, label: impl Fn(i64) -> String, first: Time, last: Time) {
        for line in 0..=4 {
            let height = BOTTOM - (BOTTOM - TOP) * line as f64 / 4.0;
            self.draw("grid", format!("M{LEFT} {height:.1}H{RIGHT}"), "");
            self.labels
                .push(("end", LEFT - 8.0, height + 4.0, label(line)));
        }
        let clock = |time: Time| time.shown().strftime("%b %-d, %H:%M %Z").to_string();
        self.labels.extend([
            ("start", LEFT, BOTTOM + 22.0, clock(first)),
            ("end", RIGHT, BOTTOM + 22.0, clock(last)),
        ]);
    }
}

pub fn share(part: Span, whole: Span) -> f64 {
    (part.as_seconds() / whole.as_seconds().max(0.001)).clamp(0.0, 1.0)
}

pub fn rectangle(x: f64, top: f64, width: f64, bottom: f64) -> String {
    format!("M{x:.1} {top:.1}h{width:.1}V{bottom:.1}H{x:.1}z")
}

fn lag(view: &View, table: &DynamicTable) -> Option<Chart> {
    let (name, log) = (&table.header.name, view.snapshot.part::<Log<Refreshes>>());
    let recent = &log.get(name)?.recent;
    let (now, lag, data_time) = (table.header.seen_at, table.lag()?, table.data_time?);
    let start = recent.iter().map(|refresh| refresh.ended).min()?;
    let mut points = Vec::new();
    let mut held =
        Some(data_time).filter(|time| recent.iter().all(|refresh| *time < refresh.data_time));
    points.extend(held.map(|held| (start, start - held)));
    for refresh in recent
        .iter()
        .filter(|refresh| refresh.state == RefreshState::Succeeded)
    {
        points.extend(held.map(|held| (refresh.ended, refresh.ended - held)));
        points.push((refresh.ended, refresh.ended - refresh.data_time));
        held = Some(refresh.data_time);
    }
    // Refreshes since history was read are unknown, so the line stops there unless there were none.
    let known_until = if held == Some(data_time) {
        now.max(log.as_of()?)
    } else {
        log.as_of()?
    };
    points.extend(held.map(|held| (known_until, known_until - held)));

    let max_lag = view
        .account
        .policy
        .of_listed(&view.snapshot, &ObjectId::new(DynamicTable::KIND, name))
        .limits
        .max_lag;
    let target = max_lag.or(table.target(&view.lineage));
    let against = target.map_or("with no target".to_owned(), |target| {
        format!("against a target of {target}")
    });
    let mut chart = Chart::new(
        "Lag",
        match doubt::about_listing(view, &table.id()) {
            Some(_) => format!("It was {lag} behind at {now}, {against}."),
            None => format!("It is {lag} behind, {against}."),
        },
        PLOT_HEIGHT,
    );
    chart.legend = &[
        ("info", '━', "lag"),
        ("info", '●', "latest"),
        ("warning", '┅', "target"),
        ("critical", '✕', "failed refresh"),
    ];
    let end = now.max(known_until);
    let y = chart.axes(
        points
            .iter()
            .map(|point| point.1)
            .chain(target)
            .fold(lag, Span::max),
        start,
        end,
    );
    let x = |time: Time| LEFT + (RIGHT - LEFT) * share(time - start, end - start);
    if let Some(target) = target {
        chart.draw(
            "line target warning",
            format!("M{LEFT} {:.1}H{RIGHT}", y(target)),
            format!("Target: {target}"),
        );
    }
    let line: Vec<String> = points
        .iter()
        .map(|(time, lag)| format!("{:.1} {:.1}", x(*time), y(*lag)))
        .collect();
    if !line.is_empty() {
        chart.draw("line info", format!("M{}", line.join("L")), "");
    }
    chart.draw(
        "line dot info",
        format!("M{:.1} {:.1}h0", x(now), y(lag)),
        format!("{now}: {lag}"),
    );
    for refresh in recent.iter().filter(|refresh| refresh.state.is_failure()) {
        chart.labels.push((
            "critical",
            x(refresh.ended),
            BOTTOM - 5.0,
            Mark::Critical.symbol().into(),
        ));
    }
    Some(chart)
}

fn stream(view: &View, stream: &Stream, id: &ObjectId) -> Option<Chart> {
    let left = stream.stale_after? - stream.header.seen_at;
    if doubt::about_listing(view, id).is_some() {
        let caption = format!(
            "Not known. It had {} left at {}.",
            left.max(Span::ZERO),
            stream.header.seen_at
        );
        return Some(Chart::new("Time until it goes stale", caption, 0.0));
    }
    let window = stream.window(&view.snapshot);
    let left = if stream.stale == Some(true) {
        Span::ZERO
    } else {
        left
    };
    Some(time_left(
        "Time until it goes stale",
        left,
        window.max(left),
        Mark::of(view, id),
    ))
}

fn freshness(view: &View, check: &FreshnessCheck) -> Option<Chart> {
    let reading = reading_of(&view.snapshot, check).filter(|_| check.due.is_none())?;
    let age = (reading.read_at - reading.newest_row()?).max(Span::ZERO);
    if doubt::about_check(view, check).is_some() {
        let when = doubt::ago(view, reading.read_at);
        let caption = format!("Not known. The newest row was {age} old when it was read {when}.");
        return Some(Chart::new("Time left for a new row", caption, 0.0));
    }
    let is_over = |limit: Option<Span>| limit.is_some_and(|limit| age > limit);
    let mark = match (is_over(check.error_after), is_over(check.warn_after)) {
        (true, _) => Mark::Critical,
        (_, true) => Mark::Warning,
        _ => Mark::Healthy,
    };
    let limit = check.error_after.or(check.warn_after)?;
    let mut chart = time_left("Time left for a new row", limit - age, limit, mark);
    chart.caption += &format!(
        " The newest row was {age} old when it was read {} ago.",
        view.age_of(reading.read_at)
    );
    Some(chart)
}

fn time_left(title: &'static str, left: Span, whole: Span, mark: Mark) -> Chart {
    let caption = if left > Span::ZERO {
        format!("{left} left of {whole}.")
    } else {
        format!("Nothing is left of {whole}.")
    };
    let mut chart = Chart::new(title, caption, 20.0);
    chart.draw("track", rectangle(0.0, 2.0, WIDTH, 18.0), "");
    chart.draw(
        format!("bar {mark}"),
        rectangle(0.0, 2.0, (WIDTH * share(left, whole)).max(3.0), 18.0),
        "",
    );
    chart
}
