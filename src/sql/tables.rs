//! Finds the tables that a parsed statement reads.

use std::collections::HashSet;
use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, FunctionArg, FunctionArgExpr, Ident, Query, SetExpr, TableFactor, Visit, Visitor,
};

use super::tokens;
use frostwatch_base::ObjectName;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub name: ObjectName,
    /// Every read of it is through `DYNAMIC_TABLE_REFRESH_BOUNDARY()`.
    pub inside_boundary: bool,
}

/// Each table once, in the order of the text. `target` is the place where the statement writes.
pub fn inputs(node: &impl Visit, home: &ObjectName, target: Option<&TableFactor>) -> Vec<Input> {
    let mut finder = Finder {
        home,
        target,
        scopes: Vec::new(),
        found: Vec::new(),
    };
    let _ = node.visit(&mut finder);
    let mut found = finder.found;
    let direct: HashSet<_> = found
        .iter()
        .filter(|input| !input.inside_boundary)
        .map(|input| input.name.clone())
        .collect();
    let mut seen = HashSet::new();
    found.retain(|input| {
        (input.inside_boundary != direct.contains(&input.name)) && seen.insert(input.name.clone())
    });
    found
}

pub fn fold(part: &Ident) -> String {
    tokens::fold(&part.value, part.quote_style)
}

pub fn parts(name: &ast::ObjectName) -> Vec<String> {
    name.0
        .iter()
        .filter_map(|part| part.as_ident())
        .map(fold)
        .collect()
}

/// The parts of a column's name, or of a table's that is given as an argument.
pub fn dotted(expr: &Expr) -> Option<Vec<String>> {
    match expr {
        Expr::Identifier(part) => Some(vec![fold(part)]),
        Expr::CompoundIdentifier(parts) => Some(parts.iter().map(fold).collect()),
        _ => None,
    }
}

struct Finder<'a> {
    home: &'a ObjectName,
    target: Option<&'a TableFactor>,
    /// One for each query that encloses the place being visited.
    scopes: Vec<VisibleCtes>,
    found: Vec<Input>,
}

/// A CTE hides a table of its name only after its own definition, unless it is recursive.
#[derive(Default)]
struct VisibleCtes {
    visible: HashSet<String>,
    /// The CTEs yet to be visited, last first.
    pending: Vec<(String, *const Query)>,
}

impl VisibleCtes {
    fn reveal(&mut self, query: &Query) {
        self.visible.extend(
            self.pending
                .pop_if(|(_, cte)| std::ptr::eq(*cte, query))
                .map(|(name, _)| name),
        );
    }
}

impl Visitor for Finder<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        // Snowflake needs no RECURSIVE for a CTE to be one.
        if let (Some(scope), SetExpr::SetOperation { .. }) = (self.scopes.last_mut(), &*query.body)
        {
            scope.reveal(query);
        }
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables).rev();
        let pending = ctes
            .map(|cte| (fold(&cte.alias.name), &raw const *cte.query))
            .collect();
        self.scopes.push(VisibleCtes {
            pending,
            ..VisibleCtes::default()
        });
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.scopes.pop();
        if let Some(scope) = self.scopes.last_mut() {
            scope.reveal(query);
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if !self
            .target
            .is_some_and(|target| std::ptr::eq(target, factor))
            && let Some((parts, inside_boundary)) = table_of(factor)
            && !matches!(parts.as_slice(), [name] if self.is_no_table(name))
            && let Some(name) = self.home.resolve(&parts)
        {
            self.found.push(Input {
                name,
                inside_boundary,
            });
        }
        ControlFlow::Continue(())
    }
}

impl Finder<'_> {
    fn is_no_table(&self, name: &str) -> bool {
        name == "DUAL"
            || tokens::is_earlier_result(name)
            || name.eq_ignore_ascii_case(tokens::STAGE)
            || self.scopes.iter().any(|scope| scope.visible.contains(name))
    }
}

fn table_of(factor: &TableFactor) -> Option<(Vec<String>, bool)> {
    let TableFactor::Table { name, args, .. } = factor else {
        return None;
    };
    match args.as_ref().map(|list| list.args.as_slice()) {
        None => Some((parts(name), false)),
        Some([FunctionArg::Unnamed(FunctionArgExpr::Expr(table))])
            if parts(name) == ["DYNAMIC_TABLE_REFRESH_BOUNDARY"] =>
        {
            Some((dotted(table)?, true))
        }
        Some(_) => None,
    }
}
