//! What it means that an object is no longer listed. Vanishing is never taken for recovery.

use foldhash::{HashMap, HashSet};

use super::signals::{OBJECT_MISSING, VISIBILITY_LOST};
use crate::base::{ObjectName, Span, Time, counted};
use crate::kinds::task::dependents::running_reader;
use crate::model::{Absence, Absences, Expect, Kind, ObjectId, Settings, Snapshot};
use crate::signals::{Context, Fix, Observation, Severity, message};

/// This many running objects are not dropped together as often as a grant on them is lost.
const MIN_HIDDEN: usize = 10;
/// Some kinds are listed only every few polls, so one REVOKE shows over some minutes.
const TOGETHER: Span = Span::minutes(15);

/// The first of these that applies counts.
enum Fate {
    Brief,
    /// It vanished with many others, at this time.
    Hidden(Time),
    /// With why it is needed.
    Missing(String),
    Removed,
}

struct Fates<'a> {
    context: &'a Context<'a>,
    /// When each mass disappearance began.
    crowds: Vec<Time>,
}

impl<'a> Fates<'a> {
    fn all(context: &'a Context<'a>) -> impl Iterator<Item = (&'a Absence, Fate)> {
        let absences = context.snapshot.part::<Absences>();
        let counts = |it: &&Absence| {
            it.past.was_running && it.past.was_established && is_watched(context, it)
        };
        let mut times: Vec<Time> = absences.iter().filter(counts).map(|it| it.since).collect();
        times.sort_unstable();
        let starts = times.windows(MIN_HIDDEN);
        let starts = starts.filter(|run| run[MIN_HIDDEN - 1] - run[0] <= TOGETHER);
        let mut crowds: Vec<Time> = starts.map(|run| run[0]).collect();
        crowds.dedup_by(|later, first| *later - *first <= TOGETHER);
        let fates = Self { context, crowds };
        absences.iter().map(move |it| (it, fates.of(it)))
    }

    fn of(&self, absence: &Absence) -> Fate {
        let context = self.context;
        let is_together = |at: &&Time| (**at..=**at + TOGETHER * 2).contains(&absence.since);
        if !is_watched(context, absence) {
            Fate::Removed
        } else if let Some(at) = absence
            .hidden_at
            .or(self.crowds.iter().find(is_together).copied())
        {
            Fate::Hidden(at)
        } else if is_expected(context, absence) {
            Fate::Missing("It is expected to run".to_owned())
        } else if absence.is_brief() {
            Fate::Brief
        } else {
            need_for(context, absence).map_or(Fate::Removed, Fate::Missing)
        }
    }
}

fn settings_of(context: &Context<'_>, absence: &Absence) -> Settings {
    let (id, owner) = (&absence.id, absence.header.owner.as_deref());
    context.policy.settings(id.kind, &id.name, owner)
}

fn is_watched(context: &Context<'_>, absence: &Absence) -> bool {
    context.watches(&absence.id.name) && !settings_of(context, absence).ignore
}

fn is_expected(context: &Context<'_>, absence: &Absence) -> bool {
    let settings = settings_of(context, absence);
    match absence.id.kind {
        Kind::TABLE => settings.expects_loads(),
        _ => settings.expect == Some(Expect::Running),
    }
}

fn need_for(context: &Context<'_>, absence: &Absence) -> Option<String> {
    let (id, past) = (&absence.id, &absence.past);
    if !id.kind.is_read_by_sql() || settings_of(context, absence).expect == Some(Expect::Suspended)
    {
        return None;
    }
    // A glob also matches the work tables that a loader makes and drops.
    let mut patterns = context
        .check_patterns
        .iter()
        .filter(|_| past.was_established);
    if context.checks.iter().any(|check| check.table == id.name)
        || patterns.any(|pattern| pattern.check_for(&id.name).is_some())
    {
        return Some("A freshness check covers it".to_owned());
    } else if past.was_watched {
        return Some("It was being loaded".to_owned());
    }
    // Once it is unlisted, lineage knows it only by the name in its readers' SQL.
    let as_named = ObjectId::new(Kind::TABLE, &id.name);
    let reader = [id, &as_named]
        .into_iter()
        .filter(|_| past.was_established)
        .find_map(|id| running_reader(context.snapshot, context.lineage, id))?;
    Some(format!(
        "The {} {} reads it",
        reader.kind.in_words(),
        reader.name
    ))
}

