//! What the pages say of the data: whether it is current, who waits for it, and whether it will be on time.

use crate::site::{assert_says, demo, object};

#[tokio::test]
async fn table_says_whether_it_is_current_and_nothing_held_up_is_healthy() {
    let (rig, browser) = demo().await;
    let current = object("table", "STAGING.SHOP.PAYMENTS");
    assert_says(
        &browser.read(&rig, &current, "#data").await,
        &["This data is current: it is as of", "more is expected at"],
    );
    let starved = object("dynamic_table", "MARTS.CORE.ORDERS_BY_DAY");
    assert_says(
        &browser.read(&rig, &starved, "#data").await,
        &[
            "This data is not current",
            "The team data-platform must act",
            "MERGE_ORDERS is suspended",
        ],
    );
    for path in [starved, object("warehouse", "SUPPORT_WH")] {
        let mark = browser.read(&rig, &path, ".heading .badge").await;
        assert!(!mark.contains("healthy"), "{path}: {mark}");
    }
}

#[tokio::test]
async fn deadline_at_risk_names_its_step_and_a_task_shows_what_is_usual() {
    let (rig, browser) = demo().await;
    assert_says(
        &browser
            .read(&rig, "/?q=REORDERS", "#incidents article")
            .await,
        &[
            "will not be loaded by its deadline",
            "FORECAST_DEMAND has been running since",
        ],
    );
    let task = object("task", "MARTS.PLANNING.FORECAST_DEMAND");
    assert_says(
        &browser.read(&rig, &task, ".chart").await,
        &["A good run usually takes 2"],
    );
    assert!(browser.texts(".chart .value").await.len() >= 5);
}

#[tokio::test]
async fn filters_can_be_repeated_and_follow_the_reader() {
    let (rig, browser) = demo().await;
    let both = "/?label=team%3Dfinance&label=team%3Dmarketing";
    let names = browser.read(&rig, both, "#objects .name").await;
    assert_says(&names, &["MARTS.FINANCE.LEDGER", "MARTS.MARKETING.FUNNEL"]);
    let headline = browser.read_here("h1").await;
    browser.click("#incidents h3 a").await;
    browser.arrive_at("incident?").await;
    browser.click("#cause a.name").await;
    browser.arrive_at("object?").await;
    browser.click("nav a").await;
    browser.arrive_at("closed=1").await;
    assert_eq!(browser.read_here("h1").await, headline);
}
