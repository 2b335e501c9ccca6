//! A part of an account that one SHOW can be limited to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::ident::quote_if_needed;
use super::name::ObjectName;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Account,
    Database(String),
    Schema(String, String),
}

impl Scope {
    pub fn contains(&self, name: &ObjectName) -> bool {
        match self {
            Self::Account => true,
            Self::Database(database) => name.database() == database,
            Self::Schema(database, schema) => {
                name.database() == database && name.schema() == schema
            }
        }
    }

    /// The scope one level down that holds `name`.
    pub fn narrowed_to(&self, name: &ObjectName) -> Option<Self> {
        match self {
            _ if !self.contains(name) => None,
            Self::Account => Some(Self::Database(name.database().to_owned())),
            Self::Database(database) => {
                Some(Self::Schema(database.clone(), name.schema().to_owned()))
            }
            Self::Schema(..) => None,
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account => out.write_str("the account"),
            Self::Database(database) => write!(out, "database {}", quote_if_needed(database)),
            Self::Schema(database, schema) => {
                write!(
                    out,
                    "schema {}.{}",
                    quote_if_needed(database),
                    quote_if_needed(schema)
                )
            }
        }
    }
}
