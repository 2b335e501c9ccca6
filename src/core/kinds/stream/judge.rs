//! Streams: findings about losing changes.

use super::model::Stream;
use super::signals::{STREAM_INVALID, STREAM_NEAR_STALE, STREAM_STALE};
use crate::base::Span;
use crate::findings::{Context, Finding, Severity, holding};
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::model::{Databases, Expect, Log, Object, Settings, Snapshot};
use crate::sql::StreamMode;

pub fn judge(context: &Context<'_>, stream: &Stream, settings: &Settings) -> Vec<Finding> {
    let rows = holding([
        stale(stream),
        invalid(stream),
        near_stale(context, stream, settings),
    ]);
    let finish = |mut row: Finding| {
        if context.snapshot.is_in_replica(stream.name()) {
            return in_replica(row, settings);
        }
        row.add_sentence(&blame(context, stream));
        let is_needed = consumers(context, stream).any(Task::is_started);
        let stale_since = stream
            .stale_after
            .filter(|_| stream.stale == Some(true) && !is_needed);
        context.unless_abandoned(stream, settings, stale_since, row)
    };
    rows.into_iter().map(finish).collect()
}

/// A replica is read-only, so nothing can consume or recreate the stream there.
fn in_replica(mut row: Finding, settings: &Settings) -> Finding {
    if settings.expect != Some(Expect::Running) {
        row.severity = Severity::Info;
    }
    row.add_sentence("It is in a read-only replica.");
    row.fix("Mend the stream in the primary database, and then refresh this replica.")
}

fn stale(stream: &Stream) -> Option<Finding> {
    if stream.stale != Some(true) {
        return None;
    }
    let now = stream.header.seen_at;
    let message = match stream.stale_after {
        Some(at) if at <= now => format!("Stale for up to {}, and its unconsumed changes may be lost", now - at),
        _ => "Stale, as when its source was dropped or replaced, and its unconsumed changes may be lost".to_owned(),
    };
    // Snowflake sets the flag when it expects the stream to be stale, and a read can still work.
    let rescue = match stream.stale_after {
        Some(_) => "-- It may still be readable: run its consumer now. Only if that fails:",
        None => "-- If its source was dropped by mistake, UNDROP it. Otherwise:",
    };
    let finding = Finding::new(STREAM_STALE, Severity::Critical, stream.name(), now)
        .began(stream.stale_after);
    Some(
        finding
            .with_message(message)
            .fix(format!("{rescue}\n{}", recreate(stream))),
    )
}

fn invalid(stream: &Stream) -> Option<Finding> {
    let reason = stream.invalid_reason.as_deref()?;
    let finding = Finding::new(
        STREAM_INVALID,
        Severity::Critical,
        stream.name(),
        stream.header.seen_at,
    );
    let fix = format!(
        "-- Restore its source if you can (UNDROP TABLE). Otherwise:\n{}",
        recreate(stream)
    );
    Some(
        finding
            .with_message("It cannot be read")
            .because(Some(reason))
            .fix(fix),
    )
}

fn near_stale(context: &Context<'_>, stream: &Stream, settings: &Settings) -> Option<Finding> {
    let (now, limits) = (stream.header.seen_at, &settings.limits);
    let left = stream.stale_after.filter(|_| stream.stale != Some(true))? - now;
    if left >= limits.stream_warning.max(limits.stream_critical) && left > Span::ZERO {
        return None;
    }
    // A stream on a share has a one-day window, so fixed limits alone would always fire.
    let window = stream.window(context.snapshot);
    let severity = if left <= Span::ZERO || left < limits.stream_critical.min(window / 4) {
        Severity::Critical
    } else if left < limits.stream_warning.min(window / 2) {
        Severity::Warning
    } else {
        return None;
    };
    let message = if left > Span::ZERO {
        format!("Goes stale in {left}, of a window of {window}")
    } else {
        format!("Can go stale at any moment: its STALE_AFTER passed {left} ago")
    };
    let consume = match consumers(context, stream).next() {
        Some(task) => {
            format!(
                "-- Mend its consumer, then run it:\nEXECUTE {};",
                task.root(context.snapshot, context.lineage).graph_in_sql()
            )
        }
        None => "-- Consume it in a DML statement, or drop it if nothing needs it.".to_owned(),
    };
    let fix = consume + &extend_window(context.snapshot, stream, window);
    Some(
        Finding::new(STREAM_NEAR_STALE, severity, stream.name(), now)
            .with_message(message)
            .fix(fix),
    )
}

