//! Identifiers and literals, read and written as Snowflake does.

use std::borrow::Cow;

/// Words that Snowflake refuses as a bare identifier in at least one position.
const RESERVED: &str = "ACCOUNT ALL ALTER AND ANY AS ASOF BETWEEN BY CASE CAST CHECK COLUMN CONNECT CONNECTION \
    CONSTRAINT CREATE CROSS CURRENT CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DATABASE DELETE \
    DISTINCT DROP ELSE EXISTS FALSE FOLLOWING FOR FROM FULL GRANT GROUP GSCLUSTER HAVING ILIKE IN INCREMENT INNER \
    INSERT INTERSECT INTO IS ISSUE JOIN LATERAL LEFT LIKE LOCALTIME LOCALTIMESTAMP MATCH_CONDITION MINUS NATURAL \
    NOT NULL OF ON OR ORDER ORGANIZATION QUALIFY REGEXP REVOKE RIGHT RLIKE ROW ROWS SAMPLE SCHEMA SELECT SET SOME \
    START TABLE TABLESAMPLE THEN TO TRIGGER TRUE TRY_CAST UNION UNIQUE UPDATE USING VALUES VIEW WHEN WHENEVER \
    WHERE WINDOW WITH";

/// Reads a dotted name: bare parts fold to upper case, and quoted ones stay as they are.
/// The empty middle of `db..table` reads as `PUBLIC`.
pub fn split(text: &str) -> Option<Vec<String>> {
    let (parts, rest) = split_prefix(text)?;
    rest.trim().is_empty().then_some(parts)
}

/// Reads the dotted name at the start of `text`, and gives what follows it.
pub fn split_prefix(text: &str) -> Option<(Vec<String>, &str)> {
    let mut parts = Vec::with_capacity(3);
    let mut rest = text.trim_start();
    loop {
        let (part, after) = match rest.strip_prefix('"') {
            Some(quoted) => quoted_part(quoted)?,
            None if parts.len() == 1 && rest.starts_with('.') => ("PUBLIC".to_owned(), rest),
            None => {
                let ends_part =
                    |c: char| c.is_whitespace() || c.is_control() || ".,\"';()".contains(c);
                let (bare, after) = rest.split_at(rest.find(ends_part).unwrap_or(rest.len()));
                (bare.to_uppercase(), after)
            }
        };
        if part.is_empty() {
            return None;
        }
        parts.push(part);
        match after.trim_start().strip_prefix('.') {
            Some(next) => rest = next.trim_start(),
            None => return Some((parts, after)),
        }
    }
}

fn quoted_part(mut rest: &str) -> Option<(String, &str)> {
    let mut part = String::new();
    loop {
        let (inside, after) = rest.split_once('"')?;
        part.push_str(inside);
        let Some(more) = after.strip_prefix('"') else {
            return Some((part, after));
        };
        part.push('"');
        rest = more;
    }
}

/// Reads a name of one part, such as a role or a warehouse.
pub fn single(text: &str) -> Option<String> {
    let [part] = split(text)?.try_into().ok()?;
    Some(part)
}

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// The name as a person would type it: quoted only where it must be.
pub fn quote_if_needed(name: &str) -> Cow<'_, str> {
    let is_bare = name.starts_with(|c: char| c.is_ascii_uppercase() || c == '_')
        && name
            .bytes()
            .all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_' || b == b'$')
        && !RESERVED.split(' ').any(|word| word == name);
    if is_bare {
        Cow::Borrowed(name)
    } else {
        Cow::Owned(quote(name))
    }
}

/// A string literal.
pub fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn bare_parts_fold_and_quoted_parts_stay() {
        assert_eq!(
            split(r#" raw . "In.gest"."a""b" "#).unwrap(),
            ["RAW", "In.gest", "a\"b"]
        );
        assert_eq!(split("raw..orders").unwrap(), ["RAW", "PUBLIC", "ORDERS"]);
    }

    #[test]
    fn broken_names_are_refused() {
        for text in [
            "",
            "a.",
            ".a",
            "\"open",
            "\"\"",
            "No privilege or table dropped",
            "a;b",
        ] {
            assert_eq!(split(text), None, "{text}");
        }
    }

    #[test]
    fn reserved_words_and_lower_case_are_quoted() {
        assert_eq!(
            ["ORDERS", "ORDER", "orders", "1A"].map(quote_if_needed),
            ["ORDERS", "\"ORDER\"", "\"orders\"", "\"1A\""]
        );
    }

    #[test]
    fn literal_escapes_quotes_and_backslashes() {
        assert_eq!(literal(r"it's \"), r"'it''s \\'");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_name_survives_quoting(name in "(?s).{1,12}") {
            prop_assert_eq!(single(&quote(&name)), Some(name.clone()));
            prop_assert_eq!(single(&quote_if_needed(&name)), Some(name));
        }

        #[test]
        fn arbitrary_text_never_gives_an_empty_part(text in crate::testing::noise()) {
            prop_assert!(split(&text).unwrap_or_default().iter().all(|part| !part.is_empty()));
        }
    }
}
