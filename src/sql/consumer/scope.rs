//! The names in force in one SELECT or statement, and the terms that its expressions stand for.

use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, DataType, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments,
    InTarget, OrderBySort, UnaryOperator, Value, WindowSpec, WindowType, visit_expressions,
};

use super::flow::rows::{Rows, Shape};
use super::term::{ACTION, Constant, IS_UPDATE, TARGET, Term, Window};
use crate::file::is_unknown;
use crate::tables::{dotted, parts};

const DEEPEST_EXPRESSION: usize = 40;

#[derive(Clone, Default)]
pub struct VisibleColumns {
    /// Each with its alias.
    pub tables: Vec<(String, Shape)>,
    /// The items of the SELECT so far: Snowflake lets later ones and every clause use them.
    pub aliases: Vec<(String, Term)>,
    pub rows: Rows,
    pub select: usize,
}

impl VisibleColumns {
    pub fn term(&self, expr: &Expr) -> Term {
        self.lower(expr, 0)
    }

    pub fn column(&self, parts: &[String]) -> Term {
        let (name, table) = match parts {
            // A template's value may be any expression.
            [name] if is_unknown(name) => return Term::Unresolved,
            [.., name] if name == "NEXTVAL" => return Term::call(name, Vec::new()),
            [.., table, name] => (name, Some(table)),
            [name] => (name, None),
            [] => return Term::Unresolved,
        };
        let shapes = || {
            self.tables
                .iter()
                .filter(|(alias, _)| table.is_none_or(|table| table == alias))
                .map(|(_, shape)| shape)
        };
        let aliases = self.aliases.iter().filter(|_| table.is_none());
        if let Some((_, term)) = shapes()
            .flat_map(|shape| &shape.columns)
            .chain(aliases)
            .find(|(known, _)| known == name)
        {
            return term.clone();
        }
        // With no list of a table's columns, a bare name is taken for the target's, or else for a stream's.
        let open = || shapes().flat_map(|shape| shape.open.iter().copied());
        let target = open().find(|&table| table == TARGET && !name.starts_with("METADATA$"));
        let stream =
            open().find(|&table| self.rows.streams.iter().any(|stream| stream.table == table));
        let other = open().find(|&table| table != TARGET);
        target
            .or(stream)
            .or(other)
            .map_or(Term::Unresolved, |table| Term::Column {
                table,
                name: name.as_str().into(),
            })
    }

