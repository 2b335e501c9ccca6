//! Says that what a page shows may not be so.

use frostwatch_core::model::Status;

use crate::export::{Published, View};

pub struct Banner {
    pub title: String,
    pub text: String,
}

impl Banner {
    pub fn first_poll(page: &Published) -> Option<Self> {
        (!page.is_ready).then(|| Self {
            title: "The first poll has not ended.".into(),
            text: "Findings may be missing, or left from before the start. Reload in a moment."
                .into(),
        })
    }

    pub fn frozen(view: &View) -> Option<Self> {
        let failed: Vec<_> = view
            .health
            .iter()
            .filter(|(_, health)| health.status == Status::Failed)
            .collect();
        let since = failed.iter().map(|(_, health)| health.last_success).min()?;
        let names: Vec<_> = failed
            .iter()
            .map(|(collector, _)| collector.as_str().replace('_', " "))
            .collect();
        Some(Self {
            title: format!("Findings in {} are frozen.", view.account.label),
            text: format!(
                "Reading fails for {}{}. For what cannot be read, no finding appears or clears.",
                names.join(", "),
                since
                    .map(|time| format!(", last read in full at {time}"))
                    .unwrap_or_default(),
            ),
        })
    }
}
