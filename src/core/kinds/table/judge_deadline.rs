//! Tables that cannot be loaded by the next time that their check says they are due.

use super::forecast::{Forecast, Speed, Trouble};
use super::listing::Tables;
use super::model::reading_of;
use super::signals::DEADLINE_AT_RISK;
use crate::base::Time;
use crate::kinds::task::runs::Runs;
use crate::model::{FreshnessCheck, Kind, Log, ObjectId};
use crate::signals::{Context, Fix, Observation, Severity, message};

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let mut forecast = Forecast::new(context, Speed::Brisk);
    let with_deadlines = context.checks.iter().filter(|check| check.due.is_some());
    with_deadlines
        .filter_map(|check| at_risk(context, check, &mut forecast))
        .collect()
}

/// The next due time for which the table still needs a load.
pub fn open_deadline(context: &Context<'_>, check: &FreshnessCheck) -> Option<Time> {
    let due = check.due.as_ref()?;
    let reading = reading_of(context.snapshot, check)?;
    let holidays = Tables::settings(context.snapshot, context.policy, &check.table).holidays;
    let deadline = due.next(reading.read_at, reading.read_at)?;
    let broken = check.broken_limit(reading.newest_row()?, deadline, &holidays)?;
    (broken.due_at == Some(deadline)).then_some(deadline)
}

/// The last due time, if the table has yet to get the load for it.
pub fn missed_deadline(context: &Context<'_>, check: &FreshnessCheck) -> Option<Time> {
    let reading = reading_of(context.snapshot, check)?;
    let holidays = Tables::settings(context.snapshot, context.policy, &check.table).holidays;
    check
        .broken_limit(reading.newest_row()?, reading.read_at, &holidays)?
        .due_at
}

fn at_risk(
    context: &Context<'_>,
    check: &FreshnessCheck,
    forecast: &mut Forecast<'_>,
) -> Option<Observation> {
    let (snapshot, name) = (context.snapshot, &check.table);
    let settings = Tables::settings(snapshot, context.policy, name);
    let deadline = open_deadline(context, check).filter(|_| !settings.ignore)?;
    // A writer that has already run in time for this deadline, and brought nothing, is not the one that it waits for.
    let may_bring_it = |writer: &ObjectId| {
        let runs = snapshot.part::<Log<Runs>>().get(&writer.name);
        let last_run = runs.and_then(|runs| runs.last_success);
        last_run.is_none_or(|at| check.broken_limit(at, deadline, &[]).is_some())
    };
    let arrival = forecast.next_by(&ObjectId::new(Kind::TABLE, name), may_bring_it)?;
    let delay = arrival.delay?;
    // A writer that would not meet the deadline on a good day either is not the one that it counts on.
    let is_counted_on =
        delay.on_time <= deadline && check.broken_limit(delay.on_time, deadline, &[]).is_none();
    if !is_counted_on || arrival.at.is_some_and(|at| at <= deadline) {
        return None;
    }
    let reading = reading_of(snapshot, check)?;
    let expected = match arrival.at {
        Some(at) => message![", and is not expected before ", at],
        None => message![", and will not be loaded until someone acts"],
    };
    let step = format!("the {} {}", delay.step.kind.in_words(), delay.step.name);
    let advice = match delay.trouble {
        Trouble::Running { .. } | Trouble::Waiting { .. } => {
            format!("Look at why {step} is slow, and at its warehouse's queue.")
        }
        Trouble::RanLong { .. } => "Give the steps that are left a larger warehouse.".to_owned(),
        Trouble::Failed | Trouble::Stopped | Trouble::Late => {
            format!("Fix {step}, and run it by hand.")
        }
    };
    let listed = snapshot.part::<Tables>().listed.get(name);
    let mut at_risk = Observation::new(DEADLINE_AT_RISK, Severity::Warning, name, reading.read_at)
        .message(message!["It is due at ", deadline, expected])
        .sentence(delay.in_words())
        .fix(Fix::advice(advice + " Tell those who wait for the table."))
        .whose(listed.and_then(|it| it.header.owner.as_ref()), &settings)
        .may_be_symptom(true);
    (at_risk.facts.last_data, at_risk.facts.delayed_by) = (reading.newest_row(), Some(delay.step));
    Some(at_risk)
}
