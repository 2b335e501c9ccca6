//! What the error of a run or a refresh says is wrong.
//!
//! Procedures wrap an error in their own, and replace its code. So it goes by the words, wherever they stand, and by
//! the code only where they are missing.

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum RunError {
    QuotaSpent {
        monitor: String,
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
    /// With its words, less the values, positions and ids that differ from run to run.
    Other(String),
}

/// An object as an error names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Named {
    /// In lower case, such as `table` or `file format`.
    pub kind: String,
    pub name: String,
}

impl RunError {
    pub fn of(code: Option<&str>, text: &str) -> Self {
        let error = Text {
            original: text,
            lower: text.to_ascii_lowercase(),
        };
        let code = code.unwrap_or_default().trim_start_matches('0');
        about_warehouse(&error, code)
            .or_else(|| about_role(&error, code))
            .or_else(|| about_object(&error, code))
            .unwrap_or_else(|| Self::Other(error.gist()))
    }

    pub fn is_about_a_warehouse(&self) -> bool {
        matches!(
            self,
            Self::QuotaSpent { .. } | Self::WarehouseSuspended(_) | Self::WarehouseMissing(_)
        )
    }

    /// Equal for two failures that have the same fault behind them. `None` if the fault is another object's.
    pub fn fingerprint(&self) -> Option<u32> {
        let words: [&str; 2] = match self {
            Self::QuotaSpent { monitor, .. } => ["quota", monitor],
            Self::WarehouseSuspended(_) | Self::WarehouseMissing(_) => ["warehouse", ""],
            Self::WarehouseDenied(_) => ["privilege", "warehouse"],
            Self::LacksAccountPrivilege(privilege) => ["privilege", privilege],
            Self::OwnerGone => ["owner", ""],
            Self::Denied(named) | Self::Refused(named) => ["denied", &named.name],
            Self::Missing(Named { name, .. }) | Self::StreamSourceMissing(name) => {
                ["missing", name]
            }
            Self::MissingColumn(column) => ["column", column],
            Self::NoChangeTracking(table) => ["tracking", table],
            Self::Upstream => return None,
            Self::Other(gist) => ["other", gist],
        };
        Some(crc32fast::hash(words.join(" ").as_bytes()))
    }
}

fn about_warehouse(error: &Text<'_>, code: &str) -> Option<RunError> {
    let warehouse = error.quoted_after("warehouse ");
    if let Some(monitor) = error.quoted_after("resource monitor ")
        && (error.says("quota") || code == "90073")
    {
        return Some(RunError::QuotaSpent { monitor, warehouse });
    }
    let lacks_one = [
        "no active warehouse",
        "specify the warehouse",
        "warehouse is missing",
    ];
    if error.says("operate on warehouse") || error.says("privilege on the task's warehouse") {
        Some(RunError::WarehouseDenied(warehouse))
    } else if code == "608" || (warehouse.is_some() && error.says("' is suspended")) {
        Some(RunError::WarehouseSuspended(warehouse))
    } else if ["606", "391920", "2725"].contains(&code)
        || lacks_one.into_iter().any(|words| error.says(words))
        || error
            .named_before(" does not exist")
            .is_some_and(|named| named.kind == "warehouse")
    {
        Some(RunError::WarehouseMissing(warehouse))
    } else {
        None
    }
}

fn about_role(error: &Text<'_>, code: &str) -> Option<RunError> {
    if error.says("execute managed task privilege") {
        Some(RunError::LacksAccountPrivilege("EXECUTE MANAGED TASK"))
    } else if code == "91089" || error.says("execute task privilege") {
        Some(RunError::LacksAccountPrivilege("EXECUTE TASK"))
    } else if code == "2773" || error.says("owner role of the dynamic table does not exist") {
        Some(RunError::OwnerGone)
    } else {
        let rest = error.after("insufficient privileges to operate on ")?;
        let (kind, name) = rest.split_once(" '")?;
        let name = name.split_once('\'')?.0.to_owned();
        Some(RunError::Denied(Named {
            kind: kind.to_lowercase().replace('_', " "),
            name,
        }))
    }
}

fn about_object(error: &Text<'_>, code: &str) -> Option<RunError> {
    const UNKNOWN_FUNCTION: [&str; 3] = [
        "unknown function ",
        "unknown user-defined function ",
        "unknown table function ",
    ];
    const MISSING: [&str; 4] = [
        " does not exist",
        " cannot be found",
        " was not found",
        " not found",
    ];
    const REFUSED: [&str; 4] = [
        " is disabled",
        " is not enabled",
        " is not authorized",
        " is not allowed",
    ];
    if code.starts_with("UPSTREAM_FAIL")
        || code == "2753"
        || error.says("some inputs failed to refresh")
        || error.says("an input dynamic table failed")
    {
        return Some(RunError::Upstream);
    }
    if let Some(column) = error.quoted_after("invalid identifier ") {
        // It is spelt as in the statement, which can put an alias first.
        let bare = crate::base::ident::split(&column).and_then(|mut parts| parts.pop());
        return Some(RunError::MissingColumn(bare.unwrap_or(column)));
    }
    if let Some(table) = error
        .quoted_after("base table ")
        .filter(|_| error.says("' dropped"))
    {
        return Some(RunError::StreamSourceMissing(table));
    }
    if let Some(table) = error
        .quoted_after("table ")
        .filter(|_| error.says("change tracking is not enabled"))
    {
        return Some(RunError::NoChangeTracking(table));
    }
    if let Some(rest) = UNKNOWN_FUNCTION
        .into_iter()
        .find_map(|words| error.after(words))
    {
        let name = rest
            .split_whitespace()
            .next()?
            .trim_end_matches(['.', ','])
            .to_owned();
        return Some(RunError::Missing(Named {
            kind: "function".to_owned(),
            name,
        }));
    }
    let named = |words: &[&str]| words.iter().find_map(|words| error.named_before(words));
    named(&MISSING)
        .map(RunError::Missing)
        .or_else(|| named(&REFUSED).map(RunError::Refused))
}

