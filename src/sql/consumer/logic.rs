//! Evaluates a condition for one kind of stream row, knowing nothing else about the row.

use std::cmp::Ordering;

use super::term::{ACTION, Constant, IS_UPDATE, Term};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StreamAction {
    Insert,
    /// The insert half of an update.
    AfterImage,
    /// The delete half of an update.
    BeforeImage,
    Delete,
}

/// A row that a stream could hold.
#[derive(Clone, Copy)]
pub struct Probe {
    /// The stream's number among the statement's tables.
    pub table: usize,
    pub change: StreamAction,
    /// It is older than the row of the target that it matches.
    pub is_late: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Known(Constant),
    /// It depends on the data.
    Any,
    /// It may depend on the probe, in a way that is not understood.
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Possible {
    No,
    Unclear,
    Yes,
}

impl StreamAction {
    pub const ALL: [Self; 4] = [
        Self::Insert,
        Self::AfterImage,
        Self::BeforeImage,
        Self::Delete,
    ];
}

impl Probe {
    pub fn new(table: usize, change: StreamAction) -> Self {
        Self {
            table,
            change,
            is_late: false,
        }
    }

    pub fn can_pass(self, condition: &Term) -> Possible {
        match self.value(condition) {
            Value::Known(value) if truth(&value) != Some(true) => Possible::No,
            Value::Unclear => Possible::Unclear,
            _ => Possible::Yes,
        }
    }

    pub fn can_fail(self, condition: &Term) -> Possible {
        match self.value(condition) {
            Value::Known(value) if truth(&value) == Some(true) => Possible::No,
            Value::Unclear => Possible::Unclear,
            _ => Possible::Yes,
        }
    }

    pub fn value(self, term: &Term) -> Value {
        let inserts = matches!(self.change, StreamAction::Insert | StreamAction::AfterImage);
        match term {
            Term::Constant(constant) => Value::Known(constant.clone()),
            Term::Unresolved => Value::Unclear,
            Term::Column { table, name } if *table == self.table => match &**name {
                ACTION => Value::Known(Constant::Text(
                    if inserts { "INSERT" } else { "DELETE" }.into(),
                )),
                IS_UPDATE => boolean(Some(matches!(
                    self.change,
                    StreamAction::AfterImage | StreamAction::BeforeImage
                ))),
                _ => Value::Any,
            },
            Term::Column { .. } => Value::Any,
            Term::Call(call) if call.window.is_some() => Value::Any,
            Term::Call(call) => self
                .by_age(&call.name, &call.arguments)
                .unwrap_or_else(|| self.apply(&call.name, &call.arguments)),
        }
    }

    /// What follows from the row's being late, if it is.
    fn by_age(self, operator: &str, operands: &[Term]) -> Option<Value> {
        let sides = |term: &Term| (term.reads_source(), term.reads_target());
        match (operator, operands) {
            _ if !self.is_late => None,
            ("IS NULL", [operand]) if sides(operand) == (false, true) => Some(boolean(Some(false))),
            ("<" | "<=" | ">" | ">=", [left, right]) => match (sides(left), sides(right)) {
                ((true, false), (false, true)) => Some(boolean(Some(operator.starts_with('<')))),
                ((false, true), (true, false)) => Some(boolean(Some(operator.starts_with('>')))),
                ((true, true), _) | (_, (true, true)) => Some(Value::Unclear),
                _ => None,
            },
            _ => None,
        }
    }

