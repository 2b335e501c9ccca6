//! One page of a long list.

use askama::Template;
use frostwatch_core::base::grouped;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::parameters::Parameters;

const PAGE: usize = 50;

pub struct Paged<T> {
    pub items: Vec<T>,
    pub total: usize,
    pub pager: Pager,
}

#[derive(Template)]
#[template(path = "pager.html")]
pub struct Pager {
    list: &'static str,
    place: String,
    previous: Option<String>,
    next: Option<String>,
}

impl<T> Paged<T> {
    /// `list` names both the parameter that holds the page's number and the list's anchor.
    /// A number past the end gives the last page, as lists shrink while they are read.
    pub fn of<A>(
        all: Vec<A>,
        list: &'static str,
        parameters: &Parameters,
        show: impl FnMut(A) -> T,
    ) -> Self {
        let total = all.len();
        let last = total.div_ceil(PAGE).max(1);
        let number = parameters
            .get(list)
            .and_then(|number| number.parse().ok())
            .unwrap_or(1)
            .clamp(1, last);
        let link = |number| address_with(parameters, list, number);
        let skipped = (number - 1) * PAGE;
        let pager = Pager {
            list,
            place: format!(
                "{} to {} of {}",
                grouped(skipped + 1),
                grouped(total.min(skipped + PAGE)),
                grouped(total)
            ),
            previous: (number > 1).then(|| link(number - 1)),
            next: (number < last).then(|| link(number + 1)),
        };
        Self {
            items: all.into_iter().skip(skipped).take(PAGE).map(show).collect(),
            total,
            pager,
        }
    }
}

/// The same address, at one page of a list.
pub fn address_with(parameters: &Parameters, list: &str, number: usize) -> String {
    let encode = |text| utf8_percent_encode(text, NON_ALPHANUMERIC);
    let others = parameters.iter().filter(|(key, _)| key != list);
    let others: String = others
        .map(|(key, value)| format!("{}={}&", encode(key), encode(value)))
        .collect();
    format!("?{others}{list}={number}#{list}")
}
