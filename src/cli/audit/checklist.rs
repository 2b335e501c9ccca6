//! The audit as a checklist, for a terminal or a pull request.

use std::collections::BTreeMap;

use frostwatch_core::audit::credits::{CAVEAT, Spender};
use frostwatch_core::audit::{Grade, Outcome};
use frostwatch_core::model::{Kind, ObjectId};

use crate::cli::terminal::{indented, plain};
use crate::daemon::Audited;

const MOST_SPENDERS: usize = 20;
/// Of the objects that are unknown for one reason, this many are named.
const MOST_NAMED: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Markdown,
}

impl Style {
    /// Text from outside. In Markdown it is a code span, where no link, mention or tag has any effect.
    fn quoted(self, text: &str) -> String {
        let text = plain(text);
        match self {
            Self::Text => text,
            Self::Markdown if text.contains('`') => format!("{0} {text} {0}", fence(&text, 1)),
            Self::Markdown => format!("`{text}`"),
        }
    }

    fn heading(self, text: &str) -> String {
        if self == Self::Text {
            format!("{text}\n\n")
        } else {
            format!("## {text}\n\n")
        }
    }

    fn item(self, label: &str, subject: &str, message: &str) -> String {
        let (subject, message) = (self.quoted(subject), self.quoted(message));
        match self {
            Self::Text => format!("    {label:<8} {subject}\n             {message}\n"),
            Self::Markdown => format!("  - **{label}** {subject}: {message}\n"),
        }
    }

    fn fix(self, fix: &str) -> String {
        match self {
            Self::Text => indented(fix, "             > "),
            Self::Markdown => format!(
                "    {0}\n{1}    {0}\n",
                fence(fix, 3),
                indented(fix, "    ")
            ),
        }
    }
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(
        text.split(|c| c != '`')
            .map(|run| run.len() + 1)
            .max()
            .unwrap_or(0)
            .max(least),
    )
}

pub fn checklist(audits: &[Audited], style: Style) -> String {
    let mut text = String::new();
    for audit in audits {
        text += &style.heading(&format!("Audit of {}", style.quoted(&audit.account)));
        for outcomes in audit.outcomes.chunk_by(|a, b| a.check == b.check) {
            text += &one_check(outcomes, style);
        }
        if !audit.unread.is_empty() {
            text += if style == Style::Text {
                "[!] "
            } else {
                "- [ ] "
            };
            text += "Some of the account could not be read, so this list is not whole\n";
            text.extend(
                audit
                    .unread
                    .iter()
                    .map(|(collector, error)| style.item("UNREAD", collector.as_str(), error)),
            );
        }
        text += &format!(
            "\n{}",
            style.heading("Where the credits went in the last day")
        );
        text += &match &audit.spenders {
            Ok(spenders) if spenders.is_empty() => "No task or dynamic table ran.\n\n".to_owned(),
            Ok(spenders) => format!("{}\n{CAVEAT}\n\n", ranking(spenders, style)),
            Err(why) => format!("The estimate is left out: {}\n\n", style.quoted(why)),
        };
    }
    text + &format!(
        "In all: {}.\n",
        tally(audits.iter().flat_map(|audit| &audit.outcomes))
    )
}

fn tally<'a>(outcomes: impl Iterator<Item = &'a Outcome>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for outcome in outcomes {
        let word = if outcome.waived.is_some() {
            "waived"
        } else {
            outcome.grade.as_str()
        };
        *counts.entry((outcome.grade, word)).or_default() += 1;
    }
    counts
        .iter()
        .map(|((_, word), count)| format!("{count} {word}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn named(id: &ObjectId) -> String {
    if id.kind == Kind::ACCOUNT {
        "the account".to_owned()
    } else {
        id.name.to_string()
    }
}

fn one_check(outcomes: &[Outcome], style: Style) -> String {
    let Some(Outcome { check, grade, .. }) = outcomes.iter().min_by_key(|outcome| outcome.grade)
    else {
        return String::new();
    };
    let mark = match (style, grade) {
        (Style::Text, Grade::Pass) => "[x]",
        (Style::Text, Grade::Unknown) => "[?]",
        (Style::Text, Grade::Fail) => "[ ]",
        (Style::Markdown, Grade::Pass) => "- [x]",
        (Style::Markdown, _) => "- [ ]",
    };
    let mut text = format!(
        "{mark} {}: {} ({})\n",
        style.quoted(check.as_str()),
        check.goal(),
        tally(outcomes.iter())
    );
    let mut unknown = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        match (&outcome.fix, &outcome.waived) {
            (Some(fix), _) => {
                text +=
                    &(style.item("FAIL", &named(&outcome.id), &outcome.message) + &style.fix(fix))
            }
            (_, Some(reason)) => text += &style.item("WAIVED", &named(&outcome.id), reason),
            _ if outcome.grade == Grade::Unknown => unknown
                .entry(&outcome.message)
                .or_default()
                .push(&outcome.id),
            _ => {}
        }
    }
    for (message, ids) in unknown {
        let mut names = ids
            .iter()
            .take(MOST_NAMED)
            .map(|id| named(id))
            .collect::<Vec<_>>()
            .join(", ");
        if ids.len() > MOST_NAMED {
            names += &format!(" and {} more", ids.len() - MOST_NAMED);
        }
        text += &style.item("UNKNOWN", &names, message);
    }
    text
}

fn ranking(spenders: &[Spender], style: Style) -> String {
    let line = |[minutes, credits, full, runs, kind, name]: [&str; 6]| match style {
        Style::Text => {
            format!("{minutes:>9} {credits:>12} {full:>14} {runs:>6}  {kind:<13}  {name}\n")
        }
        Style::Markdown => {
            format!(
                "| {minutes} | {credits} | {full} | {runs} | {kind} | {} |\n",
                name.replace('|', "\\|")
            )
        }
    };
    let mut text = line([
        "Minutes",
        "Est. credits",
        "Full refreshes",
        "Runs",
        "Kind",
        "Object",
    ]);
    if style == Style::Markdown {
        text += "|--:|--:|--:|--:|---|---|\n";
    }
    for spender in spenders.iter().take(MOST_SPENDERS) {
        text += &line([
            &format!("{:.1}", spender.work.time.as_seconds() / 60.0),
            &spender
                .credits
                .map_or("-".to_owned(), |credits| format!("{credits:.3}")),
            &spender
                .full_refresh_share()
                .map_or("-".to_owned(), |share| format!("{:.0}%", share * 100.0)),
            &spender.work.runs.to_string(),
            &spender.id.kind.in_words(),
            &style.quoted(&named(&spender.id)),
        ]);
    }
    if spenders.len() > MOST_SPENDERS {
        text += &format!(
            "\n{} more are in the JSON output.\n",
            spenders.len() - MOST_SPENDERS
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_outside_cannot_leave_its_code_span_or_block() {
        assert_eq!(
            Style::Markdown.quoted("a`` <b>@all\n# c"),
            "``` a`` <b>@all\\n# c ```"
        );
        assert_eq!(
            Style::Markdown.fix("```\n<b>"),
            "    ````\n    ```\n    <b>\n    ````\n"
        );
        assert_eq!(Style::Text.quoted("\u{1b}[2J"), "\\u{1b}[2J");
    }
}
