//! Complete answers from SHOW, which gives at most 10,000 rows.
//!
//! A full answer is split by database, then by schema. Paging is only safe inside one schema.

use std::cell::Cell;
use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use super::answer::Answer;
use super::error::Error;
use super::pages::{MAX_ROWS, Pages};
use super::polled::Polled;
use super::row::Row;
use super::scopes::{in_clause, parts_of};
use super::source::{Interner, Source};
use super::splits::Splits;
use crate::base::{ObjectName, Scope, Span, Time};
use crate::model::{Header, Listing, Object};

const AT_ONCE: usize = 8;
/// After this many scopes in a row get no answer at all, the rest are not tried.
const SILENCES_TO_GIVE_UP: usize = 4;
/// A new database or schema is noticed within this time, where a listing is split.
const PARTS_HOLD_FOR: Span = Span::minutes(5);

pub struct Show {
    /// The words after SHOW.
    pub objects: &'static str,
    pub takes_limit: bool,
    /// Without these columns the objects cannot be judged.
    pub needs: &'static [&'static str],
    /// Snowflake documents its rows as ordered by database and schema, so a cut answer is of use.
    pub is_ordered: bool,
}

impl Show {
    /// One that takes `LIMIT … FROM`.
    pub const fn paged(objects: &'static str, needs: &'static [&'static str]) -> Self {
        Self {
            objects,
            takes_limit: true,
            needs,
            is_ordered: false,
        }
    }

    /// One that takes no `LIMIT`, and is cut without a sign.
    pub const fn unpaged(objects: &'static str, needs: &'static [&'static str]) -> Self {
        Self {
            takes_limit: false,
            ..Self::paged(objects, needs)
        }
    }
}

/// About how many statements a poll takes to list this many objects: one, or else one for each database.
pub fn statements_to_list<T: Object>(listing: &Listing<T>) -> usize {
    let beyond_the_first = listing.iter().skip(MAX_ROWS.saturating_sub(1));
    1 + BTreeSet::from_iter(beyond_the_first.map(|object| object.name().database())).len()
}

/// Reads the `state` of what is either started or suspended.
pub fn is_suspended(state: &str) -> Option<bool> {
    [("started", false), ("suspended", true)]
        .iter()
        .find(|(word, _)| word.eq_ignore_ascii_case(state))
        .map(|found| found.1)
}

/// What asking one scope gave.
enum Visit<T> {
    Whole(Vec<T>),
    /// The scope is too large. The objects are those of its parts in `whole`, and its other parts are still to ask.
    Partial {
        objects: Vec<T>,
        whole: BTreeSet<Scope>,
    },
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
    // One statement for the account costs less than one for each of several databases.
    let root = match source.databases.as_slice() {
        [only] => Scope::Database(only.clone()),
        _ => Scope::Account,
    };
    let before = splits.begin();
    let mut progress = PartialListing {
        source,
        show,
        before: &before,
        splits,
        pending: vec![root],
        objects: Vec::new(),
        skipped: Vec::new(),
        unread: Vec::new(),
        problems: Vec::new(),
        denials: Vec::new(),
        account_error: None,
        has_listed: false,
        has_been_refused: false,
    };
    let silences = Cell::new(0);
    while !progress.pending.is_empty() {
        let ask = async |scope: Scope| {
            let visit = match silences.get() >= SILENCES_TO_GIVE_UP {
                true => None,
                false if before.is_split(&scope) => Some(Ok(Visit::nothing())),
                false => Some(visit(source, show, &scope, &reader).await),
            };
            (scope, visit)
        };
        let visits = stream::iter(std::mem::take(&mut progress.pending))
            .map(ask)
            .buffered(AT_ONCE);
        let visits = visits.inspect(|(_, visit)| {
            let is_silent = visit
                .as_ref()
                .is_none_or(|visit| visit.as_ref().is_err_and(|error| !error.is_statement()));
            silences.set(if is_silent { silences.get() + 1 } else { 0 });
        });
        for (scope, visit) in visits.collect::<Vec<_>>().await {
            match visit {
                Some(visit) => progress.take(scope, visit, previous).await,
                None => progress.unread.push(scope),
            }
        }
    }
    progress.finish(previous)
}

impl<T> Visit<T> {
    fn nothing() -> Self {
        Self::Partial {
            objects: Vec::new(),
            whole: BTreeSet::new(),
        }
    }
}

/// One listing, while it is being put together.
struct PartialListing<'a, T> {
    source: &'a Source,
    show: &'a Show,
    before: &'a Splits,
    splits: &'a mut Splits,
    pending: Vec<Scope>,
    objects: Vec<T>,
    /// Parts whose turn it is not.
    skipped: Vec<Scope>,
    unread: Vec<Scope>,
    problems: Vec<String>,
    denials: Vec<String>,
    account_error: Option<Error>,
    has_listed: bool,
    has_been_refused: bool,
}

impl<T: Object> PartialListing<'_, T> {
    async fn take(&mut self, scope: Scope, visit: Result<Visit<T>, Error>, previous: &Listing<T>) {
        self.has_been_refused |= visit
            .as_ref()
            .is_err_and(|error| error.is_refusal() && !error.is_missing_object());
        match visit {
            Ok(Visit::Whole(objects)) => {
                if scope == Scope::Account {
                    self.confirm_databases(&objects, previous).await;
                }
                self.splits.note_answer(scope, objects.is_empty());
                self.add(objects);
            }
            Ok(Visit::Partial { objects, whole }) => {
                // An answer that spares fewer than two statements is not worth its own.
                if whole.len() < 2 {
                    self.splits.note_split(scope.clone());
                }
                if !whole.is_empty() {
                    self.add(objects);
                }
                if let Err(error) = self.split(&scope, &whole).await {
                    self.fail(scope, &error);
                }
            }
            Ok(Visit::Cut(objects)) => {
                self.objects.extend(objects);
                let kind = self.show.objects;
                self.problems.push(format!(
                    "{scope} has more than the {MAX_ROWS} {kind} that SHOW gives"
                ));
                self.unread.push(scope);
            }
            // It was dropped since its parent was listed.
            Err(error) if error.is_missing_object() && !self.is_configured(&scope) => {}
            Err(error) if error.was_cancelled_for_time() && !matches!(scope, Scope::Schema(..)) => {
                match self.split(&scope, &BTreeSet::new()).await {
                    Ok(()) => self.splits.note_split(scope),
                    Err(_) => self.fail(scope, &error),
                }
            }
            // One database can fail the statement for the whole account.
            Err(error)
                if scope == Scope::Account
                    && error.is_statement()
                    && !error.is_unknown_feature() =>
            {
                let _ = self.split(&scope, &BTreeSet::new()).await;
                self.account_error = Some(error);
            }
            Err(error) => self.fail(scope, &error),
        }
    }

