//! SHOW: its scopes, filters and limits.

use std::borrow::Borrow;

use super::like::{is_like, pattern};
use super::lookup::{self, visible};
use super::syntax::Show;
use super::value::{Column, Type, Value};
use super::{Output, SqlError, account_listings, listings};
use crate::model::described::{Cell, Cells, SUBJECTS, Subject};
use crate::model::{Catalog, ChannelState, Entry, TableKind, TableState};
use crate::name::Name;
use crate::{Account, Kind, ROLE, ROW_LIMIT};

const PAGED: [&str; 7] = [
    "STREAMS",
    "TASKS",
    "DYNAMIC TABLES",
    "TABLES",
    "VIEWS",
    "DATABASES",
    "SCHEMAS",
];

fn described(show: &Show) -> Option<&'static Subject> {
    SUBJECTS
        .iter()
        .copied()
        .find(|subject| subject.name == show.subject)
}

fn is_paged(show: &Show) -> bool {
    PAGED.contains(&show.subject) || described(show).is_some_and(|subject| subject.takes_limit)
}

pub fn run(account: &Account, show: &Show) -> Result<Output, SqlError> {
    if !is_paged(show) && (show.limit.is_some() || show.starts_with.is_some()) {
        return Err(SqlError::unknown(format_args!(
            "SHOW {} takes no LIMIT or STARTS WITH",
            show.subject
        )));
    }
    if show.limit.is_some_and(|limit| limit > ROW_LIMIT) {
        return Err(SqlError::unknown(format_args!(
            "LIMIT is at most {ROW_LIMIT}"
        )));
    }
    let listing = Listing { account, show };
    let scope = show.scope.as_ref().map(|(kind, name)| (*kind, name));
    match (show.subject, scope) {
        ("DATABASES", None) => {
            let names = account
                .databases
                .keys()
                .map(|database| Name::of(&[database]));
            listing.of(
                account_listings::DATABASES,
                names.filter(|name| account.shows_scope(name)),
                Name::database,
            )
        }
        ("WAREHOUSES", None) => listing.of(
            account_listings::WAREHOUSES,
            account.warehouses.iter(),
            |warehouse| &warehouse.name,
        ),
        ("RESOURCE MONITORS", None) => listing.of(
            account_listings::RESOURCE_MONITORS,
            account
                .resource_monitors
                .iter()
                .filter(|monitor| !monitor.is_hidden),
            |monitor| &monitor.name,
        ),
        ("GRANTS", Some((_, role))) if role.database() == ROLE => listing.of(
            account_listings::GRANTS,
            account_listings::grants(account).into_iter(),
            |grant| &grant.2,
        ),
        ("GRANTS", Some((_, role))) => Err(SqlError::missing("Role", role)),
        ("FUTURE GRANTS", Some(("SCHEMA", name))) if account.shows_scope(name) => {
            let grants = &account.databases[name.database()].schemas[name.schema()].future_grants;
            let rows = grants.iter().map(|grant| {
                let objects = format!("{name}.<{}>", grant.noun);
                [
                    grant.privilege.clone(),
                    grant.noun.clone(),
                    objects,
                    grant.role.clone(),
                ]
            });
            listing.of(account_listings::FUTURE_GRANTS, rows, |grant| &grant[2])
        }
        ("FUTURE GRANTS", Some(("SCHEMA", _))) => Err(SqlError::missing_scope()),
        ("PARAMETERS", Some(("ACCOUNT", _))) => listing.of(
            account_listings::ACCOUNT_PARAMETERS,
            account.telemetry_parameters().into_iter(),
            |parameter| &parameter[0],
        ),
        ("PARAMETERS", Some(("TASK", name))) => {
            let task = visible(account, &account.tasks, Kind::Task, name)?;
            listing.of(
                account_listings::PARAMETERS,
                account_listings::of_task(task).into_iter(),
                |parameter| parameter.key,
            )
        }
        ("PARAMETERS", Some(("TABLE", name))) => {
            let table = &account.tables[lookup::table(account, name)?];
            listing.of(
                account_listings::PARAMETERS,
                account_listings::of_table(table.extension_days).into_iter(),
                |parameter| parameter.key,
            )
        }
        ("COLUMNS", Some(("TABLE" | "VIEW", name))) => {
            let table = visible(account, &account.tables, Kind::Table, name)?;
            let rows = columns(table);
            listing.of(listings::COLUMNS, rows, |(_, column)| column)
        }
        ("CHANNELS", Some(("TABLE", name))) => {
            let table = visible(account, &account.tables, Kind::Table, name)?.id;
            let wanted = |channel: &Entry<ChannelState>| channel.table == table;
            listing.objects(
                listings::CHANNELS,
                &account.channels,
                Kind::Channel,
                &name.parent(2),
                wanted,
            )
        }
        ("CHANNELS", Some(("PIPE", name))) => {
            let pipe = visible(account, &account.pipes, Kind::Pipe, name)?;
            let schema = account.tables[pipe.table].name.parent(2);
            let wanted = |channel: &Entry<ChannelState>| channel.pipe == pipe.id;
            listing.objects(
                listings::CHANNELS,
                &account.channels,
                Kind::Channel,
                &schema,
                wanted,
            )
        }
        (_, Some(("DATABASE" | "SCHEMA", name))) if !account.shows_scope(name) => {
            Err(SqlError::missing_scope())
        }
        ("SCHEMAS", Some(("DATABASE", name))) => {
            let schemas = account
                .databases
                .get(name.database())
                .into_iter()
                .flat_map(|found| found.schemas.keys());
            let mut names: Vec<_> = schemas
                .map(|schema| Name::of(&[name.database(), schema]))
                .collect();
            names.retain(|schema| account.shows_scope(schema));
            names.push(Name::of(&[name.database(), "INFORMATION_SCHEMA"]));
            names.sort();
            listing.of(account_listings::SCHEMAS, names.into_iter(), Name::schema)
        }
        (_, Some(("ACCOUNT" | "DATABASE" | "SCHEMA", scope))) => listing.within(scope),
        _ => Err(listing.wrong_scope()),
    }
}

