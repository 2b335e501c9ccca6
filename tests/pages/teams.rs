//! Searches, and a view for each team.

use crate::site::{assert_says, demo};

const NAMES: &str = "#objects .name";

#[tokio::test]
async fn team_is_found_however_it_is_asked_for_and_narrows_all_of_the_page() {
    let (rig, browser) = demo().await;
    let everyone = browser.read(&rig, "/", "h1").await;
    let objects = browser.read(&rig, "/?q=marts.finance.", NAMES).await;
    assert_says(
        &objects,
        &["MARTS.FINANCE.CLOSE_DAY", "MARTS.FINANCE.LEDGER"],
    );
    for query in [
        "label=team%3Dfinance",
        "q=team:+finance",
        "q=TEAM%3DFinance",
    ] {
        assert_eq!(
            browser.read(&rig, &format!("/?{query}"), NAMES).await,
            objects,
            "{query}"
        );
        assert_eq!(browser.read_here("h1").await, "▲1 warning for team finance");
        assert_eq!(
            browser.evaluate("document.title").await,
            "1 warning for team finance · Frostwatch"
        );
        assert_eq!(
            browser
                .read_here("#incidents h3")
                .await
                .matches("MARTS.FINANCE.REVENUE")
                .count(),
            1
        );
        assert_eq!(browser.texts("#incidents h3").await.len(), 1);
    }
    assert_eq!(browser.read(&rig, "/?q=MARTS.FIN*", NAMES).await, objects);
    assert_eq!(browser.read_here("h1").await, everyone);
    assert_says(
        &browser.read(&rig, "/?q=data-platform", NAMES).await,
        &["STAGING.SHOP.MERGE_REVIEWS"],
    );

    // An incident in another database concerns those whose objects it holds up.
    let incidents = browser
        .read(&rig, "/?database=marts", "#incidents h3")
        .await;
    assert!(
        incidents.contains("STAGING.SHOP.MERGE_ORDERS") && !incidents.contains("RAW.CRM"),
        "{incidents}"
    );
    assert!(
        browser
            .texts(NAMES)
            .await
            .iter()
            .all(|name| name.starts_with("MARTS."))
    );
    assert_eq!(
        browser
            .read(
                &rig,
                "/?owner=ACCOUNTADMIN&kind=task",
                "h1, #incidents h3, #objects .name"
            )
            .await
            .rsplit(" | ")
            .next(),
        Some("STAGING.SANDBOX.TMP_BACKFILL")
    );
    assert_eq!(
        browser.read(&rig, "/?label=team%3Dnobody", "h1").await,
        "?No object is known for team nobody"
    );
}

#[tokio::test]
async fn every_table_is_found_and_counted_once() {
    let (rig, browser) = demo().await;
    for name in [
        "RAW.STORES.FOOTFALL",
        "MARTS.CORE.CUSTOMERS",
        "MARTS.FINANCE.LEDGER",
    ] {
        assert_eq!(
            browser.read(&rig, &format!("/?q={name}"), NAMES).await,
            name
        );
    }
    let listed = browser.read(&rig, "/?objects=1", "#objects h2").await;
    let count = listed.trim_start_matches("Objects (").trim_end_matches(')');
    assert!(
        browser
            .read_here(".heading p")
            .await
            .starts_with(&format!("{count} objects"))
    );
}
