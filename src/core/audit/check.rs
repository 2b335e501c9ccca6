//! Every check, declared once.

use crate::base::keywords;

macro_rules! checks {
    ($($variant:ident $name:literal $goal:literal,)*) => {
        keywords! {
            pub enum Check { $($variant = $name,)* }
        }

        impl Check {
            /// What holds when it passes.
            pub fn goal(self) -> &'static str {
                match self { $(Self::$variant => $goal,)* }
            }
        }
    };
}

checks! {
    RefreshModeExplicit "refresh_mode_explicit" "The refresh mode is stated",
    RefreshModeIntended "refresh_mode_intended" "The table has not fallen to full refreshes",
    TargetLagRequired "target_lag_required" "The target lag is within what is required",
    DownstreamHasConsumer "downstream_has_consumer" "A DOWNSTREAM table has a consumer",
    IntermediateIsDownstream "intermediate_is_downstream" "A table in a chain refreshes no more often than needed",
    ChainDepth "chain_depth" "The chain is at most 5 tables deep",
    MergeOnStableKey "merge_on_stable_key" "Changes are applied by a stable key",
    MergeDeduplicates "merge_deduplicates" "No MERGE sees two rows for one key",
    MergeGuardsOrder "merge_guards_order" "No older row overwrites a newer one",
    MergeFiltersBeforeImage "merge_filters_before_image" "The delete half of an update is left out",
    StreamReadInTransaction "stream_read_in_transaction" "Statements that share a stream share a transaction",
    StreamTypeFits "stream_type_fits" "The stream's type fits its consumer",
    StreamHasOneConsumer "stream_has_one_consumer" "At most one task consumes the stream",
    StreamWatched "stream_watched" "The stream is consumed, and watched for staleness",
    TaskWaitsForData "task_waits_for_data" "The task waits for its stream to have data",
    TaskResumed "task_resumed" "The task is resumed, or is not meant to run by itself",
    TaskFailureLimit "task_failure_limit" "The task stops after repeated failures",
    DriftWatched "drift_watched" "Run and refresh history is watched",
    FreshnessWatched "freshness_watched" "A freshness check is configured",
    DedicatedIdentity "dedicated_identity" "The owner is no administrator role",
    DedicatedWarehouse "dedicated_warehouse" "The warehouse is not the monitor's, and suspends within 5 minutes",
    ChangeKeepsReaders "change_keeps_readers" "The change breaks nothing that uses the table",
}

impl Check {
    /// Whether it depends on more than a definition's text can say.
    pub(super) fn needs_account(self) -> bool {
        matches!(
            self,
            Self::RefreshModeIntended
                | Self::TargetLagRequired
                | Self::DriftWatched
                | Self::FreshnessWatched
                | Self::DedicatedIdentity
                | Self::DedicatedWarehouse
        )
    }
}
