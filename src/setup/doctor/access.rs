//! What the role can see and read, and the grants that it lacks.

use std::collections::BTreeSet;

use frostwatch_core::base::ident::quote_if_needed;
use frostwatch_core::base::{counted, table_of_default_pipe};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::kinds::dynamic_table::model::DynamicTable;
use frostwatch_core::kinds::pipe::model::{Loads, Pipe};
use frostwatch_core::kinds::stream::model::Stream;
use frostwatch_core::kinds::table::model::{Newest, reading_of};
use frostwatch_core::model::{Databases, Object, Status};
use frostwatch_core::query::Error;
use frostwatch_core::watch::Listed;

use super::exam::{Exam, Verdict};
use crate::export::View;
use crate::setup::grants;

pub fn monitor_execution(exam: &mut Exam<'_>, role: &str, granted: Result<bool, Error>) {
    let fix = Some(format!(
        "GRANT MONITOR EXECUTION ON ACCOUNT TO ROLE {};",
        quote_if_needed(role)
    ));
    match granted {
        Ok(true) => exam.ok("grants", "The role has MONITOR EXECUTION".to_owned()),
        Ok(false) => {
            let message = "The role lacks MONITOR EXECUTION, so it sees only the runs of tasks that it has a grant on";
            exam.note("grants", Verdict::Warn, message.to_owned(), fix);
        }
        Err(error) => exam.note(
            "grants",
            Verdict::Warn,
            format!("The role's grants cannot be listed: {error}"),
            fix,
        ),
    }
}

pub fn visibility(exam: &mut Exam<'_>, view: &View) {
    let counts = view.snapshot.counts().filter(|count| count.objects > 0);
    let seen: Vec<String> = counts
        .map(|count| counted(count.objects, &count.kind.in_words()))
        .collect();
    let seen = if seen.is_empty() {
        "no object".to_owned()
    } else {
        seen.join(", ")
    };
    let message = format!("The role sees {seen}");
    if view.snapshot.headers().next().is_none() {
        exam.note(
            "objects",
            Verdict::Warn,
            message,
            Some("Apply what `frostwatch grants` prints.".to_owned()),
        );
    } else {
        exam.ok(
            "objects",
            format!("{message}. One that it has no grant on is not among them"),
        );
    }
}

pub fn missing_grants(exam: &mut Exam<'_>, view: &View, role: &str) {
    let (snapshot, account) = (&view.snapshot, exam.account);
    let grant = |what: String| format!("GRANT {what} TO ROLE {role};");
    let unseen = account.databases.iter().filter(|name| {
        snapshot.part::<Databases>().read_at.is_some()
            && snapshot.part::<Databases>().get(name).is_none()
    });
    let unseen = unseen.map(|name| grant(format!("USAGE ON DATABASE {}", quote_if_needed(name))));
    exam.lacks(
        Verdict::Fail,
        "database",
        "in `databases` cannot be seen",
        unseen,
    );

    let refused = snapshot
        .objects::<Pipe>()
        .iter()
        .filter(|pipe| pipe.status_denied);
    exam.lacks(
        Verdict::Fail,
        "pipe",
        "will not give a status",
        refused.map(|pipe| grant(format!("MONITOR ON PIPE {}", pipe.name()))),
    );

    let unread = snapshot.part::<Loads>().denied.iter();
    let unread = unread.map(|(table, error)| {
        format!(
            "-- {error}\n{}",
            grant(format!("REFERENCES ON TABLE {table}"))
        )
    });
    exam.lacks(
        Verdict::Fail,
        "table",
        "will not give the loads of its pipes",
        unread,
    );

    // Snowflake gives one error for a default pipe that does not exist yet and for one that the role may not use.
    let silent = snapshot.objects::<Channel>().iter().filter(|channel| {
        view.health.is(Channel::COLLECTOR, Status::Ok)
            && channel.status.is_none()
            && channel
                .name()
                .pipe()
                .and_then(table_of_default_pipe)
                .is_some()
            && !account.policy.of(*channel).ignore
    });
    let silent: BTreeSet<_> = silent
        .filter_map(|channel| channel.table.as_ref())
        .collect();
    let silent = silent
        .into_iter()
        .map(|table| grant(format!("INSERT ON TABLE {table}")));
    exam.lacks(
            Verdict::Warn,
            "table",
            "will not give a status for every channel; unless those are out of use, it takes a write privilege",
            silent,
        );

    let hidden = snapshot
        .objects::<DynamicTable>()
        .iter()
        .filter(|table| table.suspended.is_none());
    let hidden = hidden.map(|table| grant(format!("MONITOR ON DYNAMIC TABLE {}", table.name())));
    exam.lacks(
        Verdict::Fail,
        "dynamic table",
        "will not give a state",
        hidden,
    );

    let unreadable = view.checks().iter().filter(|check| {
        reading_of(snapshot, check)
            .is_some_and(|reading| matches!(reading.newest, Newest::Unreadable(_)))
    });
    let unreadable = unreadable.map(|check| {
        let is_dynamic = snapshot.get::<DynamicTable>(&check.table).is_some();
        grants::readable(
            if is_dynamic { "DYNAMIC TABLE" } else { "TABLE" },
            &check.table,
            role,
        )
        .join(" ")
    });
    exam.lacks(
        Verdict::Fail,
        "freshness check",
        "cannot be read; if the table and column are right, grants are missing",
        unreadable,
    );

    let sourceless = snapshot
        .objects::<Stream>()
        .iter()
        .filter(|stream| stream.source.is_none() && stream.stale == Some(false));
    let sourceless = sourceless.map(|stream| {
        let kind = stream
            .source_type
            .as_deref()
            .unwrap_or_default()
            .to_ascii_uppercase();
        let privilege = match kind.as_str() {
            "STAGE" | "DIRECTORY TABLE" => {
                "<USAGE if it is external, else READ> ON STAGE".to_owned()
            }
            "DYNAMIC TABLE" => "MONITOR ON DYNAMIC TABLE".to_owned(),
            "VIEW" | "EXTERNAL TABLE" | "EVENT TABLE" => format!("REFERENCES ON {kind}"),
            _ => "REFERENCES ON TABLE".to_owned(),
        };
        grant(format!("{privilege} <the source of {}>", stream.name()))
    });
    exam.lacks(
            Verdict::Warn,
            "stream",
            "will not name a source, which lineage and windows need; on a share it takes IMPORTED PRIVILEGES",
            sourceless,
        );
}

pub fn collectors(exam: &mut Exam<'_>, view: &View) {
    let works: Vec<_> = view
        .health
        .iter()
        .filter(|(_, health)| health.status == Status::Ok)
        .map(|(one, _)| one.as_str())
        .collect();
    if !works.is_empty() {
        exam.ok("collectors", format!("These work: {}", works.join(", ")));
    }
    for (collector, error) in view
        .health
        .iter()
        .filter_map(|(collector, health)| Some((collector, health.error.as_ref()?)))
    {
        let fix = "Fix what the error names. `frostwatch grants` prints all that the role needs.";
        exam.note(
            "collectors",
            Verdict::Fail,
            format!("{collector}: {error}"),
            Some(fix.to_owned()),
        );
    }
}
