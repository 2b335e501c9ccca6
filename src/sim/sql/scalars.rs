//! Functions that give one value, and need no warehouse.

use serde_json::json;

use super::SqlError;
use super::lookup::{self, parse_name, visible};
use super::value::Value;
use crate::name::Name;
use crate::time::{self, Ms};
use crate::{Account, Kind, ROLE, USER};

/// The year 9999, so that arithmetic on a client's times cannot overflow.
const LATEST_TIME: Ms = 253_402_207_200_000;

pub fn call(
    account: &Account,
    warehouse: Option<usize>,
    function: &str,
    arguments: &[Value],
) -> Result<Value<'static>, SqlError> {
    Ok(match (function, arguments) {
        ("CURRENT_ROLE", []) => ROLE.into(),
        ("CURRENT_USER", []) => USER.into(),
        ("CURRENT_WAREHOUSE", []) => warehouse
            .map(|index| account.warehouses[index].name.clone())
            .into(),
        ("CURRENT_TIMESTAMP", []) => Value::Time(account.now),
        ("DATEADD", [Value::Text(unit), Value::Int(count), Value::Time(from)]) => {
            let unit = if unit == "DAY" { time::DAY } else { time::HOUR };
            Value::Time(
                from.saturating_add(count.saturating_mul(unit))
                    .clamp(-LATEST_TIME, LATEST_TIME),
            )
        }
        ("TO_TIMESTAMP_LTZ", [Value::Int(count), Value::Int(scale @ 0..=9)]) => {
            let time = i128::from(*count) * 1000 / 10i128.pow(*scale as u32);
            Value::Time(time.clamp(-i128::from(LATEST_TIME), i128::from(LATEST_TIME)) as Ms)
        }
        ("SYSTEM$PIPE_STATUS", [Value::Text(pipe)]) => {
            pipe_status(account, &parse_name(pipe)?)?.into()
        }
        ("SYSTEM$LAST_CHANGE_COMMIT_TIME", [Value::Text(table)]) => {
            let table =
                &account.tables[account.base_table(lookup::table(account, &parse_name(table)?)?)];
            // Close to nanoseconds since the epoch, and different after every change.
            Value::Int(
                table
                    .changed
                    .wrapping_mul(1_000_000)
                    .wrapping_add((table.version % 1_000_000) as i64),
            )
        }
        ("SYSTEM$GET_TAG", [Value::Text(tag), Value::Text(object), Value::Text(_)]) => {
            let tag = parse_name(tag)?;
            let values = account
                .tags
                .get(&tag)
                .ok_or_else(|| SqlError::missing("Tag", &tag))?;
            values.get(&parse_name(object)?).cloned().into()
        }
        ("GET_DDL", [Value::Text(kind), Value::Text(signature)])
            if kind.eq_ignore_ascii_case("PROCEDURE") =>
        {
            procedure_ddl(account, signature)?.into()
        }
        _ => {
            return Err(SqlError::unknown(format_args!(
                "Unknown function {function}, or wrong arguments for it."
            )));
        }
    })
}

fn pipe_status(account: &Account, name: &Name) -> Result<String, SqlError> {
    let pipe = visible(account, &account.pipes, Kind::Pipe, name)?;
    let state = &pipe.execution_state;
    let mut status = json!({"executionState": state, "pendingFileCount": pipe.pending.len()});
    if let Some(oldest) = pipe.pending.front() {
        status["oldestFileTimestamp"] = time::iso_text(*oldest).into();
    }
    if let Some(load) = pipe.last_load {
        status["lastIngestedTimestamp"] = time::iso_text(load.loaded).into();
        status["lastReceivedMessageTimestamp"] = time::iso_text(load.received).into();
    }
    if let Some(error) = &pipe.queue_error {
        status["channelErrorMessage"] = error.as_str().into();
        status["lastErrorRecordTimestamp"] = time::iso_text(account.now).into();
    }
    if state.starts_with("STALLED") {
        status["error"] = "The COPY statement of the pipe cannot be run.".into();
    }
    Ok(status.to_string())
}

fn procedure_ddl(account: &Account, signature: &str) -> Result<String, SqlError> {
    let name = signature
        .strip_suffix("(VARCHAR)")
        .ok_or_else(|| SqlError::missing("Procedure", signature))?;
    let procedure = visible(
        account,
        &account.procedures,
        Kind::Procedure,
        &parse_name(name)?,
    )?;
    Ok(format!(
        "CREATE OR REPLACE PROCEDURE \"{}\"(\"REASON\" VARCHAR)\nRETURNS VARCHAR\nLANGUAGE SQL\nEXECUTE AS {}\nAS '{}';",
        procedure.name.bare().replace('"', "\"\""),
        if procedure.runs_as_caller {
            "CALLER"
        } else {
            "OWNER"
        },
        procedure.body.replace('\\', "\\\\").replace('\'', "''")
    ))
}
