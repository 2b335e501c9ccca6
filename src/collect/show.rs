//! Complete answers from SHOW, which gives at most 10,000 rows.
//!
//! A full answer is split by database, then by schema. Paging is only safe inside one schema.

use std::cell::Cell;
use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use super::source::Interner;
use super::{Polled, Source};
use crate::model::{Header, Listing, Object, ObjectName, Scope, Time};
use crate::snowflake::ident::{literal, quote};
use crate::snowflake::{Answer, Error, Row};

pub const MOST_ROWS: usize = 10_000;
const AT_ONCE: usize = 4;
/// After this many scopes in a row get no answer at all, the rest are not tried.
const SILENCES_TO_GIVE_UP: usize = 4;

/// The scopes that are known to hold too much for one answer.
pub type Splits = BTreeSet<Scope>;

pub struct Show {
    /// The words after SHOW.
    pub objects: &'static str,
    pub takes_limit: bool,
    /// Without these columns the objects cannot be judged.
    pub needs: &'static [&'static str],
}

enum Visit<T> {
    Listed(Vec<T>),
    Split(Vec<Scope>),
    /// The rows of a schema that holds too many, and cannot be paged.
    Cut(Vec<T>),
}

/// Lists every object of a kind. Where that fails, those of `previous` stay.
/// `reader` looks up an answer's columns once, and gives what reads its rows.
pub async fn list<T: Object + Send, R: FnMut(&Row<'_>, Header) -> Option<T> + Send>(
    source: &Source,
    show: &Show,
    splits: &mut Splits,
    previous: &Listing<T>,
    reader: impl Fn(&Answer) -> R,
) -> Polled<Listing<T>> {
    let roots: Vec<Scope> = match source.databases.as_slice() {
        [] => vec![Scope::Account],
        databases => databases.iter().cloned().map(Scope::Database).collect(),
    };
    let (mut items, mut unread, mut problems, mut denials) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut pending, mut any_listed, mut account_error) = (roots.clone(), false, None);
    let (silences, known_splits) = (Cell::new(0), splits.clone());
    while !pending.is_empty() {
        let mut visits = stream::iter(std::mem::take(&mut pending))
            .map(async |scope| {
                let is_hopeless = silences.get() >= SILENCES_TO_GIVE_UP;
                let visit = if is_hopeless {
                    None
                } else {
                    Some(visit(source, show, &scope, &known_splits, &reader).await)
                };
                (scope, visit)
            })
            .buffered(AT_ONCE);
        while let Some((scope, visit)) = visits.next().await {
            let is_silent = visit
                .as_ref()
                .is_none_or(|visit| visit.as_ref().is_err_and(|error| !error.is_statement()));
            silences.set(if is_silent { silences.get() + 1 } else { 0 });
            match visit {
                None => unread.push(scope),
                Some(Ok(Visit::Listed(listed))) => {
                    any_listed = true;
                    items.extend(listed);
                }
                Some(Ok(Visit::Split(parts))) => {
                    splits.insert(scope);
                    pending.extend(parts);
                }
                Some(Ok(Visit::Cut(listed))) => {
                    items.extend(listed);
                    problems.push(format!(
                        "{scope} has more than the {MOST_ROWS} {} that SHOW gives",
                        show.objects
                    ));
                    unread.push(scope);
                }
                // It was dropped since its parent was listed.
                Some(Err(error)) if error.is_missing_object() && !roots.contains(&scope) => {}
                // One database can fail the statement for the whole account.
                Some(Err(error)) if scope == Scope::Account && error.is_statement() => {
                    pending.extend(parts_of(source, &scope).await.unwrap_or_default());
                    account_error = Some(error);
                }
                Some(Err(error)) => {
                    let list = if error.is_denied() {
                        &mut denials
                    } else {
                        &mut problems
                    };
                    list.push(if scope == Scope::Account {
                        error.to_string()
                    } else {
                        format!("{scope}: {error}")
                    });
                    unread.push(scope);
                }
            }
        }
    }
    // Only the first problem is named, and a lasting want of a grant must not hide a new one.
    problems.extend(denials);
    if let Some(error) = account_error.filter(|_| !any_listed) {
        (problems, unread) = (vec![error.to_string()], vec![Scope::Account]);
    }
    items.extend(
        previous
            .iter()
            .filter(|old| unread.iter().any(|scope| scope.contains(old.name())))
            .cloned(),
    );
    let listing = Listing::new(items, unread);
    splits.retain(|scope| {
        listing
            .iter()
            .filter(|item| scope.contains(item.name()))
            .nth(MOST_ROWS * 3 / 4)
            .is_some()
    });
    Polled::with(listing, &problems)
}

