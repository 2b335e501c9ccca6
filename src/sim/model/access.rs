//! Databases and schemas, and what the monitor's role may see of them.

use std::collections::BTreeMap;

use super::{Account, Catalog, TableKind};
use crate::name::Name;
use crate::time::Ms;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Views too.
    Table,
    Stream,
    Task,
    DynamicTable,
    Pipe,
    Channel,
    Procedure,
}

pub struct Database {
    pub created: Ms,
    pub imported: bool,
    pub schemas: BTreeMap<String, Schema>,
}

pub struct Schema {
    pub created: Ms,
    pub future_grants: Vec<FutureGrant>,
}

pub struct FutureGrant {
    pub privilege: String,
    /// As SHOW FUTURE GRANTS spells it, such as `DYNAMIC_TABLE`.
    pub noun: String,
    pub role: String,
}

impl Account {
    /// Makes it a database from a share: streams on its tables get no extension.
    pub fn import_database(&mut self, database: &str) -> &mut Self {
        self.database_of(&Name::scope(database)).imported = true;
        self
    }

    /// Drops a database, a schema, or the objects of this name.
    pub fn drop(&mut self, scope: &str) -> &mut Self {
        let scope = Name::scope(scope);
        let objects = self.tables.drop_within(&scope)
            + self.streams.drop_within(&scope)
            + self.tasks.drop_within(&scope)
            + self.procedures.drop_within(&scope)
            + self.dynamic_tables.drop_within(&scope)
            + self.pipes.drop_within(&scope)
            + self.channels.drop_within(&scope)
            + self.drop_described(&scope);
        let existed = match scope.parts().count() {
            1 => self.databases.remove(scope.database()).is_some(),
            2 => self
                .database_of(&scope)
                .schemas
                .remove(scope.schema())
                .is_some(),
            _ => objects > 0,
        };
        assert!(existed, "there is no {scope}");
        self
    }

    /// Hides a database, a schema or an object from the monitor. It goes on working.
    pub fn revoke(&mut self, scope: &str) -> &mut Self {
        self.revoked.push((None, Name::scope(scope)));
        self
    }

    /// Hides the objects of one kind in a database or a schema.
    pub fn revoke_all(&mut self, kind: Kind, scope: &str) -> &mut Self {
        self.revoked.push((Some(kind), Name::scope(scope)));
        self
    }

    /// Undoes what was revoked on or within `scope`.
    pub fn grant(&mut self, scope: &str) -> &mut Self {
        let scope = Name::scope(scope);
        self.revoked.retain(|(_, revoked)| !revoked.is_in(&scope));
        self
    }

    /// Adds a row to the schema's SHOW FUTURE GRANTS. It hides nothing.
    pub fn grant_future(
        &mut self,
        schema: &str,
        privilege: &str,
        noun: &str,
        role: &str,
    ) -> &mut Self {
        let name = Name::scope(schema);
        let found = self.database_of(&name).schemas.get_mut(name.schema());
        let [privilege, noun, role] = [privilege, noun, role].map(str::to_owned);
        found
            .unwrap_or_else(|| panic!("there is no {name}"))
            .future_grants
            .push(FutureGrant {
                privilege,
                noun,
                role,
            });
        self
    }

    /// The qualified names of the objects of a kind, hidden ones too. A channel's name ends with its table's.
    pub fn names(&self, kind: Kind) -> Vec<String> {
        fn names<T>(catalog: &Catalog<T>) -> Vec<String> {
            catalog.all().map(|entry| entry.name.to_string()).collect()
        }
        match kind {
            Kind::Table => {
                let tables = self
                    .tables
                    .all()
                    .filter(|table| table.kind != TableKind::Dynamic);
                tables.map(|table| table.name.to_string()).collect()
            }
            Kind::Stream => names(&self.streams),
            Kind::Task => names(&self.tasks),
            Kind::DynamicTable => names(&self.dynamic_tables),
            Kind::Pipe => names(&self.pipes),
            Kind::Channel => names(&self.channels),
            Kind::Procedure => names(&self.procedures),
        }
    }

    pub(crate) fn shows(&self, kind: Kind, name: &Name) -> bool {
        !self
            .revoked
            .iter()
            .any(|(only, scope)| only.is_none_or(|only| only == kind) && name.is_in(scope))
    }

    /// Whether this database or schema exists, and the role may use it.
    pub(crate) fn shows_scope(&self, scope: &Name) -> bool {
        let exists = self
            .databases
            .get(scope.database())
            .is_some_and(|database| {
                scope
                    .parts()
                    .nth(1)
                    .is_none_or(|schema| database.schemas.contains_key(schema))
            });
        exists
            && !self
                .revoked
                .iter()
                .any(|(only, revoked)| only.is_none() && scope.is_in(revoked))
    }

    /// Reads the name of a new object, and makes its database and schema if need be.
    pub(super) fn place(&mut self, text: &str) -> Name {
        let (name, created) = (Name::object(text), self.now);
        self.database_of(&name)
            .schemas
            .entry(name.schema().to_owned())
            .or_insert(Schema {
                created,
                future_grants: Vec::new(),
            });
        name
    }

    fn database_of(&mut self, name: &Name) -> &mut Database {
        let new = Database {
            created: self.now,
            imported: false,
            schemas: BTreeMap::new(),
        };
        self.databases
            .entry(name.database().to_owned())
            .or_insert(new)
    }
}
