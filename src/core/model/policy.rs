//! What the user expects of objects: thresholds, and the `[[objects]]` entries that adjust them.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet, GlobSetBuilder};

use super::kind::Kind;
use super::object::{Object, ObjectId};
use super::severity::Severity;
use super::snapshot::Snapshot;
use super::tags::{TagValues, Tagged};
use crate::base::{ObjectName, Span, Time, keywords};

const DBT_OWNER: &str = "dbt_owner";

macro_rules! thresholds {
    ($($variant:ident $name:ident $text:literal = $default:expr,)*) => {
        keywords! {
            /// The thresholds that are plain durations.
            pub enum Threshold { $($variant = $text,)* }
        }

        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Thresholds {
            $(pub $name: Span,)*
            pub failures: u32,
            /// The user has set `failures`, so fewer are never critical.
            pub has_own_failures: bool,
            pub max_lag: Option<Span>,
        }

        impl Default for Thresholds {
            fn default() -> Self {
                Self { $($name: $default,)* failures: 3, has_own_failures: false, max_lag: None }
            }
        }

        impl Thresholds {
            pub fn set(&mut self, threshold: Threshold, value: Span) {
                match threshold { $(Threshold::$variant => self.$name = value,)* }
            }
        }
    };
}

thresholds! {
    AbandonedAfter abandoned_after "abandoned_after" = Span::days(7),
    Hold hold "hold" = Span::minutes(2),
    ClearAfter clear_after "clear_after" = Span::minutes(5),
    StreamWarning stream_warning "stream_warning" = Span::hours(72),
    StreamCritical stream_critical "stream_critical" = Span::hours(24),
    SuspendGrace suspend_grace "suspend_grace" = Span::minutes(30),
    Queue queue "queue" = Span::seconds(300),
    ErrorWindow error_window "error_window" = Span::HOUR,
    Backlog backlog "backlog" = Span::minutes(15),
    ChannelLatency channel_latency "channel_latency" = Span::seconds(60),
}

keywords! {
    pub enum Expect {
        Running = "running",
        Suspended = "suspended",
    }
}

/// One `[[objects]]` entry. What it leaves out stays as earlier entries set it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub pattern: String,
    /// A glob on the owner role.
    pub owner: Option<String>,
    pub kind: Option<Kind>,
    pub labels: BTreeMap<String, String>,
    pub expect: Option<Expect>,
    pub durations: Vec<(Threshold, Span)>,
    pub failures: Option<u32>,
    pub max_lag: Option<Span>,
    pub ignore: Option<bool>,
    /// The names of the signals that are only `info`.
    pub muted: Option<Vec<String>>,
    pub max_severity: Option<Severity>,
    pub metrics: Option<bool>,
    pub holidays: Vec<Time>,
    /// When it stops applying.
    pub ends_at: Option<Time>,
    /// Audit checks that are waived, each with the reason.
    pub waived: BTreeMap<String, String>,
}

/// What it matches.
impl std::fmt::Display for Rule {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.pattern)?;
        self.owner
            .iter()
            .try_for_each(|owner| write!(out, " owned by {owner}"))
    }
}

impl Rule {
    fn names_one_object(&self) -> bool {
        !self.pattern.contains(['*', '?', '[', '{'])
    }

    pub fn adjust(&self, thresholds: &mut Thresholds) {
        self.durations
            .iter()
            .for_each(|(threshold, value)| thresholds.set(*threshold, *value));
        thresholds.failures = self.failures.unwrap_or(thresholds.failures);
        thresholds.has_own_failures |= self.failures.is_some();
        thresholds.max_lag = self.max_lag.or(thresholds.max_lag);
    }
}

/// What applies to one object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub limits: Thresholds,
    pub expect: Option<Expect>,
    /// `expect` comes from an entry that names the object's kind.
    pub is_expected_by_kind: bool,
    /// The starts of the days on which no load is expected. Earliest first.
    pub holidays: Vec<Time>,
    pub ignore: bool,
    pub muted: Vec<String>,
    pub max_severity: Option<Severity>,
    pub hide_metrics: bool,
    pub labels: BTreeMap<String, String>,
    pub waived: BTreeMap<String, String>,
}

impl Settings {
    /// The highest severity that a signal may have.
    pub fn allows(&self, signal: &str) -> Severity {
        match self.muted.iter().any(|muted| muted == signal) {
            true => Severity::Info,
            false => self.max_severity.unwrap_or(Severity::Critical),
        }
    }

