//! A signal is one way in which an object can be wrong. Its kind declares it, once.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use crate::model::Kind;

#[derive(Clone, Copy)]
pub struct Signal(pub &'static SignalDeclaration);

/// All that there is to know about a signal. The reference and the runbook pages follow from it.
pub struct SignalDeclaration {
    pub name: &'static str,
    pub kind: Kind,
    /// When several signals of one aspect hold for an object, the lowest names its fault.
    pub precedence: u8,
    /// The Markdown of `docs/runbooks/NAME.md`.
    pub runbook: &'static str,
    /// What is wrong, to follow the object's name.
    pub summary: &'static str,
    /// The first thing to do, in words. It is the fix unless the kind gives a better one.
    pub remedy: &'static str,
    pub aspect: Aspect,
    pub stops: Stops,
    /// It follows a measure that wavers, so it must last to appear and stay away to clear.
    pub is_held: bool,
    /// It is about size or timing. As a warning, it ends when it has lasted `abandoned_after` with data flowing.
    pub can_become_normal: bool,
    /// It tells of what Frostwatch cannot see, so its error is that of a statement of Frostwatch's own.
    pub is_blindness: bool,
}

/// One way in which an object can be wrong. An object has at most one fault for each.
///
/// A task that fails and is then suspended has one fault, as both are about its flow. A table that is emptied and
/// then late has two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Aspect {
    /// Whether data moves through it.
    Flow,
    /// Whether it holds the rows that it should.
    Contents,
    /// How long its work waits and takes.
    Timing,
    /// The signal is a fault by itself.
    Separate,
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
        aspect: Aspect::Flow,
        stops: Stops::Nothing,
        is_held: false,
        can_become_normal: false,
        is_blindness: false,
    };
}

/// Declares a kind's signals in the order of their precedence, and lists them as `SIGNALS`.
macro_rules! signals {
    (kind: $kind:expr; $($constant:ident = $name:literal { $($property:ident: $value:expr,)* })*) => {
        #[allow(non_camel_case_types)]
        enum Precedence { $($constant,)* }

        $(pub const $constant: $crate::signals::Signal = $crate::signals::Signal(&$crate::signals::SignalDeclaration {
            name: $name,
            kind: $kind,
            precedence: Precedence::$constant as u8,
            runbook: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/runbooks/", $name, ".md")),
            $($property: $value,)*
            ..$crate::signals::SignalDeclaration::USUAL
        });)*

        pub const SIGNALS: &[$crate::signals::Signal] = &[$($constant),*];
    };
}

pub(crate) use signals;

impl Signal {
    pub fn as_str(self) -> &'static str {
        self.name
    }

    /// Tells apart the faults of one object. It is empty for its flow, which is what most faults are about.
    pub fn aspect_name(self) -> &'static str {
        match self.aspect {
            Aspect::Flow => "",
            Aspect::Contents => "contents",
            Aspect::Timing => "timing",
            Aspect::Separate => self.name,
        }
    }

    pub fn stops_data(self) -> bool {
        self.stops != Stops::Nothing
    }

    pub fn stops_refreshes(self) -> bool {
        self.stops == Stops::Refreshes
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
