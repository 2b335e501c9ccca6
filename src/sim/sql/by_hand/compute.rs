//! Pasted statements on warehouses and resource monitors.

use super::action::{Action, change, setting, switch};
use crate::Account;
use crate::sql::SqlError;
use crate::sql::tokens::Tokens;

pub fn alter_warehouse(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = tokens.name(1)?;
    if !account
        .warehouses
        .iter()
        .any(|it| it.name == name.database())
    {
        return Err(SqlError::missing("Warehouse", name));
    }
    if tokens.take_words("SET AUTO_RESUME") {
        let resumes = switch(tokens)?;
        return Ok(change(move |account| {
            account.set_auto_resume(&name.to_string(), resumes)
        }));
    }
    // The model has no clusters: any more than one end the queue.
    let clusters = setting(tokens, "SET MAX_CLUSTER_COUNT", 1.0..=300.0)?;
    Ok(change(move |account| match clusters > 1.0 {
        true => account.repair_warehouse(&name.to_string()),
        false => account,
    }))
}

pub fn alter_resource_monitor(account: &Account, tokens: &mut Tokens) -> Result<Action, SqlError> {
    let name = tokens.identifier()?;
    if !account.resource_monitors.iter().any(|it| it.name == name) {
        return Err(SqlError::missing("Resource monitor", name));
    }
    let quota = setting(tokens, "SET CREDIT_QUOTA", 0.0..=1e12)?;
    Ok(change(move |account| account.set_quota(&name, quota)))
}
