//! Runs every check on one task.

use super::checks::{
    Consumer, merge_deduplicates, merge_filters_before_image, merge_guards_order,
    merge_on_stable_key, stream_read_in_transaction, stream_type_fits,
};
use super::lookups::Lookups;
use super::plan::Plan;
use super::verdict::Verdict;
use super::write;
use frostwatch_base::ObjectName;

#[derive(Clone, Debug, PartialEq)]
pub struct Review {
    pub merge_on_stable_key: Verdict,
    pub merge_deduplicates: Verdict,
    pub merge_guards_order: Verdict,
    pub merge_filters_before_image: Verdict,
    pub stream_read_in_transaction: Verdict,
    /// The streams that the task reads or waits for.
    pub streams: Vec<StreamUse>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StreamUse {
    pub stream: ObjectName,
    /// Whether the task advances it. Nothing when only SQL that cannot be read might.
    pub consumed: Option<bool>,
    /// `stream_type_fits`, for this consumer.
    pub type_fits: Verdict,
}

/// Nothing for a task that neither reads a stream nor waits for one.
pub fn review(
    task: &ObjectName,
    body: &str,
    waits_for: &[ObjectName],
    lookups: &Lookups<'_>,
) -> Option<Review> {
    let plan = Plan::new(task, body, lookups);
    let read = plan
        .steps
        .iter()
        .flat_map(|step| &step.reads)
        .filter(|name| (lookups.stream_mode)(name).is_some());
    let mut streams: Vec<_> = read.chain(waits_for).cloned().collect();
    streams.sort();
    streams.dedup();
    if streams.is_empty() {
        return None;
    }
    let writes = write::trace(&plan.steps, lookups);
    let consumer = Consumer {
        task,
        plan: &plan,
        writes,
        streams,
        lookups,
    };
    let streams = consumer.streams.iter().map(|stream| {
        let consumes = consumer
            .plan
            .steps
            .iter()
            .any(|step| step.consumes() && step.reads.contains(stream));
        StreamUse {
            stream: stream.clone(),
            consumed: (consumes || consumer.plan.gap.is_none()).then_some(consumes),
            type_fits: stream_type_fits::check(&consumer, stream),
        }
    });
    Some(Review {
        merge_on_stable_key: consumer
            .each_write(|write| merge_on_stable_key::check(&consumer, write)),
        merge_deduplicates: consumer.each_write(merge_deduplicates::check),
        merge_guards_order: consumer.each_write(merge_guards_order::check),
        merge_filters_before_image: consumer
            .each_write(|write| merge_filters_before_image::check(&consumer, write)),
        stream_read_in_transaction: stream_read_in_transaction::check(&consumer),
        streams: streams.collect(),
    })
}
