//! Why an account is polled, which decides how far the sequence goes.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Everything, each part when it is due and the budget allows.
    Watch,
    /// All that findings depend on, once.
    Check,
    /// The same with a replay of last week, and from then on only what needs no warehouse.
    Try,
    /// All that the audit depends on, once. With `is_full` the stored catalog is not trusted.
    Audit { is_full: bool },
    /// The same without the estimate of credits, so that no warehouse is woken.
    Change { is_full: bool },
    /// All that lineage depends on, once.
    Lineage,
}
