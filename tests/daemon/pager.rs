//! A real Alertmanager with a webhook behind it, and a real Prometheus before it.

use std::fs;
use std::net::SocketAddr;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::Uri;
use serde_json::Value;

use crate::prometheus::{Prometheus, free_address};
use crate::rig::{Rig, eventually};

type Requests = Arc<Mutex<Vec<(String, Value)>>>;

/// Stands in for a webhook, Slack, PagerDuty or a dead man's switch, and keeps each request's path and JSON.
pub struct Receiver {
    pub url: String,
    requests: Requests,
}

impl Receiver {
    pub async fn start() -> Self {
        let keep = async |State(all): State<Requests>, uri: Uri, body: String| {
            let body = serde_json::from_str(&body).unwrap_or_default();
            all.lock()
                .expect("a lock")
                .push((uri.path().to_owned(), body));
            "ok"
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0")
            .await
            .expect("a port");
        let url = format!("http://{}/", listener.local_addr().expect("an address"));
        let requests = Requests::default();
        let routes = Router::new().fallback(keep).with_state(requests.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, requests }
    }

    pub fn bodies(&self, path: &str) -> Vec<Value> {
        let requests = self.requests.lock().expect("a lock");
        let to_path = requests.iter().filter(|(to, _)| to == path);
        to_path.map(|(_, body)| body.clone()).collect()
    }
}

/// An Alertmanager, and the webhook that it notifies.
pub struct Pager {
    process: Child,
    pub address: SocketAddr,
    pub receiver: Receiver,
    _folder: tempfile::TempDir,
}

impl Pager {
    pub async fn start() -> Self {
        let config = "route: {receiver: test, group_by: [account, alertname], \
                      group_wait: 1s, group_interval: 1s}\n\
                      receivers: [{name: test, webhook_configs: [{url: 'WEBHOOK'}]}]";
        Self::with_config(|webhook| config.replace("WEBHOOK", webhook)).await
    }

    /// The shipped routes, with short waits, and the webhook behind each receiver. Slack and PagerDuty are on loopback.
    pub async fn as_shipped() -> Self {
        Self::with_config(|webhook| {
            let line = |line: &str| match line.trim_start().split_once(':') {
                Some((key @ ("group_wait" | "group_interval"), _)) => format!("  {key}: 1s\n"),
                Some(("- name", _)) => {
                    format!("{line}\n    webhook_configs: [{{url: '{webhook}'}}]\n")
                }
                _ => format!("{line}\n"),
            };
            let shipped = include_str!("../../config/alertmanager.yml")
                .replace("/etc/alertmanager/secrets/", "");
            let routes: String = shipped.lines().map(line).collect();
            format!("global: {{pagerduty_url: '{webhook}pagerduty'}}\n{routes}")
        })
        .await
    }

    pub fn notifications(&self) -> Vec<Value> {
        self.receiver.bodies("/")
    }

    async fn with_config(config: impl FnOnce(&str) -> String) -> Self {
        let receiver = Receiver::start().await;
        let config = config(&receiver.url);
        let (folder, address) = (tempfile::tempdir().expect("a folder"), free_address());
        fs::write(folder.path().join("alertmanager.yml"), config).expect("a file");
        for team in ["", "finance-"] {
            let write = |name, text| {
                fs::write(folder.path().join(format!("{team}{name}")), text).expect("a file")
            };
            write("slack-url", format!("{}slack", receiver.url));
            write("pagerduty-key", "key".to_owned());
        }
        let process = Command::new("prometheus-alertmanager")
            .args([
                "--config.file=alertmanager.yml",
                "--storage.path=data",
                "--cluster.listen-address=",
            ])
            .arg(format!("--web.listen-address={address}"))
            .current_dir(folder.path())
            .stderr(Stdio::null())
            .spawn()
            .expect("cannot run prometheus-alertmanager; scripts/test installs it");
        eventually("Alertmanager listens", async || {
            tokio::net::TcpStream::connect(address).await.is_ok()
        })
        .await;
        Self {
            process,
            address,
            receiver,
            _folder: folder,
        }
    }

    pub fn alerts(&self) -> Vec<Value> {
        self.notifications()
            .iter()
            .flat_map(|notification| {
                notification["alerts"]
                    .as_array()
                    .cloned()
                    .unwrap_or_default()
            })
            .collect()
    }

    /// Waits for that many alerts in all notifications, and gives each as `status alertname NAME`.
    pub async fn pages(&self, count: usize) -> Vec<String> {
        eventually("a notification comes", async || {
            self.alerts().len() >= count
        })
        .await;
        let line = |alert: &Value| {
            format!(
                "{} {} {}",
                alert["status"], alert["labels"]["alertname"], alert["labels"]["name"]
            )
            .replace('"', "")
        };
        self.alerts().iter().map(line).collect()
    }
}

impl Drop for Pager {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub async fn prometheus(rig: &mut Rig, pager: &Pager, rules: &str) -> Prometheus {
    rig.listen = rig.daemon().address.to_string();
    let config = format!(
        "global: {{scrape_interval: 1s, evaluation_interval: 1s}}\nrule_files: ['{rules}']\n\
         alerting: {{alertmanagers: [{{static_configs: [{{targets: ['{}']}}]}}]}}\n\
         scrape_configs: [{{job_name: frostwatch, static_configs: [{{targets: ['{}']}}]}}]",
        pager.address, rig.listen
    );
    let prometheus = Prometheus::start(&config).await;
    eventually("Prometheus scrapes", async || {
        !prometheus.query("up == 1").await.is_empty()
    })
    .await;
    prometheus
}

/// Waits until Prometheus has scraped and evaluated a few more times.
pub async fn let_it_look(prometheus: &Prometheus) {
    let scrapes = async || prometheus.query("count_over_time(up[1h])").await[0].value;
    let before = scrapes().await;
    eventually("it scrapes again", async || scrapes().await >= before + 4.0).await;
}
