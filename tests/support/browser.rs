//! Headless Chromium, driven over WebDriver, which ends when it is dropped.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::eventually;

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const PASTE: &str = if cfg!(target_os = "macos") {
    "\u{e03d}v"
} else {
    "\u{e009}v"
};
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync";

pub struct Browser {
    driver: Child,
    address: String,
    session: String,
    http: reqwest::Client,
    _folder: TempDir,
}

fn on_path(tool: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&path)
        .map(|folder| folder.join(tool))
        .find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("{tool} is not on PATH; scripts/test installs it"))
}

impl Browser {
    pub async fn start() -> Self {
        let (chromium, folder) = (
            on_path("chromium"),
            tempfile::tempdir().expect("a temporary folder"),
        );
        let log = folder.path().join("driver.log");
        let mut command = Command::new(on_path("chromedriver"));
        command
            .arg("--port=0")
            .env("TMPDIR", folder.path())
            .stdout(File::create(&log).expect("a log file"));
        let mut flags: Vec<String> = FLAGS.split(' ').map(str::to_owned).collect();
        flags.push(format!(
            "--user-data-dir={}",
            folder.path().join("profile").display()
        ));
        let is_root = Command::new("id")
            .arg("-u")
            .output()
            .expect("the id command")
            .stdout
            == b"0\n";
        flags.extend(is_root.then(|| "--no-sandbox".to_owned()));
        let mut browser = Self {
            driver: command.spawn().expect("chromedriver starts"),
            address: String::new(),
            session: "/session".to_owned(),
            http: frostwatch_sim::loopback_client().build().expect("a client"),
            _folder: folder,
        };
        eventually("chromedriver listens", async || {
            let log = fs::read_to_string(&log).unwrap_or_default();
            let port = log
                .split_once("successfully on port ")
                .and_then(|(_, rest)| rest.split_once('.'));
            port.map(|(port, _)| browser.address = format!("127.0.0.1:{port}"))
                .is_some()
        })
        .await;
        let wanted = json!({
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "WARNING"},
        });
        let session = browser
            .send("", json!({"capabilities": {"alwaysMatch": wanted}}))
            .await;
        browser.session = format!(
            "/session/{}",
            session["sessionId"].as_str().expect("a session")
        );
        browser.resize(1280, false).await;
        browser
    }

    async fn send(&self, command: &str, body: Value) -> Value {
        let request = self
            .http
            .post(format!("http://{}{}{command}", self.address, self.session))
            .json(&body);
        let answer = request.send().await.expect("chromedriver answers");
        let is_success = answer.status().is_success();
        let mut answer: Value = answer.json().await.expect("JSON");
        assert!(
            is_success,
            "{command} {body}: {}",
            answer["value"]["message"]
        );
        answer["value"].take()
    }

    pub async fn emulate(&self, what: &str, parameters: Value) {
        self.send(
            "/goog/cdp/execute",
            json!({"cmd": format!("Emulation.{what}"), "params": parameters}),
        )
        .await;
    }

    pub async fn resize(&self, width: u32, is_phone: bool) {
        let metrics =
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": is_phone});
        self.emulate("setDeviceMetricsOverride", metrics).await;
    }

    pub async fn open(&self, url: &str) {
        self.send("/url", json!({"url": url})).await;
    }

    pub async fn evaluate(&self, expression: &str) -> Value {
        self.send(
            "/execute/sync",
            json!({"script": format!("return {expression}"), "args": []}),
        )
        .await
    }

    /// The text of each visible element that matches.
    pub async fn texts(&self, selector: &str) -> Vec<String> {
        let visible = format!(
            "[...document.querySelectorAll({selector:?})].filter(it => it.checkVisibility())"
        );
        let texts = self
            .evaluate(&format!("{visible}.map(it => it.textContent.trim())"))
            .await;
        serde_json::from_value(texts).expect("texts")
    }

    async fn on_element(&self, selector: &str, command: &str, body: Value) {
        let found = self
            .send(
                "/element",
                json!({"using": "css selector", "value": selector}),
            )
            .await;
        let id = found
            .as_object()
            .and_then(|found| found.values().next()?.as_str())
            .expect("an element");
        self.send(&format!("/element/{id}/{command}"), body).await;
    }

    pub async fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({})).await;
    }

    pub async fn type_into(&self, selector: &str, keys: &str) {
        self.on_element(selector, "value", json!({"text": keys}))
            .await;
    }

    /// Presses keys wherever the focus is.
    pub async fn press(&self, keys: &str) {
        let strokes = keys
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard =
            json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.send("/actions", json!({"actions": [keyboard]})).await;
    }

    /// Waits for a page whose address holds `part`.
    pub async fn arrive_at(&self, part: &str) {
        let has_arrived =
            format!("location.href.includes({part:?}) && document.readyState == 'complete'");
        eventually(&format!("the browser is at {part}"), async || {
            self.evaluate(&has_arrived).await == true
        })
        .await;
    }

    pub async fn assert_console_is_clean(&self) {
        assert_eq!(
            self.send("/se/log", json!({"type": "browser"})).await,
            json!([])
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Killing the driver alone would leave Chromium running.
        if let Ok(mut stream) = TcpStream::connect(&self.address) {
            let request = format!(
                "DELETE {} HTTP/1.1\r\nHost: {}\r\n\r\n",
                self.session, self.address
            );
            _ = stream
                .write_all(request.as_bytes())
                .and_then(|()| stream.read(&mut [0; 1024]));
        }
        _ = self.driver.kill();
        _ = self.driver.wait();
    }
}
