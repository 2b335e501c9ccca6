//! Tables: what each usually does, as learned from SHOW, and what freshness checks expect of it.

mod backfill;
pub mod columns;
pub mod forecast;
pub mod freshness;
mod judge;
pub mod judge_deadline;
mod judge_learned;
pub mod last_change;
pub mod learning;
pub mod listing;
mod metrics;
pub mod model;
mod page;
mod read;
mod review;
pub mod signals;
mod stored;
mod supply;
#[cfg(test)]
mod tests;
mod upstream;

use self::learning::State;
use self::listing::{Table, Tables};
use self::model::Readings;
use crate::base::{ObjectName, Span};
use crate::model::{Absences, ChangeLog, DbtGraph, Dependency, Header, Sightings};
use crate::model::{AccountSettings, Collector, Kind, Object, Snapshot};
use crate::query::LookupLimits;
use crate::query::{Splits, statements_to_list};
use crate::signals::{Context, Observation, Review, Signal};
use crate::watch::Update;
use crate::watch::{
    Collection, Description, Grant, HistoryReader, MetricDeclaration, MetricsOutput, Poll,
    StoredPart, Supply, Watched, write_object_metrics,
};

pub struct AllTables;

impl Watched for AllTables {
    fn kind(&self) -> Kind {
        Kind::TABLE
    }

    fn signals(&self) -> &'static [Signal] {
        signals::SIGNALS
    }

    fn judge(&self, context: &Context<'_>, found: &mut Vec<Observation>) {
        let mut observations = judge::judge(context);
        observations.extend(judge_learned::judge(context));
        upstream::explain(context, &mut observations);
        found.extend(observations);
        found.extend(judge_deadline::judge(context));
    }

    fn review(&self, context: &Context<'_>, last: &Observation) -> Review {
        review::review(context, last)
    }

    fn supply(&self, context: &Context<'_>, name: &ObjectName) -> Supply {
        supply::supply(context, name)
    }

    fn accept(&self, accepted: &[Observation], snapshot: &mut Snapshot) {
        review::accept(accepted, snapshot);
    }

    fn stored(&self) -> &'static [StoredPart] {
        stored::PARTS
    }

    fn grants(&self) -> &'static [Grant] {
        const {
            &[
                Grant::new("REFERENCES", "TABLES"),
                Grant::new("REFERENCES", "ICEBERG TABLES"),
                Grant::new("REFERENCES", "EXTERNAL TABLES"),
                Grant::new("REFERENCES", "EVENT TABLES"),
                Grant::new("REFERENCES", "VIEWS"),
            ]
        }
    }

    fn collector(&self) -> Option<Collector> {
        Some(read::COLLECTOR)
    }

    fn configure(&self, account: &AccountSettings, snapshot: &mut Snapshot) -> Vec<Collector> {
        let matched =
            account.match_checks(snapshot.part::<Tables>().listed.iter().map(Table::name));
        snapshot.set_part(matched);
        snapshot.set_part(account.dbt.clone());
        let mut readings = snapshot.part::<Readings>().clone();
        freshness::keep_only(&mut readings, account.checks_in(snapshot));
        snapshot.set_part(readings);
        Vec::from_iter((!account.scans_tables()).then_some(freshness::READER.collector))
    }

    fn list<'a>(&self, poll: &'a Poll<'a>, splits: &'a mut Splits) -> Option<Collection<'a>> {
        read::is_due(poll, splits).then(|| Collection {
            collector: read::COLLECTOR,
            update: Box::pin(async move { Ok(read::list(poll, splits).await) }),
        })
    }

    fn header<'a>(&self, snapshot: &'a Snapshot, name: &ObjectName) -> Option<&'a Header> {
        snapshot
            .part::<Tables>()
            .listed
            .get(name)
            .map(Table::header)
    }

    fn learn(&self, before: &Snapshot, now: &mut Snapshot, _: &mut Sightings) {
        let [was, is] = [before, now].map(|snapshot| &snapshot.part::<Tables>().listed);
        let mut changes = ChangeLog::compare(was, is, now.as_of);
        // A dynamic table's own kind tells of it.
        changes.retain(|change| {
            was.get(&change.id.name)
                .is_some_and(|table| !table.is_dynamic)
        });
        let absences = now
            .part::<Absences>()
            .learned(was, is, now.as_of, Table::past);
        ChangeLog::add_to(now, changes);
        if let Some(absences) = absences {
            now.set_part(absences);
        }
    }

    fn look_up<'a>(&self, poll: &'a Poll<'a>, limits: LookupLimits) -> Option<Update<'a>> {
        Some(Box::pin(columns::look_up(poll, limits)))
    }

    fn history(&self) -> &'static [HistoryReader] {
        &[freshness::READER, backfill::READER]
    }

    fn statements_per_day(&self, account: &AccountSettings, snapshot: &Snapshot) -> f64 {
        let statements = statements_to_list(&snapshot.part::<Tables>().listed);
        let times_per_day = |interval: Span| Span::DAY.as_seconds() / interval.as_seconds();
        statements as f64 * times_per_day(read::interval(account))
            + columns::MAX_STATEMENTS as f64 * times_per_day(account.poll.catalog)
    }

    fn dependencies(&self, snapshot: &Snapshot, add: &mut dyn FnMut(Dependency<'_>)) {
        for (model, parents) in &snapshot.part::<DbtGraph>().models {
            // Snowflake itself tells what a dynamic table reads, and whether their refreshes are tied.
            if snapshot.kind_of_relation(model) == Kind::TABLE {
                parents
                    .iter()
                    .for_each(|parent| add(Dependency::reads((Kind::TABLE, model), parent)));
            }
        }
    }

    fn metrics(&self) -> Vec<MetricDeclaration> {
        let of_checks = metrics::OF_CHECKS.iter().map(|metric| metric.declaration);
        let of_tables = metrics::OF_WATCHED_TABLES
            .iter()
            .map(|metric| metric.declaration);
        of_checks.chain(of_tables).collect()
    }

    fn write_metrics(&self, context: &Context<'_>, output: &mut MetricsOutput<'_>) {
        let checks = context.checks.iter().map(|check| {
            (
                &check.table,
                context.snapshot.part::<Tables>().owner(&check.table),
                check,
            )
        });
        write_object_metrics(context, metrics::OF_CHECKS, Kind::TABLE, checks, output);
        let tables = context.snapshot.part::<Tables>().plain();
        let watched = tables.filter(|table| table.learner.state() == State::Watched);
        let watched = watched.map(|table| (table.name(), table.header.owner.as_deref(), table));
        write_object_metrics(
            context,
            metrics::OF_WATCHED_TABLES,
            Kind::TABLE,
            watched,
            output,
        );
    }

    fn describe(&self, context: &Context<'_>, name: &ObjectName, description: &mut Description) {
        page::describe(context, name, description);
    }
}
