//! A dynamic table as SHOW and the graph history describe it.

use std::sync::Arc;

use foldhash::HashMap;

use crate::base::{ObjectName, Span, Time, keywords};
use crate::model::Differences;
use crate::model::{Header, InSql, Kind, KindDeclaration, Lineage, Object, Snapshot, Text, part};
use crate::sql::Input;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum TargetLag {
    Fixed(Span),
    Downstream,
    /// The scheduler is disabled, or the cell is hidden.
    #[default]
    None,
}

impl TargetLag {
    pub fn parse(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("DOWNSTREAM") {
            Some(Self::Downstream)
        } else {
            text.parse().ok().map(Self::Fixed)
        }
    }
}

keywords! {
    #[derive(Default)]
    pub enum RefreshMode {
        Incremental = "incremental",
        Full = "full",
        Auto = "auto",
        Adaptive = "adaptive",
        CustomIncremental = "custom_incremental",
        #[default]
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, Default)]
pub struct DynamicTable {
    pub header: Header,
    pub warehouse: Option<Text>,
    /// `None` for a state that Frostwatch does not know.
    pub suspended: Option<bool>,
    pub last_suspended_on: Option<Time>,
    pub target_lag: TargetLag,
    /// The time of its data, or of its creation before the first refresh. `None` if the cell cannot be read.
    pub data_time: Option<Time>,
    pub has_refreshed: bool,
    pub mode: RefreshMode,
    /// The mode that its author asked for.
    pub configured_mode: RefreshMode,
    pub mode_reason: Option<String>,
    pub is_replica: bool,
    pub is_clone: bool,
    pub query: Arc<Query>,
}

/// What a dynamic table's CREATE statement says.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub checksum: u32,
    /// `None` if the text is hidden or cannot be parsed.
    pub inputs: Option<Vec<Input>>,
    pub declared_mode: RefreshMode,
}

impl DynamicTable {
    pub fn is_suspended(&self) -> bool {
        self.suspended == Some(true)
    }

    pub fn suspended_at(&self) -> Option<Time> {
        self.last_suspended_on.or(self.header.created_on)
    }

    /// A reason that was read before this suspension belongs to an earlier one.
    pub fn suspension_reason<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a str> {
        let is_current = self.suspended_at() <= Some(snapshot.part::<RefreshGraph>().as_of);
        self.graph_entry(snapshot)
            .filter(|_| is_current)?
            .reason_code
            .as_deref()
    }

    /// It is a clone, and has been suspended since it was made.
    pub fn is_unstarted_clone(&self, snapshot: &Snapshot) -> bool {
        const WHILE_CLONING: Span = Span::minutes(5);
        let made = self
            .header
            .created_on
            .map(|created| created + WHILE_CLONING);
        self.is_suspended()
            && match self.suspension_reason(snapshot) {
                Some(reason) => reason == "CLONED_AUTO_SUSPENDED",
                None => self.is_clone && self.suspended_at() <= made,
            }
    }

    pub fn lag(&self) -> Option<Span> {
        self.data_time
            .map(|time| (self.header.seen_at - time).max(Span::ZERO))
    }

    pub fn fell_to_full(&self) -> bool {
        self.mode == RefreshMode::Full
            && match self.configured_mode {
                RefreshMode::Auto => true,
                RefreshMode::Full => false,
                _ => self.mode_reason.is_some(),
            }
    }

    /// The lag that it is refreshed to keep.
    pub fn target(&self, lineage: &Lineage) -> Option<Span> {
        match self.target_lag {
            TargetLag::Fixed(target) => Some(target),
            TargetLag::Downstream => lineage.inherited_target(self.name()),
            TargetLag::None => None,
        }
    }

    /// Snowflake's account of it, unless it was replaced since.
    pub fn graph_entry<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a GraphEntry> {
        let graph = snapshot.part::<RefreshGraph>();
        graph
            .tables
            .get(self.name())
            .filter(|_| self.header.created_on <= Some(graph.as_of))
    }

    /// `None` if neither Snowflake's graph nor its text tells.
    pub fn inputs<'a>(&'a self, snapshot: &'a Snapshot) -> Option<&'a [Input]> {
        self.graph_entry(snapshot)
            .and_then(|entry| entry.inputs.as_deref())
            .or(self.query.inputs.as_deref())
    }
}

impl Object for DynamicTable {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 60,
        name: "dynamic_table",
        in_sql: InSql::AsPipelineStep,
    });

    fn header(&self) -> &Header {
        &self.header
    }

    fn runs_on(&self) -> Option<&str> {
        self.warehouse.as_deref()
    }

    fn compare(&self, before: &Self, differences: &mut Differences<'_>) {
        differences.code("definition", before.query.checksum, self.query.checksum);
        differences.code("target lag", before.target_lag, self.target_lag);
    }

    fn is_stopped(&self) -> bool {
        self.is_suspended()
    }

    fn is_replica(&self) -> bool {
        self.is_replica
    }
}

/// Snowflake's own description of the dynamic tables.
#[derive(Clone, Debug, Default)]
pub struct RefreshGraph {
    pub as_of: Time,
    pub tables: HashMap<ObjectName, GraphEntry>,
}

part!(RefreshGraph);

#[derive(Clone, Debug, Default)]
pub struct GraphEntry {
    pub inputs: Option<Vec<Input>>,
    /// Why it is suspended, while it is.
    pub reason_code: Option<String>,
}
