//! The runbooks of `docs/runbooks`, which are part of the binary.

use askama::Template;
use axum::response::Response;
use frostwatch_core::model::Kind;
use frostwatch_core::registry;
use pulldown_cmark::{CowStr, Event, LinkType, Options, Parser, Tag, TagEnd};

use super::banner::Banner;
use super::incident;
use super::kept::KeptFilters;
use super::known::has_page;
use super::parameters::{Parameters, choice, given, named_object, named_view};
use super::placeholders::Placeholders;
use super::response::{Problem, html};
use crate::export::{Published, incident_path, object_path};

pub const INDEX: &str = "README";

/// The pages that belong to no signal.
const OTHER_RUNBOOKS: [(&str, &str); 3] = [
    (
        "incident",
        include_str!("../../../docs/runbooks/incident.md"),
    ),
    (INDEX, include_str!("../../../docs/runbooks/README.md")),
    (
        "frostwatch_down",
        include_str!("../../../docs/runbooks/frostwatch_down.md"),
    ),
];

#[derive(Template)]
#[template(path = "runbook.html")]
struct RunbookPage<'a> {
    root: &'static str,
    kept: KeptFilters,
    banners: Vec<Banner>,
    title: &'a str,
    origin: Referrer,
    body: String,
}

/// The incident or object from which a runbook was opened.
#[derive(Default)]
struct Referrer {
    /// The way back, and its words.
    back: Option<(String, String)>,
    placeholders: Placeholders,
}

impl Referrer {
    /// `None` for one that is no longer known, which leaves the plain runbook.
    fn of(published: &Published, parameters: &Parameters) -> Option<Self> {
        let view = named_view(published, parameters)?;
        let account = &view.account.label;
        let (back, id) = match given(parameters, "id") {
            Some(id) => {
                let incident = incident::find(view, id)?;
                (
                    (incident_path(account, id), "the incident".to_owned()),
                    incident.cause.id(),
                )
            }
            None => match named_object(choice(parameters, "kind").ok()??, parameters) {
                id if id.kind == Kind::ACCOUNT => {
                    ((String::new(), "the status page".to_owned()), None)
                }
                id if has_page(view, &id) => {
                    ((object_path(account, &id), id.name.to_string()), Some(id))
                }
                _ => return None,
            },
        };
        Some(Self {
            back: Some(back),
            placeholders: id.map(|id| Placeholders::of(view, &id)).unwrap_or_default(),
        })
    }
}

pub fn render(
    name: &str,
    published: &Published,
    parameters: &Parameters,
) -> Result<Response, Problem> {
    let name = name.strip_suffix(".md").unwrap_or(name);
    let missing = || {
        Problem::not_found(
            "No such runbook",
            "There is one for each signal. Runbooks, above, lists them.",
        )
    };
    let markdown = markdown(name).ok_or_else(|| Problem {
        root: "../".into(),
        ..missing()
    })?;
    let title = if name == INDEX { "Runbooks" } else { name };
    let origin = Referrer::of(published, parameters).unwrap_or_default();
    Ok(html(&RunbookPage {
        kept: parameters.carried_filters(),
        root: "../",
        banners: Banner::all(
            published,
            &Vec::from_iter(published.views.iter().map(|view| &**view)),
        ),
        title,
        body: to_html(name, markdown, &origin.placeholders),
        origin,
    }))
}

fn markdown(name: &str) -> Option<&'static str> {
    let mut all = registry::signals()
        .map(|signal| (signal.name, signal.runbook))
        .chain(OTHER_RUNBOOKS);
    all.find(|(known, _)| *known == name)
        .map(|(_, markdown)| markdown)
}

/// Raw HTML stays text, and the name of another runbook in backticks links to it.
fn to_html(name: &str, text: &str, placeholders: &Placeholders) -> String {
    let (mut is_in_link, mut is_in_code) = (false, false);
    let events = Parser::new_ext(text, Options::ENABLE_TABLES).flat_map(|event| match event {
        Event::Html(raw) | Event::InlineHtml(raw) => vec![Event::Text(raw)],
        Event::Code(code) if !is_in_link && *code != *name && markdown(&code).is_some() => {
            let (title, id) = (CowStr::Borrowed(""), CowStr::Borrowed(""));
            let link = Tag::Link {
                link_type: LinkType::Inline,
                dest_url: code.clone(),
                title,
                id,
            };
            vec![
                Event::Start(link),
                Event::Code(code),
                Event::End(TagEnd::Link),
            ]
        }
        Event::Start(Tag::Link { .. }) | Event::End(TagEnd::Link) => {
            is_in_link = !is_in_link;
            vec![event]
        }
        Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock) => {
            is_in_code = !is_in_code;
            vec![event]
        }
        Event::Text(sql) if is_in_code => vec![Event::Text(placeholders.fill(&sql).into())],
        event => vec![event],
    });
    let mut body = String::new();
    pulldown_cmark::html::push_html(&mut body, events);
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_signal_has_a_runbook_that_the_index_links_to() {
        let index = to_html(INDEX, markdown(INDEX).unwrap(), &Placeholders::default());
        for name in registry::signals()
            .map(|signal| signal.as_str())
            .chain(["frostwatch_down"])
        {
            assert!(
                index.contains(&format!("href=\"{name}")),
                "name {name} in docs/runbooks/README.md"
            );
        }
    }

    #[test]
    fn raw_html_stays_text() {
        let body = to_html(
            "one",
            "<script>alert(1)</script>\n\nSee <database>.",
            &Placeholders::default(),
        );
        assert!(
            body.contains("&lt;script&gt;") && body.contains("&lt;database&gt;"),
            "{body}"
        );
    }

    #[test]
    fn link_to_a_file_is_served_and_not_nested() {
        let body = to_html(
            "one",
            "[`task_stuck`](task_stuck.md)",
            &Placeholders::default(),
        );
        assert_eq!(
            body,
            "<p><a href=\"task_stuck.md\"><code>task_stuck</code></a></p>\n"
        );
        assert!(
            render(
                "task_stuck.md",
                &Published::default(),
                &Parameters::default()
            )
            .is_ok()
        );
    }
}
