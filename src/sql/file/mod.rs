//! Reads a file of SQL as people keep it, with templates, into the definitions that it makes, changes and drops.
//!
//! `template` puts names in place of template values, `batches` and `split` find the statements, and `ddl` reads
//! each by itself.

mod batches;
mod ddl;
mod lexer;
mod properties;
mod read;
mod split;
mod statement;
mod template;
#[cfg(test)]
mod tests;
mod waiver;

pub use read::{Session, read};
pub use statement::{Ddl, Mode, Noun, Property, Statement, Verb};
pub use template::{has_unknown_part, is_unknown, restore};
pub use waiver::{Waiver, waivers};
