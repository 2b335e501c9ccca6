//! Getting about: by mouse, by keyboard, without JavaScript and behind a proxy.

use axum::Router;
use axum::extract::Request;
use frostwatch_sim::{Setup, Speed, Stream, Table, Task};
use jiff::SignedDuration;
use serde_json::json;

use crate::browser::{Browser, ENTER, PASTE, TAB};
use crate::rig::{Rig, eventually, minutes, monday};
use crate::site::url;

const HOSTILE: &str = "<script>alert(1)</script>";
const SEARCH: &str = "input[type=search]";
const CAUSES: &str = "#findings h3";
const MERGE_ORDERS: &str =
    "/object?account=prod&kind=task&database=STAGING&schema=SHOP&name=MERGE_ORDERS&pipe=";
const ATTRIBUTION: &str =
    "/object?account=prod&kind=dynamic_table&database=MARTS&schema=MARKETING&name=ATTRIBUTION";

/// The demo's account, with a stream that has a hostile name and a chain of 50 tasks with long ones.
async fn shop() -> Rig {
    let mut setup = Setup::demo(monday());
    let stream = Stream::new(&format!("RAW.ODD.\"{HOSTILE}\""), "SOURCE");
    setup
        .account
        .add_table(Table::new("RAW.ODD.SOURCE").fed_every(minutes(1)));
    setup
        .account
        .add_stream(stream.unconsumed_for(SignedDuration::from_hours(14 * 24 - 1)));
    setup
        .account
        .add_task(Task::new(&format!("RAW.ODD.{}", step(0))).schedule("60 MINUTE"));
    for number in 1..50 {
        setup
            .account
            .add_task(Task::new(&format!("RAW.ODD.{}", step(number))).after(&step(number - 1)));
    }
    setup.config += "\n[thresholds]\nhold = \"0s\"\n";
    let mut rig = Rig::new(setup, Speed::Manual).await;
    rig.start().await;
    rig.run_for(minutes(2)).await;
    rig
}

fn step(number: usize) -> String {
    format!("{}_{number}", "STEP".repeat(20))
}

fn step_path(number: usize) -> String {
    format!(
        "/object?account=prod&kind=task&database=RAW&schema=ODD&name={}",
        step(number)
    )
}

async fn visit(path: &str) -> (Rig, Browser) {
    let (rig, browser) = tokio::join!(shop(), Browser::start());
    browser.open(&url(&rig, path)).await;
    (rig, browser)
}

