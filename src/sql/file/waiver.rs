//! `-- frostwatch: waive CHECK REASON`

#[derive(Debug, PartialEq)]
pub struct Waiver {
    /// Counted from 0.
    pub line: usize,
    pub check: String,
    pub reason: String,
}

/// In a comment of SQL, JavaScript or Python.
pub fn waivers(text: &str) -> Vec<Waiver> {
    const MARK: &str = "frostwatch:";
    let read = |(line, text): (usize, &str)| {
        let at = text
            .as_bytes()
            .windows(MARK.len())
            .position(|word| word.eq_ignore_ascii_case(MARK.as_bytes()))?;
        let is_comment = ["--", "//", "/*", "#"]
            .iter()
            .any(|start| text[..at].trim_end().ends_with(start));
        let (verb, rest) = first_word(&text[at + MARK.len()..]);
        let (check, reason) = first_word(rest);
        (is_comment && verb.eq_ignore_ascii_case("waive")).then(|| Waiver {
            line,
            check: check.trim_end_matches(':').to_owned(),
            reason: reason
                .split("*/")
                .next()
                .unwrap_or_default()
                .trim()
                .to_owned(),
        })
    };
    text.lines().enumerate().filter_map(read).collect()
}

fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}
