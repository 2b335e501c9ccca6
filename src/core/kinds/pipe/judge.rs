//! Pipes that are stopped, behind, failing to load or hidden from the role.

use super::model::{Loads, Pipe, PipeStatus};
use super::signals::{PIPE_BACKLOG, PIPE_LOAD_ERRORS, PIPE_STOPPED};
use crate::base::counted;
use crate::kinds::account::signals::VISIBILITY_LOST;
use crate::model::{Expect, Object, Settings};
use crate::signals::{
    Context, Fix, Identifier, Literal, Observation, Review, Severity, Suspension, holding, message,
    sql,
};

pub fn judge(context: &Context<'_>, pipe: &Pipe, settings: &Settings) -> Vec<Observation> {
    match &pipe.status {
        Some(status) if status.is_paused() || status.is_broken() => {
            holding([stopped(context, pipe, status, settings)])
        }
        Some(status) if status.is_on_standby() => Vec::new(),
        status => holding([
            status
                .as_ref()
                .and_then(|status| queue_unreadable(pipe, status, settings)),
            load_errors(context, pipe, settings),
            status
                .as_ref()
                .and_then(|status| backlog(pipe, status, settings)),
            hidden(context, pipe, settings),
        ]),
    }
}

/// A failed load is over once a later file has loaded.
pub fn review(pipe: &Pipe, settings: &Settings, last: &Observation) -> Review {
    let Some(status) = &pipe.status else {
        return Review::Sound;
    };
    if pipe.is_stopped() && settings.expect == Some(Expect::Suspended) {
        return Review::Silenced;
    }
    let is_unproven =
        last.signal == PIPE_LOAD_ERRORS && status.last_ingested <= last.facts.failed_at;
    Review::of(is_unproven.then(|| last.still(status.read_at)))
}

fn stopped(
    context: &Context<'_>,
    pipe: &Pipe,
    status: &PipeStatus,
    settings: &Settings,
) -> Option<Observation> {
    if settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let severity =
        Severity::critical_if(status.is_broken() || settings.expect == Some(Expect::Running));
    let waiting = status
        .pending_files
        .map(|files| format!(", with {} waiting", counted(files, "file")));
    let mut observation = Observation::new(PIPE_STOPPED, severity, pipe.name(), status.read_at)
        .message(format!(
            "Its state is {}{}",
            status.state_code,
            waiting.unwrap_or_default()
        ))
        .because(status.error.as_deref());
    observation.facts.last_data = status.last_ingested;
    observation.facts.suspension = status.is_paused().then(|| Suspension {
        is_by_a_person: true,
        at: None,
        resume: unpause(pipe),
        goes_last: false,
    });
    // Snowflake does not say when a pipe stopped, so its last load stands in for that.
    Some(context.unless_abandoned(
        pipe,
        settings,
        status.last_ingested,
        observation.fix(restart(pipe, status)),
    ))
}

/// Snowflake goes on reporting the last error after the queue works again.
fn queue_unreadable(pipe: &Pipe, status: &PipeStatus, settings: &Settings) -> Option<Observation> {
    let error = status.queue_error.as_deref()?;
    let window_start = Some(status.read_at - settings.limits.error_window);
    let is_silent = error.last_received < window_start;
    let is_current = match error.at {
        Some(_) => error.at >= window_start && error.at > error.last_received,
        None => is_silent && status.last_ingested < window_start,
    };
    if !is_current || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let severity = Severity::critical_if(is_silent || settings.expect == Some(Expect::Running));
    let observation = Observation::new(PIPE_STOPPED, severity, pipe.name(), status.read_at)
        .message(format!("Its state is {}, but it cannot read its queue of notifications", status.state_code))
        .because(Some(&error.message))
        .fix(
            Fix::advice("Restore the queue, or its notification integration's access to it. Then load the files that it missed:")
                .run(sql!("ALTER PIPE {} REFRESH", pipe.name())),
        );
    Some(observation)
}

fn unpause(pipe: &Pipe) -> Fix {
    Fix::statement(sql!(
        "ALTER PIPE {} SET PIPE_EXECUTION_PAUSED = FALSE",
        pipe.name()
    ))
}

