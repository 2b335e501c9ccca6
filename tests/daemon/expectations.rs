//! What the configuration says of objects: whose they are, and what is expected of them until when.

use frostwatch_sim::Speed;

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, minutes, monday};

const TEAM_TAG: &str = "[accounts.prod.tags]\nteam = \"GOVERNANCE.TAGS.TEAM\"\n";

async fn failing(tables: &str) -> Rig {
    let mut rig = Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.sim.advance_to(monday() + minutes(30));
    rig.tables = tables.to_owned();
    rig
}

/// `severity team` for each alert.
async fn alerts(rig: &Rig) -> Vec<String> {
    let series = rig.daemon().series("frostwatch_incident").await.into_iter();
    series
        .map(|(labels, _)| {
            format!(
                "{} {}",
                labels["severity"],
                labels.get("team").map_or("-", |it| it)
            )
        })
        .collect()
}

#[tokio::test]
async fn first_alert_has_the_nearest_tag_and_a_restart_keeps_it() {
    let mut rig = failing(TEAM_TAG).await;
    rig.sim.with(|account| {
        account.set_tag("GOVERNANCE.TAGS.TEAM", "D", "platform");
        account.set_tag("GOVERNANCE.TAGS.TEAM", "D.S", "finance");
    });
    for _ in 0..2 {
        rig.start().await;
        rig.run_for(minutes(2)).await;
        assert_eq!(alerts(&rig).await, ["critical finance"]);
    }
    rig.assert_no_offences();
}

#[tokio::test]
async fn tag_that_cannot_be_read_delays_nothing_and_doctor_names_it() {
    let typo = "[[objects]]\nmatch = \"D.TYPO.*\"\nignore = true\n";
    let mut rig = failing(&format!("{TEAM_TAG}{typo}")).await;
    rig.start().await;
    rig.run_for(minutes(1)).await;
    assert_eq!(alerts(&rig).await, ["critical -"]);
    let doctor = String::from_utf8(rig.command(&["doctor"]).await.stdout).unwrap();
    for words in [
        "GOVERNANCE.TAGS.TEAM cannot be read",
        "D.TYPO.* matches nothing",
    ] {
        assert!(doctor.contains(words), "{doctor}");
    }
}

#[tokio::test]
async fn entry_ends_with_its_last_day_in_the_zone() {
    let tokyo = monday().in_tz("Asia/Tokyo").unwrap();
    let entry = format!(
        "[[objects]]\nmatch = \"*\"\nmax_severity = \"info\"\nuntil = {}\n",
        tokyo.date()
    );
    let mut rig = failing(&entry).await;
    rig.top += "timezone = \"Asia/Tokyo\"\n";
    rig.start().await;
    let midnight = tokyo.end_of_day().unwrap().timestamp();
    rig.run_for(
        midnight
            .duration_since(rig.sim.now())
            .round(jiff::Unit::Minute)
            .unwrap()
            - minutes(2),
    )
    .await;
    assert_eq!(alerts(&rig).await, [""; 0]);
    rig.run_for(minutes(4)).await;
    assert_eq!(alerts(&rig).await, ["critical -"]);
    assert!(rig.daemon().get("/api/v1/incidents").await.contains(" JST"));
}

#[tokio::test]
async fn broad_ignore_leaves_a_check_that_names_its_table() {
    let check = "[[freshness]]\ntable = \"D.S.NOWHERE\"\ncolumn = \"AT\"\nerror_after = \"1h\"\n";
    let ignoring =
        |pattern: &str| format!("{check}[[objects]]\nmatch = \"{pattern}\"\nignore = true\n");
    for (pattern, is_checked) in [("D.*", true), ("D.S.NOWHERE", false)] {
        let (_, document) = failing(&ignoring(pattern)).await.check().await;
        assert_eq!(
            document["findings"].to_string().contains("NOWHERE"),
            is_checked,
            "{pattern}"
        );
    }
}
