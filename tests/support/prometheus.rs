//! A real Prometheus on loopback, which ends when it is dropped.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub struct Prometheus {
    process: Child,
    address: SocketAddr,
    client: reqwest::Client,
    folder: TempDir,
}

/// A series, with its latest value.
#[derive(Debug)]
pub struct Sample {
    pub labels: BTreeMap<String, String>,
    pub value: f64,
}

pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0")
        .and_then(|listener| listener.local_addr())
        .expect("a free port")
}

impl Prometheus {
    /// Scrapes each target every second as the job `frostwatch`. Their instances are `replica-0`, `replica-1` and so on.
    pub async fn scraping(targets: &[SocketAddr]) -> Self {
        let mut config =
            "scrape_configs:\n- job_name: frostwatch\n  scrape_interval: 1s\n  static_configs:\n"
                .to_owned();
        for (index, target) in targets.iter().enumerate() {
            config += &format!(
                "  - {{ targets: ['{target}'], labels: {{ instance: replica-{index} }} }}\n"
            );
        }
        Self::start(&config).await
    }

    /// `config` is the text of a `prometheus.yml`.
    pub async fn start(config: &str) -> Self {
        let (folder, address) = (
            tempfile::tempdir().expect("a temporary folder"),
            free_address(),
        );
        fs::write(folder.path().join("prometheus.yml"), config).expect("a writable folder");
        let process = Command::new("prometheus")
            .args(["--config.file=prometheus.yml", "--storage.tsdb.path=data"])
            .arg(format!("--web.listen-address={address}"))
            .current_dir(folder.path())
            .stderr(File::create(folder.path().join("log")).expect("a writable folder"))
            .spawn()
            .expect("cannot run prometheus; scripts/test installs it");
        let client = frostwatch_sim::loopback_client()
            .build()
            .expect("an HTTP client");
        let mut prometheus = Self {
            process,
            address,
            client,
            folder,
        };
        prometheus.wait_until_ready().await;
        prometheus
    }

    async fn wait_until_ready(&mut self) {
        let (url, deadline) = (
            format!("http://{}/-/ready", self.address),
            Instant::now() + Duration::from_secs(60),
        );
        while !self
            .client
            .get(&url)
            .send()
            .await
            .is_ok_and(|answer| answer.status().is_success())
        {
            if Instant::now() > deadline || !matches!(self.process.try_wait(), Ok(None)) {
                let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
                panic!("Prometheus did not start:\n{log}");
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// Evaluates an expression now. Panics if Prometheus refuses it.
    pub async fn query(&self, expression: &str) -> Vec<Sample> {
        samples(&self.api("query", &[("query", expression)]).await)
    }

    /// Evaluates it over the last minute, as a graph does.
    pub async fn query_range(&self, expression: &str) -> Vec<Sample> {
        let now = jiff::Timestamp::now().as_second();
        let (start, end) = ((now - 60).to_string(), now.to_string());
        samples(
            &self
                .api(
                    "query_range",
                    &[
                        ("query", expression),
                        ("start", &start),
                        ("end", &end),
                        ("step", "5"),
                    ],
                )
                .await,
        )
    }

    pub async fn label_values(&self, selector: &str, label: &str) -> Vec<String> {
        let values = self
            .api(&format!("label/{label}/values"), &[("match[]", selector)])
            .await;
        serde_json::from_value(values).expect("a list of values")
    }

    async fn api(&self, route: &str, parameters: &[(&str, &str)]) -> Value {
        let request = self
            .client
            .get(format!("http://{}/api/v1/{route}", self.address))
            .query(parameters);
        let mut answer: Value = request
            .send()
            .await
            .expect("an answer")
            .json()
            .await
            .expect("JSON");
        assert_eq!(
            answer["status"], "success",
            "{parameters:?}: {}",
            answer["error"]
        );
        answer["data"].take()
    }
}

fn samples(data: &Value) -> Vec<Sample> {
    let sample = |series: &Value| {
        let point = series["values"]
            .as_array()
            .and_then(|points| points.last())
            .unwrap_or(&series["value"]);
        Sample {
            labels: serde_json::from_value(series["metric"].clone()).expect("labels"),
            value: point[1]
                .as_str()
                .and_then(|text| text.parse().ok())
                .expect("a number"),
        }
    };
    data["result"]
        .as_array()
        .expect("a list of series")
        .iter()
        .map(sample)
        .collect()
}

impl Drop for Prometheus {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
