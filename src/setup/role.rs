//! Asks Snowflake about the role that Frostwatch has.

use frostwatch_core::base::ident;
use frostwatch_core::query::{Error, Row, Source};

pub async fn current_role(source: &Source) -> Result<String, Error> {
    let answer = source
        .free("doctor", "SELECT CURRENT_ROLE() AS \"ROLE\"")
        .await?;
    let (column, mut role) = (answer.column("ROLE"), String::new());
    answer
        .for_each(|row| row.text(column).unwrap_or_default().clone_into(&mut role))
        .await?;
    Ok(role)
}

/// Follows the roles that the role inherits.
pub async fn has_monitor_execution(source: &Source, role: &str) -> Result<bool, Error> {
    let (mut roles, mut next, mut found) = (vec![role.to_owned()], 0, role == "ACCOUNTADMIN");
    while let Some(role) = roles.get(next).filter(|_| !found && next < 50) {
        let answer = source
            .free(
                "doctor",
                &format!("SHOW GRANTS TO ROLE {}", ident::quote(role)),
            )
            .await?;
        let [privilege, on, name] = answer.columns(["privilege", "granted_on", "name"]);
        let read = |row: &Row<'_>| {
            found |= row.text(privilege) == Some("MONITOR EXECUTION");
            let inherited = row
                .text(name)
                .filter(|_| row.text(on) == Some("ROLE"))
                .and_then(ident::single);
            roles.extend(inherited.filter(|inherited| !roles.contains(inherited)));
        };
        answer.for_each(read).await?;
        next += 1;
    }
    Ok(found)
}
