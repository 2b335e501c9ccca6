//! Tasks whose runs have come to take much longer than they used to.

use super::model::Task;
use super::runs::{Run, RunState, Runs};
use super::signals::TASK_SLOWER;
use crate::base::{ObjectName, Span, Time, counted, median};
use crate::kinds::warehouse::model::Warehouse;
use crate::model::{ChangeLog, Object, ObjectId};
use crate::signals::{Baseline, Context, Message, Observation, Severity, message};

const RUNS_IN_A_ROW: usize = 3;
const FACTOR: i64 = 2;
const MIN_TIME_LOST: Span = Span::minutes(5);
const MIN_EARLIER_RUNS: usize = 4;

fn limit(usual: Span) -> Span {
    (usual * FACTOR).max(usual + MIN_TIME_LOST)
}

/// Newest first.
fn good_runs(runs: &Runs) -> impl Iterator<Item = (&Run, Span)> {
    let good = runs
        .recent
        .iter()
        .rev()
        .filter(|run| run.state == RunState::Succeeded);
    good.filter_map(|run| Some((run, run.duration()?)))
}

pub fn slower(context: &Context<'_>, task: &Task, runs: &Runs, now: Time) -> Option<Observation> {
    let latest = || good_runs(runs).take(RUNS_IN_A_ROW);
    let quickest = latest()
        .map(|(_, took)| took)
        .min()
        .filter(|it| *it > MIN_TIME_LOST)?;
    let (third, _) = latest().nth(RUNS_IN_A_ROW - 1)?;
    let earlier = || {
        runs.days
            .iter()
            .filter(|day| day.start() + Span::DAY <= third.scheduled)
    };
    let usual = median(earlier().map(|day| day.mean()))?;
    // Many tasks have busy hours on each day, or a busy day in each week.
    let daily_peak = median(earlier().map(|day| day.longest()))?;
    let a_week_before = (third.scheduled - Span::days(7)).floor(Span::DAY);
    let is_weekly = earlier().any(|day| day.start() == a_week_before && day.mean() > limit(usual));
    let is_known = earlier().map(|day| day.runs()).sum::<usize>() >= MIN_EARLIER_RUNS;
    if !is_known || is_weekly || quickest <= limit(usual).max(daily_peak * 5 / 4) {
        return None;
    }
    let slow: Vec<_> = good_runs(runs)
        .take_while(|(_, took)| *took > limit(usual))
        .collect();
    let (began, takes) = (
        slow.last()?.0.scheduled,
        median(slow.iter().map(|(_, took)| *took))?,
    );
    let before = good_runs(runs)
        .nth(slow.len())
        .map(|(run, _)| run.scheduled);
    let mut slower = Observation::new(TASK_SLOWER, Severity::Warning, task.name(), now)
        .began(Some(began))
        .message(format!(
            "Its last {} took about {takes}, and it usually takes {usual}",
            counted(slow.len(), "run")
        ))
        .sentence(before.map(|before| what_changed(context, task, before, began)));
    slower.facts.baseline = Some(Baseline::Duration(usual));
    Some(slower)
}

/// What happened to the task, its inputs or its warehouse between its last quick run and its first slow one.
fn what_changed(context: &Context<'_>, task: &Task, after: Time, until: Time) -> Message {
    let warehouse = task.warehouse.as_deref().map(ObjectName::in_account);
    let warehouse = warehouse.map(|name| ObjectId::new(Warehouse::KIND, &name));
    let own = task.id();
    let around: Vec<&ObjectId> = context
        .lineage
        .inputs(&own)
        .chain(&warehouse)
        .chain([&own])
        .collect();
    let mut changes = context.snapshot.part::<ChangeLog>().changes.iter();
    let change = changes.rfind(|it| it.at > after && it.after <= until && around.contains(&&it.id));
    let deployed_at = task
        .deployed_at(context.snapshot)
        .filter(|at| (after..=until).contains(at));
    match (change, deployed_at) {
        (Some(change), _) => message![
            format!(
                "Just before, the {} {} changed, at ",
                change.id.kind.in_words(),
                change.id.name
            ),
            change.at,
            format!(": {}", change.text)
        ],
        (None, Some(at)) => message!["It was deployed just before, at ", at],
        (None, None) => {
            "Frostwatch saw no change to it, its inputs or its warehouse just before".into()
        }
    }
}

/// It is judged against its duration from before, however long the slowness lasts. One quick run is no recovery.
pub fn is_still_slower(runs: &Runs, usual: Span) -> bool {
    median(good_runs(runs).take(RUNS_IN_A_ROW).map(|(_, took)| took)) > Some(limit(usual))
}

#[cfg(test)]
mod tests {
    use crate::base::Span;
    use crate::testing::*;

    /// Four days of hourly runs. `minutes` gives the duration of the run that many hours ago.
    fn findings(minutes: fn(i64) -> i64) -> Vec<String> {
        let mut world = World::new();
        world.task("LOAD", Some("60 MINUTE"), "SELECT 1");
        for back in 0..96 {
            let scheduled = ago("40m") - Span::hours(back);
            world.run(
                "LOAD",
                'S',
                scheduled,
                Span::ZERO,
                Span::minutes(minutes(back)),
            );
        }
        world.findings()
    }

    #[test]
    fn three_runs_in_a_row_must_be_slower_by_a_factor_and_by_minutes() {
        assert_eq!(
            findings(|back| if back < 3 { 14 } else { 4 }),
            ["LOAD task_slower warning"]
        );
        assert_eq!(
            findings(|back| if back < 30 { 14 } else { 4 }),
            ["LOAD task_slower warning"]
        );
        assert_eq!(findings(|back| if back < 2 { 14 } else { 4 }), QUIET);
        assert_eq!(findings(|back| if back < 9 { 5 } else { 1 }), QUIET);
        assert_eq!(findings(|back| if back < 9 { 30 } else { 20 }), QUIET);
    }

    #[test]
    fn busy_hours_of_each_day_are_usual() {
        assert_eq!(findings(|back| if back % 24 < 4 { 20 } else { 2 }), QUIET);
    }
}
