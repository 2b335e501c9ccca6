//! What a kind of object must provide, and the tools that it provides it with.

mod by_show;
mod description;
mod grant;
mod listed;
mod metric;
mod playback;
mod poll;
mod series;
mod stored_part;
mod supply;
mod watched;

pub use by_show::ByShow;
pub use description::Description;
pub use grant::{Grant, Reach};
pub use listed::{Cadence, Listed};
pub use metric::{
    Metric, MetricDeclaration, MetricsOutput, metric, write_account_metrics, write_object_metrics,
};
pub use playback::{Playback, Rewind};
pub use poll::{Collection, FreshnessReads, HistoryReader, PipeLoads, Poll, Reads, Update};
pub use series::{Sample, Series};
pub use stored_part::{Kept, StoredPart};
pub use supply::{Evidence, PassesOn, Supply};
pub use watched::Watched;
