//! The way of a source's rows through one statement. Every kind of DML is described as if it were a MERGE.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, InTarget, Insert, Merge, MergeAction, MergeClause, MergeClauseKind,
    MergeInsertKind, MergeUpdateKind, Statement, TableWithJoins, UpdateTableFromKind,
    visit_expressions,
};

use super::flow::rows::{Flow, Rows, Shape};
use super::flow::tracer::{Tracer, alias_of};
use super::logic::{Possible, Probe, StreamAction};
use super::scope::{VisibleColumns, chain};
use super::term::{TARGET, Term};
use crate::step::target_of;

pub struct Path {
    pub rows: Rows,
    pub on: Term,
    pub clauses: Vec<Clause>,
    /// The source's side of each equality in ON, as it was written.
    pub key_sql: Vec<String>,
}

pub struct Clause {
    pub effect: Effect,
    pub condition: Term,
    pub values: Vec<Term>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Effect {
    Insert,
    Update,
    Delete,
}

impl Clause {
    /// As in `SET total = t.total + s.amount`. Every row counts then, so none may be held back or dropped.
    pub fn adds_to_totals(&self) -> bool {
        self.values
            .iter()
            .any(|value| value.has(|part| accumulates(part) && part.reads_source()))
    }
}

fn accumulates(value: &Term) -> bool {
    let is_kept = |term: &Term| term.reads_target() && !term.reads_source() || accumulates(term);
    match value.parts() {
        ("+", [left, right]) => {
            is_kept(left) && !right.reads_target() || is_kept(right) && !left.reads_target()
        }
        ("-", [left, right]) => is_kept(left) && !right.reads_target(),
        _ => false,
    }
}

impl Path {
    /// Each clause, and whether the row can get there. A row takes the first clause whose condition it meets.
    pub fn reach(&self, probe: Probe) -> impl Iterator<Item = (&Clause, Possible)> {
        let arrives = self.rows.can_hold(probe);
        let (mut matched, mut unmatched) = (
            arrives.min(probe.can_pass(&self.on)),
            arrives.min(probe.can_fail(&self.on)),
        );
        self.clauses.iter().map(move |clause| {
            let left = if clause.effect == Effect::Insert {
                &mut unmatched
            } else {
                &mut matched
            };
            let reached = (*left).min(probe.can_pass(&clause.condition));
            *left = (*left).min(probe.can_fail(&clause.condition));
            (clause, reached)
        })
    }

    pub fn acts_on(&self, probe: Probe) -> Possible {
        self.reach(probe)
            .map(|(_, reached)| reached)
            .max()
            .unwrap_or(Possible::No)
    }

    /// Whether the delete half of an update retires the old row and the insert half adds a new one, as in a table that
    /// keeps history. Both halves are needed then.
    pub fn replaces_versions(&self) -> bool {
        let retires = |clause: &Clause| {
            clause.effect != Effect::Insert && !clause.values.iter().any(Term::reads_source)
        };
        self.rows.standard_streams().any(|stream| {
            let reaches_only = |change, is_wanted: &dyn Fn(&Clause) -> bool| {
                let probe = Probe::new(stream.table, change);
                let mut reached = self.reach(probe).filter(|(_, it)| *it != Possible::No);
                self.acts_on(probe) != Possible::No && reached.all(|(clause, _)| is_wanted(clause))
            };
            reaches_only(StreamAction::BeforeImage, &retires)
                && reaches_only(StreamAction::AfterImage, &|it| it.effect == Effect::Insert)
        })
    }

