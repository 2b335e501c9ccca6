//! Goes through a query's CTEs, unions, joins and views.

use std::collections::HashMap;
use std::mem::{replace, take};

use sqlparser::ast::{
    JoinConstraint, JoinOperator, Query, Select, SetExpr, SetOperator, SetQuantifier, TableAlias,
    TableFactor, TableWithJoins,
};

use super::rows::{Flow, MAX_TERMS, Rows, Shape, StreamRead};
use super::select;
use crate::consumer::lookups::Lookups;
use crate::consumer::scope::VisibleColumns;
use crate::consumer::term::TARGET;
use crate::definition::defining_query;
use crate::parse::MATCH_RECOGNIZE;
use crate::tables::{fold, parts};
use frostwatch_base::ObjectName;

/// Past any of these a query is not followed, and its checks are unknown.
const MAX_FLOWS: usize = 16;
const MAX_TABLES: usize = 2000;
const DEEPEST_QUERY: usize = 40;

/// A query gives one flow for each side of each UNION in it.
pub struct Tracer<'a> {
    lookups: &'a Lookups<'a>,
    pub home: ObjectName,
    /// Tables that earlier statements filled from streams.
    pub staged: HashMap<ObjectName, Vec<Flow>>,
    ctes: Vec<(String, Vec<Flow>)>,
    numbered: usize,
    depth: usize,
}

impl<'a> Tracer<'a> {
    pub fn new(lookups: &'a Lookups<'a>) -> Self {
        Self {
            lookups,
            home: ObjectName::default(),
            staged: HashMap::new(),
            ctes: Vec::new(),
            numbered: TARGET,
            depth: 0,
        }
    }

    pub fn query(&mut self, query: &Query) -> Option<Vec<Flow>> {
        if self.depth >= DEEPEST_QUERY {
            return None;
        }
        let outer = self.ctes.len();
        let ctes = query
            .with
            .iter()
            .flat_map(|with| &with.cte_tables)
            .try_for_each(|cte| {
                let flows = renamed(self.query(&cte.query)?, Some(&cte.alias));
                self.ctes.push((fold(&cte.alias.name), flows));
                Some(())
            });
        let flows = ctes.and_then(|()| self.body(&query.body));
        self.ctes.truncate(outer);
        flows
    }

    fn body(&mut self, body: &SetExpr) -> Option<Vec<Flow>> {
        if self.depth >= DEEPEST_QUERY {
            return None;
        }
        self.depth += 1;
        let flows = match body {
            SetExpr::Select(select) => self.select(select),
            SetExpr::Query(query) => self.query(query),
            SetExpr::SetOperation {
                left,
                op: SetOperator::Union,
                right,
                set_quantifier,
            } => self.union(
                left,
                right,
                matches!(
                    set_quantifier,
                    SetQuantifier::ByName | SetQuantifier::AllByName
                ),
            ),
            // The others only take rows away from the left side.
            SetExpr::SetOperation { left, .. } => self.body(left),
            _ => self.plain_table(None),
        };
        self.depth -= 1;
        flows.filter(|flows| flows.len() <= MAX_FLOWS)
    }

    fn union(&mut self, left: &SetExpr, right: &SetExpr, by_name: bool) -> Option<Vec<Flow>> {
        let mut flows = self.body(left)?;
        let first = &flows.first()?.shape;
        let names: Vec<_> = first.columns.iter().map(|(name, _)| name.clone()).collect();
        let by_position = !by_name && first.open.is_empty();
        for mut flow in self.body(right)? {
            if by_position {
                flow.shape.rename(&names);
            }
            flows.push(flow);
        }
        Some(flows)
    }

    fn select(&mut self, select: &Select) -> Option<Vec<Flow>> {
        let number = self.number()?;
        let scopes = self.from(&select.from)?;
        scopes
            .into_iter()
            .map(|scope| {
                select::project(
                    select,
                    VisibleColumns {
                        select: number,
                        ..scope
                    },
                )
            })
            .collect()
    }

    pub fn from(&mut self, tables: &[TableWithJoins]) -> Option<Vec<VisibleColumns>> {
        let mut scopes = vec![VisibleColumns::default()];
        for table in tables {
            scopes = self.join(&scopes, &table.relation)?;
            for join in &table.joins {
                scopes = self.join(&scopes, &join.relation)?;
                if let JoinOperator::Join(JoinConstraint::On(on))
                | JoinOperator::Inner(JoinConstraint::On(on)) = &join.join_operator
                {
                    for scope in &mut scopes {
                        scope.rows.keep(&scope.term(on));
                    }
                }
            }
        }
        Some(scopes)
    }

