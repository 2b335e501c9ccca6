//! Findings over time: holds, freezes and recoveries, so that one incident is one page.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::causes;
use crate::base::{Span, Time};
use crate::findings::{Context, Finding, Severity, Signal, one_finding_an_object};
use crate::kinds::table::signals::DATA_STALE;
use crate::model::Settings;
use crate::model::{Kind, ObjectId};
use crate::registry;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tracker {
    pub(crate) open: Vec<Tracked>,
    /// What was last published, before causes were escalated.
    pub(crate) published: Vec<Finding>,
}

/// One signal on one object.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tracked {
    pub(crate) finding: Finding,
    /// By the daemon's clock.
    pub(crate) noticed_at: Time,
    pub(crate) is_shown: bool,
    pub(crate) gone_since: Option<Time>,
    /// Since when it has been less severe than it is shown.
    pub(crate) eased_since: Option<Time>,
}

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// While history is being read: findings noticed after this wait for it.
    pub withhold_after: Option<Time>,
    /// How long what a cause held up may take to catch up.
    pub patience: Span,
}

impl Tracker {
    /// Takes in the signals that hold now.
    pub fn observe(&mut self, holding: Vec<Finding>, context: &Context<'_>, now: Time) {
        let mut before: BTreeMap<(ObjectId, Signal), Vec<Tracked>> = BTreeMap::new();
        for open in self.open.drain(..).rev() {
            before
                .entry((open.finding.id.clone(), open.finding.signal))
                .or_default()
                .push(open);
        }
        for mut finding in holding {
            // Until Snowflake has answered once, there is no time by its clock.
            finding.since = finding.since.known().unwrap_or(now);
            let old = before
                .get_mut(&(finding.id.clone(), finding.signal))
                .and_then(Vec::pop);
            let mut open = match old {
                Some(old) => old.continued(finding, context),
                None => Tracked {
                    finding,
                    noticed_at: now,
                    is_shown: false,
                    gone_since: None,
                    eased_since: None,
                },
            };
            open.is_shown &= !open.finding.in_grace;
            self.open.push(open);
        }
        let mut ended = HashSet::default();
        for mut open in before.into_values().flatten() {
            let id = &open.finding.id;
            let settings = settings_of(context, &open.finding);
            let is_ignored = settings.ignore && id.kind != Kind::ACCOUNT;
            if !is_ignored && !can_judge(context, &open.finding) {
                self.open.push(open);
            } else if let Some(header) = context
                .snapshot
                .header(id)
                .filter(|_| !is_ignored && open.is_shown)
            {
                let gone_for = header.seen_at - *open.gone_since.get_or_insert(header.seen_at);
                if !open.finding.signal.is_held {
                    ended.insert((open.finding.id, open.finding.signal));
                } else if gone_for < settings.limits.clear_after {
                    self.open.push(open);
                }
            }
        }
        // When the trouble that named a finding ends, what merely lingers behind it must not page in its place.
        self.open.retain(|open| {
            let outranks = |signal: &Signal| {
                *signal < open.finding.signal && ended.contains(&(open.finding.id.clone(), *signal))
            };
            open.gone_since.is_none() || !registry::signals().any(|signal| outranks(&signal))
        });
    }

    /// Whether trouble was noticed since `looked_at` that history could explain.
    pub fn needs_history(&self, looked_at: Option<Time>) -> bool {
        self.open.iter().any(|open| {
            open.finding.needs_history
                && open.gone_since.is_none()
                && Some(open.noticed_at) > looked_at
        })
    }

    /// Whether something that was noticed by `time` is still waiting to be shown.
    pub fn is_holding_back(&self, time: Time) -> bool {
        self.open
            .iter()
            .any(|open| !open.is_shown && !open.finding.in_grace && open.noticed_at <= time)
    }

    /// What `findings` last gave, with each finding as its own kind judged it.
    pub fn attributed(&self) -> &[Finding] {
        &self.published
    }

    /// The objects whose trouble is not shown yet.
    pub fn waiting(&self) -> impl Iterator<Item = &ObjectId> {
        self.open
            .iter()
            .filter(|open| !open.is_shown)
            .map(|open| &open.finding.id)
    }

    /// What `findings` last gave.
    pub fn last_findings(&self) -> Vec<Finding> {
        let mut findings = self.published.clone();
        causes::escalate(&mut findings);
        findings
    }

