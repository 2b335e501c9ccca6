//! What the page of a checked table says.

use super::model::{Newest, Readings};
use crate::base::ObjectName;
use crate::findings::Context;
use crate::watch::Description;

pub fn describe(context: &Context<'_>, table: &ObjectName, description: &mut Description) {
    for check in context.checks.iter().filter(|check| check.table == *table) {
        description.add("Freshness column", Some(&check.column));
        description.add("Rows where", check.filter.as_ref());
        description.add("Warning after", check.warn_after);
        description.add("Critical after", check.error_after);
        let reading = context.snapshot.part::<Readings>().get(&check.key);
        let newest = reading.map(|reading| match &reading.newest {
            Newest::At(time) => time.to_string(),
            Newest::Empty => "none".to_owned(),
            Newest::Unreadable(error) => format!("cannot be read: {error}"),
        });
        description.add("Newest row", newest);
        description.add("Checked", reading.map(|reading| reading.read_at));
    }
}
