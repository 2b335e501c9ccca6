//! The sentence that a table's page opens with, for a reader who does not know Snowflake.

use frostwatch_core::data::{DataState, DataStatus};
use frostwatch_core::faults::Fault;
use frostwatch_core::model::ObjectId;

use super::mark::Mark;
use crate::export::View;
use crate::export::data_status::in_words;

pub struct DataSentence {
    pub mark: Mark,
    pub text: String,
}

impl DataSentence {
    /// `None` for an object that holds no rows.
    pub fn of(view: &View, id: &ObjectId) -> Option<Self> {
        let context = view.context();
        let status = id
            .kind
            .is_read_by_sql()
            .then(|| view.data_status(&context, id))?;
        let (mark, verdict) = match status.state() {
            DataState::Open => (Mark::Healthy, "This data is current"),
            DataState::Unknown => (
                Mark::Unknown,
                "It is not known whether this data is current",
            ),
            DataState::Closed => (Mark::HeldUp, "This data is not current"),
        };
        let as_of = match (status.as_of, status.unchanged_since) {
            (Some(time), _) if status.is_time_a_guess => {
                format!(": it is as of {time} at the latest")
            }
            (Some(time), _) => format!(": it is as of {time}, {} ago", view.age_of(time)),
            (None, Some(time)) => {
                format!(": Frostwatch has seen no load since it began to watch at {time}")
            }
            (None, None) => String::new(),
        };
        let next = view.next_data_at(&context, id, &status);
        let next = next.map(|time| format!(", and more is expected at {time}"));
        let text = format!(
            "{verdict}{as_of}{}.{}",
            next.unwrap_or_default(),
            why(view, &status)
        );
        Some(Self { mark, text })
    }
}

fn why(view: &View, status: &DataStatus) -> String {
    match (view.holders_of(status).first(), &status.doubt) {
        (Some(fault), _) => format!(" {} must act, because {}.", who(fault), in_words(fault)),
        (None, Some(doubt)) => format!(
            " {}.",
            doubt.why.shown(view.disclosure).trim_end_matches('.')
        ),
        (None, None) if status.has_evidence => String::new(),
        (None, None) => {
            " No freshness check, load on time or good run has shown that yet.".to_owned()
        }
    }
}

fn who(fault: &Fault) -> String {
    let (labels, owner) = (&fault.latest.labels, &fault.latest.owner);
    match (labels.get("team").or(labels.get("dbt_owner")), owner) {
        (Some(team), _) => format!("The team {team}"),
        (None, Some(owner)) => format!("Someone with the role {owner}"),
        (None, None) => "Someone".to_owned(),
    }
}