    /// The findings to publish.
    pub fn findings(&mut self, context: &Context<'_>, pace: Pace) -> Vec<Finding> {
        for open in self
            .open
            .iter_mut()
            .filter(|open| !open.is_shown && !open.finding.in_grace)
        {
            let finding = &open.finding;
            let hold = settings_of(context, finding).limits.hold;
            let is_ripe = !finding.signal.is_held || finding.as_of - finding.since >= hold;
            let is_withheld = finding.needs_history
                && pace
                    .withhold_after
                    .is_some_and(|after| open.noticed_at > after);
            open.is_shown = is_ripe && !is_withheld;
        }
        self.show_waiting_causes(context);
        let mut findings = self.shown(context);
        self.keep_unread_causes(&mut findings, context);
        self.keep_mended_causes(&mut findings, context, pace.patience);
        self.published = findings;
        self.last_findings()
    }

    /// One finding an object, with its cause.
    fn shown(&self, context: &Context<'_>) -> Vec<Finding> {
        let mut findings = one_finding_an_object(
            self.open
                .iter()
                .filter(|open| open.is_shown)
                .map(|open| open.finding.clone()),
        );
        self.keep_second_faults(&mut findings);
        causes::attribute(&mut findings, context);
        findings
    }

    /// Whether a stop is a second fault is settled when it first alerts. A later change would page again.
    fn keep_second_faults(&self, findings: &mut [Finding]) {
        let can_be_one = |finding: &Finding| {
            finding.id.kind == Kind::TABLE && !finding.signal.outlasts_its_cause
        };
        let settled: HashMap<&ObjectId, bool> = self
            .published
            .iter()
            .filter(|old| can_be_one(old) && old.severity > Severity::Info)
            .map(|old| (&old.id, old.evidence.is_second_fault))
            .collect();
        for finding in findings.iter_mut().filter(|finding| can_be_one(finding)) {
            if let Some(is_second_fault) = settled.get(&finding.id) {
                finding.evidence.is_second_fault = *is_second_fault;
            }
        }
    }

    /// A cause does not wait out its hold while its symptom pages.
    fn show_waiting_causes(&mut self, context: &Context<'_>) {
        if !self.is_holding_back(Time(i64::MAX)) {
            return;
        }
        let shown: HashSet<&ObjectId> = self
            .open
            .iter()
            .filter(|open| open.is_shown)
            .map(|open| &open.finding.id)
            .collect();
        let mut all = one_finding_an_object(self.open.iter().map(|open| open.finding.clone()));
        causes::attribute(&mut all, context);
        let needed: HashSet<ObjectId> = all
            .into_iter()
            .filter(|f| shown.contains(&f.id))
            .filter_map(|f| f.cause)
            .collect();
        for open in self
            .open
            .iter_mut()
            .filter(|open| !open.finding.in_grace && needed.contains(&open.finding.id))
        {
            open.is_shown |= open.finding.signal.stops_data();
        }
    }

    /// After a restart, lineage has gaps until every object has been listed again.
    fn keep_unread_causes(&self, findings: &mut [Finding], context: &Context<'_>) {
        if context.snapshot.is_whole() {
            return;
        }
        let old: HashMap<_, _> = self
            .published
            .iter()
            .filter_map(|f| Some((&f.id, f.cause.as_ref()?)))
            .collect();
        let roots = findings
            .iter()
            .filter(|finding| finding.cause.is_none() && !old.contains_key(&finding.id));
        let roots: HashSet<ObjectId> = roots.map(|finding| finding.id.clone()).collect();
        for finding in findings.iter_mut().filter(|finding| finding.may_be_symptom) {
            finding.cause = old
                .get(&finding.id)
                .copied()
                .filter(|cause| roots.contains(cause))
                .cloned()
                .or(finding.cause.take());
        }
    }

