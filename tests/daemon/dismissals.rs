//! A person says that an incident is expected.

use frostwatch_sim::Speed;
use serde_json::{Value, json};

use crate::accounts::{ERROR, LOAD, pipeline};
use crate::rig::{Rig, frostwatch, minutes, monday};

async fn with_incident() -> (Rig, String) {
    let mut rig = Rig::of(pipeline(monday(), "1 MINUTE"), Speed::Manual).await;
    rig.sim.with(|account| _ = account.fail_task(LOAD, ERROR));
    rig.sim.advance_to(monday() + minutes(30));
    rig.start().await;
    rig.run_for(minutes(2)).await;
    let id = latest(&rig).await["id"].as_str().expect("an id").to_owned();
    (rig, id)
}

async fn latest(rig: &Rig) -> Value {
    let record = rig.daemon().get("/api/v1/incidents?state=all").await;
    serde_json::from_str::<Value>(&record).expect("an answer")["incidents"][0].clone()
}

async fn dismiss(rig: &Rig, arguments: &[&str]) -> Option<i32> {
    let mut command = frostwatch();
    command.arg("dismiss").args(arguments).arg("--url");
    command.arg(format!("http://{}", rig.daemon().address));
    let output = tokio::task::spawn_blocking(move || command.output()).await;
    output.expect("no panic").expect("it runs").status.code()
}

#[tokio::test]
async fn dismissal_outlasts_a_restart_and_can_be_undone() {
    let (mut rig, id) = with_incident().await;
    assert_eq!(
        dismiss(&rig, &["no-such-id", "--reason", "x"]).await,
        Some(3)
    );
    assert_eq!(
        dismiss(&rig, &[&id, "--reason", "It is retired"]).await,
        Some(0)
    );
    rig.start().await;
    rig.run_for(minutes(20)).await;
    let incident = latest(&rig).await;
    assert_eq!(incident["outcome"], "dismissed");
    assert!(incident["events"].to_string().contains("It is retired"));
    assert_eq!(rig.daemon().sum("frostwatch_incident").await, 0.0);

    assert_eq!(dismiss(&rig, &[&id, "--undo"]).await, Some(0));
    assert_eq!(rig.daemon().sum("frostwatch_incident").await, 1.0);
    assert_eq!(latest(&rig).await["id"], id);
}

#[tokio::test]
async fn request_from_another_site_or_through_a_proxy_is_refused() {
    let (rig, id) = with_incident().await;
    let url = format!("http://{}/api/v1/dismiss", rig.daemon().address);
    for (header, value) in [
        ("origin", "https://elsewhere.example"),
        ("x-forwarded-for", "192.0.2.1"),
    ] {
        let request = rig.daemon().http.post(&url).header(header, value);
        let response = request.json(&json!({"id": id, "reason": "x"})).send().await;
        assert_eq!(response.unwrap().status(), 403, "{header}");
    }
    assert_eq!(latest(&rig).await["state"], "open");
}
