//! The status page's drop-down lists.

use foldhash::HashSet;
use frostwatch_core::registry;
use frostwatch_core::signals::Severity;

use super::known::Known;
use super::parameters::{Parameters, given};
use super::team::{all_labels, is_same};
use crate::export::{Published, View};

/// A longer list is of no use to scroll through. `database=NAME` in the search box reaches the rest.
const MAX_OPTIONS: usize = 500;

pub struct Filter {
    pub key: &'static str,
    /// Each value, and whether it is chosen.
    pub options: Vec<(String, bool)>,
}

impl Filter {
    fn new(
        key: &'static str,
        parameters: &Parameters,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        Self::with(key, given(parameters, key), values)
    }

    /// One list for each value that is chosen, and one more to add another with.
    fn repeated(key: &'static str, parameters: &Parameters, values: &[impl ToString]) -> Vec<Self> {
        let chosen = parameters.all(key).into_iter().map(Some).chain([None]);
        chosen
            .map(|chosen| Self::with(key, chosen, values.iter().map(ToString::to_string)))
            .collect()
    }

    fn with(
        key: &'static str,
        chosen: Option<&str>,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        let option = |value: String| {
            let is_chosen = chosen.is_some_and(|chosen| is_same(chosen, &value));
            (value, is_chosen)
        };
        let values = values
            .into_iter()
            .take(MAX_OPTIONS)
            .map(|value| value.to_string());
        let mut filter = Self {
            key,
            options: values.map(option).collect(),
        };
        if !filter.is_set() {
            filter
                .options
                .extend(chosen.map(|value| (value.to_owned(), true)));
        }
        filter
    }

    pub fn is_set(&self) -> bool {
        self.options.iter().any(|(_, is_chosen)| *is_chosen)
    }
}

pub fn all<'a>(
    published: &Published,
    parameters: &Parameters,
    views: &[&View],
    objects: impl Iterator<Item = Known<'a>>,
) -> Vec<Filter> {
    let (mut databases, mut owners) = (HashSet::default(), HashSet::default());
    for object in objects {
        databases.insert(object.name.database());
        owners.extend(object.owner);
    }
    let sorted = |names: HashSet<&'a str>| {
        let mut names = Vec::from_iter(names.into_iter().filter(|name| !name.is_empty()));
        names.sort_unstable();
        names
    };
    let labels = all_labels(views)
        .into_iter()
        .map(|(key, value)| format!("{key}={value}"));
    let mut filters = vec![
        Filter::new(
            "account",
            parameters,
            published.views.iter().map(|view| &view.account.label),
        ),
        Filter::new("severity", parameters, Severity::ALL.iter().rev()),
        Filter::new("kind", parameters, registry::kinds()),
    ];
    filters.extend(Filter::repeated(
        "label",
        parameters,
        &Vec::from_iter(labels),
    ));
    filters.extend(Filter::repeated("database", parameters, &sorted(databases)));
    filters.extend(Filter::repeated("owner", parameters, &sorted(owners)));
    filters.retain(|filter| !filter.options.is_empty());
    filters
}