    fn lower(&self, expr: &Expr, depth: usize) -> Term {
        if depth == DEEPEST_EXPRESSION {
            return Term::Unresolved;
        }
        let term = |expr: &Expr| self.lower(expr, depth + 1);
        // Beside an operator, what a template gives is a plain value.
        let operand = |expr: &Expr| match dotted(expr).as_deref() {
            Some([name]) if is_unknown(name) => Term::call(name, Vec::new()),
            _ => term(expr),
        };
        let is =
            |expr: &Expr, value| Term::call("EQUAL_NULL", vec![term(expr), Term::boolean(value)]);
        match expr {
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
                self.column(&dotted(expr).unwrap_or_default())
            }
            Expr::Value(value) => constant(&value.value),
            // Unlike other casts, this one makes different keys equal.
            Expr::Cast {
                expr,
                data_type: DataType::Date,
                ..
            } => Term::call("TO_DATE", vec![term(expr)]),
            Expr::Nested(expr) | Expr::Cast { expr, .. } => term(expr),
            Expr::JsonAccess { value, path } => Term::call(&path.to_string(), vec![term(value)]),
            Expr::Tuple(items) => Term::call("TUPLE", items.iter().map(term).collect()),
            Expr::UnaryOp {
                op: UnaryOperator::Not,
                expr,
            } => term(expr).negated_if(true),
            Expr::UnaryOp {
                op: UnaryOperator::Minus,
                expr,
            } => match term(expr) {
                Term::Constant(Constant::Number(number)) => {
                    Term::Constant(Constant::Number(-number))
                }
                operand => Term::call("-", vec![operand]),
            },
            Expr::BinaryOp {
                left,
                op: op @ (BinaryOperator::Eq | BinaryOperator::NotEq),
                right,
            } => equal(operand(left), operand(right)).negated_if(*op == BinaryOperator::NotEq),
            Expr::BinaryOp {
                op: op @ (BinaryOperator::And | BinaryOperator::Or | BinaryOperator::StringConcat),
                ..
            } => Term::call(
                &op.to_string(),
                chain(expr, op).into_iter().map(term).collect(),
            ),
            Expr::BinaryOp { left, op, right } => {
                Term::call(&op.to_string(), vec![operand(left), operand(right)])
            }
            Expr::IsTrue(inner) | Expr::IsNotTrue(inner) => {
                is(inner, true).negated_if(matches!(expr, Expr::IsNotTrue(_)))
            }
            Expr::IsFalse(inner) | Expr::IsNotFalse(inner) => {
                is(inner, false).negated_if(matches!(expr, Expr::IsNotFalse(_)))
            }
            Expr::IsNull(inner) | Expr::IsNotNull(inner) => {
                Term::call("IS NULL", vec![term(inner)])
                    .negated_if(matches!(expr, Expr::IsNotNull(_)))
            }
            Expr::IsDistinctFrom(left, right) | Expr::IsNotDistinctFrom(left, right) => {
                Term::call("EQUAL_NULL", vec![term(left), term(right)])
                    .negated_if(matches!(expr, Expr::IsDistinctFrom(..)))
            }
            Expr::In {
                expr,
                target: InTarget::List(items),
                negated,
                ..
            } => {
                let left = term(expr);
                let mut tests: Vec<_> = items
                    .iter()
                    .map(|item| equal(left.clone(), operand(item)))
                    .collect();
                if tests.len() == 1 {
                    tests.remove(0)
                } else {
                    Term::call("OR", tests)
                }
                .negated_if(*negated)
            }
            Expr::Like {
                negated,
                expr: text,
                pattern,
                ..
            }
            | Expr::ILike {
                negated,
                expr: text,
                pattern,
                ..
            } if has_no_wildcard(&term(pattern)) => {
                let fold = |side| {
                    if matches!(expr, Expr::ILike { .. }) {
                        Term::call("UPPER", vec![side])
                    } else {
                        side
                    }
                };
                equal(fold(term(text)), fold(term(pattern))).negated_if(*negated)
            }
            Expr::Case {
                operand,
                conditions,
                else_result,
                ..
            } => {
                let operand = operand.as_deref().map(term);
                let test = |when| {
                    operand
                        .clone()
                        .map_or_else(|| term(when), |operand| equal(operand, term(when)))
                };
                let arms = conditions
                    .iter()
                    .flat_map(|arm| [test(&arm.condition), term(&arm.result)]);
                Term::call(
                    "CASE",
                    arms.chain(else_result.as_deref().map(term)).collect(),
                )
            }
            Expr::Function(function) => self.function(function, depth + 1),
            _ => self.other(expr),
        }
    }

    fn function(&self, function: &Function, depth: usize) -> Term {
        let name = parts(&function.name).join(".");
        match &function.over {
            Some(WindowType::WindowSpec(window)) => return self.window(&name, window, depth),
            Some(WindowType::NamedWindow(_)) => return Term::Unresolved,
            None => {}
        }
        let given = if let FunctionArguments::List(list) = &function.args {
            list.args.as_slice()
        } else {
            &[]
        };
        let starts_with_unit =
            given.len() > 1 && (name.starts_with("DATE") || name.starts_with("TIME"));
        let arguments = given.iter().enumerate().filter_map(|(index, argument)| {
            let (FunctionArg::Unnamed(value)
            | FunctionArg::Named { arg: value, .. }
            | FunctionArg::ExprNamed { arg: value, .. }) = argument;
            match value {
                FunctionArgExpr::Expr(Expr::Identifier(unit)) if index == 0 && starts_with_unit => {
                    Some(Term::Constant(Constant::Text(unit.value.to_uppercase())))
                }
                FunctionArgExpr::Expr(expr) => Some(self.lower(expr, depth)),
                _ => None,
            }
        });
        let arguments: Vec<_> = arguments.collect();
        match (name.as_str(), arguments.as_slice()) {
            ("IFF", _) => Term::call("CASE", arguments),
            ("NVL" | "IFNULL", _) => Term::call("COALESCE", arguments),
            ("BOOLAND" | "BOOLOR" | "BOOLNOT", _) => Term::call(&name["BOOL".len()..], arguments),
            ("DECODE", [subject, arms @ ..]) => {
                let (pairs, otherwise) = arms.as_chunks();
                let arms = pairs
                    .iter()
                    .flat_map(|[when, then]| [equal(subject.clone(), when.clone()), then.clone()]);
                Term::call("CASE", arms.chain(otherwise.iter().cloned()).collect())
            }
            _ => Term::call(&name, arguments),
        }
    }

    fn window(&self, name: &str, window: &WindowSpec, depth: usize) -> Term {
        let partition: Vec<_> = window
            .partition_by
            .iter()
            .map(|expr| self.lower(expr, depth))
            .collect();
        let order = window.order_by.iter().map(|key| {
            (
                self.lower(&key.expr, depth),
                key.options.sort == Some(OrderBySort::Desc),
            )
        });
        let before_image = self
            .rows
            .before_image_among(&partition, &order.collect::<Vec<_>>());
        Term::over(
            name,
            partition,
            Some(Window {
                select: self.select,
                tables: self.rows.tables,
                before_image,
            }),
        )
    }

    /// Syntax with no meaning here, reduced to the values that go into it.
    fn other(&self, expr: &Expr) -> Term {
        let (mut inputs, mut has_subquery, mut sees_change) = (Vec::new(), false, false);
        let _ = visit_expressions(expr, |part| {
            match part {
                Expr::Subquery(_)
                | Expr::Exists { .. }
                | Expr::In {
                    target: InTarget::Subquery(_),
                    ..
                } => has_subquery = true,
                Expr::Value(value) => inputs.push(constant(&value.value)),
                Expr::Function(function) => {
                    inputs.push(Term::call(&parts(&function.name).join("."), Vec::new()))
                }
                _ => {}
            }
            if let Some(parts) = dotted(part) {
                sees_change |= parts
                    .last()
                    .is_some_and(|name| name == ACTION || name == IS_UPDATE);
                inputs.push(self.column(&parts));
            }
            ControlFlow::<()>::Continue(())
        });
        match (has_subquery, sees_change) {
            (true, true) => Term::Unresolved,
            (true, false) => Term::call("a subquery", Vec::new()),
            (false, _) => Term::call(&format!("{:?}", std::mem::discriminant(expr)), inputs),
        }
    }
}