/// Empty where there is no parameter to raise.
fn extend_window(snapshot: &Snapshot, stream: &Stream, window: Span) -> String {
    const LONGEST: Span = Span::days(90);
    let kind = match source_kind(stream) {
        _ if window >= LONGEST => return String::new(),
        "STAGE" | "EXTERNAL TABLE" => return String::new(),
        "VIEW" if stream.base_tables.is_empty() => return String::new(),
        "DYNAMIC TABLE" => "DYNAMIC TABLE",
        _ => "TABLE",
    };
    let days = (window + Span::days(14)).min(LONGEST).0 / Span::DAY.0;
    let own = stream
        .tables()
        .iter()
        .filter(|table| !snapshot.part::<Databases>().is_imported(table.database()));
    own.map(|table| {
        format!(
            "\n-- To gain time:\nALTER {kind} {table} SET MAX_DATA_EXTENSION_TIME_IN_DAYS = {days};"
        )
    })
    .collect()
}

fn consumers<'a>(
    context: &Context<'a>,
    stream: &Stream,
) -> impl Iterator<Item = &'a Task> + use<'a> {
    let tasks = context.snapshot.objects::<Task>();
    let readers = context
        .lineage
        .consumers(&stream.id())
        .filter(|id| id.kind == Task::KIND);
    readers.filter_map(|id| tasks.get(&id.name))
}

fn blame(context: &Context<'_>, stream: &Stream) -> String {
    let trouble = |task: &Task| {
        let root = context.lineage.root(task.name());
        let runs = context.snapshot.part::<Log<Runs>>().get(task.name());
        if task.is_suspended() {
            Some("is suspended".to_owned())
        } else if context
            .snapshot
            .get::<Task>(root)
            .is_some_and(Task::is_suspended)
        {
            Some(format!("never runs, because its root {root} is suspended"))
        } else {
            runs.filter(|runs| runs.streak.length_after(None) > 0)
                .map(|_| "is failing".to_owned())
        }
    };
    let at_fault = consumers(context, stream).find_map(|task| Some((task, trouble(task)?)));
    match (at_fault, consumers(context, stream).next()) {
        (Some((task, trouble)), _) => format!("Its consumer {} {trouble}.", task.name()),
        (None, Some(task)) => format!("Its consumer is {}.", task.name()),
        (None, None) => "No task that Frostwatch can see consumes it.".to_owned(),
    }
}

fn recreate(stream: &Stream) -> String {
    const WARNING: &str = "-- This loses data: the changes that it had not delivered. Backfill its target afterwards.";
    let Some(source) = &stream.source else {
        return format!(
            "{WARNING}\nCREATE OR REPLACE STREAM {} COPY GRANTS ON TABLE <its source>;",
            stream.name()
        );
    };
    let option = match stream.mode {
        StreamMode::InsertOnly => " INSERT_ONLY = TRUE",
        StreamMode::AppendOnly => " APPEND_ONLY = TRUE",
        _ => "",
    };
    let on = source_kind(stream);
    format!(
        "{WARNING}\nCREATE OR REPLACE STREAM {} COPY GRANTS ON {on} {source}{option};",
        stream.name()
    )
}

/// The word that CREATE STREAM has for its source.
fn source_kind(stream: &Stream) -> &'static str {
    match stream
        .source_type
        .as_deref()
        .unwrap_or_default()
        .to_ascii_uppercase()
        .as_str()
    {
        "VIEW" => "VIEW",
        "STAGE" | "DIRECTORY TABLE" => "STAGE",
        "EXTERNAL TABLE" => "EXTERNAL TABLE",
        "DYNAMIC TABLE" => "DYNAMIC TABLE",
        "EVENT TABLE" => "EVENT TABLE",
        _ => "TABLE",
    }
}
