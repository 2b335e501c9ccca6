//! What the error of a run or a refresh says is wrong.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RunError {
    QuotaSpent {
        /// Snowflake sometimes prints a placeholder instead.
        monitor: Option<String>,
        warehouse: Option<String>,
    },
    /// It is suspended, and `AUTO_RESUME` is off.
    WarehouseSuspended(Option<String>),
    /// It is gone, or the role may not use it.
    WarehouseMissing(Option<String>),
    /// The role lacks USAGE on it.
    WarehouseDenied(Option<String>),
    /// `EXECUTE TASK` or `EXECUTE MANAGED TASK`.
    LacksAccountPrivilege(&'static str),
    OwnerGone,
    /// The role sees the object, and may not do this to it.
    Denied(Named),
    /// The object is gone, or the role may not see it.
    Missing(Named),
    /// The object is there, and does not work.
    Refused(Named),
    MissingColumn(String),
    /// The table under a stream is gone, or the role may not read it.
    StreamSourceMissing(String),
    NoChangeTracking(String),
    /// An input failed to refresh.
    Upstream,
    /// The error does not say which share.
    ShareWithdrawn,
    /// The cloud provider no longer lets Snowflake assume this role.
    CloudRoleUntrusted(Option<String>),
    /// Another transaction holds a lock.
    Locked {
        table: Option<String>,
        transaction: Option<String>,
    },
    /// Snowflake's own fault.
    Internal,
    Timeout {
        seconds: Option<u64>,
    },
    /// Only `CREATE OR REPLACE` repairs the dynamic table.
    NeedsRebuild,
    /// A value could not be processed. It holds the error's fixed words.
    Data(String),
    /// An unknown error that names a stage, an integration or a share.
    OtherAbout(Named),
    /// With its first words, less what is quoted. They can hold data, so they are only for comparing.
    Other(String),
}

/// An object as an error names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    /// One of a fixed list, in lower case, such as `table` or `file format`.
    pub kind: String,
    /// Valid identifiers with dots between them. A function or procedure can have its signature.
    pub name: String,
    /// What Snowflake says would have allowed it.
    pub needs: Option<Box<NeededGrant>>,
}

impl Named {
    pub fn new(kind: &str, name: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            name: name.to_owned(),
            needs: None,
        }
    }
}

/// Snowflake's sentence "… role R must have PRIVILEGE granted on KIND NAME".
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NeededGrant {
    /// Without quotes.
    pub role: String,
    /// In upper case, such as `CREATE TABLE`. `None` for "at least one privilege".
    pub privilege: Option<String>,
    /// As in [`Named`].
    pub kind: String,
    /// The parts of the full name, without quotes. There are none for the account.
    pub name: Vec<String>,
    /// The argument types of a function or procedure, such as `(VARCHAR, NUMBER)`.
    pub signature: Option<String>,
}

impl RunError {
    pub fn is_about_a_warehouse(&self) -> bool {
        matches!(
            self,
            Self::QuotaSpent { .. } | Self::WarehouseSuspended(_) | Self::WarehouseMissing(_)
        )
    }

    /// Whether it comes before any of the object's SQL runs, and so hides whatever is wrong with that.
    pub fn blocks_the_run(&self) -> bool {
        self.is_about_a_warehouse()
            || matches!(
                self,
                Self::WarehouseDenied(_) | Self::LacksAccountPrivilege(_) | Self::OwnerGone
            )
    }

    /// Equal for two failures that have the same fault behind them. `None` if the fault is another object's.
    pub fn fingerprint(&self) -> Option<u32> {
        let words: [&str; 2] = match self {
            Self::QuotaSpent { monitor, .. } => ["quota", monitor.as_deref().unwrap_or_default()],
            Self::WarehouseSuspended(_) | Self::WarehouseMissing(_) => ["warehouse", ""],
            Self::WarehouseDenied(_) => ["privilege", "warehouse"],
            Self::LacksAccountPrivilege(privilege) => ["privilege", privilege],
            Self::OwnerGone => ["owner", ""],
            Self::Denied(named) | Self::Refused(named) | Self::OtherAbout(named) => {
                ["denied", &named.name]
            }
            Self::Missing(Named { name, .. }) | Self::StreamSourceMissing(name) => {
                ["missing", name]
            }
            Self::MissingColumn(column) => ["column", column],
            Self::NoChangeTracking(table) => ["tracking", table],
            Self::Upstream => return None,
            Self::ShareWithdrawn => ["share", ""],
            Self::CloudRoleUntrusted(role) => ["cloud role", role.as_deref().unwrap_or_default()],
            Self::Locked { table, .. } => ["lock", table.as_deref().unwrap_or_default()],
            Self::Internal => ["internal", ""],
            Self::Timeout { .. } => ["timeout", ""],
            Self::NeedsRebuild => ["rebuild", ""],
            Self::Data(gist) | Self::Other(gist) => ["other", gist],
        };
        Some(crc32fast::hash(words.join(" ").as_bytes()))
    }
}
