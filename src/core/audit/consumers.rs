//! Streams, and the tasks that consume them.

use foldhash::HashMap;

use super::check::Check;
use super::outcome::Sink;
use super::subject::Subject;
use crate::base::ObjectName;
use crate::base::ident::literal;
use crate::kinds::stream::model::Stream;
use crate::kinds::task::model::Task;
use crate::model::{Definitions, Kind, Object, ObjectId};
use crate::sql::StreamMode;
use crate::sql::consumer::{self, StreamUse, Verdict, fail, unknown};

/// A task that consumes a stream, or might.
struct Consumer<'a> {
    task: &'a ObjectName,
    is_certain: bool,
    type_fits: Verdict,
}

pub fn audit(subject: &Subject<'_>, sink: &mut Sink<'_>) {
    let snapshot = subject.snapshot;
    let mut consumers = HashMap::<ObjectName, Vec<Consumer<'_>>>::default();
    let mut waiting = Vec::new();
    for task in snapshot.objects::<Task>().iter() {
        let other_readers = |table: &ObjectName| {
            let table = ObjectId::new(Kind::TABLE, table);
            let readers = subject.lineage.consumers(&table);
            readers
                .filter(|reader| reader.kind == Task::KIND && reader.name != *task.name())
                .filter_map(|reader| snapshot.get::<Task>(&reader.name))
                .map(|reader| (reader.name().clone(), reader.code.body.clone()))
                .collect()
        };
        let lookups = consumer::Lookups {
            stream_mode: &|name| snapshot.get::<Stream>(name).map(|stream| stream.mode),
            routine: &|name| subject.catalog.routine(name),
            other_readers: &other_readers,
            view_texts: &subject.catalog.view_texts,
        };
        let Some(review) =
            consumer::review(task.name(), &task.code.body, &task.code.waits_for, &lookups)
        else {
            if task.is_opaque(subject.snapshot) {
                sink(
                    Check::TaskWaitsForData,
                    task.id(),
                    unknown("Some of its SQL cannot be read, and may consume a stream"),
                );
            }
            continue;
        };
        sink(
            Check::MergeOnStableKey,
            task.id(),
            review.merge_on_stable_key,
        );
        sink(
            Check::MergeDeduplicates,
            task.id(),
            review.merge_deduplicates,
        );
        sink(
            Check::MergeGuardsOrder,
            task.id(),
            review.merge_guards_order,
        );
        sink(
            Check::MergeFiltersBeforeImage,
            task.id(),
            review.merge_filters_before_image,
        );
        sink(
            Check::StreamReadInTransaction,
            task.id(),
            review.stream_read_in_transaction,
        );
        let mut used = review.streams;
        used.retain(|used| used.consumed != Some(false));
        waiting.push((
            task,
            (!used.is_empty()).then(|| waits_for_data(subject, task, &used)),
        ));
        for StreamUse {
            stream,
            consumed,
            type_fits,
        } in used
        {
            consumers.entry(stream).or_default().push(Consumer {
                task: task.name(),
                is_certain: consumed.is_some(),
                type_fits,
            });
        }
    }
    for (task, as_consumer) in waiting {
        let is_left = |stream: &&ObjectName| {
            snapshot.get::<Stream>(stream).is_some() && !consumers.contains_key(*stream)
        };
        let left = task.code.waits_for.iter().find(is_left);
        let verdict = match (as_consumer, left) {
            (None | Some(Verdict::Pass), Some(stream)) => waits_in_vain(subject, task, stream),
            (Some(verdict), _) => verdict,
            (None, None) => continue,
        };
        sink(Check::TaskWaitsForData, task.id(), verdict);
    }
    for stream in snapshot.objects::<Stream>().iter() {
        let consumers = consumers.get(stream.name()).map_or(&[][..], Vec::as_slice);
        sink(
            Check::StreamTypeFits,
            stream.id(),
            type_fits(stream, consumers),
        );
        sink(
            Check::StreamHasOneConsumer,
            stream.id(),
            has_one_consumer(subject, stream, consumers),
        );
        sink(
            Check::StreamWatched,
            stream.id(),
            watched(subject, stream, consumers),
        );
    }
}

fn reads_unreadable_view(subject: &Subject<'_>, task: &Task) -> bool {
    let references = task.references(subject.snapshot);
    let mut consumed = references
        .iter()
        .flat_map(|references| &references.consumes);
    consumed.any(|name| {
        let mut reached = subject
            .snapshot
            .part::<Definitions>()
            .behind_view(name)
            .into_iter()
            .chain([name]);
        reached.any(|name| subject.catalog.unreadable_views.contains(name))
    })
}

/// For a task whose condition tests a stream that no task is known to consume.
fn waits_in_vain(subject: &Subject<'_>, task: &Task, stream: &ObjectName) -> Verdict {
    let tasks = subject.snapshot.objects::<Task>();
    let root = subject.lineage.root(task.name());
    let graph = subject.lineage.members(root).iter().chain([root]);
    let hiding = graph
        .filter_map(|name| tasks.get(name))
        .find(|task| task.is_opaque(subject.snapshot) || reads_unreadable_view(subject, task));
    if let Some(hiding) = hiding {
        unknown(format!(
            "It waits for {stream}, which {} may consume in SQL that cannot be read",
            hiding.name()
        ))
    } else if !tasks.is_whole() {
        unknown(format!(
            "It waits for {stream}, which a task that could not be listed may consume"
        ))
    } else {
        fail(
            format!(
                "It waits for {stream}, which no task consumes, so after the first change the condition is always true, until the stream goes stale"
            ),
            format!(
                "-- Add this to the task's body. It moves the stream on, and keeps none of its rows.\n\
                 CREATE OR REPLACE TEMPORARY TABLE consumed AS SELECT * FROM {stream} WHERE FALSE;"
            ),
        )
    }
}