/// The operands of `a op b op c`, found in a loop because the tree is as deep as the chain is long.
pub fn chain<'a>(mut expr: &'a Expr, operator: &BinaryOperator) -> Vec<&'a Expr> {
    let mut operands = Vec::new();
    while let Expr::BinaryOp { left, op, right } = expr
        && op == operator
    {
        operands.push(&**right);
        expr = left;
    }
    operands.push(expr);
    operands.reverse();
    operands
}

fn equal(left: Term, right: Term) -> Term {
    if let (("TUPLE", left), ("TUPLE", right)) = (left.parts(), right.parts()) {
        return Term::call(
            "AND",
            left.iter()
                .zip(right)
                .map(|(left, right)| equal(left.clone(), right.clone()))
                .collect(),
        );
    }
    Term::call("=", vec![left, right])
}

fn has_no_wildcard(pattern: &Term) -> bool {
    matches!(pattern, Term::Constant(Constant::Text(pattern)) if !pattern.contains(['%', '_']))
}

fn constant(value: &Value) -> Term {
    Term::Constant(match value {
        Value::SingleQuotedString(text) => Constant::Text(text.clone()),
        Value::DollarQuotedString(text) => Constant::Text(text.value.clone()),
        Value::Number(digits, _) if let Ok(number) = digits.parse() => Constant::Number(number),
        Value::Boolean(value) => Constant::Boolean(*value),
        Value::Null => Constant::Null,
        // A variable, or a literal whose value never matters.
        _ => return Term::call(&value.to_string(), Vec::new()),
    })
}
