//! What the clauses of one SELECT make of the rows of its FROM.

use sqlparser::ast::{
    Distinct, GroupByExpr, RenameSelectItem, Select, SelectItem, SelectItemQualifiedWildcardKind,
    WildcardAdditionalOptions,
};

use super::rows::{Flow, MAX_TERMS, Shape};
use crate::consumer::scope::VisibleColumns;
use crate::consumer::term::{Constant, Term};
use crate::tables::{dotted, fold, parts};

const AGGREGATES: [&str; 11] = [
    "COUNT",
    "COUNT_IF",
    "SUM",
    "AVG",
    "MIN",
    "MAX",
    "MIN_BY",
    "MAX_BY",
    "ANY_VALUE",
    "ARRAY_AGG",
    "LISTAGG",
];

pub fn project(select: &Select, mut scope: VisibleColumns) -> Option<Flow> {
    // Windows in the items see only the rows that WHERE leaves, while WHERE can use the items' aliases.
    if let Some(condition) = &select.selection {
        items(select, &mut scope)?;
        scope.rows.keep(&scope.term(condition));
        scope.aliases.clear();
    }
    let shape = items(select, &mut scope)?;
    let outputs: Vec<_> = shape.columns.iter().map(|(_, term)| term.clone()).collect();
    let aggregates = |term: &Term| {
        term.has(|part| {
            part.as_call()
                .is_some_and(|call| call.window.is_none() && AGGREGATES.contains(&&*call.name))
        })
    };
    let keys = match &select.group_by {
        GroupByExpr::All(_) => Some(
            outputs
                .iter()
                .filter(|term| !aggregates(term))
                .cloned()
                .collect(),
        ),
        GroupByExpr::Expressions(keys, _) if keys.is_empty() => {
            outputs.iter().any(aggregates).then(Vec::new)
        }
        GroupByExpr::Expressions(keys, _) => Some(
            keys.iter()
                .map(|key| by_position(scope.term(key), &outputs))
                .collect(),
        ),
    };
    if let Some(keys) = keys {
        scope.rows.group(keys, &outputs, scope.select);
    }
    for condition in select.having.iter().chain(&select.qualify) {
        scope.rows.keep(&scope.term(condition));
    }
    if select.distinct == Some(Distinct::Distinct) && shape.open.is_empty() {
        scope.rows.make_unique(outputs, scope.select);
    }
    Some(Flow {
        shape,
        rows: scope.rows,
    })
}

fn by_position(key: Term, outputs: &[Term]) -> Term {
    let Term::Constant(Constant::Number(position)) = key else {
        return key;
    };
    usize::try_from(position.saturating_sub(1))
        .ok()
        .and_then(|index| outputs.get(index))
        .cloned()
        .unwrap_or(Term::Unresolved)
}

fn items(select: &Select, scope: &mut VisibleColumns) -> Option<Shape> {
    let mut shape = Shape::default();
    for item in &select.projection {
        match item {
            SelectItem::UnnamedExpr(expr) => {
                let name = dotted(expr)
                    .and_then(|mut parts| parts.pop())
                    .unwrap_or_default();
                shape.columns.push((name, scope.term(expr)));
            }
            SelectItem::ExprWithAlias { expr, alias } => {
                let column = (fold(alias), scope.term(expr));
                scope.aliases.push(column.clone());
                shape.columns.push(column);
            }
            SelectItem::Wildcard(options) => expand(&mut shape, scope, None, options),
            SelectItem::QualifiedWildcard(
                SelectItemQualifiedWildcardKind::ObjectName(table),
                options,
            ) => {
                expand(&mut shape, scope, parts(table).last(), options);
            }
            _ => return None,
        }
        if shape.columns.len() + shape.open.len() > MAX_TERMS {
            return None;
        }
    }
    Some(shape)
}

fn expand(
    shape: &mut Shape,
    scope: &VisibleColumns,
    table: Option<&String>,
    options: &WildcardAdditionalOptions,
) {
    // These come first, and so hide the columns that they replace.
    for item in options
        .opt_replace
        .iter()
        .flat_map(|replace| &replace.items)
    {
        shape
            .columns
            .push((fold(&item.column_name), scope.term(&item.expr)));
    }
    let renames = match &options.opt_rename {
        Some(RenameSelectItem::Single(rename)) => std::slice::from_ref(rename),
        Some(RenameSelectItem::Multiple(renames)) => renames,
        None => &[],
    };
    shape.columns.extend(
        renames
            .iter()
            .map(|rename| (fold(&rename.alias), scope.column(&[fold(&rename.ident)]))),
    );
    for (_, input) in scope
        .tables
        .iter()
        .filter(|(alias, _)| table.is_none_or(|table| table == alias))
    {
        shape.columns.extend(input.columns.iter().cloned());
        shape.open.extend(&input.open);
    }
}
