//! Statements see the same rows of a stream only within one transaction.

use super::{Consumer, unknown};
use crate::base::ObjectName;
use crate::sql::consumer::Verdict;
use crate::sql::step::{Action, Step};

/// A statement, and the number of the explicit transaction that it runs in.
type Placed<'a> = (&'a Step, Option<usize>);

pub fn check(consumer: &Consumer<'_>) -> Verdict {
    let placed = place(&consumer.plan.steps);
    if let Some(stream) = consumer
        .streams
        .iter()
        .find(|stream| is_read_apart(stream, &placed))
    {
        return Verdict::Fail {
            message: format!(
                "Several statements read {stream} outside one transaction, so they see different rows: the first to \
                 write empties it for the rest"
            ),
            fix: "Put BEGIN TRANSACTION; before the first of them and COMMIT; after the last, with no DDL between, \
                  since DDL commits. A block's BEGIN starts no transaction."
                .to_owned(),
        };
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

fn is_read_apart(stream: &ObjectName, placed: &[Placed<'_>]) -> bool {
    let reads: Vec<_> = placed
        .iter()
        .filter(|(step, _)| {
            step.reads.contains(stream) && !matches!(step.action, Action::Unreadable)
        })
        .collect();
    reads
        .iter()
        .enumerate()
        .any(|(index, (later, transaction))| {
            let is_apart = |(earlier, other): &&Placed<'_>| {
                (transaction.is_none() || other != transaction) && can_both_run(earlier, later)
            };
            reads[..index].iter().any(is_apart)
        })
}

fn can_both_run(first: &Step, second: &Step) -> bool {
    !first
        .arms
        .iter()
        .zip(&second.arms)
        .any(|(first, second)| first.choice == second.choice && first.index != second.index)
}
