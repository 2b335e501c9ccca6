//! Checks the SQL that a freshness check is given. It is not parsed: Snowflake knows more SQL than the parser does.

use super::read_only;

/// Passes a filter that stays one expression when it is put in parentheses.
pub fn check_filter(filter: &str) -> Result<(), String> {
    problem(filter)
        .map_err(|problem| format!("{problem}; write one SQL condition, such as region = 'EU'"))
}

/// Passes a query that only reads, and stays one value when it is put in parentheses on lines of its own.
pub fn check_subquery(query: &str) -> Result<(), &'static str> {
    read_only::check(query)?;
    outside_brackets(&read_only::code_of(query)?).ok_or("its brackets do not pair up")?;
    problem(&format!("({query}\n)"))
}

fn problem(filter: &str) -> Result<(), &'static str> {
    let code = read_only::code_of(&format!("{filter} )"))?.to_ascii_uppercase();
    let code = code
        .strip_suffix(')')
        .ok_or("it ends in a comment that would hide the rest of the query")?;
    if code.trim().is_empty() {
        return Err("it is empty");
    }
    if code.contains(';') || code.contains("->>") {
        return Err("it holds `;` or `->>`, which start another statement");
    }
    // A function can also be named in quotes, or by IDENTIFIER('…').
    let text = filter.to_ascii_uppercase();
    let is_named_indirectly = text.contains("\"SYSTEM$")
        || words(code).any(|word| word == "IDENTIFIER") && text.contains("SYSTEM$");
    if is_named_indirectly
        || words(code)
            .flat_map(|word| word.split(':'))
            .any(|word| word.starts_with("SYSTEM$"))
    {
        return Err("it calls a SYSTEM$ function, and some of those change things");
    }
    let outside = outside_brackets(code).ok_or("its brackets do not pair up")?;
    if outside.contains(',')
        || words(&outside).any(|word| matches!(word, "SELECT" | "WHERE" | "UNION"))
    {
        return Err("it is more than a condition");
    }
    Ok(())
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    // `:` leads to a field, which can have any name.
    code.split(|c: char| !c.is_alphanumeric() && !"_$:".contains(c))
}

fn outside_brackets(code: &str) -> Option<String> {
    let (mut open, mut outside) = (Vec::new(), String::new());
    for character in code.chars() {
        match character {
            '(' => open.push(')'),
            '[' => open.push(']'),
            '{' => open.push('}'),
            ')' | ']' | '}' => {
                open.pop().filter(|&expected| expected == character)?;
                outside.push(' ');
            }
            _ if open.is_empty() => outside.push(character),
            _ => {}
        }
    }
    open.is_empty().then_some(outside)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_pass() {
        for filter in [
            "region = 'EU'",
            "note <> 'a; b) -- system$x' /* ; */ AND source_system$id IN (SELECT 1, 2)",
            "v:where[0]::int = 1 -- why\n AND model!predict(x) LIKE ALL ('a', 'b')",
        ] {
            assert_eq!(check_filter(filter), Ok(()), "{filter}");
        }
    }

    #[test]
    fn anything_more_or_less_is_refused() {
        for filter in [
            " ",
            "1 = 1; DROP TABLE t",
            "1 = 1) OR (1 = 1",
            "(1 = 1",
            "a = 'open",
            "a = 1 /* open",
            "a = 1 -- rest",
            "a, b",
            "WHERE a = 1",
            "system$cancel_all_queries(1) IS NULL",
            "x::int=\"SYSTEM$WAIT\"(1)",
            "IDENTIFIER('system$wait')(1) = 1",
        ] {
            assert!(check_filter(filter).is_err(), "{filter}");
        }
    }
}