    pub fn join(
        &mut self,
        scopes: &[VisibleColumns],
        factor: &TableFactor,
    ) -> Option<Vec<VisibleColumns>> {
        let flows = self.table(factor)?;
        let mut joined = Vec::new();
        for (scope, flow) in scopes
            .iter()
            .flat_map(|scope| flows.iter().map(move |flow| (scope, flow)))
        {
            let mut scope = scope.clone();
            scope.rows.join(&flow.rows);
            scope.tables.push((alias_of(factor), flow.shape.clone()));
            let columns: usize = scope
                .tables
                .iter()
                .map(|(_, shape)| shape.columns.len() + shape.open.len())
                .sum();
            if joined.len() == MAX_FLOWS
                || columns + scope.rows.filters.len() + scope.rows.tables > MAX_TERMS
            {
                return None;
            }
            joined.push(scope);
        }
        Some(joined)
    }

    fn table(&mut self, factor: &TableFactor) -> Option<Vec<Flow>> {
        self.number()?;
        match factor {
            TableFactor::Table {
                name,
                alias,
                args: None,
                ..
            } => {
                let parts = parts(name);
                let cte = self
                    .ctes
                    .iter()
                    .rev()
                    .find(|(cte, _)| parts == [cte.as_str()])
                    .map(|(_, flows)| flows);
                let name = self.home.resolve(&parts)?;
                let flows = match cte.or_else(|| self.staged.get(&name)) {
                    Some(flows) => flows.clone(),
                    None => match self.lookups.view_texts.get(&name) {
                        Some(text) => self.view(name, text)?,
                        None => self.plain_table(Some(name))?,
                    },
                };
                Some(renamed(flows, alias.as_ref()))
            }
            TableFactor::Derived {
                subquery, alias, ..
            } => Some(renamed(self.query(subquery)?, alias.as_ref())),
            TableFactor::Table { name, .. } if parts(name) == [MATCH_RECOGNIZE] => None,
            TableFactor::Table { .. }
            | TableFactor::Function { .. }
            | TableFactor::TableFunction { .. } => self.plain_table(None),
            _ => None,
        }
    }

    /// A view's query has its own schema, and sees none of the reader's CTEs.
    fn view(&mut self, name: ObjectName, text: &str) -> Option<Vec<Flow>> {
        let view = defining_query(text)?;
        let outer = (replace(&mut self.home, name), take(&mut self.ctes));
        self.depth += 1;
        let flows = self.query(&view.query);
        self.depth -= 1;
        (self.home, self.ctes) = outer;
        let mut flows = flows?;
        // Snowflake spells out the columns behind a `*` in the header, under the names that they had.
        for flow in flows.iter_mut().filter(|flow| flow.shape.open.is_empty()) {
            flow.shape.rename(&view.columns);
        }
        Some(flows)
    }

    fn plain_table(&mut self, name: Option<ObjectName>) -> Option<Vec<Flow>> {
        let table = self.number()?;
        let stream = name.and_then(|name| {
            Some(StreamRead {
                table,
                mode: (self.lookups.stream_mode)(&name)?,
                name,
            })
        });
        let rows = Rows {
            streams: stream.into_iter().collect(),
            tables: 1,
            ..Rows::default()
        };
        Some(vec![Flow {
            shape: Shape::of_table(table),
            rows,
        }])
    }

    fn number(&mut self) -> Option<usize> {
        self.numbered += 1;
        (self.numbered <= MAX_TABLES).then_some(self.numbered)
    }
}

/// The name by which the rest of a statement refers to a table.
pub fn alias_of(factor: &TableFactor) -> String {
    match factor {
        TableFactor::Table {
            alias: Some(alias), ..
        }
        | TableFactor::Derived {
            alias: Some(alias), ..
        }
        | TableFactor::Function {
            alias: Some(alias), ..
        }
        | TableFactor::TableFunction {
            alias: Some(alias), ..
        } => fold(&alias.name),
        TableFactor::Table { name, .. } => parts(name).pop().unwrap_or_default(),
        _ => String::new(),
    }
}

fn renamed(mut flows: Vec<Flow>, alias: Option<&TableAlias>) -> Vec<Flow> {
    let names: Vec<_> = alias
        .iter()
        .flat_map(|alias| &alias.columns)
        .map(|column| fold(&column.name))
        .collect();
    flows.iter_mut().for_each(|flow| flow.shape.rename(&names));
    flows
}
