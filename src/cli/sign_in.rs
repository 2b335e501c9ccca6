//! Connects a command that a person is running, and so can ask them to sign in.

use anyhow::{Context, Result};

use super::terminal;
use crate::clock::Clock;
use crate::config::Config;
use crate::daemon::{self, Poller};

/// Every account's poller. Those that use the browser are signed in to, one after another.
pub async fn signed_in(config: &Config) -> Result<Vec<Poller>> {
    let pollers = daemon::pollers(config, &Clock::System)?;
    for poller in &pollers {
        let label = &poller.account.label;
        let Some(sign_in) = poller.client.start_sign_in().await? else {
            continue;
        };
        let url = sign_in.url.to_string();
        terminal::tell(&format!(
            "Sign in to {label} in your browser. If none opens, go to:\n\n  {url}\n"
        ));
        // Snowflake can show a refusal in the browser and never send it back.
        if poller.account.connection.role.is_none() {
            terminal::tell(
                "If your default role is an administrator's, Snowflake refuses it. Name another with --role or `role`.",
            );
        }
        // A browser that runs in the terminal returns only when it is closed.
        tokio::task::spawn_blocking(move || webbrowser::open(&url));
        sign_in.finish().await.with_context(|| label.clone())?;
    }
    Ok(pollers)
}
