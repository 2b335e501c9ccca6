//! Figures and outside text as messages give them.

/// `1 run`, `3 runs`
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    let count = count.try_into().unwrap_or(u64::MAX);
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `A`, `A and B`, or `A, B and 3 more`.
pub fn some_of(items: &[impl ToString], max_named: usize) -> String {
    let mut named: Vec<String> = items
        .iter()
        .take(max_named)
        .map(ToString::to_string)
        .collect();
    let last = match items.len() - named.len() {
        0 => named.pop().unwrap_or_default(),
        more => format!("{more} more"),
    };
    match named.is_empty() {
        true => last,
        false => format!("{} and {last}", named.join(", ")),
    }
}

/// `Failed`, `Was cancelled` or both, for a streak with these counts.
pub fn how_it_ended(failures: usize, cancellations: usize) -> &'static str {
    match (failures, cancellations) {
        (_, 0) => "Failed",
        (0, _) => "Was cancelled",
        _ => "Failed or was cancelled",
    }
}

/// `100,000`
pub fn grouped(count: impl ToString) -> String {
    let mut text = count.to_string();
    for place in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    text
}

/// Free of line breaks and of characters that steer a terminal.
pub fn line_of_at_most(text: &str, max_characters: usize) -> String {
    let is_gap = |c: char| {
        c.is_whitespace()
            || c.is_control()
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut characters = text
        .split(is_gap)
        .filter(|word| !word.is_empty())
        .flat_map(|word| " ".chars().chain(word.chars()))
        .skip(1);
    let mut line: String = characters.by_ref().take(max_characters).collect();
    if characters.next().is_some() {
        line.push('…');
    }
    line
}