    /// Symptoms outlast their cause for a while. The cause stays open until they have caught up or patience ends,
    /// so that they do not page one by one, and are not hidden behind something that no longer alerts.
    fn keep_mended_causes(
        &mut self,
        findings: &mut Vec<Finding>,
        context: &Context<'_>,
        patience: Span,
    ) {
        let published: HashMap<&ObjectId, &Finding> =
            self.published.iter().map(|f| (&f.id, f)).collect();
        let still_true: HashSet<&ObjectId> = self
            .open
            .iter()
            .filter(|open| open.is_shown && open.gone_since.is_none())
            .map(|open| &open.finding.id)
            .collect();
        let stopping: HashSet<ObjectId> = findings
            .iter()
            .filter(|f| f.any_signal(Signal::stops_data))
            .map(|f| f.id.clone())
            .collect();
        let now = context.snapshot.as_of;
        let lags = LazyCell::new(|| causes::allowed_lags(context));
        let allowed_lag = |finding: &Finding| {
            let node = context
                .lineage
                .node(&finding.id)
                .filter(|_| finding.signal == DATA_STALE);
            node.and_then(|node| lags.get(&node).copied())
                .unwrap_or_default()
        };
        let (mut mended, mut adopted, mut caught_up) =
            (BTreeMap::new(), HashMap::default(), HashSet::default());
        for finding in findings
            .iter()
            .filter(|finding| finding.may_be_symptom && finding.cause.is_none())
        {
            let old_cause = published
                .get(&finding.id)
                .and_then(|old| published.get(old.cause.as_ref()?));
            let Some(cause) = old_cause.filter(|cause| !stopping.contains(&cause.id)) else {
                continue;
            };
            let mended_at = cause.mended_at.unwrap_or(now);
            if !still_true.contains(&finding.id) {
                caught_up.insert(finding.id.clone());
            } else if finding.as_of - mended_at < patience + allowed_lag(finding)
                && !settings_of(context, cause).ignore
            {
                adopted.insert(finding.id.clone(), cause.id.clone());
                mended.entry(cause.id.clone()).or_insert_with(|| Finding {
                    message: format!(
                        "Mended at {mended_at}, and kept open until what it held up has caught up"
                    ),
                    fix: "Wait for the pipeline's next run, or start it by hand.".to_owned(),
                    mended_at: Some(mended_at),
                    ..(*cause).clone()
                });
            }
        }
        for finding in findings.iter_mut() {
            let root = finding.cause.as_ref().unwrap_or(&finding.id);
            finding.cause = adopted.get(root).cloned().or(finding.cause.take());
        }
        let had_symptoms = findings.iter().any(|f| {
            f.cause
                .as_ref()
                .is_some_and(|cause| caught_up.contains(cause))
        });
        self.open
            .retain(|open| !caught_up.contains(&open.finding.id));
        findings.retain(|finding| {
            !caught_up.contains(&finding.id) && !mended.contains_key(&finding.id)
        });
        if had_symptoms {
            *findings = self.shown(context);
            return self.keep_mended_causes(findings, context, patience);
        }
        findings.extend(mended.into_values());
        findings.sort_by(|a, b| (&a.id, a.signal).cmp(&(&b.id, b.signal)));
    }
}

impl Tracked {
    /// A change of severity is a new alert, so it does not fall back at the first chance.
    fn continued(self, mut finding: Finding, context: &Context<'_>) -> Self {
        let has_eased = self.is_shown
            && finding.severity == Severity::Warning
            && self.finding.severity == Severity::Critical;
        let eased_since = has_eased.then(|| self.eased_since.unwrap_or(finding.as_of));
        if let Some(since) = eased_since {
            let clear_after = settings_of(context, &finding).limits.clear_after;
            if finding.signal.never_eases
                || (finding.signal.is_held && finding.as_of - since < clear_after)
            {
                finding.severity = Severity::Critical;
            }
        }
        if let Some(since) = self.finding.since.known() {
            finding.since = finding.since.min(since);
        }
        let began = [finding.evidence.began, self.finding.evidence.began];
        finding.evidence.began = began.into_iter().flatten().min();
        Self {
            finding,
            gone_since: None,
            eased_since,
            ..self
        }
    }
}

fn can_judge(context: &Context<'_>, finding: &Finding) -> bool {
    registry::watched(finding.id.kind).is_none_or(|watched| watched.can_judge(context, finding))
}

/// The owner is the finding's, as the object may not be listed just now.
fn settings_of(context: &Context<'_>, finding: &Finding) -> Settings {
    context
        .policy
        .settings(finding.id.kind, &finding.id.name, finding.owner.as_deref())
}
