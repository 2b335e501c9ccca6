//! A large simulated account, and the daemon that watches it one poll at a time.

use std::time::Duration;

use frostwatch_sim::{Setup, Speed, Traffic};
use jiff::Timestamp;

use crate::process;
use crate::rig::{Rig, minutes, monday};

pub struct Fleet {
    pub objects: usize,
    pub rig: Rig,
    /// The CPU of the first poll of every tier, from an empty `state_dir`.
    pub first_polls: Duration,
    peak_before_restart: f64,
}

/// What the daemon did at one instant of the simulator's clock.
pub struct Poll {
    pub at: Timestamp,
    pub cpu: Duration,
    pub traffic: Traffic,
}

impl Poll {
    pub fn read_history(&self) -> bool {
        self.traffic.count("TASK_HISTORY") > 0
    }

    pub fn is_state_alone(&self) -> bool {
        self.traffic.on_warehouse.is_empty() && self.at.as_second() % 3600 != 0
    }
}

impl Fleet {
    /// `intervals` are the keys of `[poll]`.
    pub async fn new(objects: usize, intervals: &str) -> Self {
        let mut setup = Setup::fleet(1, objects, monday());
        setup.account.keep_history(minutes(150));
        Self::of(setup, objects, intervals).await
    }

    pub async fn of(setup: Setup, objects: usize, intervals: &str) -> Self {
        let mut rig = Rig::new(setup, Speed::Manual).await;
        rig.tables = format!("[poll]\n{intervals}");
        if let Some(binary) = std::env::var_os("FROSTWATCH_BINARY") {
            rig.binary = binary.into();
        }
        rig.start().await;
        let first_polls = process::cpu_since_start(rig.daemon().process.id());
        Self {
            objects,
            rig,
            first_polls,
            peak_before_restart: 0.0,
        }
    }

    /// Fills the run summaries with hourly polls, and then restarts the daemon with the default intervals.
    pub async fn aged(objects: usize, hours: i64) -> Self {
        eprintln!("Watching {objects} objects for {hours} simulated hours");
        let mut fleet = Self::new(
            objects,
            "state = \"1h\"\nhistory = \"1h\"\ncatalog = \"6d\"",
        )
        .await;
        for _ in 0..hours {
            fleet.poll().await;
        }
        fleet.peak_before_restart = fleet.peak_megabytes();
        fleet.rig.tables.clear();
        fleet.rig.start().await;
        fleet.poll().await;
        fleet
    }

    pub fn pid(&self) -> u32 {
        self.rig.daemon().process.id()
    }

    pub fn peak_megabytes(&self) -> f64 {
        process::peak_megabytes(self.pid()).max(self.peak_before_restart)
    }

    pub async fn poll(&self) -> Poll {
        let sim = &self.rig.sim;
        let (at, before) = (sim.settled().await, process::cpu_of_threads(self.pid()));
        sim.with(|account| account.take_traffic());
        sim.run_until(at).await;
        let cpu = process::cpu_of_threads(self.pid()).saturating_sub(before);
        Poll {
            at,
            cpu,
            traffic: sim.with(|account| account.take_traffic()),
        }
    }

    pub async fn state_poll(&self) -> Poll {
        loop {
            let poll = self.poll().await;
            if poll.is_state_alone() {
                return poll;
            }
        }
    }

    /// A daemon that fails to read is cheap, so its figures would mean nothing.
    pub async fn assert_all_is_read(&self) {
        let collectors = self
            .rig
            .daemon()
            .series("frostwatch_collector_success")
            .await;
        let all_work =
            !collectors.is_empty() && collectors.iter().all(|(_, success)| *success == 1.0);
        assert!(all_work, "{collectors:?}\n{}", self.rig.daemon().log());
        assert!(self.rig.daemon().sum("frostwatch_objects").await >= self.objects as f64);
    }
}
