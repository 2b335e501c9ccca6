//! Names, times and words. It knows nothing of what is watched.

pub mod ident;
mod keywords;
mod lists;
mod name;
mod pool;
mod schedule;
mod scope;
mod stored_as;
#[cfg(test)]
mod testing;
mod time;
mod words;
mod zone;

pub use lists::{keep_latest, without_spare_room};
pub use name::{ObjectName, table_of_default_pipe};
pub use schedule::Schedule;
pub use scope::Scope;
pub use time::{Span, Time, median, quantile};
pub use words::{counted, grouped, how_it_ended, line_of_at_most, some_of};
pub use zone::{show_times_in, zone_of_shown_times};
