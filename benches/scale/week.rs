//! Whether memory stays flat.

use crate::fleet::Fleet;
use crate::rig::minutes;
use crate::scrapes::{Encoding, page};
use crate::table::{Table, Target, rounded};

/// From this size on, a week of frequent polls would take hours.
const POLLED_HOURLY_FROM: usize = 20_000;

/// The summary of an hourly task takes 28 hours to fill, so day 2 is the first that can be compared.
pub async fn measure(objects: usize, table: &mut Table) {
    eprintln!("Watching {objects} objects for a simulated week");
    let hourly = "state = \"1h\"\nhistory = \"1h\"\ncatalog = \"12h\"";
    let fleet = Fleet::new(
        objects,
        if objects < POLLED_HOURLY_FROM {
            "state = \"5m\""
        } else {
            hourly
        },
    )
    .await;
    let mut peaks = Vec::new();
    for day in 1..=7 {
        for _ in 0..24 {
            page(fleet.rig.daemon().address, Encoding::Plain);
            fleet.rig.run_for(minutes(60)).await;
        }
        peaks.push(fleet.peak_megabytes());
        eprintln!("Day {day}: {} MB", rounded(fleet.peak_megabytes()));
    }
    fleet.assert_all_is_read().await;
    let by_day = format!(
        "{} MB",
        peaks
            .iter()
            .copied()
            .map(rounded)
            .collect::<Vec<_>>()
            .join(", ")
    );
    table.add(
        objects,
        "Peak memory, day 7 ÷ day 2",
        (peaks[6] / peaks[1], "×"),
        Target::AtMost(1.05),
        &by_day,
    );
}
