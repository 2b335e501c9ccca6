//! What a snapshot knows beside its listings.

use std::any::Any;

/// A value of which each snapshot holds one, such as the history of task runs. Its type is its key.
pub trait Part: Any + Clone + Send + Sync {
    /// What stands in for it until it has been read.
    fn unread() -> &'static Self;
}

/// Makes a type a [`Part`] that starts as its default.
macro_rules! part {
    ($type:ty) => {
        impl $crate::model::Part for $type {
            fn unread() -> &'static Self {
                static UNREAD: std::sync::LazyLock<$type> =
                    std::sync::LazyLock::new(Default::default);
                &UNREAD
            }
        }
    };
}

pub(crate) use part;