    /// Whether the stream only says which keys to work out again, and all else comes from other tables. The result is
    /// then the same in any order, and the old key of an updated row is wanted too.
    pub fn recomputes(&self) -> bool {
        let is_of_stream = |term: &Term| matches!(term, Term::Column { table, .. } if self.rows.streams.iter().any(|stream| stream.table == *table));
        let is_of_other = |term: &Term| {
            matches!(term, Term::Column { .. }) && term.reads_source() && !is_of_stream(term)
        };
        let mut keys = self.keys();
        // An INSERT has no key but that of its join.
        let is_insert = self.on == Term::boolean(false);
        let mut joins = Vec::new();
        for filter in self
            .rows
            .filters
            .iter()
            .filter(|filter| filter.has(is_of_stream) && filter.has(is_of_other))
        {
            match filter.parts() {
                ("=", [left, right])
                    if is_insert || keys.contains(&left) || keys.contains(&right) =>
                {
                    keys.extend([left, right])
                }
                _ => joins.push(filter),
            }
        }
        let values = || self.clauses.iter().flat_map(|clause| &clause.values);
        self.rows.streams.is_empty()
            || !keys.is_empty()
                && joins.is_empty()
                && values().any(|value| value.has(is_of_other))
                && values().all(|value| keys.contains(&value) || !value.has(is_of_stream))
    }

