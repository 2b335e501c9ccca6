//! How an object is doing, the same on every page.

use frostwatch_core::findings::{Finding, Severity};
use frostwatch_core::kinds::table::learning::State;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::kinds::table::model::reading_of;
use frostwatch_core::model::{Kind, ObjectId, Status};

use crate::export::View;

frostwatch_core::keywords! {
    /// The worst comes first.
    pub enum Mark {
        Critical = "critical",
        Warning = "warning",
        Unknown = "unknown",
        Info = "info",
        Healthy = "healthy",
        Unwatched = "unwatched",
    }
}

impl Mark {
    pub fn of(view: &View, id: &ObjectId) -> Self {
        if let Some(severity) = findings_of(view, id).map(|finding| finding.severity).max() {
            return severity.into();
        }
        let snapshot = &view.snapshot;
        let mut checks = view.checks().iter().filter(|check| check.table == id.name);
        let is_current = match id.kind {
            Kind::TABLE => checks.all(|check| reading_of(snapshot, check).is_some()),
            _ => snapshot.is_current(id),
        };
        let learned = snapshot
            .part::<Tables>()
            .get_plain(&id.name)
            .filter(|_| id.kind == Kind::TABLE);
        let is_checked = view.checks().iter().any(|check| check.table == id.name);
        if let Some(table) = learned.filter(|_| {
            !is_checked && !frostwatch_core::registry::settings(&view.context(), id).ignore
        }) {
            match (
                table.learner.state(),
                snapshot.part::<Tables>().listed.is_current(&id.name),
            ) {
                (State::Watched, true) => Self::Healthy,
                (State::Watched, false) => Self::Unknown,
                _ => Self::Unwatched,
            }
        } else if !is_listed(view, id)
            || frostwatch_core::registry::settings(&view.context(), id).ignore
        {
            Self::Unwatched
        } else if is_current {
            Self::Healthy
        } else {
            Self::Unknown
        }
    }

    pub fn of_collector(status: Status) -> Self {
        match status {
            Status::Ok => Self::Healthy,
            Status::Failed => Self::Critical,
            Status::Off => Self::Unwatched,
        }
    }

    /// Tells marks apart without colour.
    pub fn symbol(self) -> char {
        match self {
            Self::Critical => '✕',
            Self::Warning => '▲',
            Self::Unknown => '?',
            Self::Info => '●',
            Self::Healthy => '✓',
            Self::Unwatched => '○',
        }
    }
}

impl From<Severity> for Mark {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Critical => Self::Critical,
            Severity::Warning => Self::Warning,
            Severity::Info => Self::Info,
        }
    }
}

/// Whether SHOW lists it, or a freshness check names it.
pub fn is_listed(view: &View, id: &ObjectId) -> bool {
    view.snapshot.header(id).is_some()
        || id.kind == Kind::TABLE && view.snapshot.part::<Tables>().get_plain(&id.name).is_some()
        || id.kind == Kind::TABLE && view.checks().iter().any(|check| check.table == id.name)
}

/// Where its finding is among the view's.
pub fn finding_index(view: &View, id: &ObjectId) -> Option<usize> {
    view.findings
        .binary_search_by(|finding| finding.id.cmp(id))
        .ok()
}

/// A dynamic table with a freshness check is one object with up to two findings. The one asked for comes first.
pub fn findings_of<'a>(
    view: &'a View,
    id: &ObjectId,
) -> impl Iterator<Item = &'a Finding> + use<'a> {
    let twin = match id.kind {
        Kind::TABLE => {
            Some(view.snapshot.kind_of_relation(&id.name)).filter(|kind| *kind != Kind::TABLE)
        }
        kind => kind.is_read_by_sql().then_some(Kind::TABLE),
    };
    let twin = twin.and_then(|kind| finding_index(view, &ObjectId::new(kind, &id.name)));
    finding_index(view, id)
        .into_iter()
        .chain(twin)
        .map(|index| &view.findings[index])
}
