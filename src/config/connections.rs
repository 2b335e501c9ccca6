//! Snowflake's own `connections.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::origin::Origin;
use super::tree::Table;
use super::{file, raw};

/// Fills in what `own` leaves out from the connection called `name`.
pub fn filled_in(own: &raw::Account, name: &str, origin: &Origin<'_>) -> Result<raw::Account> {
    let folder = folder(origin);
    let keys = find(&folder, name).with_context(|| format!("connection {name:?}"))?;
    let variable = |key: &str| {
        let variable = format!("SNOWFLAKE_CONNECTIONS_{name}_{key}").to_uppercase();
        let value = origin.environment.get(&variable);
        value.filter(|value| !value.is_empty()).cloned()
    };
    let in_file = |key: &str| {
        keys.iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(key))?
            .1
            .clone()
            .into_string()
            .ok()
    };
    let text = |key: &str| variable(key).or_else(|| in_file(key));
    let its_origin = Origin {
        folder: &folder,
        ..*origin
    };
    let path = |key: &str| {
        let file = variable(key).map(|file| {
            Origin {
                folder: Path::new(""),
                ..*origin
            }
            .path(&file)
        });
        let file = file.or_else(|| Some(its_origin.path(&in_file(key)?)))?;
        Some(std::path::absolute(file).ok()?.display().to_string())
    };
    let url = text("host").map(|host| {
        let port = text("port")
            .map(|port| format!(":{port}"))
            .unwrap_or_default();
        format!(
            "{}://{host}{port}",
            text("protocol").as_deref().unwrap_or("https")
        )
    });
    let mut merged = own.clone();
    let has_own_credential =
        own.private_key_file.is_some() || own.token_file_path.is_some() || own.token.is_some();
    // As in Snowflake's CLI, the variable comes before this key.
    let from_variable = origin.environment.get("PRIVATE_KEY_PASSPHRASE");
    let passphrase =
        text("private_key_passphrase").filter(|_| from_variable.is_none_or(String::is_empty));
    let fills = [
        (&mut merged.private_key_raw, text("private_key_raw")),
        (&mut merged.account, text("account")),
        (&mut merged.user, text("user")),
        (&mut merged.role, text("role")),
        (&mut merged.warehouse, text("warehouse")),
        (&mut merged.url, url),
        (
            &mut merged.private_key_file_pwd,
            text("private_key_file_pwd").or(passphrase),
        ),
        (
            &mut merged.workload_identity_provider,
            text("workload_identity_provider"),
        ),
        (
            &mut merged.authenticator,
            text("authenticator").filter(|_| own.private_key_file.is_none()),
        ),
        (
            &mut merged.private_key_file,
            path("private_key_file").or_else(|| path("private_key_path")),
        ),
        (
            &mut merged.token_file_path,
            path("token_file_path").filter(|_| !has_own_credential),
        ),
        (&mut merged.token, text("token")),
    ];
    for (field, value) in fills {
        *field = field.take().or(value);
    }
    Ok(merged)
}

/// Where Snowflake's drivers look.
fn folder(origin: &Origin<'_>) -> PathBuf {
    let variable = |name: &str| {
        origin
            .environment
            .get(name)
            .filter(|value| !value.is_empty())
            .map(|value| origin.path(value))
    };
    let of_the_system = || match cfg!(target_os = "macos") {
        true => origin.path("~/Library/Application Support"),
        false => variable("XDG_CONFIG_HOME").unwrap_or_else(|| origin.path("~/.config")),
    };
    let in_home = Some(origin.path("~/.snowflake")).filter(|folder| folder.is_dir());
    variable("SNOWFLAKE_HOME")
        .or(in_home)
        .unwrap_or_else(|| of_the_system().join("snowflake"))
}

/// The Snowflake CLI keeps connections in `config.toml` when there is no `connections.toml`.
fn find(folder: &Path, name: &str) -> Result<Table> {
    let (own, of_the_cli) = (folder.join("connections.toml"), folder.join("config.toml"));
    let (path, mut connections) = if own.exists() || !of_the_cli.exists() {
        (&own, file::read_table(&own)?)
    } else {
        let connections = file::read_table(&of_the_cli)?.shift_remove("connections");
        (
            &of_the_cli,
            connections
                .and_then(|table| table.into_table().ok())
                .unwrap_or_default(),
        )
    };
    let found = connections
        .shift_remove(name)
        .and_then(|keys| keys.into_table().ok());
    found.with_context(|| {
        format!(
            "{} has only {:?}",
            path.display(),
            connections.keys().collect::<Vec<_>>()
        )
    })
}
