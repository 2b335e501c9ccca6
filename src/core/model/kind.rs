//! What sort of thing an object is. Each kind declares its own, and `kinds` lists them.

use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Kind(pub &'static KindDeclaration);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KindDeclaration {
    /// How far down a usual pipeline it stands, from 0 to 100. Findings and audit results are sorted by it.
    pub stage: u8,
    /// As labels, JSON and the configuration spell it.
    pub name: &'static str,
    pub in_sql: InSql,
}

/// Whether a query can name an object of the kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum InSql {
    No,
    /// It only holds or shows rows, so what feeds it also feeds what reads it.
    AsTable,
    /// It is read like a table, and has an offset or a refresh schedule of its own.
    AsPipelineStep,
}

impl Kind {
    /// The account as a whole.
    pub const ACCOUNT: Self = Self(&KindDeclaration {
        stage: 0,
        name: "account",
        in_sql: InSql::No,
    });
    /// A table or view, and whatever SQL names that no other kind lists.
    pub const TABLE: Self = Self(&KindDeclaration {
        stage: 80,
        name: "table",
        in_sql: InSql::AsTable,
    });

    pub fn as_str(self) -> &'static str {
        self.0.name
    }

    /// `dynamic table` for `dynamic_table`.
    pub fn in_words(self) -> String {
        self.as_str().replace('_', " ")
    }

    pub fn is_read_by_sql(self) -> bool {
        self.0.in_sql != InSql::No
    }

    pub fn is_like_a_table(self) -> bool {
        self.0.in_sql == InSql::AsTable
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.as_str())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.as_str())
    }
}
