//! What the page of a channel says.

use super::model::Channel;
use crate::base::grouped;
use crate::watch::Description;

pub fn describe(channel: &Channel, description: &mut Description) {
    description.add("Loads", channel.table.as_ref());
    let Some(status) = &channel.status else {
        return;
    };
    description.add("State", status.state_code.as_ref());
    description.add("Rows inserted", status.rows_inserted.map(grouped));
    description.add("Rows rejected", status.rows_rejected.map(grouped));
    description.add("Last rejection", status.last_rejection);
    description.add("Latency", status.latency);
    description.error.clone_from(&status.error);
}
