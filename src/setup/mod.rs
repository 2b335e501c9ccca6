//! Getting from nothing to a working connection.

pub mod doctor;
pub mod grants;
mod role;
