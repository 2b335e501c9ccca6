//! The simulator, and the real binary watching it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output};
use std::time::{Duration, Instant};

use frostwatch_sim::{
    ACCOUNT, Account, MONITOR_WAREHOUSE, Options, ROLE, Setup, Simulator, Speed, USER,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;
use tempfile::TempDir;

pub const TOKEN: &str = "pat-5f0c1d9e7a3b";
const BINARY: &str = env!("CARGO_BIN_EXE_frostwatch");
/// Only a test that has already gone wrong waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

/// A start for the manual clock, off every poll's boundary.
pub fn monday() -> Timestamp {
    "2026-03-02T10:07:13Z".parse().expect("a timestamp")
}

pub fn frostwatch() -> Command {
    without_settings(BINARY.as_ref())
}

fn without_settings(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in
        std::env::vars().filter(|(name, _)| name.starts_with("FROSTWATCH") || name == "RUST_LOG")
    {
        command.env_remove(name);
    }
    command
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// A running `frostwatch run` or `demo`, which is killed when it is dropped.
pub struct Daemon {
    pub process: Child,
    pub address: SocketAddr,
    log: PathBuf,
    pub http: reqwest::Client,
}

impl Daemon {
    pub async fn start(mut command: Command, listen: &str, folder: &Path) -> Self {
        command.env("XDG_STATE_HOME", folder.join("state-home"));
        let log = folder.join("daemon.log");
        command
            .args(["--listen", listen, "--log-format", "json"])
            .stderr(File::create(&log).expect("a log file"));
        let http = frostwatch_sim::loopback_client().build().expect("a client");
        let process = command.spawn().expect("the binary starts");
        let mut daemon = Self {
            process,
            address: ([0; 4], 0).into(),
            log,
            http,
        };
        eventually("the daemon listens", async || {
            assert!(
                matches!(daemon.process.try_wait(), Ok(None)),
                "the daemon ended: {}",
                daemon.log()
            );
            let address = daemon.log().lines().find_map(|line| {
                serde_json::from_str::<Value>(line).ok()?["address"]
                    .as_str()?
                    .parse()
                    .ok()
            });
            address.map(|address| daemon.address = address).is_some()
        })
        .await;
        daemon
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn signal(&self, name: &str) {
        let sent = Command::new("sh")
            .arg("-c")
            .arg(format!("kill -{name} {}", self.process.id()))
            .status();
        assert!(sent.expect("a shell").success());
    }

    pub async fn response(&self, path: &str) -> reqwest::Response {
        self.http
            .get(format!("http://{}{path}", self.address))
            .send()
            .await
            .expect("an answer")
    }

    pub async fn get(&self, path: &str) -> String {
        self.response(path)
            .await
            .error_for_status()
            .expect("a page")
            .text()
            .await
            .expect("text")
    }

    pub async fn wait_until_ready(&self) {
        eventually("the daemon is ready", async || {
            self.response("/-/ready").await.status().is_success()
        })
        .await;
    }

    pub async fn status(&self) -> Value {
        serde_json::from_str(&self.get("/api/v1/status").await).expect("JSON")
    }

    /// Every finding as `NAME signal severity`, with ` <- CAUSE` if it has one, in sorted order.
    pub async fn findings(&self) -> Vec<String> {
        findings(&self.status().await)
    }

    /// The series of one metric, by their labels. Label values must hold no quote.
    pub async fn series(&self, metric: &str) -> Vec<(BTreeMap<String, String>, f64)> {
        series_in(&self.get("/metrics").await, metric)
    }

    pub async fn sum(&self, metric: &str) -> f64 {
        self.series(metric)
            .await
            .iter()
            .map(|(_, value)| value)
            .sum()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub fn series_in(text: &str, metric: &str) -> Vec<(BTreeMap<String, String>, f64)> {
    let series = text.lines().filter_map(|line| {
        line.strip_prefix(metric)?
            .strip_prefix('{')?
            .rsplit_once("\"} ")
    });
    let labels = |text: &str| {
        text.split("\",")
            .filter_map(|pair| pair.split_once("=\""))
            .map(|(key, value)| (key.into(), value.into()))
            .collect()
    };
    series
        .map(|(text, value)| (labels(text), value.parse().expect("a number")))
        .collect()
}

pub fn findings(status: &Value) -> Vec<String> {
    let line = |finding: &Value| {
        let words = ["name", "signal", "severity"]
            .map(|key| finding[key].as_str().expect("text"))
            .join(" ");
        let cause = finding["cause"]
            .as_str()
            .map(|cause| format!(" <- {cause}"));
        format!("{}{}", words.trim(), cause.unwrap_or_default())
    };
    let mut lines: Vec<String> = status["findings"]
        .as_array()
        .expect("findings")
        .iter()
        .map(line)
        .collect();
    lines.sort();
    lines
}

pub struct Rig {
    /// The name of the account's section.
    pub label: &'static str,
    pub sim: Simulator,
    pub folder: TempDir,
    /// What `configure` writes: keys at the top, keys of the account, and tables.
    pub top: String,
    pub account_keys: String,
    pub tables: String,
    pub listen: String,
    /// What `start` runs.
    pub binary: PathBuf,
    is_manual: bool,
    daemon: Option<Daemon>,
}

impl Rig {
    pub async fn new(setup: Setup, speed: Speed) -> Self {
        let is_manual = matches!(speed, Speed::Manual);
        let options = Options {
            speed,
            token: Some(TOKEN.to_owned()),
            ..Options::default()
        };
        let folder = tempfile::tempdir().expect("a temporary folder");
        fs::write(folder.path().join("token"), TOKEN).expect("a token file");
        Self {
            label: "prod",
            sim: Simulator::start(setup.account, options)
                .await
                .expect("the simulator starts"),
            folder,
            top: "state_dir = \"state\"\n".to_owned(),
            account_keys: format!(
                "warehouse = \"{MONITOR_WAREHOUSE}\"\n{}",
                setup.account_config
            ),
            tables: setup.config,
            listen: "127.0.0.1:0".to_owned(),
            binary: BINARY.into(),
            is_manual,
            daemon: None,
        }
    }

    pub async fn of(account: Account, speed: Speed) -> Self {
        Self::new(
            Setup {
                account,
                config: String::new(),
                account_config: String::new(),
                length: minutes(0),
            },
            speed,
        )
        .await
    }

    pub fn account_table(&self, label: &str) -> String {
        format!(
            "[accounts.{label}]\naccount = \"{ACCOUNT}\"\nuser = \"{USER}\"\nrole = \"{ROLE}\"\nurl = \"{}\"\n\
             authenticator = \"programmatic_access_token\"\ntoken_file_path = \"token\"\n{}\n",
            self.sim.url(),
            self.account_keys
        )
    }

    pub fn configure(&self) -> PathBuf {
        let path = self.folder.path().join("frostwatch.toml");
        fs::write(
            &path,
            format!(
                "{}\n{}\n{}",
                self.top,
                self.account_table(self.label),
                self.tables
            ),
        )
        .expect("a file");
        path
    }

    /// Runs a command to its end with this configuration.
    pub async fn command(&self, arguments: &[&str]) -> Output {
        let mut command = frostwatch();
        command
            .args(arguments)
            .arg("--config")
            .arg(self.configure());
        tokio::task::spawn_blocking(move || command.output())
            .await
            .expect("no panic")
            .expect("the binary starts")
    }

    /// The exit code and the document of `check`.
    pub async fn check(&self) -> (i32, Value) {
        let output = self.command(&["check", "--format", "json"]).await;
        let status =
            serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        (output.status.code().expect("an exit code"), status)
    }

    /// Starts the daemon, or kills it and starts it again. On the manual clock it has polled once by the return.
    pub async fn start(&mut self) {
        self.kill();
        let mut command = without_settings(&self.binary);
        command.arg("run").arg("--config").arg(self.configure());
        if self.is_manual {
            command.args(["--simulator-clock", &self.sim.url()]);
        }
        self.daemon = Some(Daemon::start(command, &self.listen, self.folder.path()).await);
        if self.is_manual {
            self.run_for(minutes(0)).await;
        }
    }

    /// `kill -9`
    pub fn kill(&mut self) {
        if self.daemon.take().is_some() {
            self.sim.release_clients();
        }
    }

    pub fn daemon(&self) -> &Daemon {
        self.daemon.as_ref().expect("a running daemon")
    }

    pub fn daemon_mut(&mut self) -> &mut Daemon {
        self.daemon.as_mut().expect("a running daemon")
    }

    /// Moves the manual clock on, in step with the daemon.
    pub async fn run_for(&self, length: SignedDuration) {
        let end = self.sim.now() + length;
        while self.sim.now() <= end {
            let step = end.min(self.sim.now() + minutes(10));
            let has_run = tokio::time::timeout(PATIENCE, self.sim.run_until(step)).await;
            assert!(
                has_run.is_ok(),
                "the daemon does not come to rest: {}",
                self.daemon().log()
            );
            if step == end {
                break;
            }
        }
    }

    pub fn assert_no_offences(&self) {
        assert_eq!(
            self.sim.with(|account| account.traffic().offences.clone()),
            BTreeMap::new()
        );
    }
}