fn columns(table: &Entry<TableState>) -> impl Iterator<Item = (Name, String)> {
    let own = table.columns.iter().map(|(column, _)| column.as_str());
    own.chain(["REGION"])
        .map(|column| (table.name.clone(), column.to_owned()))
}

struct Listing<'a> {
    account: &'a Account,
    show: &'a Show,
}

impl Listing<'_> {
    fn of_described(&self, subject: &Subject, scope: &Name) -> Result<Output, SqlError> {
        let all = self
            .account
            .described
            .get(subject.name)
            .into_iter()
            .flat_map(|all| all.within(scope));
        let rows = self.matching::<Entry<Cells>, _>(
            all.filter(|entry| self.account.shows(Kind::Table, &entry.name)),
            |entry| entry.name.bare(),
        )?;
        let columns = || subject.columns.split_whitespace();
        let mut output = Output::new(self.account.partition_rows);
        output.columns = columns()
            .map(|name| {
                (
                    name.to_owned(),
                    if name.ends_with("_on") {
                        Type::Ltz
                    } else {
                        Type::Text
                    },
                )
            })
            .collect();
        for row in rows {
            output.push(columns().map(|name| match row.get(name) {
                Some(Cell::Text(text)) => text.as_str().into(),
                Some(Cell::Time(time)) => Value::Time(*time),
                None => Value::Null,
            }));
        }
        Ok(output)
    }

    fn within(&self, scope: &Name) -> Result<Output, SqlError> {
        if let Some(subject) = described(self.show) {
            return self.of_described(subject, scope);
        }
        let Account {
            streams,
            tasks,
            dynamic_tables,
            pipes,
            channels,
            procedures,
            tables,
            ..
        } = self.account;
        match self.show.subject {
            "STREAMS" => self.objects(listings::STREAMS, streams, Kind::Stream, scope, |_| true),
            "TASKS" => self.objects(listings::TASKS, tasks, Kind::Task, scope, |_| true),
            "DYNAMIC TABLES" => self.objects(
                listings::DYNAMIC_TABLES,
                dynamic_tables,
                Kind::DynamicTable,
                scope,
                |_| true,
            ),
            "PIPES" => self.objects(listings::PIPES, pipes, Kind::Pipe, scope, |_| true),
            "CHANNELS" => {
                self.objects(listings::CHANNELS, channels, Kind::Channel, scope, |_| true)
            }
            "USER PROCEDURES" => self.objects(
                listings::PROCEDURES,
                procedures,
                Kind::Procedure,
                scope,
                |_| true,
            ),
            "TABLES" => self.objects(listings::TABLES, tables, Kind::Table, scope, |table| {
                !self.account.are_tables_unlisted && !matches!(table.kind, TableKind::View(_))
            }),
            "COLUMNS" => {
                let seen = tables
                    .within(scope)
                    .filter(|table| self.account.shows(Kind::Table, &table.name));
                self.of(listings::COLUMNS, seen.flat_map(columns), |(_, column)| {
                    column
                })
            }
            "VIEWS" => self.objects(listings::VIEWS, tables, Kind::Table, scope, |table| {
                matches!(table.kind, TableKind::View(_))
            }),
            _ => Err(self.wrong_scope()),
        }
    }

    fn objects<T>(
        &self,
        columns: &[Column<Entry<T>>],
        catalog: &Catalog<T>,
        kind: Kind,
        scope: &Name,
        wanted: impl Fn(&Entry<T>) -> bool,
    ) -> Result<Output, SqlError> {
        let rows = catalog
            .within(scope)
            .filter(|entry| wanted(entry) && self.account.shows(kind, &entry.name));
        self.of(columns, rows, |entry| entry.name.bare())
    }

    fn of<Row>(
        &self,
        columns: &[Column<Row>],
        rows: impl Iterator<Item = impl Borrow<Row>>,
        name: fn(&Row) -> &str,
    ) -> Result<Output, SqlError> {
        let rows = self.matching(rows, name)?;
        let mut output = Output::new(self.account.partition_rows);
        output.columns = columns
            .iter()
            .map(|(name, kind, _)| ((*name).to_owned(), *kind))
            .collect();
        for row in &rows {
            output.push(
                columns
                    .iter()
                    .map(|(_, _, read)| read(self.account, row.borrow())),
            );
        }
        Ok(output)
    }

    /// The rows that LIKE, STARTS WITH and LIMIT leave.
    fn matching<Row, R: Borrow<Row>>(
        &self,
        rows: impl Iterator<Item = R>,
        name: fn(&Row) -> &str,
    ) -> Result<Vec<R>, SqlError> {
        let show = self.show;
        let pattern = show.like.as_deref().map(pattern);
        // Live accounts differ by command in whether the FROM row comes again.
        let repeats_cursor = show.subject == "TASKS";
        let matches = |name: &str| {
            pattern
                .as_ref()
                .is_none_or(|pattern| is_like(pattern, name))
                && show
                    .starts_with
                    .as_ref()
                    .is_none_or(|start| name.starts_with(start))
                && show
                    .from
                    .as_deref()
                    .is_none_or(|from| name > from || (repeats_cursor && name == from))
        };
        let limit = show
            .limit
            .unwrap_or(ROW_LIMIT + usize::from(is_paged(show)));
        let rows: Vec<_> = rows
            .filter(|row| matches(name(row.borrow())))
            .take(limit)
            .collect();
        if rows.len() > ROW_LIMIT {
            let message = "The result set size exceeded the max number of rows(10000) supported for SHOW statements. \
                           Use LIMIT option to limit result set to a smaller number of rows.";
            return Err(SqlError::new("090153", "22000", message));
        }
        Ok(rows)
    }

    fn wrong_scope(&self) -> SqlError {
        SqlError::unknown(format_args!(
            "the scope of SHOW {} is missing or unknown",
            self.show.subject
        ))
    }
}
