//! Whose fault a failed statement is.

use crate::snowflake::Error;

/// The warehouse is at fault, so every statement on it would fail alike.
fn is_warehouse_fault(error: &Error) -> bool {
    matches!(error, Error::Statement { code, message } if code == "000606" || message.starts_with("Warehouse '"))
}

/// One object in the statement is at fault, or the statement is too slow, so another could succeed.
pub fn is_local_fault(error: &Error) -> bool {
    (error.is_statement() && !is_warehouse_fault(error)) || error.is_timeout()
}

/// For an item that was asked about alone: the error is its own. A timeout may be the warehouse's.
pub fn is_object_fault(error: &Error) -> bool {
    error.is_refusal() && is_local_fault(error)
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
            ["002003", "000904", "000630", "000606"].map(blames),
            [true, true, false, false]
        );
    }
}
