//! How a kind says what has changed about an object.

use std::fmt::Display;

/// Takes down how an object differs from what it was.
pub struct Differences<'a>(pub(super) &'a mut dyn FnMut(String));

impl Differences<'_> {
    pub fn value<T: PartialEq + Display>(&mut self, what: &str, before: Option<T>, now: Option<T>) {
        let text = |value: Option<T>| value.map_or("none".to_owned(), |value| value.to_string());
        if before != now {
            (self.0)(format!(
                "Its {what} changed from {} to {}",
                text(before),
                text(now)
            ));
        }
    }

    /// For SQL, which can hold secrets and so is not quoted.
    pub fn code<T: PartialEq>(&mut self, what: &str, before: T, now: T) {
        if before != now {
            (self.0)(format!("Its {what} changed"));
        }
    }
}
