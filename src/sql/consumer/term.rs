//! An expression with every alias replaced by what it stands for, so that two spellings of one thing are equal.

use std::rc::Rc;

/// Aliases of aliases can double a term at each step, so one past these bounds counts as unresolved.
const LARGEST: usize = 4000;
const DEEPEST: usize = 64;

/// The number of the table that a statement changes. Each other table that it reads has its own.
pub const TARGET: usize = 0;
pub const ACTION: &str = "METADATA$ACTION";
pub const IS_UPDATE: &str = "METADATA$ISUPDATE";

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Column { table: usize, name: Rc<str> },
    Constant(Constant),
    Call(Rc<Call>),
    Unresolved,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    Text(String),
    Number(i64),
    Boolean(bool),
    Null,
}

/// A function or an operator.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub name: String,
    /// For a window function, what it partitions by.
    pub arguments: Vec<Term>,
    pub window: Option<Window>,
    size: usize,
    depth: usize,
}

#[derive(Debug, PartialEq)]
pub struct Window {
    /// Which SELECT computes it, and over how many joined tables.
    pub select: usize,
    pub tables: usize,
    pub before_image: BeforeImage,
}

/// What ranking or grouping does with the delete half of an update.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum BeforeImage {
    #[default]
    Untouched,
    Loses,
    Unclear,
    /// It can take the place of the insert half.
    Competes,
}

impl Term {
    pub fn call(name: &str, arguments: Vec<Self>) -> Self {
        Self::over(name, arguments, None)
    }

    pub fn over(name: &str, arguments: Vec<Self>, window: Option<Window>) -> Self {
        let inner = arguments.iter().map(|term| {
            term.as_call()
                .map_or((1, 1), |call| (call.size, call.depth))
        });
        let (size, depth) = inner.fold((1, 1), |(size, depth), inner| {
            (size + inner.0, depth.max(inner.1 + 1))
        });
        if size > LARGEST || depth > DEEPEST {
            return Self::Unresolved;
        }
        Self::Call(Rc::new(Call {
            name: name.to_owned(),
            arguments,
            window,
            size,
            depth,
        }))
    }

    pub fn boolean(value: bool) -> Self {
        Self::Constant(Constant::Boolean(value))
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated {
            Self::call("NOT", vec![self])
        } else {
            self
        }
    }

    pub fn as_call(&self) -> Option<&Call> {
        if let Self::Call(call) = self {
            Some(call)
        } else {
            None
        }
    }

    /// Its operator and operands; a plain value has neither.
    pub fn parts(&self) -> (&str, &[Self]) {
        self.as_call()
            .map_or(("", &[]), |call| (&call.name, &call.arguments))
    }

    /// The terms that must all hold for this one to.
    pub fn conjuncts(&self) -> Vec<&Self> {
        match self.parts() {
            ("AND", operands) => operands.iter().flat_map(Self::conjuncts).collect(),
            _ => vec![self],
        }
    }

    /// The first part of it that `is_wanted`, itself included.
    pub fn find(&self, is_wanted: &impl Fn(&Self) -> bool) -> Option<&Self> {
        if is_wanted(self) {
            Some(self)
        } else {
            self.parts().1.iter().find_map(|part| part.find(is_wanted))
        }
    }

    pub fn has(&self, is_wanted: impl Fn(&Self) -> bool) -> bool {
        self.find(&is_wanted).is_some()
    }

    pub fn has_column(&self, wanted: &str) -> bool {
        self.has(|part| matches!(part, Self::Column { name, .. } if **name == *wanted))
    }

    /// `-x`, `0 - x`, or a product with `-1`.
    pub fn negates(&self) -> bool {
        let is_minus_one = |term: &Self| *term == Self::Constant(Constant::Number(-1));
        match self.parts() {
            ("-", [_] | [Self::Constant(Constant::Number(0)), _]) => true,
            ("*", factors) => factors.iter().any(|factor| factor.has(is_minus_one)),
            // As in `SUM(IFF(METADATA$ACTION = 'DELETE', -1, 1))`.
            ("SUM", [counted]) => counted.has(is_minus_one),
            _ => false,
        }
    }

    pub fn is_unclear(&self) -> bool {
        self.has(|part| *part == Self::Unresolved)
    }

    pub fn reads_target(&self) -> bool {
        self.has(|part| matches!(part, Self::Column { table: TARGET, .. }))
    }

    pub fn reads_source(&self) -> bool {
        self.has(|part| matches!(part, Self::Column { table, .. } if *table != TARGET))
    }
}