    /// An entry that names no kind is about pipelines, and not about every table that its glob matches.
    pub fn expects_loads(&self) -> bool {
        self.expect == Some(Expect::Running) && self.is_expected_by_kind
    }

    /// How long a table's unusual size must last to be its usual one. A critical fault never becomes normal.
    pub fn becomes_normal_after(&self) -> Span {
        match self.expects_loads() {
            true => Span(i64::MAX),
            false => self.limits.abandoned_after,
        }
    }
}

/// It is to be matched against a dotted name in upper case.
pub fn name_glob(pattern: &str) -> Result<Glob, globset::Error> {
    let mut pattern = pattern.trim().replace('"', "").to_uppercase();
    // In a glob for paths, two stars mean something else.
    while pattern.contains("**") {
        pattern = pattern.replace("**", "*");
    }
    GlobBuilder::new(&pattern).backslash_escape(true).build()
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub thresholds: Thresholds,
    rules: Vec<Rule>,
    globs: GlobSet,
    owner_globs: Vec<Option<GlobMatcher>>,
    /// From `meta.owner` in dbt's manifests.
    pub dbt_owners: HashMap<ObjectName, String>,
    /// The tables that a `[[freshness]]` entry names. Only an entry that also names one can ignore it.
    pub checked_tables: HashSet<ObjectName>,
    /// The tag that gives each label.
    pub tags: BTreeMap<String, ObjectName>,
    tag_values: TagValues,
    /// The time that decides which entries have ended.
    now: Time,
    /// A recording's settings, which stand in for rules because its names are pseudonyms.
    recorded: BTreeMap<ObjectId, Settings>,
}

impl Policy {
    pub fn new(thresholds: Thresholds, rules: Vec<Rule>) -> Result<Self, globset::Error> {
        let mut globs = GlobSetBuilder::new();
        for rule in &rules {
            globs.add(name_glob(&rule.pattern)?);
        }
        let owner_glob = |rule: &Rule| {
            rule.owner
                .as_deref()
                .map(|owner| Ok(name_glob(owner)?.compile_matcher()))
                .transpose()
        };
        Ok(Self {
            thresholds,
            owner_globs: rules
                .iter()
                .map(owner_glob)
                .collect::<Result<_, globset::Error>>()?,
            rules,
            globs: globs.build()?,
            ..Self::default()
        })
    }

    pub fn with_recorded(self, settings: Vec<(ObjectId, Settings)>) -> Self {
        Self {
            recorded: settings.into_iter().collect(),
            ..self
        }
    }

    pub fn as_of(self, now: Time) -> Self {
        Self { now, ..self }
    }

    /// The policy with the snapshot's time and tags. `None` if those change nothing.
    pub fn updated(&self, snapshot: &Snapshot) -> Option<Self> {
        let (now, values) = (
            snapshot.as_of.known().unwrap_or(self.now),
            snapshot.part::<TagValues>(),
        );
        let has_turned = |rule: &Rule| {
            rule.ends_at
                .is_some_and(|end| (now < end) != (self.now < end))
        };
        let has_new_tags = !self.tags.is_empty() && !Arc::ptr_eq(&values.0, &self.tag_values.0);
        (has_new_tags || self.rules.iter().any(has_turned)).then(|| Self {
            tag_values: values.clone(),
            ..self.clone().as_of(now)
        })
    }

    pub fn is_in_force(&self, rule: &Rule) -> bool {
        rule.ends_at.is_none_or(|end| self.now < end)
    }

    /// An object's labels from dbt and then from tags. A later one wins, and so does one from an entry.
    pub fn imported_labels(
        &self,
        kind: Kind,
        name: &ObjectName,
    ) -> impl Iterator<Item = (&str, &str)> {
        let owner = self.dbt_owners.get(name).filter(|_| kind.is_read_by_sql());
        let of_tags = self.tags.iter().filter_map(move |(label, tag)| {
            let value = self
                .tag_values
                .first_among(tag, Tagged::nearest_first(kind, name))?;
            Some((label.as_str(), value))
        });
        owner
            .map(|owner| (DBT_OWNER, owner.as_str()))
            .into_iter()
            .chain(of_tags)
    }