    /// What ON requires the target to equal.
    pub fn keys(&self) -> Vec<&Term> {
        self.on.conjuncts().into_iter().filter_map(key_of).collect()
    }
}

fn key_of(test: &Term) -> Option<&Term> {
    match test.parts() {
        ("=" | "EQUAL_NULL", [left, right]) if left.reads_target() != right.reads_target() => {
            Some(if left.reads_target() { right } else { left })
                .filter(|key| !matches!(key, Term::Constant(_)))
        }
        // `t.id = s.id OR (t.id IS NULL AND s.id IS NULL)`
        ("OR", [equal, nulls] | [nulls, equal])
            if nulls
                .conjuncts()
                .iter()
                .all(|test| test.parts().0 == "IS NULL") =>
        {
            key_of(equal)
        }
        _ => None,
    }
}

pub fn paths(statement: &Statement, tracer: &mut Tracer<'_>) -> Option<Vec<Path>> {
    let (effect, tables, selection, assignments) = match statement {
        Statement::Insert(insert) => {
            return Some(
                tracer
                    .query(insert.source.as_ref()?)?
                    .into_iter()
                    .map(|flow| insertion(insert, flow))
                    .collect(),
            );
        }
        Statement::Merge(merge) => {
            let scopes = tracer.join(&[VisibleColumns::default()], &merge.source)?;
            return scopes
                .into_iter()
                .map(|scope| merging(merge, with_target(scope, statement)?))
                .collect();
        }
        Statement::Update(update) => {
            let tables = update.from.as_ref().map(
                |(UpdateTableFromKind::BeforeSet(from) | UpdateTableFromKind::AfterSet(from))| from,
            );
            (
                Effect::Update,
                tables,
                update.selection.as_ref(),
                update.assignments.as_slice(),
            )
        }
        Statement::Delete(delete) => (
            Effect::Delete,
            delete.using.as_ref(),
            delete.selection.as_ref(),
            &[][..],
        ),
        _ => return None,
    };
    let paths = sources(tables, selection, tracer)?
        .into_iter()
        .map(|scope| {
            let scope = with_target(scope, statement)?;
            let on = condition(&scope, selection.filter(|_| tables.is_some()));
            let values = assignments
                .iter()
                .map(|assignment| scope.term(&assignment.value))
                .collect();
            let clause = Clause {
                effect,
                condition: Term::boolean(true),
                values,
            };
            Some(Path {
                rows: scope.rows,
                on,
                clauses: vec![clause],
                key_sql: Vec::new(),
            })
        });
    paths.collect()
}

/// The tables that an UPDATE or DELETE joins, or else the first subquery that picks its rows.
fn sources(
    tables: Option<&Vec<TableWithJoins>>,
    selection: Option<&Expr>,
    tracer: &mut Tracer<'_>,
) -> Option<Vec<VisibleColumns>> {
    if let Some(tables) = tables {
        return tracer.from(tables);
    }
    let search = visit_expressions(selection?, |expr| match expr {
        Expr::In {
            target: InTarget::Subquery(query),
            negated: false,
            ..
        }
        | Expr::Exists {
            subquery: query,
            negated: false,
        } => ControlFlow::Break(tracer.query(query)),
        _ => ControlFlow::Continue(()),
    });
    let flows = search.break_value().unwrap_or(Some(Vec::new()))?;
    Some(
        flows
            .into_iter()
            .map(|flow| VisibleColumns {
                rows: flow.rows,
                ..VisibleColumns::default()
            })
            .collect(),
    )
}

fn with_target(mut scope: VisibleColumns, statement: &Statement) -> Option<VisibleColumns> {
    scope
        .tables
        .push((alias_of(target_of(statement)?), Shape::of_table(TARGET)));
    Some(scope)
}

pub fn condition(scope: &VisibleColumns, expr: Option<&Expr>) -> Term {
    expr.map_or(Term::boolean(true), |expr| scope.term(expr))
}

fn insertion(insert: &Insert, flow: Flow) -> Path {
    let named = flow.shape.columns.iter().map(|(_, term)| term.clone());
    let starred = flow.shape.open.iter().map(|&table| Term::Column {
        table,
        name: "*".into(),
    });
    let values: Vec<_> = named.chain(starred).collect();
    let scope = VisibleColumns {
        tables: vec![(String::new(), flow.shape)],
        rows: flow.rows,
        ..VisibleColumns::default()
    };
    let mut conditions: Vec<_> = insert
        .multi_table_when_clauses
        .iter()
        .map(|when| scope.term(&when.condition))
        .collect();
    if conditions.is_empty() || insert.multi_table_else_clause.is_some() {
        conditions.push(Term::boolean(true));
    }
    let clauses = conditions.into_iter().map(|condition| Clause {
        effect: Effect::Insert,
        condition,
        values: values.clone(),
    });
    Path {
        clauses: clauses.collect(),
        rows: scope.rows,
        on: Term::boolean(false),
        key_sql: Vec::new(),
    }
}

fn merging(merge: &Merge, mut scope: VisibleColumns) -> Option<Path> {
    let mut on = &*merge.on;
    while let Expr::Nested(inner) = on {
        on = inner;
    }
    let key_sql = chain(on, &BinaryOperator::And)
        .into_iter()
        .filter_map(|test| match test {
            Expr::BinaryOp {
                left,
                op: BinaryOperator::Eq,
                right,
            }
            | Expr::IsNotDistinctFrom(left, right) => {
                let [source, target] = if scope.term(left).reads_target() {
                    [right, left]
                } else {
                    [left, right]
                };
                (scope.term(source).reads_source() && scope.term(target).reads_target())
                    .then(|| source.to_string())
            }
            _ => None,
        });
    let (key_sql, on) = (key_sql.collect(), scope.term(on));
    let target = scope.tables.len() - 1;
    let clauses = merge.clauses.iter().map(|clause| {
        // A row that matches nothing has no target to read.
        scope.tables[target].1 = if clause.clause_kind == MergeClauseKind::Matched {
            Shape::of_table(TARGET)
        } else {
            Shape::default()
        };
        merge_clause(clause, &scope)
    });
    let clauses = clauses.collect::<Option<_>>()?;
    Some(Path {
        rows: scope.rows,
        on,
        clauses,
        key_sql,
    })
}

fn merge_clause(clause: &MergeClause, scope: &VisibleColumns) -> Option<Clause> {
    let (effect, values): (_, Vec<&Expr>) = match (&clause.clause_kind, &clause.action) {
        (MergeClauseKind::Matched, MergeAction::Delete { .. }) => (Effect::Delete, Vec::new()),
        (MergeClauseKind::Matched, MergeAction::Update(update)) => match &update.kind {
            MergeUpdateKind::Set(assignments) => (
                Effect::Update,
                assignments.iter().map(|set| &set.value).collect(),
            ),
            MergeUpdateKind::Wildcard => (Effect::Update, Vec::new()),
        },
        (MergeClauseKind::NotMatched, MergeAction::Insert(insert)) => match &insert.kind {
            MergeInsertKind::Values(values) => (
                Effect::Insert,
                values.rows.iter().flat_map(|row| &row.content).collect(),
            ),
            _ => (Effect::Insert, Vec::new()),
        },
        _ => return None,
    };
    let values = values.into_iter().map(|value| scope.term(value)).collect();
    Some(Clause {
        effect,
        condition: condition(scope, clause.predicate.as_ref()),
        values,
    })
}
