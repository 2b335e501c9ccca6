//! From a name in a statement to the object, or to the error that Snowflake gives.

use super::SqlError;
use crate::model::{Catalog, Entry, Id, TableKind};
use crate::name::{self, Name};
use crate::{Account, Kind};

pub fn parse_name(text: &str) -> Result<Name, SqlError> {
    name::split(text)
        .map(|parts| Name::of(&parts))
        .ok_or_else(|| SqlError::invalid_identifier(text))
}

/// An object that exists and that the role may see.
pub fn visible<'a, T>(
    account: &Account,
    catalog: &'a Catalog<T>,
    kind: Kind,
    name: &Name,
) -> Result<&'a Entry<T>, SqlError> {
    let found = catalog.find(name).filter(|_| account.shows(kind, name));
    found.ok_or_else(|| SqlError::missing(&format!("{kind:?}"), name))
}

/// A table, a view or a dynamic table that the role may see.
pub fn table(account: &Account, name: &Name) -> Result<Id, SqlError> {
    if !account.shows_scope(&name.parent(2)) {
        return Err(SqlError::missing("Schema", name.parent(2)));
    }
    let is_dynamic = account
        .tables
        .find(name)
        .is_some_and(|table| table.kind == TableKind::Dynamic);
    let table = visible(
        account,
        &account.tables,
        if is_dynamic {
            Kind::DynamicTable
        } else {
            Kind::Table
        },
        name,
    );
    table
        .map(|table| table.id)
        .map_err(|_| SqlError::missing("Object", name))
}