#[tokio::test]
async fn symptom_unfolds_under_its_cause_and_links_back_to_it() {
    let (_rig, browser) = visit("/").await;
    browser.click("#findings > summary").await;
    let severities = browser.texts("#findings article > .line .badge").await;
    assert!(
        severities.is_sorted_by_key(|badge| badge.ends_with("warning")),
        "{severities:?}"
    );
    assert!(
        severities[0].ends_with("critical")
            && severities[severities.len() - 1].ends_with("warning")
    );
    assert!(
        !browser
            .texts(CAUSES)
            .await
            .contains(&"MARTS.CORE.ORDERS".to_owned())
    );
    assert_eq!(browser.texts(".symptoms .name, #notes h3").await, [""; 0]);

    browser.click("#notes > summary").await;
    assert_ne!(browser.texts("#notes h3").await, [""; 0]);
    let card = "article:has(h3 a[href$=MERGE_ORDERS])";
    browser.click(&format!("{card} summary")).await;
    assert_eq!(
        browser.texts(".symptoms .name").await,
        ["MARTS.CORE.ORDERS"]
    );

    browser.click(&format!("{card} .symptoms a")).await;
    browser.arrive_at("name=ORDERS").await;
    browser.click("#cause a").await;
    browser.arrive_at("name=MERGE_ORDERS").await;
    assert!(
        browser.texts(".finding .message").await[0]
            .contains("Numeric value 'n/a' is not recognized")
    );
    assert_eq!(browser.texts(".chart .bar.critical").await.len(), 3);

    browser.click(".node[href$=ORDERS_STREAM]").await;
    browser.arrive_at("name=ORDERS_STREAM").await;
    assert_eq!(
        browser.texts(".chart h2").await,
        ["Time until it goes stale"]
    );
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn search_filters_and_paging_work_without_javascript() {
    let (rig, browser) = tokio::join!(shop(), Browser::start());
    browser
        .emulate("setScriptExecutionDisabled", json!({"value": true}))
        .await;
    browser.open(&url(&rig, MERGE_ORDERS)).await;
    assert_eq!(browser.texts("button").await, [""; 0], "the script ran");
    browser
        .type_into(SEARCH, &format!("DIVISION zero{ENTER}"))
        .await;
    browser.arrive_at("q=DIVISION").await;
    browser.click("#findings > summary").await;
    assert_eq!(browser.texts(CAUSES).await, ["MARTS.FINANCE.REVENUE"]);

    browser
        .open(&url(&rig, "/?findings=1&q=marts.\"CORE\".orders"))
        .await;
    assert_eq!(browser.texts(CAUSES).await, ["STAGING.SHOP.MERGE_ORDERS"]);
    assert_eq!(
        browser.texts(".symptoms .name").await,
        ["MARTS.CORE.ORDERS"]
    );
    assert!(
        browser
            .texts("#objects .name")
            .await
            .contains(&"MARTS.CORE.ORDERS_BY_DAY".to_owned())
    );

    browser.open(&url(&rig, "/")).await;
    browser.click("#filters summary").await;
    for option in ["prod", "warning", "task"] {
        browser.click(&format!("option[value={option}]")).await;
    }
    browser.click("#filters button").await;
    browser
        .arrive_at("account=prod&severity=warning&kind=task")
        .await;
    browser.click("#findings > summary").await;
    assert_eq!(
        browser.texts(CAUSES).await,
        ["MARTS.MARKETING.EXPORT_AUDIENCES"]
    );

    browser.open(&url(&rig, "/?q=raw.odd.")).await;
    let first = browser.texts("#objects .name").await;
    browser.click("#objects [rel=next]").await;
    browser.arrive_at("objects=2").await;
    let second = browser.texts("#objects .name").await;
    assert!(
        (first.len(), second.len()) == (50, 2) && !first.contains(&second[0]),
        "{first:?} {second:?}"
    );
}

#[tokio::test]
async fn keyboard_reaches_a_hostile_name_which_stays_text() {
    let (_rig, browser) = visit("/").await;
    browser.press(TAB).await;
    assert_eq!(browser.texts(":focus").await, ["Skip to content"]);
    assert_eq!(
        browser
            .evaluate("getComputedStyle(document.activeElement).outlineStyle")
            .await,
        "solid"
    );
    browser.press(ENTER).await;
    assert_eq!(browser.evaluate("document.activeElement.id").await, "main");

    browser.press(&format!("/{HOSTILE}{ENTER}")).await;
    browser.arrive_at("q=%3Cscript").await;
    browser.click("#findings > summary").await;
    let name = format!("RAW.ODD.{HOSTILE}");
    assert_eq!(
        browser.texts("#findings h3, #objects .name").await,
        [name.as_str(); 2]
    );
    assert_eq!(
        browser
            .evaluate("[document.scripts.length, document.forms[0].q.value]")
            .await,
        json!([1, HOSTILE])
    );

    browser.type_into("#findings h3 a", ENTER).await;
    browser.arrive_at("object?").await;
    assert_eq!(browser.texts("h1").await, [name]);
    let tooltip = browser
        .evaluate("document.querySelector('[aria-current] title').textContent")
        .await;
    assert!(tooltip.as_str().unwrap().contains(HOSTILE));
    assert_eq!(browser.evaluate("document.scripts.length").await, 1);
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn copy_button_fills_the_clipboard_with_or_without_its_api() {
    let (_rig, browser) = visit(MERGE_ORDERS).await;
    let copied = async |frame: &str| {
        let button = format!("{frame} button");
        browser.click(&button).await;
        eventually("it is copied", async || {
            browser.texts(&button).await == ["Copied"]
        })
        .await;
        browser.press("/").await;
        browser.type_into(SEARCH, PASTE).await;
        browser
            .evaluate("document.forms[0].q.value")
            .await
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(
        copied(".fix")
            .await
            .ends_with("ALTER TASK STAGING.SHOP.MERGE_ORDERS RESUME;")
    );

    browser
        .evaluate("delete Navigator.prototype.clipboard")
        .await;
    let query_id = ".finding .copyable:not(.fix)";
    assert!(
        copied(query_id)
            .await
            .ends_with(&browser.texts(&format!("{query_id} pre")).await[0])
    );
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn pages_fit_a_phone_in_dark_mode() {
    let (rig, browser) = tokio::join!(shop(), Browser::start());
    browser.resize(340, true).await;
    let dark = json!({"features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.emulate("setEmulatedMedia", dark).await;
    let fan = "/object?account=prod&kind=dynamic_table&database=MARTS&schema=FINANCE&name=REVENUE";
    for path in [
        "/",
        "/?q=odd",
        MERGE_ORDERS,
        ATTRIBUTION,
        fan,
        &step_path(9),
        "/runbooks/",
        "/runbooks/pipe_stopped",
    ] {
        browser.open(&url(&rig, path)).await;
        assert_eq!(
            browser
                .evaluate("document.documentElement.scrollWidth")
                .await,
            340,
            "{path}"
        );
        let brightest =
            "Math.max(...getComputedStyle(document.body).backgroundColor.match(/\\d+/g))";
        assert!(
            browser.evaluate(brightest).await.as_u64().unwrap() < 64,
            "{path}"
        );
    }
    browser.assert_console_is_clean().await;
}

#[tokio::test]
async fn every_link_stays_under_a_path_prefix() {
    let (rig, browser) = tokio::join!(shop(), Browser::start());
    let upstream = url(&rig, "");
    let client = frostwatch_sim::loopback_client()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();
    let forward = async move |request: Request| {
        let answer = client
            .get(format!("{upstream}{}", request.uri()))
            .send()
            .await
            .unwrap();
        (
            answer.status(),
            answer.headers().clone(),
            answer.bytes().await.unwrap(),
        )
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let prefix = format!("http://{}/ops/frost", listener.local_addr().unwrap());
    let proxy = Router::new().nest_service("/ops/frost", Router::new().fallback(forward));
    tokio::spawn(axum::serve(listener, proxy).into_future());

    let strays = format!(
        "[...document.querySelectorAll('[href], [src], [action]')]
            .map(it => it.getAttribute('href') ?? it.getAttribute('src') ?? it.getAttribute('action'))
            .filter(link => !new URL(link, location).href.startsWith('{prefix}/'))"
    );
    for path in [
        "/",
        "/?objects=1",
        MERGE_ORDERS,
        "/object?kind=account",
        "/runbooks/task_stuck",
        "/runbooks",
    ] {
        browser.open(&format!("{prefix}{path}")).await;
        assert_eq!(browser.evaluate(&strays).await, json!([]), "{path}");
    }
    browser.click("main a[href=frostwatch_down]").await;
    browser
        .arrive_at("/ops/frost/runbooks/frostwatch_down")
        .await;
    assert_eq!(browser.texts("h1").await, ["frostwatch_down"]);
    browser.assert_console_is_clean().await;

    browser.open(&format!("{prefix}/no/such/page")).await;
    assert_eq!(
        browser
            .evaluate("document.querySelector('.brand').href")
            .await,
        format!("{prefix}/")
    );
}

#[tokio::test]
async fn long_pipeline_is_cut_to_the_nearest_nodes() {
    let page = shop().await.daemon().get(&step_path(0)).await;
    assert_eq!(page.matches("class=\"node ").count(), 36);
    assert!(page.contains("Left out: 14 more") && page.contains(&step(49)));
}

#[tokio::test]
async fn failing_collector_shows_its_error_and_a_banner() {
    let rig = shop().await;
    assert!(!rig.daemon().get("/").await.contains("are frozen"));
    rig.sim.faults(|faults| faults.refuse("SHOW TASKS"));
    rig.run_for(minutes(2)).await;
    let status = rig.daemon().status().await;
    let error = status["collectors"]
        .as_array()
        .unwrap()
        .iter()
        .find_map(|it| it["error"].as_str())
        .unwrap();
    let page = rig.daemon().get("/").await;
    assert!(page.contains("Findings in prod are frozen"));
    assert!(
        page.contains(error.split(['\'', '"']).next().unwrap()),
        "{error}"
    );
    assert!(
        rig.daemon()
            .get(&step_path(1))
            .await
            .contains("its health is not known")
    );
}

#[tokio::test]
async fn mistaken_address_is_explained() {
    let rig = shop().await;
    let long = format!("/?q={}", "a".repeat(1001));
    for (path, status, words) in [
        (
            "/object?account=prod&kind=task&database=A&schema=B&name=%3Ci%3E",
            404,
            "dropped or renamed",
        ),
        (
            "/object?account=other&kind=task&name=T",
            404,
            "no account of that name",
        ),
        ("/incident?account=prod&id=%3Ci%3E", 404, "kept for 90 days"),
        ("/incident", 400, "names no incident"),
        ("/?label=%3Ci%3E", 400, "team=growth"),
        ("/object", 400, "no kind"),
        ("/?account=other", 404, "no account other"),
        (
            "/?severity=%3Ci%3E",
            400,
            "not one of info, warning, critical",
        ),
        (&long, 400, "1000 characters"),
        ("/runbooks/nothing", 404, "No such runbook"),
        (
            "/?objects=18446744073709551615&findings=-1",
            200,
            "Previous",
        ),
    ] {
        let answer = rig.daemon().response(path).await;
        assert_eq!(answer.status(), status, "{path}");
        assert!(
            answer.headers()["content-security-policy"]
                .to_str()
                .unwrap()
                .starts_with("default-src 'none'")
        );
        assert_eq!(answer.headers()["x-content-type-options"], "nosniff");
        let page = answer.text().await.unwrap();
        assert!(
            page.contains(words) && !page.contains("<i>"),
            "{path}: {page}"
        );
    }
}
