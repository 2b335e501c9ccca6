//! Output that stays text, whatever an object is called.

use std::io::{ErrorKind, Write};

use anyhow::{Context, Result};

/// Spells out whatever a terminal would obey, line breaks included.
pub fn plain(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| {
            if c.is_control() || reorders(c) {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

/// Keeps the lines, and puts `indent` before each.
pub fn indented(text: &str, indent: &str) -> String {
    text.split('\n')
        .map(|line| format!("{indent}{}\n", plain(line)))
        .collect()
}

/// CI runners obey a line that starts with `::`, even after spaces, so its first colon gets a backslash.
fn without_commands(text: &str) -> String {
    let lines = text.split_inclusive(['\n', '\r']);
    lines
        .map(|line| match line.trim_start().starts_with("::") {
            true => line.replacen(':', "\\:", 1),
            false => line.to_owned(),
        })
        .collect()
}

pub fn print(text: &str) -> Result<()> {
    print_commands(&without_commands(text))
}

/// For text that is meant for a CI runner. A reader that has seen enough, such as `head`, is no error.
pub fn print_commands(text: &str) -> Result<()> {
    let mut out = std::io::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the result"),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Tells the person what is going on, on stderr, where it does not mix with the results.
pub fn tell(text: &str) {
    let _ = write!(std::io::stderr(), "{}", indented(text, ""));
}

pub fn complain(error: &anyhow::Error) {
    let _ = writeln!(
        std::io::stderr(),
        "frostwatch: {}",
        plain(&format!("{error:#}"))
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_starts_a_command_line() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["::", ":", " ", "\t", "\n", "\r", "\u{a0}", "error"];
        for _ in 0..2000 {
            let text: String = (0..8)
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let safe = without_commands(&text);
            assert!(
                safe.split(['\n', '\r'])
                    .all(|line| !line.trim_start().starts_with("::")),
                "{text:?}"
            );
            assert_eq!(safe.replace('\\', ""), text);
        }
    }

    #[test]
    fn escape_sequences_are_spelled_out() {
        assert_eq!(
            plain("é\u{1b}[2J\n\u{9b}\u{202e}"),
            r"é\u{1b}[2J\n\u{9b}\u{202e}"
        );
    }
}
