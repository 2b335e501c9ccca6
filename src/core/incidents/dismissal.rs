//! A person's word that an incident is expected, and taking it back.

use std::sync::Arc;

use super::life::Incidents;
use crate::base::{Time, line_of_at_most};
use crate::faults::{Faults, Outcome};

const MAX_REASON_LENGTH: usize = 500;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum DismissalError {
    #[error("No incident has this id.")]
    Unknown,
    #[error("The incident has already closed.")]
    Closed,
    #[error(
        "Nothing of this incident is dismissed now: it never was, or its faults have since ended or got worse."
    )]
    NotDismissed,
}

impl Incidents {
    /// Closes an incident. Its faults are `info` until they end or get worse. Doing so twice does no harm.
    pub fn dismiss(
        &mut self,
        id: &str,
        reason: &str,
        faults: &mut Faults,
        now: Time,
    ) -> Result<(), DismissalError> {
        let Some(position) = self.open.iter().position(|incident| incident.has_id(id)) else {
            return match self.all().find(|incident| incident.has_id(id)) {
                Some(incident) if incident.outcome == Some(Outcome::Dismissed) => Ok(()),
                Some(_) => Err(DismissalError::Closed),
                None => Err(DismissalError::Unknown),
            };
        };
        let mut incident = self.open.remove(position);
        for (fault, member) in incident.members.iter_mut().filter(|(_, it)| it.is_current) {
            (member.is_current, member.outcome) = (false, Some(Outcome::Dismissed));
            if let Some(fault) = faults.get_mut(fault) {
                fault.accept(Some(&incident.id), now);
            }
        }
        let reason = line_of_at_most(reason, MAX_REASON_LENGTH);
        incident.note(now, format!("A person dismissed it: {reason}"));
        self.close(incident, Outcome::Dismissed, now);
        Ok(())
    }

    /// Makes the faults of a dismissed incident count again. It reopens when the faults are next assessed.
    pub fn undo_dismissal(
        &mut self,
        id: &str,
        faults: &mut Faults,
        now: Time,
    ) -> Result<(), DismissalError> {
        let incident = self.all().find(|incident| incident.has_id(id));
        let mut incident = incident.ok_or(DismissalError::Unknown)?.clone();
        if !faults
            .iter()
            .any(|fault| fault.dismissed_with() == Some(&incident.id))
        {
            return Err(DismissalError::NotDismissed);
        }
        for fault in faults
            .iter_mut()
            .filter(|fault| fault.dismissed_with() == Some(&incident.id))
        {
            fault.acceptance = None;
        }
        if incident.is_open() {
            return Ok(());
        }
        self.just_closed.retain(|other| other.id != incident.id);
        if self
            .record
            .incidents
            .iter()
            .any(|other| other.id == incident.id)
        {
            let record = Arc::make_mut(&mut self.record);
            record.incidents.retain(|other| other.id != incident.id);
        }
        incident.note(now, "A person took back its dismissal".to_owned());
        incident.closed_at = Some(now);
        self.just_closed.push(incident);
        Ok(())
    }
}