    fn add(&mut self, objects: Vec<T>) {
        self.has_listed = true;
        if self.objects.is_empty() {
            self.objects = objects;
        } else {
            self.objects.extend(objects);
        }
    }

    fn is_configured(&self, scope: &Scope) -> bool {
        match scope {
            Scope::Account => true,
            Scope::Database(database) => self.source.databases.contains(database),
            Scope::Schema(..) => false,
        }
    }

    /// Queues the parts of `scope`, but for those that are read already.
    async fn split(&mut self, scope: &Scope, whole: &BTreeSet<Scope>) -> Result<(), Error> {
        let source = self.source;
        let parts = if *scope == Scope::Account && !source.databases.is_empty() {
            source
                .databases
                .iter()
                .cloned()
                .map(Scope::Database)
                .collect()
        } else {
            let since = source.answered_at().unwrap_or_default() - PARTS_HOLD_FOR;
            parts_of(source, scope, since).await?
        };
        let (due, skipped) = self
            .splits
            .take_turns(self.before, parts.difference(whole).cloned().collect());
        self.pending.extend(due);
        self.skipped.extend(skipped);
        Ok(())
    }

    /// The account's answer gives no sign of a configured database that is gone, or hidden from the role.
    /// Such a database is asked by name, which gets Snowflake's error and freezes its findings.
    async fn confirm_databases(&mut self, objects: &[T], previous: &Listing<T>) {
        let source = self.source;
        let mut without_rows: BTreeSet<&str> =
            source.databases.iter().map(String::as_str).collect();
        if !without_rows.is_empty() {
            objects
                .iter()
                .for_each(|object| _ = without_rows.remove(object.name().database()));
        }
        let (emptied, empty): (Vec<Scope>, Vec<Scope>) = without_rows
            .into_iter()
            .map(|database| Scope::Database(database.to_owned()))
            .partition(|scope| !previous.in_scope(scope).is_empty());
        self.pending.extend(emptied);
        if !empty.is_empty() {
            let since = source.answered_at().unwrap_or_default() - PARTS_HOLD_FOR;
            if let Ok(visible) = parts_of(source, &Scope::Account, since).await {
                self.pending
                    .extend(empty.into_iter().filter(|scope| !visible.contains(scope)));
            }
        }
    }