    fn apply(self, name: &str, arguments: &[Term]) -> Value {
        let values: Vec<_> = arguments
            .iter()
            .map(|argument| self.value(argument))
            .collect();
        let undecided = if values.contains(&Value::Unclear) {
            Value::Unclear
        } else {
            Value::Any
        };
        let known: Option<Vec<_>> = values.iter().map(Value::known).collect();
        let decisive = |wanted| {
            values
                .iter()
                .any(|value| value.known().and_then(truth) == Some(wanted))
        };
        match (name, known.as_deref()) {
            ("AND", _) if decisive(false) => boolean(Some(false)),
            ("OR", _) if decisive(true) => boolean(Some(true)),
            ("CASE", _) => choose(&values).unwrap_or(undecided),
            ("COALESCE", _) => {
                let first = values
                    .iter()
                    .find(|value| value.known() != Some(&Constant::Null));
                first
                    .filter(|value| value.known().is_some())
                    .cloned()
                    .unwrap_or(undecided)
            }
            (
                "AND" | "OR" | "NOT" | "=" | "<" | "<=" | ">" | ">=" | "EQUAL_NULL" | "IS NULL",
                None,
            ) => undecided,
            (_, known) => known
                .and_then(|known| compute(name, known))
                .unwrap_or_else(|| {
                    let sees_change = arguments
                        .iter()
                        .any(|term| term.has_column(ACTION) || term.has_column(IS_UPDATE));
                    if sees_change {
                        Value::Unclear
                    } else {
                        undecided
                    }
                }),
        }
    }
}

impl Value {
    pub fn known(&self) -> Option<&Constant> {
        if let Self::Known(constant) = self {
            Some(constant)
        } else {
            None
        }
    }
}

/// A CASE, given as condition, result, condition, result, …, and what it is otherwise.
fn choose(mut values: &[Value]) -> Option<Value> {
    while let [condition, result, rest @ ..] = values {
        if truth(condition.known()?) == Some(true) {
            return Some(result.clone());
        }
        values = rest;
    }
    Some(
        values
            .first()
            .cloned()
            .unwrap_or(Value::Known(Constant::Null)),
    )
}

fn compute(name: &str, values: &[&Constant]) -> Option<Value> {
    let text = |text: String| Value::Known(Constant::Text(text));
    Some(match (name, values) {
        ("AND" | "OR", _) => boolean(
            values
                .iter()
                .all(|value| truth(value).is_some())
                .then_some(name == "AND"),
        ),
        ("NOT", [value]) => boolean(truth(value).map(|value| !value)),
        ("TO_BOOLEAN", [value]) => boolean(truth(value)),
        ("IS NULL", [value]) => boolean(Some(**value == Constant::Null)),
        ("EQUAL_NULL", [left, right]) => boolean(Some(
            left == right || compare(left, right) == Some(Ordering::Equal),
        )),
        ("=" | "<" | "<=" | ">" | ">=", [left, right]) => {
            boolean(compare(left, right).map(|order| match order {
                Ordering::Less => name.contains('<'),
                Ordering::Equal => name.contains('='),
                Ordering::Greater => name.contains('>'),
            }))
        }
        ("UPPER", [Constant::Text(value)]) => text(value.to_uppercase()),
        ("LOWER", [Constant::Text(value)]) => text(value.to_lowercase()),
        ("UPPER" | "LOWER", [value @ Constant::Boolean(_)]) => Value::Known((*value).clone()),
        _ => return None,
    })
}

/// Snowflake turns text and numbers into booleans to compare them with one.
pub fn compare(left: &Constant, right: &Constant) -> Option<Ordering> {
    match (left, right) {
        (Constant::Text(left), Constant::Text(right)) => Some(left.cmp(right)),
        (Constant::Number(left), Constant::Number(right)) => Some(left.cmp(right)),
        _ => Some(truth(left)?.cmp(&truth(right)?)),
    }
}

fn truth(value: &Constant) -> Option<bool> {
    match value {
        Constant::Boolean(value) => Some(*value),
        Constant::Number(value) => Some(*value != 0),
        Constant::Text(text) => match text.to_ascii_lowercase().as_str() {
            "true" | "t" | "yes" | "y" | "on" | "1" => Some(true),
            "false" | "f" | "no" | "n" | "off" | "0" => Some(false),
            _ => None,
        },
        Constant::Null => None,
    }
}

fn boolean(value: Option<bool>) -> Value {
    Value::Known(value.map_or(Constant::Null, Constant::Boolean))
}