async fn visit<T: Object + Send, R: FnMut(&Row<'_>, Header) -> Option<T> + Send>(
    source: &Source,
    show: &Show,
    scope: &Scope,
    splits: &Splits,
    reader: &impl Fn(&Answer) -> R,
) -> Result<Visit<T>, Error> {
    if splits.contains(scope) {
        return Ok(Visit::Split(parts_of(source, scope).await?));
    }
    let sql = format!("SHOW {} {}", show.objects, in_clause(scope));
    let mut pages = Pages::new(source, &sql, show.takes_limit);
    let mut items = Vec::new();
    while let Some(answer) = pages.next().await? {
        let is_full = answer.row_count() >= MOST_ROWS;
        if is_full && !matches!(scope, Scope::Schema(..)) {
            return Ok(Visit::Split(parts_of(source, scope).await?));
        }
        answer.require(&["name", "database_name", "schema_name"])?;
        answer.require(show.needs)?;
        let [database, schema, name, owner, created_on] = answer.columns([
            "database_name",
            "schema_name",
            "name",
            "owner",
            "created_on",
        ]);
        let (mut read, mut owners, seen_at) =
            (reader(&answer), Interner::default(), answer.as_of().into());
        items.reserve(answer.row_count().min(MOST_ROWS));
        let each = |row: &Row<'_>| {
            let (Some(database), Some(schema), Some(name)) =
                (row.text(database), row.text(schema), row.text(name))
            else {
                return source.note_unreadable(&ObjectName::default(), "name");
            };
            let name = ObjectName::new(database, schema, name);
            let created_on = row.timestamp(created_on).map(Time::from);
            items.extend(read(
                row,
                Header {
                    name: name.clone(),
                    owner: owners.get(row.filled(owner)),
                    created_on,
                    seen_at,
                },
            ));
            source.check_row(&name, row);
        };
        pages.read(answer, each).await?;
        if is_full && !show.takes_limit {
            return Ok(Visit::Cut(items));
        }
    }
    Ok(Visit::Listed(items))
}

pub fn in_clause(scope: &Scope) -> String {
    match scope {
        Scope::Account => "IN ACCOUNT".to_owned(),
        Scope::Database(database) => format!("IN DATABASE {}", quote(database)),
        Scope::Schema(database, schema) => {
            format!("IN SCHEMA {}.{}", quote(database), quote(schema))
        }
    }
}

async fn parts_of(source: &Source, scope: &Scope) -> Result<Vec<Scope>, Error> {
    let sql = if *scope == Scope::Account {
        "SHOW DATABASES".to_owned()
    } else {
        format!("SHOW SCHEMAS {}", in_clause(scope))
    };
    let mut pages = Pages::new(source, &sql, true);
    let mut names = BTreeSet::new();
    while let Some(answer) = pages.next().await? {
        let name = answer.column("name");
        pages
            .read(answer, |row| {
                names.extend(row.text(name).map(str::to_owned))
            })
            .await?;
    }
    let part = |name: String| match scope {
        Scope::Database(database) => {
            (name != "INFORMATION_SCHEMA").then(|| Scope::Schema(database.clone(), name))
        }
        _ => Some(Scope::Database(name)),
    };
    Ok(names.into_iter().filter_map(part).collect())
}

/// Pages through a SHOW whose names are unique. A page may start with the last row of the one before.
pub struct Pages<'a> {
    source: &'a Source,
    sql: &'a str,
    takes_limit: bool,
    from: Option<String>,
    is_done: bool,
}

impl<'a> Pages<'a> {
    pub fn new(source: &'a Source, sql: &'a str, takes_limit: bool) -> Self {
        Self {
            source,
            sql,
            takes_limit,
            from: None,
            is_done: false,
        }
    }

    /// Give each answer to `read` before asking for the next.
    pub async fn next(&mut self) -> Result<Option<Answer>, Error> {
        let sql = match &self.from {
            _ if std::mem::replace(&mut self.is_done, true) => return Ok(None),
            _ if !self.takes_limit => self.sql.to_owned(),
            None => format!("{} LIMIT {MOST_ROWS}", self.sql),
            Some(from) => format!("{} LIMIT {MOST_ROWS} FROM {}", self.sql, literal(from)),
        };
        self.source.free("state", &sql).await.map(Some)
    }

    pub async fn read(
        &mut self,
        answer: Answer,
        mut each: impl FnMut(&Row<'_>) + Send,
    ) -> Result<(), Error> {
        answer.require(&["name"])?;
        let has_more = self.takes_limit && answer.row_count() >= MOST_ROWS;
        let (name, mut last) = (answer.column("name"), String::new());
        let note_last = |row: &Row<'_>| {
            if has_more {
                row.text(name).unwrap_or_default().clone_into(&mut last);
            }
            each(row);
        };
        answer.for_each(note_last).await?;
        if has_more {
            if self.from.as_ref().is_some_and(|from| *from >= last) {
                return Err(Error::Malformed(format!(
                    "{} gives the same page again",
                    self.sql
                )));
            }
            (self.from, self.is_done) = (Some(last), false);
        }
        Ok(())
    }
}
