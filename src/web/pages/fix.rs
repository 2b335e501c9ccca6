//! A fix, parted into what to read and what to run.

use askama::Template;

/// Prose is never in capitals, so these start a statement.
const VERBS: [&str; 12] = [
    "ALTER ", "CALL ", "COPY ", "CREATE ", "DROP ", "EXECUTE ", "GRANT ", "INSERT ", "SELECT ",
    "SHOW ", "UNDROP ", "USE ",
];

#[derive(Template)]
#[template(path = "fix.html")]
pub struct Fix {
    parts: Vec<Paragraph>,
}

#[derive(Debug, PartialEq)]
enum Paragraph {
    Prose(String),
    Sql(String),
}

impl Fix {
    pub fn of(text: &str) -> Self {
        let (mut fix, mut script) = (Self { parts: Vec::new() }, Vec::new());
        let mut is_in_statement = false;
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let is_comment = line.starts_with("--");
            let (prose, sql) = match is_in_statement || is_comment || starts_statement(line) {
                true => ("", line),
                false => part_sentence(line),
            };
            if !prose.is_empty() {
                fix.add_script(&std::mem::take(&mut script));
                fix.parts.push(Paragraph::Prose(prose.to_owned()));
            }
            if !sql.is_empty() {
                script.push(sql);
                is_in_statement = if is_comment {
                    is_in_statement
                } else {
                    !sql.trim_end().ends_with(';')
                };
            }
        }
        fix.add_script(&script);
        fix
    }

    /// Comments with no statement among them are prose.
    fn add_script(&mut self, lines: &[&str]) {
        let comments = lines
            .iter()
            .map(|line| Some(line.strip_prefix("--")?.trim()));
        match comments.collect::<Option<Vec<_>>>() {
            Some(comments) if comments.is_empty() => {}
            Some(comments) => self.parts.push(Paragraph::Prose(comments.join(" "))),
            None => self.parts.push(Paragraph::Sql(lines.join("\n"))),
        }
    }
}

fn starts_statement(text: &str) -> bool {
    VERBS.iter().any(|verb| text.starts_with(verb))
}

/// A sentence can lead up to a statement: `Mend it, then: ALTER TASK …;`
fn part_sentence(line: &str) -> (&str, &str) {
    let mut ends = line.match_indices(": ").map(|(at, colon)| at + colon.len());
    match ends.find(|end| line.ends_with(';') && starts_statement(&line[*end..])) {
        Some(end) => (line[..end].trim_end(), &line[end..]),
        None => (line, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_statements_and_their_comments_are_code() {
        let (prose, sql) = (
            |text: &str| Paragraph::Prose(text.into()),
            |text: &str| Paragraph::Sql(text.into()),
        );
        let script = "-- First:\nALTER TASK \"A\nb\" RESUME;\nSELECT 1\nFROM T;";
        for (text, parts) in [
            (
                "Cancel it: EXECUTE TASK will not.",
                vec![prose("Cancel it: EXECUTE TASK will not.")],
            ),
            (
                "Mend it, then: ALTER TASK T RESUME;",
                vec![prose("Mend it, then:"), sql("ALTER TASK T RESUME;")],
            ),
            ("-- Drop it.\n-- Or not.", vec![prose("Drop it. Or not.")]),
            (
                &format!("Look.\n{script}\nWait."),
                vec![prose("Look."), sql(script), prose("Wait.")],
            ),
        ] {
            assert_eq!(Fix::of(text).parts, parts, "{text}");
        }
    }
}
