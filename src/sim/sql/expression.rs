//! An expression with its names resolved and its constants worked out, ready to run on rows.

use std::cmp::Ordering;

use super::value::{Type, Value};

pub enum Bound {
    Constant(Value<'static>),
    Field(usize),
    Upper(Box<Bound>),
    Lower(Box<Bound>),
    Compare(Box<[Bound; 2]>, &'static [Ordering]),
    In(Box<Bound>, Vec<Bound>),
    IsNull(Box<Bound>),
    Not(Box<Bound>),
    And(Vec<Bound>),
    Or(Vec<Bound>),
}

pub type Typed = (Bound, Type);

impl Bound {
    pub fn evaluate<'a>(&'a self, row: &dyn Fn(usize) -> Value<'a>) -> Value<'a> {
        let truth = |part: &'a Bound| {
            if let Value::Bool(truth) = part.evaluate(row) {
                Some(truth)
            } else {
                None
            }
        };
        let verdict = match self {
            Self::Constant(Value::Text(text)) => return text.as_ref().into(),
            Self::Constant(value) => return value.clone(),
            Self::Field(index) => return row(*index),
            Self::Upper(inner) => return recased(inner.evaluate(row), str::to_uppercase),
            Self::Lower(inner) => return recased(inner.evaluate(row), str::to_lowercase),
            Self::Compare(sides, accepted) => sides[0]
                .evaluate(row)
                .compare(&sides[1].evaluate(row))
                .map(|ordering| accepted.contains(&ordering)),
            Self::In(needle, choices) => {
                let needle = needle.evaluate(row);
                decided_by(
                    true,
                    choices
                        .iter()
                        .map(|choice| needle.compare(&choice.evaluate(row)).map(Ordering::is_eq)),
                )
            }
            Self::IsNull(inner) => Some(inner.evaluate(row) == Value::Null),
            Self::Not(inner) => truth(inner).map(|truth| !truth),
            Self::And(parts) => decided_by(false, parts.iter().map(truth)),
            Self::Or(parts) => decided_by(true, parts.iter().map(truth)),
        };
        verdict.map_or(Value::Null, Value::Bool)
    }
}

fn recased(value: Value<'_>, recase: fn(&str) -> String) -> Value<'_> {
    if let Value::Text(text) = &value {
        recase(text).into()
    } else {
        value
    }
}

/// SQL's three-valued OR (decided by a true) and AND (decided by a false).
fn decided_by(decisive: bool, parts: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut verdict = Some(!decisive);
    for part in parts {
        match part {
            Some(truth) if truth == decisive => return part,
            Some(_) => {}
            None => verdict = None,
        }
    }
    verdict
}
