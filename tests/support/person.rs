//! A command that asks a person to sign in. It is killed when it is dropped.

use std::fs::{self, File};
use std::process::Child;

use tempfile::TempDir;

use crate::rig::{Rig, eventually, frostwatch};

pub struct Attended {
    process: Child,
    output: TempDir,
    /// Its working folder and its home folder.
    pub home: TempDir,
}

impl Attended {
    /// `SNOWFLAKE_HOME` is the rig's folder.
    pub fn start(rig: &Rig, arguments: &[&str]) -> Self {
        let [output, home] = [(); 2].map(|()| tempfile::tempdir().expect("a temporary folder"));
        let file = |name| File::create(output.path().join(name)).expect("a file");
        let process = frostwatch()
            .args(arguments)
            // The test opens the address itself.
            .env("BROWSER", "true")
            .env("HOME", home.path())
            .env_remove("XDG_STATE_HOME")
            .env("SNOWFLAKE_HOME", rig.folder.path())
            .current_dir(home.path())
            .stdout(file("stdout"))
            .stderr(file("stderr"))
            .spawn()
            .expect("the binary starts");
        Self {
            process,
            output,
            home,
        }
    }

    /// `frostwatch try` against the rig's simulator.
    pub fn try_it(rig: &Rig, flags: &[&str]) -> Self {
        let command = ["try", frostwatch_sim::ACCOUNT, "--url", &rig.sim.url()];
        Self::start(rig, &[&command, flags].concat())
    }

    /// `stream` is `stdout` or `stderr`.
    pub fn printed(&self, stream: &str) -> String {
        fs::read_to_string(self.output.path().join(stream)).expect("text")
    }

    /// Waits for the first address on `stream`.
    pub async fn address_on(&mut self, stream: &str) -> String {
        let mut address = None;
        eventually("it prints an address", async || {
            let is_running = matches!(self.process.try_wait(), Ok(None));
            let text = self.printed(stream);
            let from_there = text.find("http://").map(|start| &text[start..]);
            address = from_there.and_then(|rest| Some(rest.split_once([' ', '\n'])?.0.to_owned()));
            assert!(
                is_running || address.is_some(),
                "{}",
                self.printed("stderr")
            );
            address.is_some()
        })
        .await;
        address.expect("an address")
    }

    /// Presses the consent page's button, with no browser.
    pub async fn allow(&mut self) {
        let http = frostwatch_sim::loopback_client().build().expect("a client");
        let consent = http
            .post(self.address_on("stderr").await)
            .form(&[("allow", "true")]);
        let answer = consent.send().await.expect("an answer");
        answer
            .error_for_status()
            .expect("the page that ends the sign-in");
    }

    pub fn interrupt(&self) {
        let kill = format!("kill -INT {}", self.process.id());
        let sent = std::process::Command::new("sh")
            .args(["-c", &kill])
            .status();
        assert!(sent.expect("a shell").success());
    }

    pub async fn exit_code(&mut self) -> Option<i32> {
        eventually("it ends", async || {
            !matches!(self.process.try_wait(), Ok(None))
        })
        .await;
        self.process.wait().expect("a status").code()
    }
}

impl Drop for Attended {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
