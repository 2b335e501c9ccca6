//! Reads the SQL of tasks, procedures, dynamic tables and pipes. Pure: text in, facts out.

pub mod columns;
pub mod consumer;
mod definition;
pub mod file;
mod filter;
mod parse;
mod privileges;
mod program;
pub mod read_only;
mod references;
mod scan;
mod script;
mod step;
mod stored;
mod stream_mode;
mod tables;
#[cfg(test)]
mod testing;
mod texts;
mod tokens;
mod variables;

pub use definition::{
    Language, Needs, Routine, condition_needs, condition_streams, copy_target,
    declared_refresh_mode, query_inputs, routine,
};
pub use filter::{check_filter, check_subquery};
pub use privileges::{creates_a_table, privileges_on};
pub use references::{References, references, routine_references};
pub use script::count_statements;
pub use step::Place;
pub use stream_mode::StreamMode;
pub use tables::Input;
