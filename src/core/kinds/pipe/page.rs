//! What the page of a pipe says.

use super::model::{Loads, Pipe};
use crate::base::grouped;
use crate::signals::Context;
use crate::watch::Description;

pub fn describe(context: &Context<'_>, pipe: &Pipe, description: &mut Description) {
    description.add("Loads", pipe.target.as_ref());
    description.add(
        "State",
        pipe.status_denied
            .then_some("hidden from Frostwatch's role"),
    );
    if let Some(status) = &pipe.status {
        description.add("State", Some(&status.state_code));
        description.add("Waiting files", status.pending_files.map(grouped));
        description.add("Oldest waiting file", status.oldest_file);
        description.add("Last load", status.last_ingested);
        description.error.clone_from(&status.error);
    }
    let errors = context
        .snapshot
        .part::<Loads>()
        .pipes
        .get(&pipe.header.name);
    description.add("Last failed file", errors.map(|errors| &errors.last_file));
}