pub fn judge(context: &Context<'_>) -> Vec<Observation> {
    let (mut found, mut hidden) = (Vec::new(), Vec::new());
    for (absence, fate) in Fates::all(context) {
        match fate {
            Fate::Hidden(at) => hidden.push((at, absence)),
            Fate::Missing(need) => found.push(missing(context, absence, &need)),
            Fate::Brief | Fate::Removed => {}
        }
    }
    found.extend(visibility_lost(context, &hidden));
    found
}

fn missing(context: &Context<'_>, absence: &Absence, need: &str) -> Observation {
    let severity = Severity::critical_if(
        is_expected(context, absence) || {
            let mut checks = context
                .checks
                .iter()
                .filter(|it| it.table == absence.id.name);
            let patterns = context.check_patterns.iter();
            let mut matched = patterns.filter_map(|it| it.check_for(&absence.id.name));
            checks.any(|it| it.error_after.is_some()) || matched.any(|it| it.error_after.is_some())
        },
    );
    let mut missing = Observation::new(
        OBJECT_MISSING,
        severity,
        &absence.id.name,
        absence.checked_at,
    )
    .whose(
        absence.header.owner.as_ref(),
        &settings_of(context, absence),
    )
    .began(Some(absence.since))
    .message(message![
        "It has not been listed since ",
        absence.since,
        format!(": it was dropped, or a grant hides it. {need}")
    ])
    .fix(Fix::advice(
        "Restore it, or the grant on it. If it was dropped on purpose, dismiss this incident.",
    ));
    missing.id = absence.id.clone();
    missing
}

fn visibility_lost(context: &Context<'_>, hidden: &[(Time, &Absence)]) -> Option<Observation> {
    let is_news = |it: &Absence| !it.is_brief() || is_expected(context, it);
    let news = hidden.iter().filter(|(_, it)| is_news(it));
    let (first, latest) = news
        .clone()
        .map(|it| it.0)
        .min()
        .zip(news.map(|it| it.0).max())?;
    let (_, example) = hidden
        .iter()
        .filter(|(at, _)| *at == latest)
        .min_by_key(|(_, it)| !it.past.was_running)?;
    let severity = Severity::critical_if(hidden.iter().any(|(_, it)| is_expected(context, it)));
    let as_of = context.snapshot.as_of;
    let mut lost = Observation::new(VISIBILITY_LOST, severity, &ObjectName::default(), as_of)
        .began(Some(first))
        .message(message![
            format!(
                "A grant may be missing: {} have not been listed since ",
                counted(hidden.len(), "object")
            ),
            first,
            format!(
                ", such as the {} {}",
                example.id.kind.in_words(),
                example.id.name
            )
        ]);
    lost.facts.event_at = Some(latest);
    Some(lost)
}

/// What has become certain of absent objects, and must be remembered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settled {
    /// Nothing needs them, and they have been gone for long enough.
    removed: HashSet<ObjectId>,
    hidden_at: HashMap<ObjectId, Time>,
}

impl Settled {
    pub fn of(context: &Context<'_>) -> Self {
        let mut settled = Self::default();
        for (absence, fate) in Fates::all(context) {
            let is_newly_lasting = absence.hidden_at.is_none() && !absence.is_brief();
            match fate {
                Fate::Removed => _ = settled.removed.insert(absence.id.clone()),
                Fate::Hidden(at) if is_newly_lasting && absence.past.was_established => {
                    settled.hidden_at.insert(absence.id.clone(), at);
                }
                _ => {}
            }
        }
        settled
    }

    pub fn apply(self, snapshot: &mut Snapshot) {
        if self == Self::default() {
            return;
        }
        snapshot.change_part::<Absences>(|all| {
            all.retain(|it| {
                it.hidden_at = it.hidden_at.or(self.hidden_at.get(&it.id).copied());
                !self.removed.contains(&it.id)
            })
        });
    }
}

/// Forgets what a person has said is meant to be gone.
pub fn accept(accepted: &[Observation], absences: &Absences) -> Option<Absences> {
    let of_signal = |signal| accepted.iter().filter(move |it| it.signal == signal);
    let missing: HashSet<&ObjectId> = of_signal(OBJECT_MISSING).map(|it| &it.id).collect();
    let crowds = of_signal(VISIBILITY_LOST).filter_map(|it| it.facts.began.zip(it.facts.event_at));
    let crowds: Vec<_> = crowds
        .map(|(first, latest)| first..=latest + TOGETHER * 2)
        .collect();
    let is_accepted =
        |it: &Absence| missing.contains(&it.id) || crowds.iter().any(|at| at.contains(&it.since));
    absences.iter().any(is_accepted).then(|| {
        let mut rest = absences.clone();
        rest.retain(|absence| !is_accepted(absence));
        rest
    })
}
