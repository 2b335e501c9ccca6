//! Says that what a page shows may not be so.

use frostwatch_core::model::Status;

use crate::export::{Published, View};

pub struct Banner {
    pub title: String,
    pub text: String,
}

impl Banner {
    pub fn all(published: &Published, views: &[&View]) -> Vec<Self> {
        let first_poll = (!published.is_ready).then(|| Self {
            title: "The first poll has not ended.".into(),
            text: "Findings may be missing, or left from before the start. Reload in a moment."
                .into(),
        });
        let polled = views
            .iter()
            .filter(|view| view.activity.listed_at.is_some());
        let frozen = polled.filter_map(|view| {
            let text = no_answer(view).or_else(|| unread(view))?;
            Some(Self {
                title: format!("Findings in {} are frozen.", view.account.label),
                text: format!("{text} For what cannot be read, no finding appears or clears."),
            })
        });
        first_poll.into_iter().chain(frozen).collect()
    }
}

fn no_answer(view: &View) -> Option<String> {
    let latest = view
        .health
        .iter()
        .filter_map(|(_, health)| health.last_success)
        .max();
    view.is_out_of_touch().then(|| match latest {
        Some(time) => format!(
            "Nothing has been read from Snowflake for {}, since {time}.",
            view.now() - time
        ),
        None => "Nothing has been read from Snowflake yet.".to_owned(),
    })
}

fn unread(view: &View) -> Option<String> {
    let sentence = |(status, what): (Status, &str)| {
        let collectors: Vec<_> = view
            .health
            .iter()
            .filter(|(it, _)| view.status_of(*it) == status)
            .collect();
        let since = collectors
            .iter()
            .map(|(_, health)| health.last_success)
            .min()?;
        let names: Vec<_> = collectors
            .iter()
            .map(|(it, _)| it.as_str().replace('_', " "))
            .collect();
        let since = since.map(|time| format!(", last read in full {} ago", view.now() - time));
        Some(format!(
            "Reading {what} for {}{}.",
            names.join(", "),
            since.unwrap_or_default()
        ))
    };
    let sentences = [(Status::Failed, "fails"), (Status::Stale, "is overdue")]
        .into_iter()
        .filter_map(sentence);
    Some(Vec::from_iter(sentences).join(" ")).filter(|text| !text.is_empty())
}
