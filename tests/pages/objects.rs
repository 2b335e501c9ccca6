//! What an object's page shows.

use crate::rig::minutes;
use crate::site::{assert_says, demo, object, small, url};

#[tokio::test]
async fn table_shows_its_loads_against_the_band_and_when_the_next_is_due() {
    let (rig, browser) = demo().await;
    let caption = browser
        .read(
            &rig,
            &object("table", "RAW.STORES.STOCK_COUNTS"),
            ".chart p.quiet",
        )
        .await;
    assert_says(
        &caption,
        &["Watched: usually", "The next load is due by 2026-03-03"],
    );
    assert!(browser.texts(".chart .load").await.len() > 20);
    assert_says(&browser.texts(".chart .band").await[0], &["were expected"]);
    assert_says(
        &browser
            .read(&rig, &object("table", "RAW.STORES.RECEIPTS"), ".chart")
            .await,
        &["A load was due by"],
    );
}

#[tokio::test]
async fn new_table_is_said_to_be_learning() {
    let (mut rig, browser) = small().await;
    rig.start().await;
    rig.run_for(minutes(20)).await;
    assert_says(
        &browser
            .read(&rig, &object("table", "D.S.RAW"), ".chart")
            .await,
        &["Still learning"],
    );
}

#[tokio::test]
async fn pipeline_that_branches_is_listed_on_a_phone_and_drawn_on_a_desk() {
    let (rig, browser) = demo().await;
    browser
        .open(&url(&rig, &object("table", "STAGING.SHOP.PAYMENTS")))
        .await;
    assert!(browser.texts(".node").await.len() > 8);
    browser.resize(390, true).await;
    assert_says(
        &browser.texts("#downstream .name").await.join(" "),
        &["MARTS.FINANCE.BOARD_KPIS", "MARTS.FINANCE.LEDGER"],
    );
    let cut_off = "[...document.querySelectorAll('#pipeline *')].filter(it => it.getBoundingClientRect().right > 390).length";
    assert_eq!(browser.evaluate(cut_off).await, 0);
}

#[tokio::test]
async fn prose_has_no_copy_button_and_a_runbook_is_filled_in_and_leads_back() {
    let (rig, browser) = demo().await;
    let late = object("table", "RAW.PARTNERS.FX_RATES");
    assert_says(
        &browser.read(&rig, &late, ".advice").await,
        &["look at the system"],
    );
    assert_eq!(browser.read_here(".finding pre, .finding button").await, "");

    let monitor = object("resource_monitor", "SUPPORT_QUOTA");
    assert_eq!(browser.read(&rig, &monitor, "h1").await, "SUPPORT_QUOTA");
    assert_eq!(browser.read_here(".heading .badge").await, "✕ critical");
    browser
        .read(&rig, &object("task", "STAGING.SHOP.MERGE_ORDERS"), "h1")
        .await;
    browser.click(".finding .meta a").await;
    browser.arrive_at("runbooks/task_suspended").await;
    assert_says(
        &browser.read_here("pre").await,
        &[
            "LIKE 'MERGE_ORDERS'",
            "ALTER TASK STAGING.SHOP.MERGE_ORDERS RESUME;",
        ],
    );
    browser.click("#back").await;
    browser.arrive_at("/object?").await;
    assert_eq!(browser.read_here("h1").await, "STAGING.SHOP.MERGE_ORDERS");
}
