//! SELECT: finds the rows of its source, filters them, and works out its columns.

use super::arguments::Arguments;
use super::expression::{Bound, Typed};
use super::syntax::{Expr, Select, Source};
use super::value::{Column, Type, Value};
use super::{
    Output, SqlError, Work, access_history, account_usage, copy_history, lookup, newest_row,
    refresh_history, scalars, task_history,
};
use crate::Account;

type Heading = Vec<(String, Type)>;
type Sink<'s> = &'s mut dyn FnMut(&mut dyn Iterator<Item = Value<'_>>);

/// Rows whose cells are made only when they are asked for.
pub trait Rows {
    fn heading(&self) -> Heading;
    fn count(&self) -> usize;
    fn cell<'a>(&'a self, account: &'a Account, row: usize, column: usize) -> Value<'a>;
}

pub struct ModelRows<Row: 'static>(pub &'static [Column<Row>], pub Vec<Row>);

impl<Row> Rows for ModelRows<Row> {
    fn heading(&self) -> Heading {
        self.0
            .iter()
            .map(|(name, kind, _)| ((*name).to_owned(), *kind))
            .collect()
    }

    fn count(&self) -> usize {
        self.1.len()
    }

    fn cell<'a>(&'a self, account: &'a Account, row: usize, column: usize) -> Value<'a> {
        self.0[column].2(account, &self.1[row])
    }
}

pub fn run(
    account: &Account,
    selects: &[Select],
    warehouse: Option<usize>,
    work: &mut Work,
) -> Result<Output, SqlError> {
    let mut query = Query {
        account,
        warehouse,
        work,
    };
    let mut output = Output::new(account.partition_rows);
    for select in selects {
        let heading = query.select(select, &mut |cells| output.push(cells))?;
        if output.columns.is_empty() {
            output.columns = heading;
        } else if output.columns.len() != heading.len() {
            return Err(SqlError::unknown(
                "invalid number of result columns for set operator input branches",
            ));
        }
    }
    Ok(output)
}

struct Query<'q> {
    account: &'q Account,
    warehouse: Option<usize>,
    work: &'q mut Work,
}

