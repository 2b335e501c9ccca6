//! Materialized views that fail every query.

use super::model::MaterializedView;
use crate::findings::{Context, Finding, Severity, Stops, signals};
use crate::model::{Expect, Object, Settings};

signals! {
    kind: MaterializedView::KIND;
    MATERIALIZED_VIEW_INVALID = "materialized_view_invalid" {
        summary: "is invalid, so every query on it fails",
        remedy: "Mend what invalid_reason names, then: ALTER MATERIALIZED VIEW {object} RESUME;",
        stops: Stops::Readers,
    }
}

pub fn judge(
    context: &Context<'_>,
    view: &MaterializedView,
    settings: &Settings,
) -> Option<Finding> {
    if !view.is_stopped() || settings.expect == Some(Expect::Suspended) {
        return None;
    }
    let fix = format!(
        "-- If its source was dropped, or a column of it was changed, create the view again.\n\
         -- Otherwise mend the error, then:\n\
         ALTER MATERIALIZED VIEW {} RESUME;",
        view.name()
    );
    let finding = Finding::new(
        MATERIALIZED_VIEW_INVALID,
        Severity::Critical,
        view.name(),
        view.header.seen_at,
    )
    .with_message("It is invalid, so every query on it fails")
    .because(view.invalid_reason.as_deref())
    .fix(fix);
    // Snowflake does not say when it became invalid, so its last refresh stands in for that.
    Some(context.unless_abandoned(view, settings, view.refreshed_on, finding))
}
