//! Getting from nothing to a working connection.

pub mod doctor;
pub mod grants;
pub mod new_key;
pub mod role;
