//! Values that cost a statement an object, and are therefore only looked up when a signal depends on them.

use foldhash::HashMap;

use crate::base::{ObjectName, Time};

#[derive(Clone, Debug)]
pub struct LookedUp<T> {
    pub read_at: Time,
    pub value: T,
}

/// By object. A value is `None` where the role may not read it.
pub type Parameters<T> = HashMap<ObjectName, LookedUp<Option<T>>>;
