//! What is audited.

use crate::catalog::Catalog;
use crate::model::{AccountSettings, FreshnessCheck, Lineage, Policy, Snapshot};

pub struct Subject<'a> {
    pub snapshot: &'a Snapshot,
    pub lineage: &'a Lineage,
    pub catalog: &'a Catalog,
    pub policy: &'a Policy,
    /// The monitor's own.
    pub warehouse: Option<&'a str>,
    pub reads_history: bool,
    pub freshness: &'a [FreshnessCheck],
}

impl<'a> Subject<'a> {
    pub fn of(
        account: &'a AccountSettings,
        snapshot: &'a Snapshot,
        lineage: &'a Lineage,
        catalog: &'a Catalog,
    ) -> Self {
        Self {
            snapshot,
            lineage,
            catalog,
            policy: &account.policy,
            warehouse: account.warehouse.as_deref(),
            reads_history: account.can_read_history(),
            freshness: account.checks_in(snapshot),
        }
    }
}
