//! How long a scrape takes, alone and beside node_exporter with the same page.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::fleet::Fleet;
use crate::process::{Server, free_address};
use crate::table::{Table, Target, millis, percentile, rounded, times};

const ROUNDS_WITH_NODE_EXPORTER: usize = 15;

#[derive(Clone, Copy, Debug)]
pub enum Encoding {
    Plain,
    Gzipped,
}

/// In HTTP/1.0, so that every server sends the bare body and then closes.
fn request(address: SocketAddr, encoding: Encoding) -> TcpStream {
    let accepts = if matches!(encoding, Encoding::Gzipped) {
        "gzip"
    } else {
        "identity"
    };
    let mut stream = TcpStream::connect(address).expect("a connection");
    let request =
        format!("GET /metrics HTTP/1.0\r\nHost: {address}\r\nAccept-Encoding: {accepts}\r\n\r\n");
    stream.write_all(request.as_bytes()).expect("a request");
    let mut status = [0; 12];
    stream.read_exact(&mut status).expect("a status");
    assert!(
        status.ends_with(b" 200"),
        "{address} answers {}",
        status.escape_ascii()
    );
    stream
}

pub fn page(address: SocketAddr, encoding: Encoding) -> Vec<u8> {
    let mut answer = Vec::new();
    request(address, encoding)
        .read_to_end(&mut answer)
        .expect("an answer");
    answer.split_off(
        answer
            .windows(4)
            .position(|bytes| bytes == b"\r\n\r\n")
            .expect("a body")
            + 4,
    )
}

pub fn object_series(page: &[u8]) -> impl Iterator<Item = &str> {
    str::from_utf8(page)
        .expect("text")
        .lines()
        .filter(|line| line.starts_with("snowflake_"))
}

/// The servers take turns, so that whatever else the machine does falls on all alike.
fn time<const N: usize>(
    servers: [SocketAddr; N],
    encoding: Encoding,
    rounds: usize,
) -> [Vec<Duration>; N] {
    let (mut samples, mut buffer) = (servers.map(|_| Vec::new()), vec![0; 1 << 18]);
    for round in 0..rounds {
        for server in (0..N).map(|turn| (round + turn) % N) {
            let (started, mut stream) = (Instant::now(), request(servers[server], encoding));
            while stream.read(&mut buffer).expect("an answer") > 0 {}
            samples[server].push(started.elapsed());
        }
    }
    samples
}

pub async fn compare(fleet: &Fleet, with_node_exporter: bool, table: &mut Table) {
    let (own, folder) = (fleet.rig.daemon().address, fleet.rig.folder.path());
    let (plain, gzipped) = (page(own, Encoding::Plain), page(own, Encoding::Gzipped));
    fs::write(folder.join("metrics.prom"), &plain).expect("a file");
    for (encoding, bytes) in [
        (Encoding::Plain, plain.len()),
        (Encoding::Gzipped, gzipped.len()),
    ] {
        let rounds = (4_000_000_000 / bytes).clamp(200, 2000);
        let idle = time([own], encoding, rounds);
        let scraping = std::thread::spawn(move || time([own], encoding, rounds));
        while !scraping.is_finished() {
            fleet.poll().await;
        }
        let size = format!("{} MB", rounded(bytes as f64 / 1e6));
        for (when, [samples]) in [
            ("idle", idle),
            ("polling", scraping.join().expect("no panic")),
        ] {
            for percent in [50, 99] {
                let took = percentile(&samples, percent).as_secs_f64() * 1e3;
                let measure = format!("{encoding:?} scrape, {when}, p{percent}");
                table.add(fleet.objects, &measure, (took, " ms"), Target::None, &size);
            }
        }
    }
    if with_node_exporter {
        let exporter = node_exporter(folder).await;
        assert_eq!(
            object_series(&page(exporter.address, Encoding::Plain)).count(),
            object_series(&plain).count()
        );
        for encoding in [Encoding::Plain, Encoding::Gzipped] {
            let [ours, theirs] = time([own, exporter.address], encoding, ROUNDS_WITH_NODE_EXPORTER);
            for (percent, rank) in [(50, "p50"), (100, "slowest")] {
                let (ours, theirs) = (percentile(&ours, percent), percentile(&theirs, percent));
                let from = format!("{} and {}", millis(theirs), millis(ours));
                let measure = format!(
                    "node_exporter ÷ {} scrape, {rank}",
                    format!("{encoding:?}").to_lowercase()
                );
                table.add(
                    fleet.objects,
                    &measure,
                    times(theirs, ours),
                    Target::AtLeast(20.0),
                    &from,
                );
            }
        }
    }
}

async fn node_exporter(folder: &Path) -> Server {
    let (address, mut command) = (free_address(), Command::new("prometheus-node-exporter"));
    command.args([
        "--collector.disable-defaults",
        "--collector.textfile",
        "--web.disable-exporter-metrics",
    ]);
    command.arg(format!(
        "--collector.textfile.directory={}",
        folder.display()
    ));
    Server::start(
        command
            .arg(format!("--web.listen-address={address}"))
            .arg("--log.level=error"),
        address,
    )
    .await
}
