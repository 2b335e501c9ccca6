//! Whose fault a failed statement is.

use super::error::Error;

/// The warehouse is at fault, so every statement on it would fail alike.
pub fn is_warehouse_fault(error: &Error) -> bool {
    // None selected (from a driver, and from the SQL API), over its quota, and suspended with no AUTO_RESUME.
    const CODES: [&str; 4] = ["000606", "391920", "090073", "000608"];
    // A missing warehouse or grant has the same code as a missing table or grant.
    const WORDS: [&str; 4] = [
        "Warehouse '",
        "operate on warehouse",
        "No active warehouse",
        "specify the warehouse",
    ];
    matches!(error, Error::Statement { code, message }
        if CODES.contains(&code.as_str()) || WORDS.iter().any(|words| message.contains(words)))
}

/// One object in the statement is at fault, or the statement is too slow, so another could succeed.
pub fn is_local_fault(error: &Error) -> bool {
    (error.is_statement() && !is_warehouse_fault(error)) || error.is_timeout()
}

/// For an item that was asked about alone: the error is its own. A timeout may be the warehouse's.
pub fn is_object_fault(error: &Error) -> bool {
    error.is_refusal() && is_local_fault(error)
}

/// What the role may not read is unknown, and no failure.
pub fn unless_refused<T>(answer: Result<T, Error>) -> Result<Option<T>, Error> {
    match answer {
        Err(error) if error.is_refusal() => Ok(None),
        answer => answer.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timeout_or_missing_warehouse_is_no_fault_of_the_object() {
        let blames = |code: &str| {
            is_object_fault(&Error::Statement {
                code: code.into(),
                message: String::new(),
            })
        };
        assert_eq!(
            [
                "002003", "000904", "000630", "000606", "391920", "090073", "000608"
            ]
            .map(blames),
            [true, true, false, false, false, false, false]
        );
    }

    #[test]
    fn denied_warehouse_is_told_from_a_denied_table_by_its_words() {
        let blames = |kind: &str| {
            is_object_fault(&Error::Statement {
                code: "003001".into(),
                message: format!(
                    "SQL access control error:\nInsufficient privileges to operate on {kind} 'X'."
                ),
            })
        };
        assert_eq!(["table", "warehouse"].map(blames), [true, false]);
    }
}
