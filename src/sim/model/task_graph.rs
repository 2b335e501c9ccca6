//! Task graph objects. The root task does the scheduling here, and SHOW gives it to the graph.

use super::Account;
use super::described::{Cell, Subject};

pub const SUBJECT: Subject = Subject {
    name: "TASK GRAPHS",
    takes_limit: true,
    columns: "created_on name id database_name schema_name comment owner owner_role_type schedule state task_defaults \
        has_pending_changes overlap_policy config success_integration error_integration last_suspended_on \
        last_suspended_reason condition created_by_user",
};

impl Account {
    /// Makes a graph object of a root task and all that follows it.
    pub fn add_task_graph(&mut self, name: &str, root: &str) -> &mut Self {
        let root = self.tasks.named_mut(root);
        root.graph_object = Some(name.to_owned());
        let schedule = root
            .schedule_text
            .take()
            .map(|text| ("schedule", Cell::Text(text)));
        self.describe(
            &SUBJECT,
            name,
            schedule.into_iter().chain([("state", "STARTED".into())]),
        )
    }

    /// With a `last_suspended_reason` such as `SUSPENDED_DUE_TO_ERRORS`.
    pub fn suspend_task_graph(&mut self, name: &str, reason: &str) -> &mut Self {
        self.stall_root_of(name, true);
        let cells = [
            ("state", "SUSPENDED".into()),
            ("last_suspended_on", Cell::Time(self.now)),
            ("last_suspended_reason", reason.into()),
        ];
        self.change_cells(&SUBJECT, name, cells)
    }

    pub fn resume_task_graph(&mut self, name: &str) -> &mut Self {
        self.stall_root_of(name, false);
        self.change_cells(&SUBJECT, name, [("state", "STARTED".into())])
    }

    fn stall_root_of(&mut self, graph: &str, is_stalled: bool) {
        let root = self
            .tasks
            .all()
            .find(|task| task.graph_object.as_deref() == Some(graph));
        if let Some(root) = root.map(|task| task.id) {
            self.tasks[root].stalled = is_stalled;
        }
    }
}
