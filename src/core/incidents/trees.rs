//! Joins each symptom to the finding at the top of its lineage.

use foldhash::HashMap;

use crate::base::Span;
use crate::diagnosis::{direct_causes, roots};
use crate::findings::{Context, Finding, Severity};
use crate::kinds::dynamic_table::model::{DynamicTable, TargetLag};
use crate::kinds::dynamic_table::signals::DYNAMIC_TABLE_LAG;
use crate::model::Kind;

/// For each finding, the position of its root. It goes further than a finding's `cause`, as any signal can be one.
pub fn roots_of(findings: &[Finding], context: &Context<'_>) -> Vec<usize> {
    let by_id: HashMap<_, usize> = findings
        .iter()
        .map(|finding| &finding.id)
        .zip(0..)
        .collect();
    let mut causes = direct_causes(findings, context);
    for (finding, cause) in findings.iter().zip(&mut causes) {
        // The tracker remembers causes that were mended, or whose lineage is unread since a restart.
        let remembered = finding.cause.as_ref().and_then(|id| by_id.get(id)).copied();
        *cause = cause
            .or(remembered)
            .filter(|cause| could_stop(&findings[*cause], finding));
    }
    for reader in 0..causes.len() {
        if let Some(input) =
            causes[reader].filter(|input| has_newer_data(&findings[*input], &findings[reader]))
        {
            causes[reader] = None;
            let table = context
                .snapshot
                .get::<DynamicTable>(&findings[input].id.name);
            // It is only refreshed for its readers, so it waits for the slow one.
            if table.is_some_and(|table| table.target_lag == TargetLag::Downstream) {
                causes[input].get_or_insert(reader);
            }
        }
    }
    roots(causes)
}

/// A table that merely lags does not hold back one that is further behind.
fn has_newer_data(input: &Finding, reader: &Finding) -> bool {
    let times = input.evidence.last_data.zip(reader.evidence.last_data);
    [input.signal, reader.signal] == [DYNAMIC_TABLE_LAG; 2]
        && times.is_some_and(|(input, reader)| input > reader + Span::MINUTE)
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
