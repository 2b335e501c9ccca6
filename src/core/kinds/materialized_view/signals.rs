//! Materialized views that fail every query.

use super::model::MaterializedView;
use crate::model::{Expect, Object, Settings};
use crate::signals::{Context, Fix, Observation, Severity, Stops, signals, sql};

signals! {
    kind: MaterializedView::KIND;
    MATERIALIZED_VIEW_INVALID = "materialized_view_invalid" {
        summary: "is invalid, so every query on it fails",
        remedy: "Fix what invalid_reason names, and resume it.",
        stops: Stops::Readers,
    }
}

pub fn judge(
    context: &Context<'_>,
    view: &MaterializedView,
    settings: &Settings,
) -> Option<Observation> {
    if !view.is_stopped() || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let fix = Fix::advice(
        "If its source was dropped, or a column of it was changed, create the view again.",
    )
    .note("Otherwise fix the error, then:")
    .run(sql!("ALTER MATERIALIZED VIEW {} RESUME", view.name()));
    let invalid = Observation::new(
        MATERIALIZED_VIEW_INVALID,
        Severity::Critical,
        view.name(),
        view.header.seen_at,
    )
    .message("It is invalid, so every query on it fails")
    .because(view.invalid_reason.as_deref())
    .fix(fix);
    // Snowflake does not say when it became invalid, so its last refresh stands in for that.
    Some(context.unless_abandoned(view, settings, view.refreshed_on, invalid))
}
