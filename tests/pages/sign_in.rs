//! `frostwatch try`, from the sign-in to the pages.

use frostwatch_sim::Speed;
use jiff::Timestamp;

use crate::browser::Browser;
use crate::person::Attended;
use crate::rig::{Rig, eventually, minutes};
use crate::site::small_account;

#[tokio::test]
async fn person_who_first_denies_and_then_allows_gets_to_last_weeks_incident() {
    let now = Timestamp::now();
    let mut account = small_account(now - minutes(180));
    account
        .fail_task("D.S.LOAD_EU", "Division by zero")
        .advance_to(now - minutes(120))
        .repair_task("D.S.LOAD_EU")
        .resume_task("D.S.LOAD_EU")
        .advance_to(now);
    let (rig, browser) = tokio::join!(Rig::of(account, Speed::default()), Browser::start());
    let flags = ["--warehouse", "frostwatch_wh", "--listen", "127.0.0.1:0"];

    let mut denied = Attended::try_it(&rig, &flags);
    browser.open(&denied.address_on("stderr").await).await;
    browser.click("#deny").await;
    browser.arrive_at("error=access_denied").await;
    assert!(browser.texts("p").await[0].contains("refused the sign-in"));
    assert_eq!(denied.exit_code().await, Some(3));

    let mut allowed = Attended::try_it(&rig, &flags);
    browser.open(&allowed.address_on("stderr").await).await;
    browser.click("#allow").await;
    browser.arrive_at("?code=").await;
    assert!(browser.texts("p").await[0].contains("go back to your terminal"));
    let pages = allowed.address_on("stdout").await;
    let report = allowed.printed("stdout");
    for text in [
        "Snowflake said: Division by zero",
        "1 incident came and went",
        "frostwatch init",
    ] {
        assert!(report.contains(text), "{text} is not in {report}");
    }

    let history_reads = || {
        rig.sim
            .with(|account| account.traffic().count("TASK_HISTORY"))
    };
    eventually("the pages have had a poll of their own", async || {
        browser.open(&pages).await;
        !browser.texts("main").await[0].contains("first poll has not ended")
    })
    .await;
    assert_eq!(history_reads(), 1);
    browser.click("#closed a").await;
    browser.arrive_at("/incident?").await;
    assert!(
        browser
            .texts(".meta span")
            .await
            .contains(&"replayed".to_owned())
    );
    browser.assert_console_is_clean().await;
    allowed.interrupt();
    assert_eq!(allowed.exit_code().await, Some(0));
}
