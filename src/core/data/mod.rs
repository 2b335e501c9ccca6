//! One status for the data at each object: whether it is current, as of when, and what holds it up.
//!
//! The gate, the pages, the metrics and the impact of incidents all read it. Good news needs evidence, and bad news
//! passes downstream.

mod next;
mod own;
mod status;
mod statuses;
#[cfg(test)]
mod tests;

pub use next::next_at;
pub use own::{ids_named, is_known};
pub use status::{DataState, DataStatus, Doubt, Holder};
pub use statuses::DataStatuses;
