//! One poll's findings, with what grouping needs to know of each.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};

use super::trees;
use crate::base::{ObjectName, Scope};
use crate::findings::{Context, Finding, Severity};
use crate::kinds::table::columns::Columns;
use crate::kinds::table::listing::Tables;
use crate::kinds::task::model::Task;
use crate::model::{Change, ChangeLog, Changed, Object, ObjectId, RunError};

/// Findings are known by their position.
pub struct Scene<'a> {
    pub context: &'a Context<'a>,
    pub findings: &'a [Finding],
    pub errors: Vec<Option<RunError>>,
    roots: Vec<usize>,
    /// For a root: whether anything in its tree is above `info`.
    alerts: Vec<bool>,
    changes: OnceCell<HashMap<&'a ObjectName, Vec<&'a Change>>>,
    schemas: OnceCell<HashSet<(&'a str, &'a str)>>,
}

impl<'a> Scene<'a> {
    pub fn new(findings: &'a [Finding], context: &'a Context<'a>) -> Self {
        let roots = trees::roots_of(findings, context);
        let mut alerts = vec![false; findings.len()];
        for (finding, root) in findings.iter().zip(&roots) {
            alerts[*root] |= finding.severity > Severity::Info;
        }
        let errors = findings
            .iter()
            .map(|finding| finding.evidence.run_error())
            .collect();
        Self {
            context,
            findings,
            errors,
            roots,
            alerts,
            changes: OnceCell::new(),
            schemas: OnceCell::new(),
        }
    }

    pub fn root_of(&self, finding: usize) -> usize {
        self.roots[finding]
    }

    /// Those above `info`, and the causes of those.
    pub fn in_incidents(&self) -> impl Iterator<Item = usize> {
        (0..self.findings.len())
            .filter(|index| self.alerts[*index] || self.findings[*index].severity > Severity::Info)
    }

    /// The findings in incidents that lineage does not explain.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.findings.len()).filter(|index| self.alerts[*index])
    }

    pub fn fingerprint(&self, finding: usize) -> Option<u32> {
        self.errors[finding].as_ref()?.fingerprint()
    }

    /// The object that the finding's error came from. A root is suspended for the errors of its whole graph.
    pub fn failed(&self, finding: usize) -> ObjectId {
        let finding = &self.findings[finding];
        let task = finding.evidence.failed_task.as_ref();
        task.map_or_else(
            || finding.id.clone(),
            |task| ObjectId::new(Task::KIND, task),
        )
    }

    pub fn warehouse(&self, finding: usize) -> Option<&'a str> {
        self.context.snapshot.warehouse_of(&self.failed(finding))
    }

    /// What has lately changed about the objects of this name.
    pub fn changes(&self, name: &ObjectName) -> &[&'a Change] {
        let by_name = self.changes.get_or_init(|| {
            let snapshot = self.context.snapshot;
            let mut by_name = HashMap::<_, Vec<_>>::default();
            for change in snapshot
                .part::<ChangeLog>()
                .changes
                .iter()
                .chain(&snapshot.part::<Columns>().changes.changes)
            {
                by_name.entry(&change.id.name).or_default().push(change);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// Whether Frostwatch sees anything in a database or a schema.
    pub fn has_objects_in(&self, scope: &Scope) -> bool {
        let schemas = self.schemas.get_or_init(|| {
            let snapshot = self.context.snapshot;
            let tables = snapshot.part::<Tables>().listed.iter().map(Object::header);
            snapshot
                .headers()
                .map(|(_, header)| header)
                .chain(tables)
                .map(|header| (header.name.database(), header.name.schema()))
                .collect()
        });
        match scope {
            Scope::Account => true,
            Scope::Database(database) => schemas.iter().any(|(known, _)| known == database),
            Scope::Schema(database, schema) => {
                schemas.contains(&(database.as_str(), schema.as_str()))
            }
        }
    }

    pub fn was_dropped(&self, id: &ObjectId) -> Option<&'a Change> {
        self.changes(&id.name)
            .iter()
            .copied()
            .rfind(|change| change.what == Changed::Dropped && change.id == *id)
    }
}
