//! The status of an object's data, as the gate, the pages and the metrics give it.

use std::sync::Arc;

use frostwatch_core::base::Time;
use frostwatch_core::data::{self, DataStatus, Doubt};
use frostwatch_core::faults::Fault;
use frostwatch_core::incidents::Incident;
use frostwatch_core::model::ObjectId;
use frostwatch_core::signals::Context;

use super::view::View;

impl View {
    pub fn data_status(&self, context: &Context<'_>, id: &ObjectId) -> Arc<DataStatus> {
        let mut status = self.statuses.of(id, context, &self.faults);
        if let Some(why) = self.doubt_about_present() {
            Arc::make_mut(&mut status).doubt = Some(Doubt {
                is_blindness: true,
                why: why.into(),
            });
        }
        status
    }

    /// Why the view may not tell how things are now.
    pub fn doubt_about_present(&self) -> Option<&'static str> {
        if !self.activity.is_settled {
            Some("Frostwatch has just started, and has not seen everything yet")
        } else if self.is_overdue() {
            Some("Snowflake has not answered the last polls")
        } else {
            None
        }
    }

    pub fn next_data_at(
        &self,
        context: &Context<'_>,
        id: &ObjectId,
        status: &DataStatus,
    ) -> Option<Time> {
        data::next_at(id, status, context, &self.faults)
    }

    /// The faults that keep data from an object, with those that are no symptom of another first.
    pub fn holders_of(&self, status: &DataStatus) -> Vec<&Fault> {
        let faults = status
            .holders
            .iter()
            .filter_map(|it| self.faults.get(&it.fault));
        let mut faults = Vec::from_iter(faults);
        faults.sort_by_key(|fault| (fault.cause.is_some(), std::cmp::Reverse(fault.level)));
        faults
    }

    pub fn incidents_holding(&self, status: &DataStatus) -> Vec<&Incident> {
        let holds = |incident: &&Incident| {
            let mut members = status
                .holders
                .iter()
                .filter_map(|it| incident.members.get(&it.fault));
            members.any(|member| member.is_current)
        };
        self.incidents.open.iter().filter(holds).collect()
    }
}

/// `the task D.S.T is suspended`
pub fn in_words(fault: &Fault) -> String {
    let ObjectId { kind, name } = fault.object();
    format!("the {} {name} {}", kind.in_words(), fault.summary())
}