    fn fail(&mut self, scope: Scope, error: &Error) {
        let list = if error.is_denied() {
            &mut self.denials
        } else {
            &mut self.problems
        };
        list.push(match scope {
            Scope::Account => error.to_string(),
            _ => format!("{scope}: {error}"),
        });
        self.unread.push(scope);
    }

    fn finish(mut self, previous: &Listing<T>) -> Polled<Listing<T>> {
        self.splits.was_refused = !self.has_listed && self.has_been_refused;
        // Only the first problem is named, and a lasting want of a grant must not hide a new one.
        self.problems.append(&mut self.denials);
        if let Some(error) = self
            .account_error
            .filter(|_| !self.has_listed && self.skipped.is_empty())
        {
            (self.problems, self.unread) = (vec![error.to_string()], vec![Scope::Account]);
        }
        for scope in self.unread.iter().chain(&self.skipped) {
            self.objects.extend_from_slice(previous.in_scope(scope));
        }
        Polled::with(Listing::new(self.objects, self.unread), &self.problems)
    }
}

async fn visit<T: Object + Send, R: FnMut(&Row<'_>, Header) -> Option<T> + Send>(
    source: &Source,
    show: &Show,
    scope: &Scope,
    reader: &impl Fn(&Answer) -> R,
) -> Result<Visit<T>, Error> {
    let sql = format!("SHOW {} {}", show.objects, in_clause(scope));
    let mut pages = Pages::new(source, &sql, show.takes_limit);
    let mut objects = Vec::new();
    while let Some(answer) = pages.next().await? {
        let is_full = answer.row_count() >= MAX_ROWS;
        let must_split = is_full && !matches!(scope, Scope::Schema(..));
        if must_split && !show.is_ordered {
            return Ok(Visit::nothing());
        }
        answer.require(&["name", "database_name", "schema_name"])?;
        answer.require(show.needs)?;
        let [database, schema, name, owner, role_type, created_on] = answer.columns([
            "database_name",
            "schema_name",
            "name",
            "owner",
            "owner_role_type",
            "created_on",
        ]);
        let (mut read, mut owners) = (reader(&answer), Interner::default());
        let seen_at = answer.as_of().into();
        let mut parts_in_order: Vec<Scope> = Vec::new();
        objects.reserve(answer.row_count().min(MAX_ROWS));
        let each = |row: &Row<'_>| {
            let (Some(database), Some(schema), Some(name)) =
                (row.text(database), row.text(schema), row.text(name))
            else {
                return source.note_unreadable(&ObjectName::default(), "name");
            };
            let name = ObjectName::new(database, schema, name);
            if must_split
                && !parts_in_order
                    .last()
                    .is_some_and(|part| part.contains(&name))
            {
                parts_in_order.extend(scope.narrowed_to(&name));
            }
            if source.watches(database) {
                let header = Header {
                    name: name.clone(),
                    owner: owners.get(row.filled(owner)),
                    has_database_role: row.text(role_type) == Some("DATABASE_ROLE"),
                    created_on: row.timestamp(created_on).map(Time::from),
                    seen_at,
                };
                objects.extend(read(row, header));
                source.check_row(&name, row);
            }
        };
        pages.read(answer, each).await?;
        if must_split {
            return Ok(before_the_cut(source, objects, parts_in_order));
        } else if is_full && !show.takes_limit {
            return Ok(Visit::Cut(objects));
        }
    }
    Ok(Visit::Whole(objects))
}

/// An ordered answer that was cut is whole for each part before its last.
fn before_the_cut<T: Object>(
    source: &Source,
    mut objects: Vec<T>,
    mut parts_in_order: Vec<Scope>,
) -> Visit<T> {
    let mut whole: BTreeSet<Scope> = parts_in_order.iter().cloned().collect();
    let came_in_order = whole.len() == parts_in_order.len();
    let Some(cut) = parts_in_order.pop().filter(|_| came_in_order) else {
        return Visit::nothing();
    };
    objects.retain(|object| !cut.contains(object.name()));
    whole.retain(|part| {
        *part != cut && !matches!(part, Scope::Database(database) if !source.watches(database))
    });
    Visit::Partial { objects, whole }
}
