//! What the role needs in order to see a kind.

/// A privilege on the objects of one type in a database.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grant {
    pub privilege: &'static str,
    /// As GRANT spells them, such as `DYNAMIC TABLES`.
    pub objects: &'static str,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    AllAndFuture,
    /// Those that exist cannot be granted in bulk.
    FutureOnly,
    /// As `AllAndFuture`, but an account without the feature may refuse the statement.
    WhereAvailable,
}

impl Grant {
    pub const fn new(privilege: &'static str, objects: &'static str) -> Self {
        Self {
            privilege,
            objects,
            reach: Reach::AllAndFuture,
        }
    }

    pub const fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }
}
