//! One poll beside query-exporter, which makes the same series from rows in SQLite.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::fleet::Fleet;
use crate::process::{self, Server, free_address};
use crate::scrapes::{Encoding, object_series, page};
use crate::table::{Table, Target, millis, percentile, rounded, times};

const ROUNDS: usize = 3;
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/query-exporter/bin");
const LOAD: &str =
    "import sqlite3; sqlite3.connect('rows.db').executescript(open('rows.sql').read())";

pub async fn compare(fleet: &Fleet, table: &mut Table) {
    let own = fleet.rig.daemon().address;
    let own_page = page(own, Encoding::Plain);
    let exporter = start(fleet.rig.folder.path(), &own_page).await;
    // Its first scrape makes the series, and is not counted.
    assert_eq!(
        object_series(&page(exporter.address, Encoding::Plain)).count(),
        object_series(&own_page).count()
    );
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let (poll, before) = (
            fleet.state_poll().await,
            process::cpu_of_threads(fleet.pid()),
        );
        page(own, Encoding::Plain);
        ours.push(poll.cpu + process::cpu_of_threads(fleet.pid()) - before);
        let before = process::cpu_since_start(exporter.process.id());
        page(exporter.address, Encoding::Plain);
        theirs.push(process::cpu_since_start(exporter.process.id()) - before);
    }
    let (ours, theirs) = (percentile(&ours, 50), percentile(&theirs, 50));
    let from = format!("{} and {}", millis(theirs), millis(ours));
    table.add(
        fleet.objects,
        "query-exporter ÷ Frostwatch, CPU",
        times(theirs, ours),
        Target::AtLeast(10.0),
        &from,
    );
    let (ours, theirs) = (
        fleet.peak_megabytes(),
        process::peak_megabytes(exporter.process.id()),
    );
    let from = format!("{} MB and {} MB", rounded(theirs), rounded(ours));
    table.add(
        fleet.objects,
        "query-exporter ÷ Frostwatch, memory",
        (theirs / ours, "×"),
        Target::AtLeast(3.0),
        &from,
    );
}

async fn start(folder: &Path, page: &[u8]) -> Server {
    let (sql, settings) = rows_and_settings(page);
    fs::write(folder.join("rows.sql"), sql).expect("a file");
    fs::write(folder.join("config.yaml"), settings.to_string()).expect("a file");
    let loaded = Command::new(format!("{PROGRAMS}/python"))
        .args(["-c", LOAD])
        .current_dir(folder)
        .status();
    assert!(
        loaded
            .expect("the Python that scripts/benchmark sets up")
            .success()
    );
    let (address, mut command) = (
        free_address(),
        Command::new(format!("{PROGRAMS}/query-exporter")),
    );
    command.args([
        "--host",
        &address.ip().to_string(),
        "--port",
        &address.port().to_string(),
        "--log-level",
        "error",
    ]);
    Server::start(command.current_dir(folder), address).await
}

/// Series with the same labels share a row, and rows of the same shape a table, which is the least work for it.
/// A query without an interval runs at each scrape.
fn rows_and_settings(page: &[u8]) -> (String, Value) {
    let mut rows = BTreeMap::<&str, Vec<(&str, &str)>>::new();
    for line in object_series(page) {
        let (metric, rest) = line.split_once('{').expect("labels");
        let (labels, value) = rest.rsplit_once("\"} ").expect("a value");
        rows.entry(labels).or_default().push((metric, value));
    }
    let mut tables = BTreeMap::<(Vec<&str>, Vec<&str>), Vec<String>>::new();
    for (labels, values) in rows {
        let labels = labels
            .split("\",")
            .map(|pair| pair.split_once("=\"").expect("a label"));
        // It keeps the label `database` for itself.
        let (keys, texts): (Vec<_>, Vec<_>) = labels
            .map(|(key, text)| (if key == "database" { "db" } else { key }, text))
            .unzip();
        let (metrics, numbers): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        tables.entry((keys, metrics)).or_default().push(format!(
            "('{}', {})",
            texts.join("', '"),
            numbers.join(", ")
        ));
    }
    let (mut sql, mut settings) = (
        String::new(),
        json!({"databases": {"rows": {"dsn": "sqlite:///rows.db"}}}),
    );
    for (number, ((keys, metrics), rows)) in tables.into_iter().enumerate() {
        let (name, columns) = (
            format!("t{number}"),
            [keys.join("\", \""), metrics.join("\", \"")].join("\", \""),
        );
        sql += &format!(
            "CREATE TABLE {name} (\"{columns}\"); INSERT INTO {name} VALUES {};\n",
            rows.join(",\n")
        );
        settings["queries"][&name] = json!({"databases": ["rows"], "metrics": metrics, "sql": format!("SELECT * FROM {name}")});
        for metric in metrics {
            // A counter would bring a `_created` series with it.
            settings["metrics"][metric] = json!({"type": "gauge", "labels": keys});
        }
    }
    (sql, settings)
}
