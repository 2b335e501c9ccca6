//! Which columns a query gives, and whether SQL depends on a column of a table.

use std::ops::ControlFlow;

use sqlparser::ast::{
    Assignment, AssignmentTarget, Expr, MergeAction, MergeUpdateKind, Query, SelectItem, SetExpr,
    Statement, TableFactor, Visit, Visitor,
};

use super::definition::{Routine, defining_query};
use super::script;
use super::step::{Action, Step};
use super::tables::{self, dotted, fold, parts};
use frostwatch_base::ObjectName;

/// The names of the columns of a CREATE statement's query, if each is stated.
pub fn of_query(create_text: &str) -> Option<Vec<String>> {
    let name = |item: &SelectItem| match item {
        SelectItem::UnnamedExpr(expr) => dotted(expr)?.pop(),
        SelectItem::ExprWithAlias { alias, .. } => Some(fold(alias)),
        _ => None,
    };
    items(&defining_query(create_text)?.query)?
        .iter()
        .map(name)
        .collect()
}

/// Those of the first SELECT, which names the columns of a UNION.
fn items(query: &Query) -> Option<&[SelectItem]> {
    let mut body = &*query.body;
    loop {
        body = match body {
            SetExpr::Select(select) => return Some(&select.projection),
            SetExpr::Query(query) => &query.body,
            SetExpr::SetOperation { left, .. } => left,
            _ => return None,
        };
    }
}

fn has_star(query: &Query) -> bool {
    let is_star = |item: &SelectItem| {
        matches!(
            item,
            SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..)
        )
    };
    items(query).unwrap_or_default().iter().any(is_star)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    No,
    Unclear,
    Yes,
}

/// A column that a table will no longer have.
pub struct LostColumn<'a> {
    pub name: &'a str,
    /// The table, and the streams that give its columns.
    pub tables: &'a [ObjectName],
    /// The table is left with fewer columns, which also breaks SQL that goes by their positions.
    pub shifts_positions: bool,
}

impl LostColumn<'_> {
    /// A view fixes the number of its columns when it is made, while a dynamic table follows a `*`.
    pub fn in_query(&self, create_text: &str, object: &ObjectName, is_view: bool) -> Dependence {
        let Some(defined) = defining_query(create_text) else {
            return Dependence::Unclear;
        };
        let inputs = tables::inputs(&defined.query, object, None);
        let step = Step {
            reads: inputs.into_iter().map(|input| input.name).collect(),
            ..Step::new(Action::Other, object)
        };
        let by_position = is_view && self.shifts_positions && has_star(&defined.query);
        known(self.is_among(&step.reads) && (by_position || self.is_named(&defined.query, &step)))
    }

    pub fn in_routine(&self, routine: &Routine, home: &ObjectName) -> Dependence {
        let steps = script::routine_steps(routine, home);
        steps
            .iter()
            .map(|step| self.in_step(step))
            .max()
            .unwrap_or(Dependence::No)
    }

    fn in_step(&self, step: &Step) -> Dependence {
        let (reads, writes) = (self.is_among(&step.reads), self.is_among(&step.writes));
        match &step.action {
            _ if !reads && !writes => Dependence::No,
            Action::Select(query) | Action::CreateTable { query: Some(query) } => {
                known(reads && self.is_named(query, step))
            }
            Action::Change(statement) => known(self.breaks(statement, step, reads, writes)),
            Action::Copy | Action::Unreadable => Dependence::Unclear,
            _ => Dependence::No,
        }
    }

    fn breaks(&self, statement: &Statement, step: &Step, reads: bool, writes: bool) -> bool {
        let is_listed = |columns: &[sqlparser::ast::ObjectName]| {
            columns.is_empty() && self.shifts_positions
                || columns.iter().any(|column| self.is(&parts(column)))
        };
        let is_set = |assignments: &[Assignment]| {
            assignments.iter().any(|set| matches!(&set.target, AssignmentTarget::ColumnName(column) if self.is(&parts(column))))
        };
        let is_written = match statement {
            Statement::Insert(insert) => {
                let copies_all =
                    self.shifts_positions && insert.source.as_deref().is_some_and(has_star);
                return writes && is_listed(&insert.columns)
                    || reads && (copies_all || self.is_named(statement, step));
            }
            Statement::Update(update) => is_set(&update.assignments),
            Statement::Merge(merge) => merge.clauses.iter().any(|clause| match &clause.action {
                MergeAction::Insert(insert) => {
                    !insert.columns.is_empty() && is_listed(&insert.columns)
                }
                MergeAction::Update(update) => {
                    matches!(&update.kind, MergeUpdateKind::Set(assignments) if is_set(assignments))
                }
                _ => false,
            }),
            _ => false,
        };
        writes && is_written || self.is_named(statement, step)
    }

    /// Whether an expression has the column's name, other than after the alias of another table.
    fn is_named(&self, node: &impl Visit, step: &Step) -> bool {
        let mut names = Names {
            column: self,
            step,
            qualifiers: Vec::new(),
            own_aliases: Vec::new(),
            other_aliases: Vec::new(),
        };
        let _ = node.visit(&mut names);
        let is_own = |alias: &String| {
            names.own_aliases.contains(alias) || !names.other_aliases.contains(alias)
        };
        names
            .qualifiers
            .iter()
            .any(|qualifier| qualifier.as_ref().is_none_or(is_own))
    }

    fn is(&self, parts: &[String]) -> bool {
        parts.last().is_some_and(|name| name == self.name)
    }

    fn is_among(&self, tables: &[ObjectName]) -> bool {
        tables.iter().any(|table| self.tables.contains(table))
    }
}

