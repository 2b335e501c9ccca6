//! Warehouses resume, idle, suspend and bill.

use jiff::SignedDuration;

use super::Account;
use crate::name::Name;
use crate::time::{self, HOUR, MINUTE, Ms, SECOND};

/// The average, as Snowflake looks for idle warehouses about every 30 seconds.
const IDLE_NOTICED_AFTER: Ms = 15 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    XSmall,
    Small,
    Medium,
}

impl Size {
    pub(crate) fn text(self) -> &'static str {
        ["X-Small", "Small", "Medium"][self as usize]
    }

    fn credits(self, length: Ms) -> f64 {
        f64::from(1 << self as u32) * length as f64 / HOUR as f64
    }
}

/// When a warehouse is awake, and what that has cost.
#[derive(Clone, Copy, Default)]
struct Meter {
    /// When it resumed, and up to when it has been billed.
    awake: Option<(Ms, Ms)>,
    active_until: Ms,
    credits: f64,
}

pub struct Warehouse {
    pub name: String,
    pub created: Ms,
    pub size: Size,
    /// Zero is never.
    pub auto_suspend: Ms,
    pub auto_resume: bool,
    pub resource_monitor: Option<String>,
    pub running: u32,
    pub queued: u32,
    pub(super) wait: Ms,
    kept_busy: bool,
    /// The role sees it, and may not use it.
    pub is_denied: bool,
    actual: Meter,
    /// The same warehouse in a world with no monitor, which tells what the monitor adds.
    unmonitored: Meter,
}

impl Warehouse {
    pub fn resumed_at(&self, now: Ms) -> Option<Ms> {
        self.read(self.actual, now)
            .awake
            .map(|(resumed, _)| resumed)
    }

    pub fn run_monitor_statement(&mut self, now: Ms, length: Ms) {
        self.bill(now);
        self.actual.awake.get_or_insert((now, now));
        // Statements follow each other even while the clock stands still.
        self.actual.active_until = self.actual.active_until.max(now) + length;
    }

    pub(super) fn start_query(&mut self, now: Ms) {
        self.bill(now);
        self.running += 1;
        for meter in [&mut self.actual, &mut self.unmonitored] {
            meter.awake.get_or_insert((now, now));
        }
    }

    pub(super) fn end_query(&mut self, now: Ms) {
        self.running -= 1;
        for meter in [&mut self.actual, &mut self.unmonitored] {
            meter.active_until = meter.active_until.max(now);
        }
    }

    fn bill(&mut self, now: Ms) {
        (self.actual, self.unmonitored) = (
            self.read(self.actual, now),
            self.read(self.unmonitored, now),
        );
    }

    fn read(&self, mut meter: Meter, now: Ms) -> Meter {
        let Some((resumed, billed)) = meter.awake else {
            return meter;
        };
        let idles_out = meter.active_until + self.auto_suspend + IDLE_NOTICED_AFTER;
        let suspends = self.running == 0 && self.auto_suspend > 0 && idles_out <= now;
        let until = if suspends { idles_out } else { now }
            .max(resumed + MINUTE)
            .max(billed);
        meter.credits += self.size.credits(until - billed);
        meter.awake = (!suspends).then_some((resumed, until));
        meter
    }
}

impl Account {
    /// An `auto_suspend_seconds` of 0 is never. A warehouse that exists is altered.
    pub fn add_warehouse(
        &mut self,
        name: &str,
        size: Size,
        auto_suspend_seconds: u32,
    ) -> &mut Self {
        let name = Name::scope(name).database().to_owned();
        let auto_suspend = Ms::from(auto_suspend_seconds) * SECOND;
        match self
            .warehouses
            .iter_mut()
            .find(|warehouse| warehouse.name == name)
        {
            Some(warehouse) => {
                warehouse.bill(self.now);
                (warehouse.size, warehouse.auto_suspend) = (size, auto_suspend);
            }
            None => self.warehouses.push(Warehouse {
                name,
                created: self.now,
                size,
                auto_suspend,
                auto_resume: true,
                resource_monitor: None,
                running: 0,
                queued: 0,
                wait: 0,
                kept_busy: false,
                is_denied: false,
                actual: Meter::default(),
                unmonitored: Meter::default(),
            }),
        }
        self
    }

    /// What a statement that names no warehouse runs on.
    pub fn set_default_warehouse(&mut self, name: Option<&str>) -> &mut Self {
        self.default_warehouse =
            name.map(|name| self.warehouses[self.warehouse_index(name)].name.clone());
        self
    }

    /// Takes USAGE on it from the role, which still sees it.
    pub fn deny_warehouse(&mut self, warehouse: &str) -> &mut Self {
        let index = self.warehouse_index(warehouse);
        self.warehouses[index].is_denied = true;
        self
    }

    /// Starts or ends other people's queries on it.
    pub fn keep_busy(&mut self, warehouse: &str, busy: bool) -> &mut Self {
        let index = self.warehouse_index(warehouse);
        let warehouse = &mut self.warehouses[index];
        match (std::mem::replace(&mut warehouse.kept_busy, busy), busy) {
            (false, true) => warehouse.start_query(self.now),
            (true, false) => warehouse.end_query(self.now),
            _ => {}
        }
        self
    }

    /// Every run and refresh waits about this long in its queue.
    pub fn overload_warehouse(&mut self, warehouse: &str, wait: SignedDuration) -> &mut Self {
        let index = self.warehouse_index(warehouse);
        self.warehouses[index].wait = time::millis(wait);
        self
    }

    /// Ends an overload.
    pub fn repair_warehouse(&mut self, warehouse: &str) -> &mut Self {
        let index = self.warehouse_index(warehouse);
        self.warehouses[index].wait = 0;
        self
    }

    /// What it has been billed so far.
    pub fn credits(&self, warehouse: &str) -> f64 {
        let warehouse = &self.warehouses[self.warehouse_index(warehouse)];
        warehouse.read(warehouse.actual, self.now).credits
    }

    /// The credits, on all warehouses, that would not have been billed but for the statements sent to the SQL API.
    pub fn monitor_credits(&self) -> f64 {
        let added = |warehouse: &Warehouse| {
            warehouse.read(warehouse.actual, self.now).credits
                - warehouse.read(warehouse.unmonitored, self.now).credits
        };
        self.warehouses.iter().map(added).sum()
    }

    pub(super) fn warehouse_index(&self, text: &str) -> usize {
        let name = Name::scope(text);
        let index = self
            .warehouses
            .iter()
            .position(|warehouse| warehouse.name == name.database());
        index.unwrap_or_else(|| panic!("there is no warehouse {text}"))
    }

    /// Joins the queue, and returns how long the wait will be.
    pub(super) fn enqueue(&mut self, warehouse: Option<usize>) -> Ms {
        let overload = warehouse.map_or(0, |index| {
            self.warehouses[index].queued += 1;
            self.warehouses[index].wait
        });
        self.about(overload) + self.rng.i64(200..2 * SECOND)
    }
}
