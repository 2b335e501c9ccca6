//! The steps in the life of one incident.

use super::blame::Verdicts;
use super::cause::Cause;
use super::incident::{Alert, Incident, MemberId, Role, Wording};
use super::placement::Placed;
use super::scene::Scene;
use super::{alerts, wording};
use crate::base::{Span, Time};
use crate::findings::Severity;

/// An incident that is back within this reopens, and must then stay clear for as long.
pub const FLAPPING: Span = Span::HOUR;
/// After this, and one more of its own loads, a symptom that outlasts its cause is the cause.
const CATCHING_UP: Span = Span::minutes(30);
const MOST_FORMER_CAUSES: usize = 20;

impl Incident {
    pub(super) fn new(cause: Cause, started_at: Time, now: Time) -> Self {
        // Replicas that see the same failure give it the same id, so a link works on either.
        let seed = [cause.kind.as_str(), cause.name.key(), &cause.detail].join("\n");
        let second = started_at.timestamp().strftime("%Y%m%d-%H%M%S");
        Self {
            id: format!("{second}-{:08x}", crc32fast::hash(seed.as_bytes())),
            merged_ids: Vec::new(),
            subject: Alert {
                severity: Severity::Warning,
                kind: cause.kind,
                name: cause.name.clone(),
                owner: None,
                labels: Default::default(),
            },
            cause,
            former_causes: Vec::new(),
            started_at,
            closed_at: None,
            clear_since: None,
            mended_at: None,
            was_reopened: false,
            wording: Wording::default(),
            worded_at: now,
            worded_detail: String::new(),
            at_its_worst: Default::default(),
            members: Default::default(),
            alerts: Vec::new(),
            notices: Vec::new(),
            events: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub(super) fn reopened(mut self, now: Time) -> Self {
        (self.closed_at, self.was_reopened, self.subject.severity) =
            (None, true, Severity::Warning);
        (self.alerts, self.notices) = Default::default();
        self.note(now, "The incident reopened".to_owned());
        self
    }

    pub(super) fn absorb(&mut self, other: Self, now: Time) {
        self.note(
            now,
            format!(
                "The incident of {} was merged into this one",
                other.cause.in_words()
            ),
        );
        self.merged_ids
            .extend(other.merged_ids.into_iter().chain([other.id]));
        self.started_at = self.started_at.min(other.started_at);
        self.subject.severity = self.severity().max(other.subject.severity);
        self.was_reopened |= other.was_reopened;
        for (id, member) in other.members.0 {
            if member.is_current || !self.members.contains_key(&id) {
                self.members.insert(id, member);
            }
        }
        self.alerts.extend(other.alerts);
        self.notices.extend(other.notices);
        self.changes.extend(other.changes);
        other
            .events
            .into_iter()
            .for_each(|event| self.note(event.at, event.text));
    }

    pub(super) fn has_ended(&mut self, now: Time) -> bool {
        if self.current_members().next().is_some() {
            self.clear_since = None;
            return false;
        }
        let clear_for = now - *self.clear_since.get_or_insert(now);
        !self.was_reopened || clear_for >= FLAPPING
    }

    /// Brings its cause, its wording and the labels that it should have up to date.
    pub(super) fn diagnose(
        &mut self,
        placed: &Placed,
        scene: &Scene<'_>,
        verdicts: &Verdicts,
        now: Time,
    ) {
        let severities = placed
            .findings
            .iter()
            .map(|(index, _)| scene.findings[*index].severity);
        self.subject.severity = severities.fold(self.severity(), Severity::max);
        if self.clear_since.is_some() {
            return;
        }
        let blame = placed.lead.and_then(|lead| verdicts.of(lead));
        let lead = placed
            .lead
            .or_else(|| self.remaining_cause(placed, scene, now));
        // After a restart, lineage has gaps until every object has been listed again.
        if lead.is_none() && !scene.context.snapshot.is_whole() {
            return;
        }
        if let Some(lead) = lead {
            self.mended_at = None;
            self.take_cause(
                blame.map_or_else(
                    || Cause::of(&scene.findings[lead]),
                    |blame| blame.cause.clone(),
                ),
                now,
            );
        }
        let wording = match (blame, lead) {
            (Some(blame), _) => wording::of_blame(self, blame, &placed.findings, scene),
            (None, Some(lead)) => wording::of_finding(self, &scene.findings[lead], scene.context),
            (None, None) => wording::of_aftermath(self, scene.context),
        };
        let lasting = |wording: &Wording| {
            [
                &wording.summary,
                &wording.error,
                &wording.held_up,
                &wording.fix,
            ]
            .map(String::clone)
        };
        if lasting(&wording) != lasting(&self.wording) {
            (self.worded_at, self.worded_detail) = (now, wording.detail.clone());
        }
        let is_live = lead.is_some_and(|lead| scene.findings[lead].mended_at.is_none());
        if is_live && placed.findings.len() >= self.at_its_worst.1 {
            self.at_its_worst = (wording.clone(), placed.findings.len());
        }
        self.wording = wording;
        self.subject = alerts::subject(
            self,
            blame.map_or(&[], |blame| &blame.also_stopped),
            scene.context,
        );
    }

    /// Of the findings that only stay in the incident, the one that it is now about.
    fn remaining_cause(&mut self, placed: &Placed, scene: &Scene<'_>, now: Time) -> Option<usize> {
        if let Some((own, _)) = placed
            .findings
            .iter()
            .find(|(_, role)| *role == Role::Cause)
        {
            return Some(*own);
        }
        if self
            .current_members()
            .any(|(_, member)| member.role != Role::Symptom)
        {
            return None;
        }
        let mended_for = now - *self.mended_at.get_or_insert(now);
        let has_had_time = |index: &usize| {
            let evidence = &scene.findings[*index].evidence;
            let one_load = evidence
                .began
                .zip(evidence.last_data)
                .map(|(due, last)| due - last);
            scene.root_of(*index) == *index
                && mended_for >= CATCHING_UP + one_load.unwrap_or_default()
        };
        let heir = placed
            .findings
            .iter()
            .map(|(index, _)| *index)
            .find(has_had_time)?;
        self.members
            .get_mut(&MemberId::of(&scene.findings[heir]))?
            .role = Role::Cause;
        Some(heir)
    }

    fn take_cause(&mut self, cause: Cause, now: Time) {
        if cause != self.cause {
            self.note(
                now,
                format!("The cause is now taken to be {}", cause.in_words()),
            );
            let former = std::mem::replace(&mut self.cause, cause);
            self.former_causes.retain(|known| *known != former);
            self.former_causes.insert(0, former);
            self.former_causes.truncate(MOST_FORMER_CAUSES);
        }
    }
}
