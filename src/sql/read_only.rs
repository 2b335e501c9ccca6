//! The last guard before the wire: only one SHOW or SELECT gets through.

pub fn check(sql: &str) -> Result<(), &'static str> {
    let code = code_of(sql)?.to_ascii_uppercase();
    if code.trim_end().trim_end_matches(';').contains(';') {
        return Err("it holds more than one statement");
    }
    if code.contains("SYSTEM$STREAM_HAS_DATA") {
        return Err("SYSTEM$STREAM_HAS_DATA can move a stream's offset");
    }
    // The pipe operator chains whole statements.
    let reads = code.split("->>").all(|statement| {
        let mut words = statement
            .split(|c| !is_word_part(c))
            .filter(|word| !word.is_empty());
        match words.next() {
            Some("SHOW" | "SELECT") => true,
            // WITH can also define a procedure and call it.
            Some("WITH") => !words.any(|word| word == "CALL"),
            _ => false,
        }
    });
    if reads {
        Ok(())
    } else {
        Err("it is neither SHOW nor SELECT")
    }
}

/// `sql` with a space for each comment, and an empty pair of quotes for each literal and quoted name.
pub fn code_of(sql: &str) -> Result<String, &'static str> {
    let mut code = String::with_capacity(sql.len());
    let mut rest = sql;
    while let Some(first) = rest.chars().next() {
        let (kept, after) = match rest.as_bytes() {
            [b'\'', ..] => (
                "''",
                after_string(&rest[1..]).ok_or("a string is not closed")?,
            ),
            [b'"', ..] => (
                "\"\"",
                rest[1..]
                    .split_once('"')
                    .ok_or("a quoted name is not closed")?
                    .1,
            ),
            [b'$', b'$', ..] if code.ends_with(is_word_part) => {
                return Err("$$ must not follow a name or a number");
            }
            [b'$', b'$', ..] => (
                "''",
                rest[2..]
                    .split_once("$$")
                    .ok_or("a $$ string is not closed")?
                    .1,
            ),
            [b'/', b'*', ..] => (
                " ",
                rest[2..]
                    .split_once("*/")
                    .ok_or("a comment is not closed")?
                    .1,
            ),
            [b'-', b'-', ..] | [b'/', b'/', ..] => {
                let (comment, after) = rest.split_once('\n').unwrap_or((rest, ""));
                if comment.trim_end().contains('\r') {
                    return Err("a comment holds a lone carriage return");
                }
                (" ", after)
            }
            _ => rest.split_at(first.len_utf8()),
        };
        code.push_str(kept);
        rest = after;
    }
    Ok(code)
}

fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

/// A doubled quote reads as two strings side by side, which hides the same text.
fn after_string(text: &str) -> Option<&str> {
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            '\'' => return Some(characters.as_str()),
            '\\' => _ = characters.next(),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use frostwatch_base::ident;

    #[test]
    fn reads_pass() {
        for sql in [
            "show tasks in account;",
            "/* ; */ (SELECT 'a;''b\\'', $$;$$ FROM \"x;\"\"y\") -- ; DROP\r\n",
            "WITH a AS (SELECT 1) SELECT * FROM a",
            "SHOW TASKS ->> SELECT * FROM $1",
        ] {
            assert_eq!(check(sql), Ok(()), "{sql}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for sql in [
            "",
            "-- SELECT\nDELETE FROM t",
            "SELECT 1; DROP TABLE t",
            "SELECT 1 ->> DROP TABLE t",
            "SELECT 'open",
            "SELECT a$$; DROP TABLE t --$$",
            "WITH p AS PROCEDURE () RETURNS INT LANGUAGE SQL AS $$ $$ CALL p()",
            "SELECT system$stream_has_data('s')",
        ] {
            assert!(check(sql).is_err(), "{sql}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn quoted_text_is_never_code(text in crate::testing::noise()) {
            let code = code_of(&format!("{} {}", ident::literal(&text), ident::quote(&text))).unwrap();
            prop_assert_eq!(code.replace(['\'', '"'], ""), " ");
        }
    }
}
