//! The figures, for all nights and by shape and trouble.

use jiff::SignedDuration;

use crate::graph::SHAPES;
use crate::night::Trouble;
use crate::rig::minutes;
use crate::truth::Outcome;

pub struct Night {
    pub shape: &'static str,
    pub trouble: Option<Trouble>,
    pub outcome: Outcome,
    /// How long before the deadline `deadline_at_risk` first showed.
    pub notice: Option<SignedDuration>,
}

fn share(nights: &[&Night], among: fn(Outcome) -> bool, notice: i64) -> String {
    let among = Vec::from_iter(nights.iter().filter(|night| among(night.outcome)));
    let told = among.iter().filter(|it| it.notice >= Some(minutes(notice)));
    let (told, all) = (told.count(), among.len());
    let percent = 100.0 * told as f64 / all.max(1) as f64;
    format!("{told} of {all} ({percent:.1}%)")
}

fn print_row(name: &str, nights: &[Night], is_in: impl Fn(&Night) -> bool) {
    let nights = Vec::from_iter(nights.iter().filter(|night| is_in(night)));
    let cells = [
        share(&nights, |it| it == Outcome::LostEarly, 15),
        share(&nights, |it| it == Outcome::Met, 0),
        share(&nights, |it| it != Outcome::Met, 15),
        share(&nights, |it| it != Outcome::Met, 1),
    ];
    println!("| {name} | {} |", cells.join(" | "));
}

pub fn print(nights: &[Night]) {
    println!(
        "| Nights | Lost 30 minutes ahead, and told 15 ahead | Good, and warned of \
         | Missed, and told 15 ahead | Missed, and told ahead |\n|---|---|---|---|---|"
    );
    print_row("All", nights, |_| true);
    for shape in &SHAPES {
        print_row(shape.name, nights, |night| night.shape == shape.name);
    }
    print_row("No trouble", nights, |night| night.trouble.is_none());
    for trouble in Trouble::ALL {
        print_row(&format!("{trouble:?}"), nights, |night| {
            night.trouble == Some(trouble)
        });
    }
}
