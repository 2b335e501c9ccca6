//! What is known about an object, as a list of names and values.

use super::grouped;
use crate::export::View;
use crate::model::{
    Channel, DynamicTable, Kind, Newest, ObjectId, ObjectName, Pipe, Stream, StreamMode, TargetLag,
    Task,
};

#[derive(Default)]
pub struct Facts(pub Vec<(&'static str, String)>);

impl Facts {
    pub fn of(view: &View, id: &ObjectId) -> Self {
        let (mut facts, snapshot, name) = (Self::default(), &view.snapshot, &id.name);
        match id.kind {
            Kind::Stream => snapshot
                .streams
                .get(name)
                .into_iter()
                .for_each(|stream| facts.stream(stream)),
            Kind::Task => snapshot
                .tasks
                .get(name)
                .into_iter()
                .for_each(|task| facts.task(view, task)),
            Kind::Pipe => snapshot
                .pipes
                .get(name)
                .into_iter()
                .for_each(|pipe| facts.pipe(view, pipe)),
            Kind::Channel => snapshot
                .channels
                .get(name)
                .into_iter()
                .for_each(|channel| facts.channel(channel)),
            Kind::DynamicTable | Kind::Table => {
                snapshot
                    .dynamic_tables
                    .get(name)
                    .into_iter()
                    .for_each(|table| facts.dynamic_table(view, table));
                facts.freshness(view, name);
            }
            Kind::Account => {}
        }
        if let Some(header) = snapshot.header(id) {
            facts.add("Owner", header.owner.as_ref());
            facts.add("Created", header.created_on);
        }
        let settings = view.account.policy.settings(id.kind, name);
        facts.add("Expected to be", settings.expect);
        for (key, value) in &settings.labels {
            facts.add("Label", Some(format!("{key} = {value}")));
        }
        facts
    }

    /// What is unknown is left out.
    fn add(&mut self, name: &'static str, value: Option<impl ToString>) {
        self.0.extend(value.map(|value| (name, value.to_string())));
    }

    fn stream(&mut self, stream: &Stream) {
        self.add("Source", stream.source.as_ref());
        let mode = if stream.mode == StreamMode::Standard {
            "standard"
        } else {
            stream.mode.as_str()
        };
        self.add("Mode", Some(mode.replace('_', " ")));
        self.add(
            "Stale",
            stream.stale.map(|stale| if stale { "yes" } else { "no" }),
        );
        self.add("Stale after", stream.stale_after);
        self.add("Invalid because", stream.invalid_reason.as_ref());
    }

    fn task(&mut self, view: &View, task: &Task) {
        self.add(
            "State",
            task.suspended
                .map(|suspended| if suspended { "suspended" } else { "started" }),
        );
        self.add(
            "Suspended",
            task.last_suspended_on.filter(|_| task.is_suspended()),
        );
        self.add(
            "Reason",
            task.reason_code.as_ref().filter(|_| task.is_suspended()),
        );
        self.add(
            "Schedule",
            task.schedule.as_ref().map(|schedule| schedule.text()),
        );
        self.add(
            "Root task",
            Some(view.lineage.root(&task.header.name)).filter(|root| **root != task.header.name),
        );
        self.add("Condition", task.code.condition.as_ref());
        self.add("Warehouse", task.warehouse.as_ref());
        let log = &view.snapshot.history.runs;
        if let Some(runs) = log.get(&task.header.name) {
            self.add("Last success", runs.last_success);
            self.add("Usual duration", runs.usual_duration());
        }
        self.add("History read", log.as_of());
    }

    fn dynamic_table(&mut self, view: &View, table: &DynamicTable) {
        self.add(
            "State",
            table
                .suspended
                .map(|suspended| if suspended { "suspended" } else { "running" }),
        );
        self.add(
            "Suspended",
            table.last_suspended_on.filter(|_| table.is_suspended()),
        );
        self.add("Lag", table.lag());
        let target = match (table.target_lag, view.lineage.target(table)) {
            (TargetLag::Downstream, Some(target)) => {
                Some(format!("DOWNSTREAM, which comes to {target}"))
            }
            (TargetLag::Downstream, None) => Some("DOWNSTREAM, with no known consumer".to_owned()),
            (_, target) => target.map(|target| target.to_string()),
        };
        self.add("Target lag", target);
        self.add(
            "Data as of",
            table.data_time.filter(|_| table.has_refreshed),
        );
        self.add("Refresh mode", Some(table.mode.as_str().replace('_', " ")));
        self.add("Mode chosen because", table.mode_reason.as_ref());
        self.add("Warehouse", table.warehouse.as_ref());
        self.add("History read", view.snapshot.history.refreshes.as_of());
    }

    fn pipe(&mut self, view: &View, pipe: &Pipe) {
        self.add("Loads", pipe.target.as_ref());
        self.add(
            "State",
            pipe.status_denied
                .then_some("hidden from Frostwatch's role"),
        );
        if let Some(status) = &pipe.status {
            self.add("State", Some(&status.state_code));
            self.add("Waiting files", status.pending_files.map(grouped));
            self.add("Oldest waiting file", status.oldest_file);
            self.add("Last load", status.last_ingested);
            self.add("Error", status.error.as_ref());
        }
        let errors = view.snapshot.history.loads.pipes.get(&pipe.header.name);
        self.add("Last failed file", errors.map(|errors| &errors.last_file));
    }

    fn channel(&mut self, channel: &Channel) {
        self.add("Loads", channel.table.as_ref());
        let Some(status) = &channel.status else {
            return;
        };
        self.add("State", status.state_code.as_ref());
        self.add("Rows inserted", status.rows_inserted.map(grouped));
        self.add("Rows rejected", status.rows_rejected.map(grouped));
        self.add("Last rejection", status.last_rejection);
        self.add("Latency", status.latency);
        self.add("Error", status.error.as_ref());
    }

    fn freshness(&mut self, view: &View, table: &ObjectName) {
        for check in view
            .account
            .checks
            .iter()
            .filter(|check| check.table == *table)
        {
            self.add("Freshness column", Some(&check.column));
            self.add("Rows where", check.filter.as_ref());
            self.add("Warning after", check.warn_after);
            self.add("Critical after", check.error_after);
            let reading = view.snapshot.history.freshness.get(&check.key);
            let newest = reading.map(|reading| match &reading.newest {
                Newest::At(time) => time.to_string(),
                Newest::Empty => "none".to_owned(),
                Newest::Unreadable(error) => format!("cannot be read: {error}"),
            });
            self.add("Newest row", newest);
            self.add("Checked", reading.map(|reading| reading.read_at));
        }
    }
}
