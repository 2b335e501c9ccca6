//! A signal is one way in which an object can be wrong. Its kind declares it, once.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use crate::model::Kind;

#[derive(Clone, Copy)]
pub struct Signal(pub &'static SignalDeclaration);

/// All that there is to know about a signal. Alert rules, the reference and the runbook pages follow from it.
pub struct SignalDeclaration {
    pub name: &'static str,
    pub kind: Kind,
    /// When several of a kind's signals hold for one object, the lowest names its finding.
    pub precedence: u8,
    /// The Markdown of `docs/runbooks/NAME.md`.
    pub runbook: &'static str,
    /// What is wrong, to follow the object's name.
    pub summary: &'static str,
    /// The first thing to do. `{object}` stands for the object's quoted name.
    pub remedy: &'static str,
    pub stops: Stops,
    /// It follows a measure that wavers, so it must last to appear and stay away to clear.
    pub is_held: bool,
    /// An object in this state is judged by it alone.
    pub is_suspension: bool,
    /// It tells of what Frostwatch cannot see, so its error is that of a statement of Frostwatch's own.
    pub is_blindness: bool,
    /// Once critical, it stays so for as long as it holds.
    pub never_eases: bool,
    /// It is the mark of one event, and can hold for days while data flows again.
    pub outlasts_its_cause: bool,
}

/// What a signal keeps from happening downstream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stops {
    Nothing,
    /// New rows do not arrive.
    Data,
    /// As for `Data`, and dynamic tables downstream do not refresh.
    Refreshes,
    /// As for `Data`, and whatever reads the object fails.
    Readers,
}

impl SignalDeclaration {
    /// The properties that most signals have.
    pub const USUAL: Self = Self {
        name: "",
        kind: Kind::ACCOUNT,
        precedence: 0,
        runbook: "",
        summary: "",
        remedy: "",
        stops: Stops::Nothing,
        is_held: false,
        is_suspension: false,
        is_blindness: false,
        never_eases: false,
        outlasts_its_cause: false,
    };
}

/// Declares a kind's signals in the order of their precedence, and lists them as `SIGNALS`.
macro_rules! signals {
    (kind: $kind:expr; $($constant:ident = $name:literal { $($property:ident: $value:expr,)* })*) => {
        #[allow(non_camel_case_types)]
        enum Precedence { $($constant,)* }

        $(pub const $constant: $crate::findings::Signal = $crate::findings::Signal(&$crate::findings::SignalDeclaration {
            name: $name,
            kind: $kind,
            precedence: Precedence::$constant as u8,
            runbook: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/runbooks/", $name, ".md")),
            $($property: $value,)*
            ..$crate::findings::SignalDeclaration::USUAL
        });)*

        pub const SIGNALS: &[$crate::findings::Signal] = &[$($constant),*];
    };
}

pub(crate) use signals;

impl Signal {
    pub fn as_str(self) -> &'static str {
        self.name
    }

    pub fn stops_data(self) -> bool {
        self.stops != Stops::Nothing
    }

    pub fn stops_refreshes(self) -> bool {
        self.stops == Stops::Refreshes
    }

    pub fn is_suspension(self) -> bool {
        self.is_suspension
    }

    /// The account's signals come last, as one of them can also hold for a single object.
    fn order(self) -> (bool, Kind, u8) {
        (self.kind == Kind::ACCOUNT, self.kind, self.precedence)
    }
}

impl std::ops::Deref for Signal {
    type Target = SignalDeclaration;

    fn deref(&self) -> &SignalDeclaration {
        self.0
    }
}

impl PartialEq for Signal {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Signal {}

impl Hash for Signal {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

impl PartialOrd for Signal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Signal {
    fn cmp(&self, other: &Self) -> Ordering {
        self.order().cmp(&other.order())
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl Serialize for Signal {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.name)
    }
}
