//! What the page of a table says.

use super::listing::{Table, Tables};
use super::model::{Newest, reading_of};
use crate::base::{ObjectName, grouped};
use crate::signals::Context;
use crate::watch::Description;

pub fn describe(context: &Context<'_>, table: &ObjectName, description: &mut Description) {
    if let Some(table) = context.snapshot.part::<Tables>().get_plain(table) {
        describe_learned(context, table, description);
    }
    for check in context.checks.iter().filter(|check| check.table == *table) {
        description.add("Freshness column", check.column.as_ref());
        description.add("Due", check.due.as_ref().map(|due| due.text()));
        description.add("Rows where", check.filter.as_ref());
        description.add("Warning after", check.warn_after);
        description.add("Critical after", check.error_after);
        let reading = reading_of(context.snapshot, check);
        let newest = reading.as_ref().map(|reading| match &reading.newest {
            Newest::At(time) => time.to_string(),
            Newest::Empty => "none".to_owned(),
            Newest::Unreadable(error) => {
                description.error = Some(error.clone());
                "cannot be read".to_owned()
            }
        });
        description.add(
            if check.column.is_some() {
                "Newest row"
            } else {
                "Last change"
            },
            newest,
        );
        description.add("Checked", reading.map(|reading| reading.read_at));
    }
}

fn describe_learned(context: &Context<'_>, table: &Table, description: &mut Description) {
    let learner = &table.learner;
    let due = learner.next_due(&context.policy.of(table).holidays);
    description.add("State", Some(learner.state().in_words()));
    description.add("Expectation", learner.expectation());
    description.add("Last load seen", learner.last_load_seen());
    description.add("Next load due by", due.map(|due| due.usually_by));
    description.add("Late after", due.map(|due| due.late_at));
    description.add("Rows", Some(grouped(learner.rows())));
    description.add("Owner", table.header.owner.as_ref());
    description.add("Created", table.header.created_on);
}
