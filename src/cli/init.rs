//! `frostwatch init`

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use anyhow::{Context, Result, ensure};
use clap::Args;
use secrecy::ExposeSecret;
use serde_json::json;

use super::terminal;
use crate::config::Config;
use crate::setup::grants;
use crate::setup::new_key::NewKey;
use crate::snowflake::account_name;

const CONFIG: &str = "frostwatch.toml";
const KEY: &str = "rsa_key.p8";
const SCRIPT: &str = "setup.sql";
const OWNER_ONLY: u32 = 0o600;
/// The umask narrows this.
const USUAL_MODE: u32 = 0o666;

#[derive(Args)]
pub struct Arguments {
    /// The account, such as myorg-myaccount, or its URL
    account: String,
    /// A database to watch; give it once for each [default: all that the role is granted]
    #[arg(long = "database", value_name = "NAME")]
    databases: Vec<String>,
}

pub fn init(arguments: &Arguments) -> Result<u8> {
    account_name(&arguments.account)?;
    let settings = settings(arguments);
    let config = Config::from_toml(&settings)?;
    let existing: Vec<&str> = [CONFIG, KEY, SCRIPT]
        .into_iter()
        .filter(|name| fs::symlink_metadata(name).is_ok())
        .collect();
    ensure!(
        existing.is_empty(),
        "init overwrites nothing, and these exist already: {}; run it in another folder, or use \
         `frostwatch grants` to print the SQL again",
        existing.join(", ")
    );
    let key = NewKey::generate().context("cannot make a key")?;
    let scripts = config.accounts.iter();
    let script = String::from_iter(scripts.map(|it| grants::script(it, Some(&key.public_base64))));
    create_all(&[
        (KEY, OWNER_ONLY, key.private_pem.expose_secret()),
        (CONFIG, USUAL_MODE, &settings),
        (SCRIPT, USUAL_MODE, &script),
    ])?;
    terminal::print(&steps_left(arguments)).map(|()| 0)
}

/// JSON's strings and lists of strings are also TOML's.
fn settings(arguments: &Arguments) -> String {
    let databases = match arguments.databases.as_slice() {
        [] => "# databases = [\"raw\", \"marts\"]".to_owned(),
        names => format!("databases = {}", json!(names)),
    };
    format!(
        "[accounts.prod]\n\
         account = {}\n\
         user = \"frostwatch\"\n\
         role = \"frostwatch\"\n\
         private_key_file = \"{KEY}\"\n\
         # The history of runs and refreshes is read on this warehouse, within the budget.\n\
         warehouse = \"frostwatch_wh\"\n\
         daily_credit_budget = 2\n\
         # Without this list, Frostwatch watches every database that its role can see.\n\
         {databases}\n",
        json!(arguments.account.trim())
    )
}

/// Leaves none of the files behind if one fails, so that the command can be run again.
fn create_all(files: &[(&str, u32, &str)]) -> Result<()> {
    let mut created = Vec::new();
    let outcome = files.iter().try_for_each(|(name, mode, text)| {
        let mut options = OpenOptions::new();
        let file = options.write(true).create_new(true).mode(*mode).open(name);
        file.inspect(|_| created.push(*name))
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {name}"))
    });
    if outcome.is_err() {
        created.iter().for_each(|name| _ = fs::remove_file(name));
    }
    outcome
}

fn steps_left(arguments: &Arguments) -> String {
    let choice = match arguments.databases.is_empty() {
        true => "\n   First put the database to watch in place of MY_DATABASE.",
        false => "",
    };
    format!(
        "Wrote {CONFIG}, {KEY} and {SCRIPT}.\n\
         {KEY} is a secret with no passphrase. Keep it out of version control.\n\n\
         1. Have someone with ACCOUNTADMIN read {SCRIPT} and run it. It holds no secret.{choice}\n\
         2. Test the set-up:  frostwatch doctor\n\
         3. Start watching:   frostwatch run\n"
    )
}
