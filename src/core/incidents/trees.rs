//! Joins each symptom to the finding at the top of its lineage.

use foldhash::HashMap;

use crate::base::Span;
use crate::diagnosis::{Causes, direct_causes, roots};
use crate::findings::{Context, Finding, Severity};
use crate::model::Kind;

/// For each finding, the position of its root. It goes further than a finding's `cause`, as any signal can be one.
pub fn roots_of(findings: &[Finding], context: &Context<'_>) -> Vec<usize> {
    let by_id: HashMap<_, usize> = findings
        .iter()
        .map(|finding| &finding.id)
        .zip(0..)
        .collect();
    let mut causes = direct_causes(findings, context, Causes::Any);
    for (finding, cause) in findings.iter().zip(&mut causes) {
        // The tracker remembers causes that were mended, or whose lineage is unread since a restart.
        let remembered = finding.cause.as_ref().and_then(|id| by_id.get(id)).copied();
        *cause = cause
            .or(remembered)
            .filter(|cause| could_stop(&findings[*cause], finding));
    }
    roots(causes)
}

/// A table that went on getting rows long after something upstream stopped does not depend on that.
fn could_stop(cause: &Finding, symptom: &Finding) -> bool {
    /// Rows that were already on their way can take a few loads to arrive.
    const LOADS_UNDER_WAY: i64 = 3;
    let times = symptom.evidence.last_data.zip(symptom.evidence.began);
    let Some((last_data, due)) = times.filter(|_| symptom.id.kind == Kind::TABLE) else {
        return true;
    };
    match cause.evidence.began {
        Some(stopped) => last_data - stopped <= (due - last_data) * LOADS_UNDER_WAY + Span::HOUR,
        None => cause.severity > Severity::Info || symptom.cause.as_ref() == Some(&cause.id),
    }
}