/// Lowering ASCII letters moves no byte, so a position in one text is the same in the other.
struct Text<'a> {
    original: &'a str,
    lower: String,
}

impl Text<'_> {
    fn says(&self, words: &str) -> bool {
        self.lower.contains(words)
    }

    fn after(&self, words: &str) -> Option<&str> {
        Some(&self.original[self.lower.find(words)? + words.len()..])
    }

    fn quoted_after(&self, words: &str) -> Option<String> {
        Some(
            self.after(&format!("{words}'"))?
                .split_once('\'')?
                .0
                .to_owned(),
        )
    }

    /// Reads `Table 'X'` off the end of what precedes `words`.
    fn named_before(&self, words: &str) -> Option<Named> {
        const OF_TWO_WORDS: [&str; 5] = [
            "dynamic table",
            "external table",
            "iceberg table",
            "materialized view",
            "file format",
        ];
        let end = self.lower.find(&format!("'{words}"))?;
        let start = self.original[..end].rfind('\'')?;
        let before = self.lower[..start].trim_end().replace('_', " ");
        let last_word = before.rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        let kind = OF_TWO_WORDS
            .into_iter()
            .find(|kind| before.ends_with(kind))
            .or(last_word)?;
        Some(Named {
            kind: kind.to_owned(),
            name: self.original[start + 1..end].to_owned(),
        })
    }

    fn gist(&self) -> String {
        const WORDS: usize = 8;
        // Each wrapper ends in `on line 3 at position 7 : `.
        let inner = match self.lower.rfind("uncaught exception of type") {
            Some(start) => self.lower[start..]
                .split_once(" : ")
                .map_or("", |(_, inner)| inner),
            None => &self.lower,
        };
        let outside_quotes = inner.split(['\'', '"']).step_by(2);
        let words = outside_quotes.flat_map(|text| text.split([' ', ',', ':', '.', '(', ')']));
        let words =
            words.filter(|word| !word.is_empty() && !word.contains(|c: char| c.is_ascii_digit()));
        words.take(WORDS).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::RunError::*;
    use super::*;

    fn named(kind: &str, name: &str) -> Named {
        Named {
            kind: kind.into(),
            name: name.into(),
        }
    }

    #[test]
    fn error_is_understood_bare_and_wrapped() {
        let quota =
            "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.";
        let usage = "Cannot execute task , USAGE privilege on the task's warehouse must be granted";
        let managed = "Cannot execute task, EXECUTE MANAGED TASK privilege must be granted";
        let table = "SQL compilation error: Table 'D.S.T' does not exist or not authorized.";
        let cases = [
            (
                quota,
                QuotaSpent {
                    monitor: "M".into(),
                    warehouse: Some("W".into()),
                },
            ),
            (
                "Warehouse 'W' is suspended. Use ALTER",
                WarehouseSuspended(Some("W".into())),
            ),
            (
                "It could not be refreshed because warehouse is missing.",
                WarehouseMissing(None),
            ),
            (usage, WarehouseDenied(None)),
            (managed, LacksAccountPrivilege("EXECUTE MANAGED TASK")),
            (table, Missing(named("table", "D.S.T"))),
            (
                "File format 'F' does not exist",
                Missing(named("file format", "F")),
            ),
            (
                "Unknown function CLEAN_UP.",
                Missing(named("function", "CLEAN_UP")),
            ),
            (
                "Insufficient privileges to operate on table 'T'",
                Denied(named("table", "T")),
            ),
            (
                "error line 1 at position 7 invalid identifier 'O.TAX'",
                MissingColumn("TAX".into()),
            ),
            (
                "Base table 'T' dropped, cannot read from stream 'S'",
                StreamSourceMissing("T".into()),
            ),
            ("Some inputs failed to refresh: [T].", Upstream),
            (
                "Numeric value 'x' is not recognized",
                Other("numeric value is not recognized".into()),
            ),
        ];
        let wrapper = "Uncaught exception of type 'STATEMENT_ERROR' on line 3 at position 2 : ";
        for (text, meaning) in cases {
            assert_eq!(RunError::of(None, text), meaning);
            let wrapped = format!("{wrapper}{wrapper}{text}");
            assert_eq!(RunError::of(Some("100132"), &wrapped), meaning);
        }
    }

    #[test]
    fn code_stands_in_for_missing_words() {
        assert_eq!(RunError::of(Some("002725"), ""), WarehouseMissing(None));
        assert_eq!(RunError::of(Some("2773"), "?"), OwnerGone);
    }

    #[test]
    fn any_text_is_read_without_a_panic() {
        for text in [
            "' does not exist",
            "É' does not exist",
            "table '",
            "unknown function ",
            "İ warehouse 'İ",
        ] {
            assert!(RunError::of(None, text).fingerprint().is_some());
        }
    }
}