fn known(depends: bool) -> Dependence {
    if depends {
        Dependence::Yes
    } else {
        Dependence::No
    }
}

struct Names<'a> {
    column: &'a LostColumn<'a>,
    step: &'a Step,
    /// What stands before each mention of the column.
    qualifiers: Vec<Option<String>>,
    own_aliases: Vec<String>,
    other_aliases: Vec<String>,
}

impl Visitor for Names<'_> {
    type Break = ();

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Some(parts) = dotted(expr).filter(|parts| self.column.is(parts)) {
            self.qualifiers.push(parts.into_iter().rev().nth(1));
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, alias, .. } = factor
            && let Some(table) = self.step.home.resolve(&parts(name))
        {
            let alias = alias
                .as_ref()
                .map_or_else(|| table.name().to_owned(), |alias| fold(&alias.name));
            if self.column.tables.contains(&table) {
                self.own_aliases.push(alias);
            } else if self.step.reads.contains(&table) || self.step.writes.contains(&table) {
                self.other_aliases.push(alias);
            }
        }
        ControlFlow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::Dependence::{No, Unclear, Yes};
    use super::*;

    #[test]
    fn column_is_in_use_where_its_name_or_its_position_is() {
        let tables = [ObjectName::new("D", "S", "T")];
        for (body, when_dropped, when_renamed) in [
            ("insert into u select x from t", Yes, Yes),
            (
                "insert into u select c.x from (select * from t) c",
                Yes,
                Yes,
            ),
            (
                "insert into u (x) select o.x from t join o on t.id = o.id",
                No,
                No,
            ),
            ("insert into u select * from t", Yes, No),
            ("insert into t select x from o", Yes, No),
            ("insert into t (y) select x from o", No, No),
            ("update t set x = 1", Yes, Yes),
            (
                "merge into t using o on t.id = o.id when not matched then insert (x) values (o.y)",
                Yes,
                Yes,
            ),
            (
                "merge into u using t on t.id = u.id when matched then update set x = t.y",
                No,
                No,
            ),
            ("select x from o", No, No),
            (
                "execute immediate 'insert into u select ' || list || ' from t'",
                Unclear,
                Unclear,
            ),
        ] {
            let routine = Routine {
                body: body.to_owned(),
                ..Routine::default()
            };
            let found = [true, false].map(|shifts_positions| {
                LostColumn {
                    name: "X",
                    tables: &tables,
                    shifts_positions,
                }
                .in_routine(&routine, &tables[0])
            });
            assert_eq!(found, [when_dropped, when_renamed], "{body}");
        }
    }
}