/// A root that waits holds back its whole graph.
fn waits_for_data(subject: &Subject<'_>, task: &Task, used: &[StreamUse]) -> Verdict {
    let root = task.root(subject.snapshot, subject.lineage);
    let consumed: Vec<_> = used
        .iter()
        .filter(|used| used.consumed.is_some())
        .map(|used| &used.stream)
        .collect();
    let is_tested = |stream: &&ObjectName| {
        [task, root]
            .iter()
            .any(|task| task.code.waits_for.contains(stream))
    };
    if consumed.iter().any(is_tested) {
        return Verdict::Pass;
    }
    let might_be_tested = used
        .iter()
        .any(|used| used.consumed.is_none() && is_tested(&&used.stream));
    let Some(first) = consumed.first().filter(|_| !might_be_tested) else {
        return unknown(
            "Some of its SQL cannot be read, so which streams it consumes is not known",
        );
    };
    let tests = consumed
        .iter()
        .map(|stream| format!("SYSTEM$STREAM_HAS_DATA({})", literal(&stream.to_string())));
    let tests = tests.collect::<Vec<_>>().join(" OR ");
    let condition = task
        .code
        .condition
        .as_ref()
        .map_or(tests.clone(), |own| format!("({own}\n) AND ({tests})"));
    let has_children = subject
        .lineage
        .consumers(&task.id())
        .any(|next| next.kind == Task::KIND);
    let fix = if !task.code.waits_for.is_empty() {
        format!("Its condition tests only streams that it does not consume. Make it test {tests}.")
    } else if has_children {
        format!("Add WHEN {tests} only if the tasks after it may be skipped too, as they would be.")
    } else {
        super::tasks::alter(subject, task, &format!("MODIFY WHEN {condition}"))
    };
    fail(
        format!(
            "It consumes {first} without waiting for it to have data, so it pays for runs that find nothing"
        ),
        fix,
    )
}

fn type_fits(stream: &Stream, consumers: &[Consumer<'_>]) -> Verdict {
    let verdicts = || consumers.iter().map(|consumer| &consumer.type_fits);
    let doubt = verdicts().find(|verdict| matches!(verdict, Verdict::Fail { .. }));
    match doubt.or_else(|| verdicts().find(|verdict| **verdict != Verdict::Pass)) {
        _ if stream.mode == StreamMode::Unknown => {
            unknown("Its mode is one that Frostwatch does not know")
        }
        // All that can be wrong with a standard stream is that it could have been append-only.
        _ if stream.mode == StreamMode::Standard && !stream.can_be_append_only() => Verdict::Pass,
        Some(verdict) => verdict.clone(),
        None if consumers.is_empty() => {
            unknown("No task consumes it, so what is wanted of it is not known")
        }
        None => Verdict::Pass,
    }
}

fn has_one_consumer(subject: &Subject<'_>, stream: &Stream, consumers: &[Consumer<'_>]) -> Verdict {
    let certain: Vec<_> = consumers
        .iter()
        .filter(|consumer| consumer.is_certain)
        .map(|consumer| consumer.task)
        .collect();
    if let [first, second, others @ ..] = certain.as_slice() {
        let others = if others.is_empty() {
            String::new()
        } else {
            format!(" (and {} more)", others.len())
        };
        let own = stream
            .name()
            .sibling(&format!("{}_{}", stream.name().name(), second.name()));
        fail(
            format!(
                "{first} and {second}{others} consume it, so each misses the changes that another took first"
            ),
            format!(
                "-- Give each task its own stream, and name it in the task's body and condition.\nCREATE STREAM {own} CLONE {};",
                stream.name()
            ),
        )
    } else if let Some(doubtful) = consumers.iter().find(|consumer| !consumer.is_certain) {
        might_consume(doubtful)
    } else if !subject.snapshot.objects::<Task>().is_whole() {
        unknown("Some tasks could not be listed, and may consume it")
    } else {
        Verdict::Pass
    }
}

fn watched(subject: &Subject<'_>, stream: &Stream, consumers: &[Consumer<'_>]) -> Verdict {
    if subject.policy.of(stream).ignore {
        fail(
            "The configuration ignores it, so it can go stale and lose its changes without an alert",
            "Take `ignore = true` off the [[objects]] entry that matches it, or drop the stream if nothing needs it.",
        )
    } else if consumers.iter().any(|consumer| consumer.is_certain) {
        Verdict::Pass
    } else if let Some(doubtful) = consumers.first() {
        might_consume(doubtful)
    } else {
        unknown("No task consumes it. Unless something else does, it will go stale")
    }
}

fn might_consume(consumer: &Consumer<'_>) -> Verdict {
    unknown(format!(
        "{} may consume it, but some of that task's SQL cannot be read",
        consumer.task
    ))
}
