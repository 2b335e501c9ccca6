//! Streams that have lost their changes, or soon will.

use super::model::Stream;
use super::signals::{STREAM_INVALID, STREAM_NEAR_STALE, STREAM_STALE};
use crate::base::Span;
use crate::kinds::dynamic_table::model::DynamicTable;
use crate::kinds::task::advice::graph_in_sql;
use crate::kinds::task::model::Task;
use crate::kinds::task::runs::Runs;
use crate::model::{Databases, Expect, Log, Object, Settings, Snapshot};
use crate::signals::{Context, Excuse, Fix, Observation, Severity, grantee, holding, message, sql};
use crate::sql::StreamMode;

pub fn judge(context: &Context<'_>, stream: &Stream, settings: &Settings) -> Vec<Observation> {
    let found = holding([
        stale(stream),
        invalid(stream),
        near_stale(context, stream, settings),
    ]);
    let finish = |observation: Observation| {
        if context.snapshot.is_in_replica(stream.name()) {
            return in_replica(observation, settings);
        }
        let observation = observation.sentence(blame(context, stream));
        let is_needed = consumers(context, stream).any(Task::is_started);
        let stale_since = stream
            .stale_after
            .filter(|_| stream.stale == Some(true) && !is_needed);
        context.unless_abandoned(stream, settings, stale_since, observation)
    };
    found.into_iter().map(finish).collect()
}

/// A replica is read-only, so nothing can consume or recreate the stream there.
fn in_replica(observation: Observation, settings: &Settings) -> Observation {
    observation
        .excused((settings.expect != Some(Expect::Running)).then_some(Excuse::Unneeded))
        .sentence("It is in a read-only replica.")
        .fix(Fix::advice(
            "Repair the stream in the primary database, and then refresh this replica.",
        ))
}

fn stale(stream: &Stream) -> Option<Observation> {
    if stream.stale != Some(true) {
        return None;
    }
    let now = stream.header.seen_at;
    let message = match stream.stale_after {
        Some(at) if at <= now => message![
            "It may have been stale since ",
            at,
            ", and its unconsumed changes may be lost"
        ],
        _ => message![
            "It is stale, as when its source was dropped or replaced, and its unconsumed changes may be lost"
        ],
    };
    // Snowflake sets the flag when it expects the stream to be stale, and a read can still work.
    let rescue = match stream.stale_after {
        Some(_) => "It may still be readable: run its consumer now. Only if that fails:",
        None => "If its source was dropped by mistake, UNDROP it. Otherwise:",
    };
    let observation = Observation::new(STREAM_STALE, Severity::Critical, stream.name(), now)
        .began(stream.stale_after);
    Some(
        observation
            .message(message)
            .fix(Fix::advice(rescue).then(recreate(stream))),
    )
}

fn invalid(stream: &Stream) -> Option<Observation> {
    let reason = stream.invalid_reason.as_deref()?;
    let observation = Observation::new(
        STREAM_INVALID,
        Severity::Critical,
        stream.name(),
        stream.header.seen_at,
    );
    let fix = Fix::advice("Restore its source if you can. Otherwise:").then(recreate(stream));
    Some(
        observation
            .message("It cannot be read")
            .reason(Some(reason))
            .fix(fix),
    )
}

fn near_stale(context: &Context<'_>, stream: &Stream, settings: &Settings) -> Option<Observation> {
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
    let stale_at = now + left;
    let message = if left > Span::ZERO {
        message![
            "It goes stale at ",
            stale_at,
            format!(", at the end of a window of {window}")
        ]
    } else {
        message![
            "It can go stale at any moment: its STALE_AFTER passed at ",
            stale_at
        ]
    };
    let consume = match consumers(context, stream).next() {
        Some(task) => Fix::advice("Repair its consumer, then run it:").run(sql!(
            "EXECUTE {}",
            graph_in_sql(task.root(context.snapshot, context.lineage))
        )),
        None => Fix::advice("Consume it in a DML statement, or drop it if nothing needs it."),
    };
    let fix = consume.then(extend_window(context.snapshot, stream, window));
    Some(
        Observation::new(STREAM_NEAR_STALE, severity, stream.name(), now)
            .message(message)
            .fix(fix),
    )
}

/// Empty where there is no parameter to raise.
fn extend_window(snapshot: &Snapshot, stream: &Stream, window: Span) -> Fix {
    const LONGEST: Span = Span::days(90);
    match source_kind(stream) {
        _ if window >= LONGEST => return Fix::default(),
        "STAGE" | "EXTERNAL TABLE" => return Fix::default(),
        "VIEW" if stream.base_tables.is_empty() => return Fix::default(),
        _ => (),
    };
    let days = (window + Span::days(14)).min(LONGEST).0 / Span::DAY.0;
    let own = stream
        .tables()
        .iter()
        .filter(|table| !snapshot.part::<Databases>().is_imported(table.database()));
    own.map(|table| {
        // Snowflake refuses ALTER TABLE for a dynamic or an Iceberg table.
        let kind = match source_kind(stream) {
            "DYNAMIC TABLE" => DynamicTable::KIND,
            _ => snapshot.kind_of_relation(table),
        };
        Fix::advice("To gain time:").run(sql!(
            "ALTER {} {} SET MAX_DATA_EXTENSION_TIME_IN_DAYS = {}",
            kind,
            table,
            days
        ))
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

fn recreate(stream: &Stream) -> Fix {
    let source = match &stream.source {
        Some(source) => sql!("{} {}", source_kind(stream), source),
        None => sql!("TABLE <its source>"),
    };
    let option = match stream.mode {
        StreamMode::InsertOnly => " INSERT_ONLY = TRUE",
        StreamMode::AppendOnly => " APPEND_ONLY = TRUE",
        _ => "",
    };
    // COPY GRANTS leaves out the ownership, which goes to whoever runs this.
    let give_back = stream.header.owner.as_deref().map(|owner| {
        Fix::statement(sql!(
            "GRANT OWNERSHIP ON STREAM {} TO {} COPY CURRENT GRANTS",
            stream.name(),
            grantee(owner, Some(&stream.header))
        ))
    });
    Fix::advice(
        "This loses data: the changes that it had not delivered. Backfill its target afterwards.",
    )
    .run(sql!(
        "CREATE OR REPLACE STREAM {} COPY GRANTS ON {}{}",
        stream.name(),
        source,
        option
    ))
    .then(give_back.unwrap_or_default())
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
