//! What Linux knows of a process, and the other programs' servers.

use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::rig::eventually;

/// `USER_HZ` is 100 on every architecture that Rust supports.
const TICK: Duration = Duration::from_millis(10);

fn on_cpu(schedstat: &str) -> Duration {
    Duration::from_nanos(
        schedstat
            .split(' ')
            .next()
            .and_then(|field| field.parse().ok())
            .expect("nanoseconds"),
    )
}

/// To the nanosecond, but without the threads that have ended.
pub fn cpu_of_threads(pid: u32) -> Duration {
    let threads = fs::read_dir(format!("/proc/{pid}/task"))
        .expect("a live process")
        .flatten();
    threads
        .filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok())
        .map(|s| on_cpu(&s))
        .sum()
}

/// To the tick, with the threads that have ended.
pub fn cpu_since_start(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("a live process");
    let user_and_system = stat
        .rsplit_once(") ")
        .expect("a name")
        .1
        .split(' ')
        .skip(11)
        .take(2);
    TICK * user_and_system
        .map(|ticks| ticks.parse::<u32>().expect("ticks"))
        .sum()
}

pub fn cpu_of_this_thread() -> Duration {
    // The count is brought up to date when the thread leaves the CPU.
    std::thread::sleep(Duration::from_micros(100));
    on_cpu(&fs::read_to_string("/proc/thread-self/schedstat").expect("Linux"))
}

/// `VmHWM`, in millions of bytes.
pub fn peak_megabytes(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).expect("a live process");
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    line.and_then(|kibibytes| kibibytes.trim().parse::<f64>().ok())
        .expect("VmHWM")
        * 1024.0
        / 1e6
}

pub fn free_address() -> SocketAddr {
    TcpListener::bind((Ipv4Addr::LOCALHOST, 0))
        .and_then(|listener| listener.local_addr())
        .expect("a free port")
}

/// It is killed when it is dropped.
pub struct Server {
    pub process: Child,
    pub address: SocketAddr,
}

impl Server {
    pub async fn start(command: &mut Command, address: SocketAddr) -> Self {
        let process = command.stdout(Stdio::null()).spawn();
        let process = process
            .unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/benchmark installs it"));
        let mut server = Self { process, address };
        eventually("the server listens", async || {
            assert!(
                matches!(server.process.try_wait(), Ok(None)),
                "{command:?} has ended"
            );
            TcpStream::connect(address).is_ok()
        })
        .await;
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
