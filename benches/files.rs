//! The CPU time of `frostwatch audit` on 1,000 and 10,000 files. It needs Linux. docs/performance.md has the method.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const SIZES: [usize; 2] = [1_000, 10_000];
const RUNS: usize = 3;
const MAX_SECONDS: f64 = 2.0;
const MAX_GROWTH: f64 = 12.0;
/// One pipeline in this many has a MERGE that does not deduplicate.
const FAULTY_ONE_IN: usize = 10;

fn main() -> Result<()> {
    let mut seconds = Vec::new();
    for files in SIZES {
        let folder = tempfile::tempdir()?;
        let mut bytes = 0;
        for number in 0..files {
            let text = pipeline(number);
            bytes += text.len();
            fs::write(folder.path().join(format!("V{number}__pipeline.sql")), text)?;
        }
        let mut runs = (0..RUNS)
            .map(|_| audit(folder.path(), files))
            .collect::<Result<Vec<_>>>()?;
        runs.sort_by(f64::total_cmp);
        println!(
            "{files} files, {:.1} MB: {:.2} s of CPU",
            bytes as f64 / 1e6,
            runs[RUNS / 2]
        );
        seconds.push(runs[RUNS / 2]);
    }
    let met = |is_met| if is_met { "met" } else { "MISSED" };
    let growth = seconds[1] / seconds[0];
    println!(
        "At most {MAX_SECONDS} s for {} files: {}",
        SIZES[0],
        met(seconds[0] <= MAX_SECONDS)
    );
    println!(
        "At most {MAX_GROWTH} times that for {}: {growth:.1}, {}",
        SIZES[1],
        met(growth <= MAX_GROWTH)
    );
    Ok(())
}

/// Gives the seconds of CPU, once the results show that every file was understood.
fn audit(folder: &Path, files: usize) -> Result<f64> {
    let before = cpu_of_children()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_frostwatch"));
    let output = command
        .arg("audit")
        .arg(folder)
        .args(["--format", "json"])
        .stderr(Stdio::inherit())
        .output()?;
    let seconds = cpu_of_children()? - before;
    let document: Value = serde_json::from_slice(&output.stdout)?;
    let results = document["results"].as_array().context("no results")?;
    let others = results
        .iter()
        .filter(|result| result["status"] != "pass")
        .count();
    ensure!(
        others == files / FAULTY_ONE_IN,
        "{others} results are no pass"
    );
    ensure!(
        document["unreadable"] == Value::Array(Vec::new()),
        "a statement was not read"
    );
    Ok(seconds)
}

/// User and system time of the children that have ended, which Linux gives in hundredths of a second.
fn cpu_of_children() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let (_, fields) = stat
        .rsplit_once(") ")
        .context("no name in /proc/self/stat")?;
    fields
        .split(' ')
        .skip(13)
        .take(2)
        .map(|ticks| Ok(ticks.parse::<f64>()? / 100.0))
        .sum()
}

/// A table, a stream, a procedure, a task and a dynamic table. Each reads the table that the one before it fills.
fn pipeline(number: usize) -> String {
    let (next, schema) = (number + 1, number / 50);
    let latest = match number % FAULTY_ONE_IN {
        0 => "",
        _ => "QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY changed_at DESC) = 1",
    };
    let merge = format!(
        "MERGE INTO orders_{next} t
    USING (SELECT id, customer, amount, changed_at, METADATA$ACTION AS action FROM changes_{number}
           WHERE NOT (METADATA$ACTION = 'DELETE' AND METADATA$ISUPDATE) {latest}) s
    ON t.id = s.id
    WHEN MATCHED AND s.action = 'DELETE' THEN DELETE
    WHEN MATCHED AND s.changed_at > t.changed_at THEN UPDATE SET amount = s.amount, changed_at = s.changed_at
    WHEN NOT MATCHED AND s.action = 'INSERT' THEN
      INSERT (id, customer, amount, changed_at) VALUES (s.id, s.customer, s.amount, s.changed_at)"
    );
    let (language, body) = match number % 4 {
        0 => (
            "JAVASCRIPT",
            format!("var sql = `{merge}`;\nsnowflake.execute({{sqlText: sql}});\nreturn 'done';"),
        ),
        1 => (
            "PYTHON HANDLER = 'main'",
            format!("def main(session):\n    session.sql(\"\"\"{merge}\"\"\").collect()"),
        ),
        _ => ("SQL", format!("BEGIN\n  {merge};\n  RETURN 'done';\nEND")),
    };
    format!(
        "-- Pipeline {number}
USE SCHEMA shop_{{{{ env }}}}.part_{schema};

CREATE TABLE IF NOT EXISTS orders_{number} (id NUMBER, customer NUMBER, amount NUMBER(12, 2), changed_at TIMESTAMP_LTZ);
CREATE STREAM IF NOT EXISTS changes_{number} ON TABLE orders_{number};

CREATE OR REPLACE PROCEDURE apply_{number}() RETURNS VARCHAR LANGUAGE {language} AS $$
{body}
$$;

CREATE OR REPLACE TASK load_{number}
  WAREHOUSE = {{{{ warehouse }}}} SCHEDULE = '5 MINUTE'
  WHEN SYSTEM$STREAM_HAS_DATA('changes_{number}')
AS CALL apply_{number}();
ALTER TASK load_{number} RESUME;

CREATE OR ALTER DYNAMIC TABLE totals_{number}
  TARGET_LAG = '1 hour' WAREHOUSE = {{{{ warehouse }}}} REFRESH_MODE = INCREMENTAL
AS SELECT c.region, DATE_TRUNC(day, o.changed_at) AS day, SUM(o.amount) AS amount
   FROM orders_{next} o JOIN customers c ON c.id = o.customer GROUP BY ALL;
GRANT SELECT ON DYNAMIC TABLE totals_{number} TO ROLE analyst;
"
    )
}
