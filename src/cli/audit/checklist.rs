//! The audit as a checklist, for a terminal or a pull request.

use std::collections::BTreeMap;

use frostwatch_core::audit::credits::{CAVEAT, Spender};
use frostwatch_core::audit::{Grade, Location, Outcome};
use frostwatch_core::sql::file::restore;

use super::report::{Report, named};
use crate::cli::terminal::{indented, plain};

const MAX_SPENDERS: usize = 20;
/// Of the objects that are unknown for one reason, this many are named.
const MAX_NAMED: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Text,
    Markdown,
}

impl Style {
    /// Text from outside. In Markdown it is a code span, where no link, mention or tag has any effect.
    fn quoted(self, text: &str) -> String {
        let text = plain(&restore(text));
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

    fn warning(self, text: &str) -> String {
        format!(
            "{} {text}\n",
            if self == Self::Text { "[!]" } else { "- [ ]" }
        )
    }

    fn item(self, label: &str, subject: &str, message: &str) -> String {
        let (subject, message) = (self.quoted(subject), self.quoted(message));
        match self {
            Self::Text => format!("    {label:<8} {subject}\n             {message}\n"),
            Self::Markdown => format!("  - **{label}** {subject}: {message}\n"),
        }
    }

    fn excerpt(self, location: &Location) -> String {
        let numbered = location.lines.clone().zip(&location.excerpt);
        let mut lines: Vec<_> = numbered
            .map(|(number, line)| format!("{number:>5} | {}", line.replace('\t', "    ")))
            .collect();
        if location.lines.len() > lines.len() {
            lines.push("      | …".to_owned());
        }
        self.block(&lines.join("\n"), "           ")
    }

    fn fix(self, fix: &str) -> String {
        self.block(&restore(fix), "             > ")
    }

    fn block(self, text: &str, margin: &str) -> String {
        match self {
            Self::Text => indented(text, margin),
            Self::Markdown => format!(
                "    {0}\n{1}    {0}\n",
                fence(text, 3),
                indented(text, "    ")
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

pub fn checklist(report: &Report, style: Style) -> String {
    let (mut text, mut listed, mut in_baseline) = (String::new(), Vec::new(), 0);
    for audit in &report.audits {
        text += &style.heading(&match (audit.account.as_str(), &audit.spenders) {
            ("", _) => "Audit of files".to_owned(),
            (account, None) => format!("Audit of a change to {}", style.quoted(account)),
            (account, Some(_)) => format!("Audit of {}", style.quoted(account)),
        });
        let (old, new): (Vec<_>, Vec<_>) = audit
            .outcomes
            .iter()
            .partition(|outcome| report.baseline.has(&audit.account, outcome));
        text.extend(
            new.chunk_by(|a, b| a.check == b.check)
                .map(|outcomes| one_check(outcomes, style)),
        );
        listed.extend(new);
        in_baseline += old.len();
        if !audit.unread.is_empty() {
            text +=
                &style.warning("Some of the account could not be read, so this list is not whole");
            text.extend(
                audit
                    .unread
                    .iter()
                    .map(|(collector, error)| style.item("UNREAD", collector.as_str(), error)),
            );
        }
        text += "\n";
        text.extend(
            audit
                .spenders
                .iter()
                .map(|spenders| credits(spenders, style)),
        );
    }
    let unreadable: Vec<_> = report.new_unreadable().collect();
    if !unreadable.is_empty() {
        text += &style.warning("Some statements could not be read, or not all of them");
        for statement in &unreadable {
            text += &(style.item("UNREAD", &place(&statement.location), statement.problem)
                + &style.excerpt(&statement.location));
        }
        text += "\n";
    }
    in_baseline += report.unreadable.len() - unreadable.len();
    let others = [
        (unreadable.len(), "unreadable"),
        (in_baseline, "in the baseline"),
    ]
    .into_iter()
    .filter(|(count, _)| *count > 0);
    let others: String = others
        .map(|(count, what)| format!(", {count} {what}"))
        .collect();
    let own = if listed.is_empty() {
        "nothing to report".to_owned()
    } else {
        tally(listed.into_iter())
    };
    text + &format!("In all: {own}{others}.\n")
}

fn credits(spenders: &Result<Vec<Spender>, String>, style: Style) -> String {
    style.heading("Where the credits went in the last day")
        + &match spenders {
            Ok(spenders) if spenders.is_empty() => "No task or dynamic table ran.\n\n".to_owned(),
            Ok(spenders) => format!("{}\n{CAVEAT}\n\n", ranking(spenders, style)),
            Err(why) => format!("The estimate is left out: {}\n\n", style.quoted(why)),
        }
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

fn place(location: &Location) -> String {
    format!("{}:{}", location.file, location.lines.start)
}

fn subject(outcome: &Outcome) -> String {
    let place = outcome
        .location
        .as_ref()
        .map(|location| format!(" at {}", place(location)));
    named(&outcome.id) + &place.unwrap_or_default()
}

fn one_check(outcomes: &[&Outcome], style: Style) -> String {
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
        tally(outcomes.iter().copied())
    );
    let mut unknown = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        match (&outcome.fix, &outcome.waived) {
            (Some(fix), _) => {
                text += &style.item("FAIL", &subject(outcome), &outcome.message);
                text.extend(
                    outcome
                        .location
                        .iter()
                        .map(|location| style.excerpt(location)),
                );
                text += &style.fix(fix);
            }
            (_, Some(reason)) => text += &style.item("WAIVED", &subject(outcome), reason),
            _ if outcome.grade == Grade::Unknown => {
                unknown.entry(&outcome.message).or_default().push(outcome)
            }
            _ => {}
        }
    }
    for (message, outcomes) in unknown {
        let mut names = outcomes
            .iter()
            .take(MAX_NAMED)
            .map(|outcome| subject(outcome))
            .collect::<Vec<_>>()
            .join(", ");
        if outcomes.len() > MAX_NAMED {
            names += &format!(" and {} more", outcomes.len() - MAX_NAMED);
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
    for spender in spenders.iter().take(MAX_SPENDERS) {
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
    if spenders.len() > MAX_SPENDERS {
        text += &format!(
            "\n{} more are in the JSON output.\n",
            spenders.len() - MAX_SPENDERS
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