impl Query<'_> {
    fn select(&mut self, select: &Select, sink: Sink) -> Result<Heading, SqlError> {
        let account = self.account;
        let rows = match &select.source {
            Some(source) => self.open(source)?,
            None => Box::new(ModelRows(&[], vec![()])),
        };
        let fields = rows.heading();
        let filter = select
            .filter
            .as_ref()
            .map(|filter| self.bind(filter, &fields))
            .transpose()?;
        let passes = |row: &usize| {
            let cell = |column| rows.cell(account, *row, column);
            filter
                .as_ref()
                .is_none_or(|(filter, _)| filter.evaluate(&cell) == Value::Bool(true))
        };
        let matching = || (0..rows.count()).filter(passes);

        let star = || {
            fields
                .iter()
                .map(|(name, _)| (Expr::Column(name.clone()), name.clone()))
                .collect::<Vec<_>>()
        };
        let starred = if select.items.is_none() {
            star()
        } else {
            Vec::new()
        };
        let (mut heading, mut columns, mut aggregated) = (Vec::new(), Vec::new(), false);
        for (expr, name) in select.items.as_ref().unwrap_or(&starred) {
            let (column, kind) = match expr {
                Expr::Call(function, arguments)
                    if matches!(function.as_str(), "MAX" | "COUNT") && arguments.len() == 1 =>
                {
                    aggregated = true;
                    let (argument, kind) = self.bind(&arguments[0], &fields)?;
                    let values = matching()
                        .map(|row| argument.evaluate(&|column| rows.cell(account, row, column)));
                    aggregate(function, values, kind)
                }
                _ => self.bind(expr, &fields)?,
            };
            heading.push((name.clone(), kind));
            columns.push(column);
        }
        if columns.is_empty()
            || (aggregated
                && !columns
                    .iter()
                    .all(|column| matches!(column, Bound::Constant(_))))
        {
            return Err(SqlError::unknown("the select list is not valid here"));
        }
        let mut chosen: Vec<usize> = if aggregated {
            vec![0]
        } else {
            matching().collect()
        };
        for key in select.order.iter().rev() {
            let (key, _) = self.bind(key, &fields)?;
            let value = |row: &usize| key.evaluate(&|column| rows.cell(account, *row, column));
            chosen.sort_by(|a, b| {
                value(a)
                    .compare(&value(b))
                    .unwrap_or(std::cmp::Ordering::Equal)
            });
        }
        for row in chosen.into_iter().take(select.limit.unwrap_or(usize::MAX)) {
            sink(
                &mut columns
                    .iter()
                    .map(|bound| bound.evaluate(&|column| rows.cell(account, row, column))),
            );
        }
        Ok(heading)
    }

    fn open(&mut self, source: &Source) -> Result<Box<dyn Rows>, SqlError> {
        let account = self.account;
        let (Source::Table(name) | Source::Function(name, _)) = source;
        if !account.shows_scope(&name.parent(1)) {
            return Err(SqlError::missing("Database", name.parent(1)));
        }
        let Source::Function(_, arguments) = source else {
            if let Some(rows) = account_usage::rows(account, name) {
                self.use_warehouse()?;
                return Ok(Box::new(rows));
            }
            if let Some(rows) = account_usage::dml_history(account, name) {
                self.use_warehouse()?;
                return Ok(Box::new(rows));
            }
            if let Some(rows) = access_history::rows(account, name) {
                self.use_warehouse()?;
                return Ok(Box::new(rows));
            }
            let table = lookup::table(account, name)?;
            self.use_warehouse()?;
            self.work.scans.push(table);
            return Ok(Box::new(newest_row::rows(account, table)));
        };
        let mut values = Vec::new();
        for (name, expr) in arguments {
            values.push((name.clone(), self.constant(expr)?));
        }
        let arguments = &mut Arguments(values);
        let rows: Box<dyn Rows> =
            match (name.schema() == "INFORMATION_SCHEMA").then_some(name.bare()) {
                Some("TASK_HISTORY") => Box::new(task_history::rows(account, arguments)?),
                Some("DYNAMIC_TABLE_REFRESH_HISTORY") => {
                    Box::new(refresh_history::refreshes(account, arguments)?)
                }
                Some("DYNAMIC_TABLE_GRAPH_HISTORY") => Box::new(refresh_history::graph(account)),
                Some("COPY_HISTORY") => {
                    Box::new(copy_history::rows(account, name.database(), arguments)?)
                }
                _ => {
                    return Err(SqlError::unknown(format_args!(
                        "Unknown table function {name}"
                    )));
                }
            };
        if let Some((argument, _)) = arguments.0.first() {
            return Err(SqlError::unknown(format_args!(
                "invalid argument {argument} for function {}",
                name.bare()
            )));
        }
        self.use_warehouse().map(|()| rows)
    }

    fn use_warehouse(&mut self) -> Result<(), SqlError> {
        self.warehouse.ok_or_else(SqlError::no_warehouse)?;
        self.work.sources += 1;
        Ok(())
    }

    fn constant(&mut self, expr: &Expr) -> Result<Value<'static>, SqlError> {
        Ok(self
            .bind(expr, &[])?
            .0
            .evaluate(&|_| Value::Null)
            .into_owned())
    }

    fn bind(&mut self, expr: &Expr, fields: &[(String, Type)]) -> Result<Typed, SqlError> {
        let mut inner = |expr: &Expr| self.bind(expr, fields).map(|(bound, _)| bound);
        let test = match expr {
            Expr::Literal(value) => return Ok(constant(value.clone())),
            Expr::Column(name) => {
                let index = fields.iter().position(|(field, _)| field == name);
                let index = index.ok_or_else(|| SqlError::invalid_identifier(name))?;
                return Ok((Bound::Field(index), fields[index].1));
            }
            Expr::Call(function, arguments) => {
                return match (function.as_str(), &arguments[..]) {
                    ("UPPER", [text]) => Ok((Bound::Upper(Box::new(inner(text)?)), Type::Text)),
                    ("LOWER", [text]) => Ok((Bound::Lower(Box::new(inner(text)?)), Type::Text)),
                    _ => {
                        let values: Result<Vec<_>, _> =
                            arguments.iter().map(|expr| self.constant(expr)).collect();
                        scalars::call(self.account, self.warehouse, function, &values?)
                            .map(constant)
                    }
                };
            }
            Expr::Subquery(select) => return self.subquery(select),
            Expr::Compare(sides, accepted) => {
                Bound::Compare(Box::new([inner(&sides[0])?, inner(&sides[1])?]), accepted)
            }
            Expr::In(needle, choices) => Bound::In(
                Box::new(inner(needle)?),
                choices.iter().map(inner).collect::<Result<_, _>>()?,
            ),
            Expr::IsNull(value) => Bound::IsNull(Box::new(inner(value)?)),
            Expr::Not(test) => Bound::Not(Box::new(inner(test)?)),
            Expr::And(parts) => Bound::And(parts.iter().map(inner).collect::<Result<_, _>>()?),
            Expr::Or(parts) => Bound::Or(parts.iter().map(inner).collect::<Result<_, _>>()?),
        };
        Ok((test, Type::Boolean))
    }

    fn subquery(&mut self, select: &Select) -> Result<Typed, SqlError> {
        let mut values = Vec::new();
        let heading = self.select(select, &mut |cells| {
            values.extend(cells.map(Value::into_owned))
        })?;
        match (&heading[..], values.len()) {
            ([(_, kind)], 0 | 1) => {
                Ok((Bound::Constant(values.pop().unwrap_or(Value::Null)), *kind))
            }
            _ => Err(SqlError::unknown(
                "Single-row subquery returns more than one value.",
            )),
        }
    }
}

fn constant(value: Value<'static>) -> Typed {
    let kind = match value {
        Value::Int(_) => Type::Fixed,
        Value::Bool(_) => Type::Boolean,
        Value::Time(_) => Type::Ltz,
        _ => Type::Text,
    };
    (Bound::Constant(value), kind)
}

fn aggregate<'a>(function: &str, values: impl Iterator<Item = Value<'a>>, kind: Type) -> Typed {
    let values = values.filter(|value| *value != Value::Null);
    if function == "COUNT" {
        return constant(Value::Int(values.count() as i64));
    }
    let largest =
        values.max_by(|left, right| left.compare(right).unwrap_or(std::cmp::Ordering::Equal));
    (
        Bound::Constant(largest.map_or(Value::Null, Value::into_owned)),
        kind,
    )
}
