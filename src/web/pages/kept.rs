//! The filters of a team's view, which follow its reader from page to page.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

const KEYS: [&str; 3] = ["label", "database", "owner"];
/// An object's address has a `database` of its own, so other pages carry the filters under other names.
const CARRIED: &str = "view_";

#[derive(Clone, Default)]
pub struct KeptFilters {
    pub pairs: Vec<(&'static str, String)>,
}

impl KeptFilters {
    /// `values` gives those of one parameter. Only the status page has the filters under their own names.
    pub fn read(is_status_page: bool, values: impl Fn(&str) -> Vec<String>) -> Self {
        let prefix = if is_status_page { "" } else { CARRIED };
        let of_key = |key| {
            values(&format!("{prefix}{key}"))
                .into_iter()
                .map(move |value| (key, value))
        };
        Self {
            pairs: KEYS.into_iter().flat_map(of_key).collect(),
        }
    }

    /// The query of a link to the status page, with `more` at its end.
    pub fn query(&self, more: &str) -> String {
        let mut pairs = self.encoded("");
        pairs.extend((!more.is_empty()).then(|| more.to_owned()));
        match pairs.is_empty() {
            true => String::new(),
            false => format!("?{}", pairs.join("&")),
        }
    }

    /// What to add to the query of a link to any other page.
    pub fn suffix(&self) -> String {
        self.encoded(CARRIED)
            .iter()
            .flat_map(|pair| ["&", pair])
            .collect()
    }

    fn encoded(&self, prefix: &str) -> Vec<String> {
        let encode = |(key, value): &(&str, String)| {
            format!(
                "{prefix}{key}={}",
                utf8_percent_encode(value, NON_ALPHANUMERIC)
            )
        };
        self.pairs.iter().map(encode).collect()
    }
}
