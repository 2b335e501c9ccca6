//! Statements see the same rows of a stream only within one transaction.

use super::consumer::Consumer;
use crate::consumer::verdict::{Verdict, fail, unknown};
use crate::step::{Action, Step};
use frostwatch_base::ObjectName;

/// A statement, and the number of the explicit transaction that it runs in.
type Placed<'a> = (&'a Step, Option<usize>);

pub fn check(consumer: &Consumer<'_>) -> Verdict {
    let placed = place(&consumer.plan.steps);
    if let Some((stream, step)) = consumer
        .streams
        .iter()
        .find_map(|stream| Some((stream, read_apart(stream, &placed)?)))
    {
        return fail(
            format!(
                "Several statements read {stream} outside one transaction, so they see different rows: the first to \
                 write empties it for the rest"
            ),
"Put BEGIN TRANSACTION; before the first of them and COMMIT; after the last, with no DDL between, \
                  since DDL commits. A block's BEGIN starts no transaction.",).at(step);
    }
    consumer.plan.gap.as_ref().map_or(Verdict::Pass, unknown)
}

fn place(steps: &[Step]) -> Vec<Placed<'_>> {
    let mut open: Option<(usize, &Step)> = None;
    let placed = steps
        .iter()
        .enumerate()
        .filter(|(_, step)| !step.in_handler)
        .map(|(number, step)| {
            match step.action {
                Action::Begin => open = open.or(Some((number, step))),
                // A rollback under a condition is a way out, not the way on.
                Action::Rollback
                    if open.is_some_and(|(_, begin)| step.arms.len() > begin.arms.len()) => {}
                Action::Commit | Action::Rollback | Action::Define | Action::CreateTable { .. } => {
                    open = None
                }
                _ => {}
            }
            (step, open.map(|(number, _)| number))
        });
    placed.collect()
}

/// The first statement that reads the stream apart from an earlier one.
fn read_apart<'a>(stream: &ObjectName, placed: &[Placed<'a>]) -> Option<&'a Step> {
    let reads: Vec<_> = placed
        .iter()
        .filter(|(step, _)| {
            step.reads.contains(stream) && !matches!(step.action, Action::Unreadable)
        })
        .collect();
    reads
        .iter()
        .enumerate()
        .find_map(|(index, (later, transaction))| {
            let is_apart = |(earlier, other): &&Placed<'_>| {
                (transaction.is_none() || other != transaction) && can_both_run(earlier, later)
            };
            reads[..index].iter().any(is_apart).then_some(*later)
        })
}

fn can_both_run(first: &Step, second: &Step) -> bool {
    !first
        .arms
        .iter()
        .zip(&second.arms)
        .any(|(first, second)| first.choice == second.choice && first.index != second.index)
}