    /// Every label that anything has, some more than once.
    pub fn all_labels(&self) -> impl Iterator<Item = (&str, &str)> {
        let of_rules = self.rules.iter().flat_map(|rule| &rule.labels);
        let of_tags = self.tags.iter().flat_map(|(label, tag)| {
            let values = self
                .tag_values
                .0
                .get(tag)
                .into_iter()
                .flat_map(BTreeMap::values);
            values.map(move |value| (label, value))
        });
        let of_dbt = self
            .dbt_owners
            .values()
            .map(|owner| (DBT_OWNER, owner.as_str()));
        of_rules
            .chain(of_tags)
            .map(|(key, value)| (key.as_str(), value.as_str()))
            .chain(of_dbt)
    }

    pub fn rules(&self) -> &[Rule] {
        &self.rules
    }

    /// The positions in `rules` of the entries that apply to an object, in order.
    pub fn matching(&self, kind: Kind, name: &ObjectName, owner: Option<&str>) -> Vec<usize> {
        if self.rules.is_empty() {
            return Vec::new();
        }
        let mut matching = self.globs.matches(name.dotted().to_uppercase());
        matching.retain(|index| self.rules[*index].kind.is_none_or(|wanted| wanted == kind));
        matching.retain(|index| self.is_in_force(&self.rules[*index]));
        let is_owner =
            |glob: &GlobMatcher| owner.is_some_and(|owner| glob.is_match(owner.to_uppercase()));
        matching.retain(|index| self.owner_globs[*index].as_ref().is_none_or(is_owner));
        matching
    }

    pub fn of<T: Object>(&self, object: &T) -> Settings {
        self.settings(T::KIND, object.name(), object.header().owner.as_deref())
    }

    /// For an object that is in one of the snapshot's listings, if anywhere.
    pub fn of_listed(&self, snapshot: &Snapshot, id: &ObjectId) -> Settings {
        let owner = snapshot
            .header(id)
            .and_then(|header| header.owner.as_deref());
        self.settings(id.kind, &id.name, owner)
    }

    pub fn settings(&self, kind: Kind, name: &ObjectName, owner: Option<&str>) -> Settings {
        if !self.recorded.is_empty()
            && let Some(settings) = self.recorded.get(&ObjectId::new(kind, name))
        {
            return settings.clone();
        }
        let mut settings = Settings {
            limits: self.thresholds,
            ..Settings::default()
        };
        let imported = self.imported_labels(kind, name);
        settings
            .labels
            .extend(imported.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let is_checked = kind == Kind::TABLE && self.checked_tables.contains(name);
        for rule in self
            .matching(kind, name, owner)
            .into_iter()
            .map(|index| &self.rules[index])
        {
            rule.adjust(&mut settings.limits);
            settings.expect = rule.expect.or(settings.expect);
            if rule.expect.is_some() {
                settings.is_expected_by_kind = rule.kind.is_some();
            }
            settings.holidays.extend(&rule.holidays);
            let ignore = rule
                .ignore
                .filter(|_| !is_checked || rule.names_one_object());
            settings.ignore = ignore.unwrap_or(settings.ignore);
            if let Some(muted) = &rule.muted {
                settings.muted.clone_from(muted);
            }
            settings.max_severity = rule.max_severity.or(settings.max_severity);
            settings.hide_metrics = rule.metrics.map_or(settings.hide_metrics, |shown| !shown);
            settings.labels.extend(rule.labels.clone());
            settings.waived.extend(rule.waived.clone());
        }
        settings.holidays.sort_unstable();
        settings
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::stream::model::Stream;
    use crate::kinds::task::model::Task;
    use crate::model::Object;

    #[test]
    fn every_matching_entry_applies_and_later_ones_win() {
        let rule = |pattern: &str, queue| Rule {
            pattern: pattern.into(),
            durations: vec![(Threshold::Queue, Span::seconds(queue))],
            ..Rule::default()
        };
        let rules = vec![
            Rule {
                ignore: Some(true),
                failures: Some(9),
                ..rule("marts.*", 1)
            },
            Rule {
                ignore: Some(false),
                ..rule("*.\"Größe\"", 2)
            },
            Rule {
                kind: Some(Stream::KIND),
                ..rule("*", 3)
            },
        ];
        let policy = Policy::new(Thresholds::default(), rules).unwrap();
        let settings = policy.settings(Task::KIND, &ObjectName::new("MARTS", "a/b", "größe"), None);
        assert_eq!(
            (
                settings.ignore,
                settings.limits.failures,
                settings.limits.queue
            ),
            (false, 9, Span::seconds(2))
        );
        assert_eq!(
            policy
                .settings(Task::KIND, &ObjectName::new("RAW", "S", "T"), None)
                .limits,
            Thresholds::default()
        );
    }
}
