//! Tables with a freshness check. The configuration names them, and SHOW does not list them.

pub mod freshness;
mod judge;
mod metrics;
pub mod model;
mod page;
pub mod signals;
mod stored;
#[cfg(test)]
mod tests;

use foldhash::HashSet;

use self::model::Readings;
use crate::base::ObjectName;
use crate::findings::{Context, Finding, Signal};
use crate::model::{AccountSettings, Collector, Kind, Snapshot};
use crate::watch::{
    Description, Grant, HistoryReader, MetricDeclaration, MetricsOutput, StoredPart, Watched,
    write_object_metrics,
};

pub struct Tables;

impl Watched for Tables {
    fn kind(&self) -> Kind {
        Kind::TABLE
    }

    fn signals(&self) -> &'static [Signal] {
        signals::SIGNALS
    }

    fn judge(&self, context: &Context<'_>, found: &mut Vec<Finding>) {
        found.extend(judge::judge(context));
    }

    /// Readings are kept across restarts and errors.
    fn can_judge(&self, _: &Context<'_>, _: &Finding) -> bool {
        true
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

    fn configure(&self, account: &AccountSettings, snapshot: &mut Snapshot) -> Vec<Collector> {
        let keys: HashSet<&String> = account.checks.iter().map(|check| &check.key).collect();
        snapshot.change_part::<Readings>(|readings| readings.retain(|key, _| keys.contains(key)));
        Vec::from_iter(keys.is_empty().then_some(freshness::READER.collector))
    }

    fn history(&self) -> &'static [HistoryReader] {
        &[freshness::READER]
    }

    fn metrics(&self) -> Vec<MetricDeclaration> {
        metrics::METRICS
            .iter()
            .map(|metric| metric.declaration)
            .collect()
    }

    fn write_metrics(&self, context: &Context<'_>, output: &mut MetricsOutput<'_>) {
        let checks = context.checks.iter().map(|check| (&check.table, check));
        write_object_metrics(context, metrics::METRICS, Kind::TABLE, checks, output);
    }

    fn describe(&self, context: &Context<'_>, name: &ObjectName, description: &mut Description) {
        page::describe(context, name, description);
    }
}
