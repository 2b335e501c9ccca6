//! Resource monitors, and the other reasons for which a warehouse runs nothing.

use super::Account;
use crate::time::{HOUR, Ms};

/// It suspends its warehouses at 100%. Its credits are scripted, and are not those that the warehouses bill.
pub struct ResourceMonitor {
    pub name: String,
    pub created: Ms,
    pub quota: f64,
    /// Few roles can see a monitor.
    pub is_hidden: bool,
    used: f64,
    used_at: Ms,
    credits_an_hour: f64,
}

impl ResourceMonitor {
    pub fn used(&self, now: Ms) -> f64 {
        self.used + self.credits_an_hour * (now - self.used_at) as f64 / HOUR as f64
    }
}

impl Account {
    /// One that exists is replaced, with no credits used.
    pub fn add_resource_monitor(
        &mut self,
        name: &str,
        quota: f64,
        warehouses: &[&str],
    ) -> &mut Self {
        self.resource_monitors
            .retain(|monitor| monitor.name != name);
        self.resource_monitors.push(ResourceMonitor {
            name: name.to_owned(),
            created: self.now,
            quota,
            is_hidden: false,
            used: 0.0,
            used_at: self.now,
            credits_an_hour: 0.0,
        });
        for warehouse in warehouses {
            let index = self.warehouse_index(warehouse);
            self.warehouses[index].resource_monitor = Some(name.to_owned());
        }
        self
    }

    /// It has used this much, and from now on uses so much more an hour.
    pub fn spend_credits(&mut self, monitor: &str, used: f64, an_hour: f64) -> &mut Self {
        let now = self.now;
        let monitor = self.resource_monitor(monitor);
        (monitor.used, monitor.used_at, monitor.credits_an_hour) = (used, now, an_hour);
        self
    }

    pub fn set_quota(&mut self, monitor: &str, quota: f64) -> &mut Self {
        self.resource_monitor(monitor).quota = quota;
        self
    }

    pub fn hide_resource_monitor(&mut self, monitor: &str) -> &mut Self {
        self.resource_monitor(monitor).is_hidden = true;
        self
    }

    /// Without it the warehouse is suspended at once, and stays so.
    pub fn set_auto_resume(&mut self, warehouse: &str, resumes: bool) -> &mut Self {
        let index = self.warehouse_index(warehouse);
        self.warehouses[index].auto_resume = resumes;
        self
    }

    fn resource_monitor(&mut self, name: &str) -> &mut ResourceMonitor {
        let found = self
            .resource_monitors
            .iter_mut()
            .find(|monitor| monitor.name == name);
        found.unwrap_or_else(|| panic!("there is no resource monitor {name}"))
    }

    /// The code and the message with which a statement on the warehouse fails.
    pub(crate) fn warehouse_error(&self, index: usize) -> Option<(&'static str, String)> {
        let warehouse = &self.warehouses[index];
        let name = &warehouse.name;
        let mut own = self
            .resource_monitors
            .iter()
            .filter(|monitor| warehouse.resource_monitor.as_ref() == Some(&monitor.name));
        if let Some(ResourceMonitor { name: monitor, .. }) =
            own.find(|monitor| monitor.used(self.now) >= monitor.quota)
        {
            let reason = format!("resource monitor '{monitor}' has exceeded its quota");
            return Some((
                "090073",
                format!("Warehouse '{name}' cannot be resumed because {reason}."),
            ));
        }
        (!warehouse.auto_resume).then(|| ("000608", format!("Warehouse '{name}' is suspended.")))
    }
}
