//! How an object is doing, the same on every page.

use frostwatch_core::data::DataState;
use frostwatch_core::faults::Finding;
use frostwatch_core::incidents::CauseKind;
use frostwatch_core::kinds::dynamic_table::model::DynamicTable;
use frostwatch_core::kinds::table::learning::State;
use frostwatch_core::kinds::table::listing::Tables;
use frostwatch_core::model::{Kind, Object, ObjectId, Status};
use frostwatch_core::signals::Severity;

use super::doubt;
use super::known::{findings_of, header, is_checked};
use crate::export::View;

frostwatch_core::keywords! {
    /// The worst comes first.
    pub enum Mark {
        Critical = "critical",
        Warning = "warning",
        /// It has no fault of its own, but gets no data.
        HeldUp = "held-up",
        Unknown = "unknown",
        Fixed = "fixed",
        Info = "info",
        Healthy = "healthy",
        Unwatched = "unwatched",
        Closed = "closed",
    }
}

impl Mark {
    pub fn of(view: &View, id: &ObjectId) -> Self {
        let own = findings_of(view, id).map(Self::of_finding).min();
        // A warehouse or a table can be the cause of an incident with no finding of its own, or a slight one.
        let caused = view.incidents.open.iter().filter(|incident| {
            incident.cause.name == id.name
                && incident.cause.kind == CauseKind::Object(id.kind)
                && incident.fixed_at.or(incident.clear_since).is_none()
                && matches!(own, None | Some(Self::Info))
        });
        let worst = caused
            .map(|incident| incident.severity().into())
            .chain(own)
            .min();
        if let Some(mark @ (Self::Critical | Self::Warning)) = worst {
            return mark;
        }
        let status = view.data_status(&view.context(), id);
        let holds_rows = id.kind.is_like_a_table() || id.kind == DynamicTable::KIND;
        match worst {
            Some(mark) if doubt::about_listing(view, id).is_none() => mark,
            _ if !status.holders.is_empty() => Self::HeldUp,
            None if !is_judged(view, id) && !status.has_evidence => Self::Unwatched,
            _ if doubt::about(view, id).is_some() => Self::Unknown,
            _ if holds_rows && status.state() != DataState::Open => Self::Unknown,
            _ => Self::Healthy,
        }
    }

    pub fn of_finding(finding: &Finding) -> Self {
        finding.severity.into()
    }

    pub fn of_collector(status: Status) -> Self {
        match status {
            Status::Ok => Self::Healthy,
            Status::Stale => Self::Unknown,
            Status::Failed => Self::Critical,
            Status::Off => Self::Unwatched,
        }
    }

    /// Tells marks apart without colour.
    pub fn symbol(self) -> char {
        match self {
            Self::Critical => '✕',
            Self::Warning => '▲',
            Self::HeldUp => '■',
            Self::Unknown => '?',
            Self::Info => '●',
            Self::Fixed => '↻',
            Self::Healthy | Self::Closed => '✓',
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

fn is_judged(view: &View, id: &ObjectId) -> bool {
    let header = header(view, id);
    let is_watched = match id.kind {
        Kind::TABLE => {
            let table = view.snapshot.part::<Tables>().get_plain(&id.name);
            is_checked(view, id)
                || table.is_some_and(|table| table.learner.state() == State::Watched)
        }
        _ => header.is_some(),
    };
    let owner = header.and_then(|header| header.owner.as_deref());
    is_watched
        && !view
            .account
            .policy
            .settings(id.kind, &id.name, owner)
            .ignore
}