fn restart(pipe: &Pipe, status: &PipeStatus) -> Fix {
    let advice = match status.state_code.as_str() {
        _ if status.is_paused() => {
            return Fix::advice(
                "After 14 days' pause, or a change of owner, it takes SYSTEM$PIPE_FORCE_RESUME, and files may be lost.",
            )
            .then(unpause(pipe));
        }
        "STOPPED_STAGE_ALTERED"
        | "STOPPED_STAGE_DROPPED"
        | "STOPPED_NOTIFICATION_INTEGRATION_DROPPED" => {
            "Recreate whatever was dropped, and then the pipe. That loses its grants and its load history, so note \
             lastIngestedTimestamp first, and REFRESH the new pipe with it as MODIFIED_AFTER, or files load twice."
        }
        "STALLED_INTERNAL_ERROR"
        | "STOPPED_BY_SNOWFLAKE_ADMIN"
        | "STOPPED_FEATURE_DISABLED"
        | "STOPPED_MISSING_PIPE" => "Open a case with Snowflake Support, and give it this:",
        _ => {
            "Restore what its state names. Recreating the pipe loses its load history, so files can load twice."
        }
    };
    with_status_query(advice, pipe)
}

fn with_status_query(advice: &str, pipe: &Pipe) -> Fix {
    Fix::advice(advice).run(sql!(
        "SELECT SYSTEM$PIPE_STATUS({})",
        Literal(&pipe.name().to_string())
    ))
}

fn load_errors(context: &Context<'_>, pipe: &Pipe, settings: &Settings) -> Option<Observation> {
    let errors = context.snapshot.part::<Loads>().pipes.get(pipe.name())?;
    if errors.read_at - errors.last_at > settings.limits.error_window {
        return None;
    }
    let files = counted(errors.files, "file");
    let observation = Observation::new(
        PIPE_LOAD_ERRORS,
        Severity::Warning,
        pipe.name(),
        errors.read_at,
    )
    .message(message![
        format!("{files} failed to load, last {} at ", errors.last_file),
        errors.last_at
    ])
    .began(Some(errors.last_at))
    .failed_at(Some(errors.last_at))
    .because(Some(&errors.error));
    let Some(table) = &pipe.target else {
        return Some(observation);
    };
    let advice = Fix::advice(
        "The pipe does not try a failed file again. Correct these, and load them with COPY INTO:",
    );
    Some(observation.fix(advice.run(sql!(
        "SELECT file_name, first_error_message FROM TABLE({}.INFORMATION_SCHEMA.COPY_HISTORY(TABLE_NAME => {}, \
         START_TIME => DATEADD(day, -1, CURRENT_TIMESTAMP()))) WHERE error_count > 0",
        Identifier(table.database()),
        Literal(&table.to_string())
    ))))
}

fn backlog(pipe: &Pipe, status: &PipeStatus, settings: &Settings) -> Option<Observation> {
    let waited = status.read_at
        - status
            .oldest_file
            .filter(|_| status.pending_files != Some(0))?;
    (waited > settings.limits.backlog).then(|| {
        let files = status
            .pending_files
            .map_or("its files".to_owned(), |files| {
                counted(files, "waiting file")
            });
        Observation::new(
            PIPE_BACKLOG,
            Severity::Warning,
            pipe.name(),
            status.read_at,
        )
        .message(message![format!("The oldest of {files} has waited since "), status.oldest_file]).began(status.oldest_file)
        .fix(with_status_query(
            "Watch pendingFileCount. Many small files load slowly, so send fewer and larger ones.",
            pipe,
        ))
    })
}

/// SHOW can list a pipe whose status or loads the role may not read. That blinds Frostwatch to this pipe alone.
fn hidden(context: &Context<'_>, pipe: &Pipe, settings: &Settings) -> Option<Observation> {
    let (message, grant) = if pipe.status_denied && pipe.status.is_none() {
        (
            "Frostwatch's role may not read its status".to_owned(),
            sql!("MONITOR ON PIPE {}", pipe.name()),
        )
    } else {
        let table = pipe.target.as_ref().filter(|_| !pipe.is_streaming)?;
        let error = context.snapshot.part::<Loads>().denied.get(table)?;
        (
            format!("Its loads into {table} cannot be read: {error}"),
            sql!("REFERENCES ON TABLE {}", table),
        )
    };
    let severity = Severity::critical_if(settings.expect == Some(Expect::Running));
    let observation = Observation::new(VISIBILITY_LOST, severity, pipe.name(), pipe.header.seen_at)
        .message(message)
        .fix(
            Fix::advice("Set `ignore = true` on the pipe, or:")
                .run(sql!("GRANT {} TO ROLE <role of Frostwatch>", grant)),
        );
    // The signal is otherwise about the account as a whole.
    Some(Observation {
        id: pipe.id(),
        ..observation
    })
}
