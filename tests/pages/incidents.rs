//! An incident's page, from the notification to the post-mortem.

use frostwatch_sim::Size;
use reqwest::Url;
use serde_json::json;

use crate::pager::Pager;
use crate::rig::{eventually, minutes};
use crate::site::{assert_says, demo, object, small};

const ERROR: &str = "Numeric value 'n/a' is not recognized";

#[tokio::test]
async fn link_in_a_notification_leads_to_the_incident_and_on_to_its_silence() {
    let ((mut rig, browser), pager) = tokio::join!(small(), Pager::start());
    rig.tables += &format!("[alertmanager]\nurls = [\"http://{}\"]\n", pager.address);
    rig.start().await;
    rig.run_for(minutes(2)).await;
    rig.sim
        .with(|account| _ = account.add_warehouse("ETL", Size::Small, 60));
    rig.run_for(minutes(6)).await;
    rig.sim
        .with(|account| _ = account.fail_task("D.S.LOAD_EU", ERROR));
    rig.run_for(minutes(12)).await;
    let critical = || {
        pager
            .alerts()
            .into_iter()
            .find(|alert| alert["labels"]["severity"] == "critical")
    };
    eventually("a notification comes", async || critical().is_some()).await;
    let alert = critical().unwrap();

    browser.open(alert["generatorURL"].as_str().unwrap()).await;
    assert_says(&browser.read_here("h1").await, &["D.S.LOAD_EU"]);
    assert_says(
        &browser.read_here("#cause").await,
        &[ERROR, "ALTER TASK D.S.LOAD_EU RESUME;"],
    );
    assert_says(&browser.read_here("#changes").await, &["ETL", "Small"]);
    assert_says(&browser.read_here("#events").await, &["LOAD_EU"]);

    let silence = browser
        .evaluate("document.querySelector('.silence').href")
        .await;
    let form = format!("http://{}/#/silences/new?", pager.address);
    assert!(silence.as_str().unwrap().starts_with(&form), "{silence}");
    // Alertmanager reads the same matchers in its API as in its form.
    let matching = silence
        .as_str()
        .unwrap()
        .replace("#/silences/new", "api/v2/alerts");
    let (_, filter) = Url::parse(&matching)
        .unwrap()
        .query_pairs()
        .into_owned()
        .next()
        .unwrap();
    let filters: Vec<_> = filter
        .trim_matches(['{', '}'])
        .split(", ")
        .map(|it| ("filter", it))
        .collect();
    let request = frostwatch_sim::loopback_client()
        .build()
        .unwrap()
        .get(matching.split('?').next().unwrap());
    let matched: Vec<serde_json::Value> = request
        .query(&filters)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(matched.iter().map(|it| &it["labels"])),
        [&alert["labels"]]
    );
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn incident_names_every_cause_waits_for_a_good_run_and_stays_once_closed() {
    let (mut rig, browser) = small().await;
    rig.start().await;
    rig.sim.with(|account| {
        _ = account
            .fail_task("D.S.LOAD_EU", ERROR)
            .suspend_task("D.S.LOAD_US")
    });
    rig.run_for(minutes(50)).await;
    let table = object("table", "D.S.ORDERS");
    assert_says(
        &browser.read(&rig, &table, "#causes .name").await,
        &["D.S.LOAD_EU", "D.S.LOAD_US"],
    );
    browser.click("#incidents a").await;
    browser.arrive_at("incident?").await;
    assert_says(
        &browser.read_here("h1, #held").await,
        &["LOAD_EU", "LOAD_US", "D.S.ORDERS", "team: growth"],
    );
    assert_says(
        &browser.read_here(".matchers pre").await,
        &["{account=\"prod\", severity=\"critical\", kind=\"task\""],
    );
    let incident = browser
        .evaluate("location.pathname + location.search")
        .await;
    let incident = incident.as_str().unwrap();

    rig.sim.with(|account| {
        _ = account
            .repair_task("D.S.LOAD_EU")
            .resume_task("D.S.LOAD_EU")
            .resume_task("D.S.LOAD_US")
    });
    rig.run_for(minutes(1)).await;
    assert_says(
        &browser.read(&rig, incident, "#cause").await,
        &["It has been resumed or changed, but has had no good run"],
    );
    browser.click("#cause a.name").await;
    browser.arrive_at("object?").await;
    assert_eq!(
        browser.read_here(".finding h2").await,
        "This task has not been seen to work since it failed"
    );
    assert_says(&browser.read_here("dd").await, &["started"]);

    rig.run_for(minutes(40)).await;
    rig.start().await;
    assert_eq!(
        browser.read(&rig, "/", "h1, #incidents h3").await,
        "✓Nothing needs attention"
    );
    assert_says(
        &browser.read_here("#closed").await,
        &["LOAD_EU", "LOAD_US", "lasted"],
    );
    assert_says(
        &browser.read(&rig, incident, ".heading, #held").await,
        &["closed", "D.S.ORDERS"],
    );
    assert_says(&browser.read_here("#events").await, &["suspended"]);
    assert_eq!(browser.texts(".silence, .matchers").await, [""; 0]);
    assert_says(
        &browser.read(&rig, &table, "#incidents").await,
        &["closed", "lasted"],
    );
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn every_incident_and_runbook_of_the_demo_fits_and_leads_back() {
    let (rig, browser) = demo().await;
    assert_says(
        &browser.read(&rig, "/", "#incidents h3").await,
        &["SUPPORT_QUOTA", "MERGE_ORDERS"],
    );
    let links = "[...document.querySelectorAll('#incidents h3 a')].map(it => [it.getAttribute('href'), it.textContent])";
    let links: Vec<(String, String)> =
        serde_json::from_value(browser.evaluate(links).await).unwrap();
    assert_eq!(
        json!(links.len()),
        json!(
            rig.daemon().status().await["incidents"]
                .as_array()
                .unwrap()
                .len()
        )
    );
    for (href, summary) in links {
        assert_eq!(browser.read(&rig, &format!("/{href}"), "h1").await, summary);
        browser.click("#runbook").await;
        browser.arrive_at("runbooks/").await;
        let sql = browser.read_here("pre").await;
        assert!(
            !sql.contains("<name>") && !sql.contains("<database>"),
            "{summary}: {sql}"
        );
        browser.click("#back").await;
        browser.arrive_at(&href).await;
    }
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn simulator_takes_every_fix_of_the_demo() {
    let (rig, _) = demo().await;
    let status = rig.daemon().status().await;
    let all = ["incidents", "findings"]
        .into_iter()
        .flat_map(|list| status[list].as_array().unwrap());
    let scripts = all
        .map(|it| it["fix"].as_str().unwrap())
        .filter(|fix| fix.ends_with(';'));
    let client = frostwatch_sim::loopback_client().build().unwrap();
    for script in scripts {
        let request = client.post(format!("{}/sim/sql", rig.sim.url()));
        let answer = request
            .body(script.replace("<more than now>", "3"))
            .send()
            .await
            .unwrap();
        assert_eq!(
            answer.status(),
            200,
            "{script}: {}",
            answer.text().await.unwrap()
        );
    }
    let repaired = [
        "SUPPORT_QUOTA",
        "FILL_BACKLOG task_suspended",
        "MERGE_ORDERS task_suspended",
        "CONTACTS_EXPORT_STREAM",
        "ORDERS_COPY_STREAM",
    ];
    let before = rig.daemon().findings().await;
    rig.run_for(minutes(40)).await;
    let after = rig.daemon().findings().await;
    let page = rig.daemon().get("/?objects=1").await;
    assert!(
        !page.contains("are frozen") && !page.contains("badge unknown"),
        "{page}"
    );
    for name in repaired {
        let has = |findings: &[String]| findings.iter().any(|finding| finding.starts_with(name));
        assert_eq!(
            (has(&before), has(&after)),
            (true, false),
            "{name}: {before:?} {after:?}"
        );
    }
}

#[tokio::test]
async fn silence_link_leads_where_people_reach_alertmanager_and_holds_no_password() {
    let (mut rig, browser) = small().await;
    rig.top += "alertmanager_url = \"https://oncall:hunter2@alerts.example.com/am/\"\n";
    rig.start().await;
    rig.sim
        .with(|account| _ = account.fail_task("D.S.LOAD_EU", ERROR));
    rig.run_for(minutes(12)).await;
    browser.read(&rig, "/", "h1").await;
    browser.click("#incidents h3 a").await;
    browser.arrive_at("incident?").await;
    let link = browser
        .evaluate("document.querySelector('.silence').href")
        .await;
    assert!(
        link.as_str()
            .unwrap()
            .starts_with("https://alerts.example.com/am/#/silences/new?filter=%7B"),
        "{link}"
    );
}

#[tokio::test]
async fn button_dismisses_an_incident_and_takes_that_back() {
    let (mut rig, browser) = small().await;
    rig.start().await;
    rig.sim
        .with(|account| _ = account.fail_task("D.S.LOAD_EU", ERROR));
    rig.run_for(minutes(20)).await;
    let id = rig.daemon().status().await["incidents"][0]["id"].clone();
    let page = format!("/incident?id={}", id.as_str().unwrap());
    browser.read(&rig, &page, "#dismiss").await;
    let shows = async |heading: &str| {
        crate::rig::eventually(heading, async || {
            browser.texts("#dismiss h2").await == [heading]
        })
        .await;
        rig.daemon().sum("frostwatch_incident").await
    };

    browser
        .type_into("#dismiss [name=reason]", "It is <retired>")
        .await;
    browser.click("#dismiss button").await;
    assert_eq!(shows("It is dismissed").await, 0.0);
    assert_says(&browser.read_here("#events").await, &["It is <retired>"]);
    browser.click("#dismiss button").await;
    assert!(shows("Is this expected?").await > 0.0);
    browser.assert_console_is_clean().await;
}
