//! Calls a dead man's switch after each good poll, so that someone else notices when the calls stop.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use frostwatch_core::base::Time;
use reqwest::Url;

use super::publisher::{Published, Publisher};

/// Runs until it is dropped.
pub async fn beat(url: Url, publisher: Arc<Publisher>) {
    let (mut pages, mut called_for) = (publisher.subscribe(), None);
    while pages.changed().await.is_ok() {
        let polled_at = last_good_poll(&pages.borrow_and_update());
        // While no alert can be pushed, the switch is the only way to reach anyone.
        if polled_at.is_none()
            || polled_at == called_for
            || publisher.push_health.problem().is_some()
        {
            continue;
        }
        called_for = polled_at;
        if let Err(error) = call(&url).await {
            tracing::warn!(error = format!("{error:#}"), "cannot call heartbeat_url");
        }
    }
}

/// The time by which every account had answered its latest poll. `None` if one has not.
fn last_good_poll(page: &Published) -> Option<Time> {
    let activities = page.views.iter().map(|view| view.activity);
    activities
        .map(|it| it.answered_at.filter(|_| !it.is_unanswered))
        .min()?
}

/// The URL is a secret, so it is kept out of errors.
async fn call(url: &Url) -> Result<()> {
    let client = crate::http::client_for(url)?
        .timeout(Duration::from_secs(10))
        .build()?;
    let response = client.get(url.clone()).send().await;
    response
        .and_then(reqwest::Response::error_for_status)
        .map_err(reqwest::Error::without_url)?;
    Ok(())
}
