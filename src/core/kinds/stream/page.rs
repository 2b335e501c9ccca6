//! What the page of a stream says.

use super::model::Stream;
use crate::sql::StreamMode;
use crate::watch::Description;

pub fn describe(stream: &Stream, description: &mut Description) {
    description.add("Source", stream.source.as_ref());
    let mode = if stream.mode == StreamMode::Standard {
        "standard"
    } else {
        stream.mode.as_str()
    };
    description.add("Mode", Some(mode.replace('_', " ")));
    description.add(
        "Stale",
        stream.stale.map(|stale| if stale { "yes" } else { "no" }),
    );
    description.add("Stale after", stream.stale_after);
    description.add("Invalid because", stream.invalid_reason.as_ref());
}
