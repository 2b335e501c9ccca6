//! One file for each check, named as the check is.

mod consumer;
pub mod merge_deduplicates;
pub mod merge_filters_before_image;
pub mod merge_guards_order;
pub mod merge_on_stable_key;
pub mod stream_read_in_transaction;
pub mod stream_type_fits;

pub use consumer::Consumer;
