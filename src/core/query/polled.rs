//! What a collector gives back.

/// What a poll read. With an error, some of it is missing or left over from an earlier poll.
pub struct Polled<T> {
    pub value: T,
    pub error: Option<String>,
}

impl<T> Polled<T> {
    pub fn whole(value: T) -> Self {
        Self { value, error: None }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Polled<U> {
        Polled {
            value: change(self.value),
            error: self.error,
        }
    }

    /// Names the first problem, and counts the others.
    pub fn with(value: T, problems: &[String]) -> Self {
        let error = problems
            .split_first()
            .map(|(first, others)| match others.len() {
                0 => first.clone(),
                more => format!("{first} (and {more} more)"),
            });
        Self { value, error }
    }
}
