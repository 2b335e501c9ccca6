//! The command line: one file a command. Results go to stdout, and logs to stderr.

mod audit;
mod check;
mod daemon_client;
mod demo;
mod dismiss;
mod doctor;
mod flags;
mod gate;
mod grants;
mod init;
mod lineage;
mod logging;
mod record;
mod rules;
mod run;
mod sign_in;
mod simulate;
mod sql_files;
mod terminal;
mod trial;
mod validate;

use std::process::ExitCode;

use anyhow::Result;
use clap::builder::{OsStr, Resettable};
use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};

use self::flags::{ConfigFile, Reporting, UNKNOWN};
use crate::config::LogFormat;

/// Watches Snowflake's streams, tasks, dynamic tables and pipes, and pages once, at the cause.
#[derive(Parser)]
#[command(name = "frostwatch", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How logs are written: text or json. RUST_LOG sets their level
    #[arg(
        long,
        global = true,
        value_name = "FORMAT",
        env = "FROSTWATCH_LOG_FORMAT"
    )]
    log_format: Option<LogFormat>,
}

#[derive(Subcommand)]
enum Command {
    /// Sign in with your browser, and see what is wrong in your account now and what was last week; needs no set-up
    Try(trial::Arguments),
    /// Write a configuration, a new key and the SQL that sets up Snowflake, in this folder
    Init(init::Arguments),
    /// Watch the configured accounts, and serve metrics and pages
    Run(run::Arguments),
    /// Watch a simulated account with incidents in it; needs no configuration
    Demo(demo::Arguments),
    /// Poll once; exits 0 (fine), 1 (warning), 2 (critical) or 3 (something could not be read)
    Check(check::Arguments),
    /// Ask the daemon whether data is flowing; exits 0 (it is), 2 (it is stopped or late) or 3 (unknown)
    Gate(gate::Arguments),
    /// Tell the daemon that an incident is expected, which closes it until it gets worse
    Dismiss(dismiss::Arguments),
    /// Test the key, login, grants, warehouse and cost; exits 0, 1 (a test fails) or 3
    Doctor(Reporting),
    /// Print the SQL that sets up a role, user and warehouse for this configuration
    Grants(ConfigFile),
    /// Print one poll without names, SQL or errors, for a bug report
    Record(ConfigFile),
    /// Find what will break later, in an account or in SQL files; exits 0, 1 (a check fails) or 3 (something could not be read)
    Audit(audit::Arguments),
    /// Print which object feeds which, in an account or in SQL files
    Lineage(lineage::Arguments),
    /// Print the Prometheus alert rules
    Rules(rules::Arguments),
    /// Check the configuration and its key files, offline
    Validate(ConfigFile),
    /// Serve the simulated account alone
    Simulate(simulate::Arguments),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let matches = without_empty_variables(Cli::command()).try_get_matches();
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { UNKNOWN } else { 0 });
        }
    };
    let outcome = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let outcome = runtime.block_on(execute(cli));
            runtime.shutdown_background();
            outcome
        });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        terminal::complain(&error);
        UNKNOWN
    }))
}

/// Compose and shell scripts pass an unset variable on as an empty one, which clap would take for a value.
fn without_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty = |flag: &Arg| {
        flag.get_env()
            .and_then(std::env::var_os)
            .is_some_and(|value| value.is_empty())
    };
    command
        .mut_args(|flag| {
            if is_empty(&flag) {
                flag.env(Resettable::<OsStr>::Reset)
            } else {
                flag
            }
        })
        .mut_subcommands(without_empty_variables)
}

async fn execute(
    Cli {
        command,
        log_format,
    }: Cli,
) -> Result<u8> {
    match command {
        Command::Try(arguments) => trial::try_account(arguments, log_format).await,
        Command::Init(arguments) => init::init(&arguments),
        Command::Run(arguments) => run::run(arguments, log_format).await,
        Command::Demo(arguments) => demo::demo(arguments, log_format).await,
        Command::Check(arguments) => check::check(arguments, log_format).await,
        Command::Gate(arguments) => gate::gate(&arguments).await,
        Command::Dismiss(arguments) => dismiss::dismiss(&arguments).await,
        Command::Doctor(reporting) => doctor::doctor(&reporting, log_format).await,
        Command::Grants(file) => grants::grants(&file, log_format),
        Command::Record(file) => record::record(&file, log_format).await,
        Command::Audit(arguments) => audit::audit(arguments, log_format).await,
        Command::Lineage(arguments) => lineage::lineage(arguments, log_format).await,
        Command::Rules(arguments) => rules::rules(&arguments, log_format),
        Command::Validate(file) => validate::validate(&file, log_format),
        Command::Simulate(arguments) => simulate::simulate(arguments).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "frostwatch", &mut script);
            terminal::print(&String::from_utf8_lossy(&script)).map(|()| 0)
        }
    }
}
