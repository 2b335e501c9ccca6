//! The answers that a poll got, and what a bare parse of them costs.

use std::hint::black_box;
use std::io::Read;
use std::time::Duration;

use flate2::read::GzDecoder;
use frostwatch_sim::Traffic;
use reqwest::RequestBuilder;
use serde_json::{Value, json};

use crate::process::cpu_of_this_thread;
use crate::rig::TOKEN;

/// Sends the statements again, and gives every partition unzipped. The clock must not have moved.
pub async fn fetch(simulator: &str, traffic: &Traffic) -> Vec<String> {
    assert_eq!(
        traffic.recent.len() as u64,
        traffic.total(),
        "the simulator has forgotten some statements"
    );
    let http = frostwatch_sim::loopback_client()
        .user_agent("benchmark")
        .build()
        .expect("a client");
    let (url, mut answers) = (format!("{simulator}/api/v2/statements"), Vec::new());
    for statement in &traffic.recent {
        let first = send(http.post(&url).json(&json!({"statement": statement}))).await;
        let envelope: Value = serde_json::from_str(&first).expect("JSON");
        let handle = envelope["statementHandle"].as_str().expect("a handle");
        answers.push(first);
        for index in 1..envelope["resultSetMetaData"]["partitionInfo"]
            .as_array()
            .expect("partitions")
            .len()
        {
            answers.push(send(http.get(format!("{url}/{handle}?partition={index}"))).await);
        }
    }
    answers
}

async fn send(request: RequestBuilder) -> String {
    let request = request
        .bearer_auth(TOKEN)
        .header("accept", "application/json");
    let request = request.header(
        "x-snowflake-authorization-token-type",
        "PROGRAMMATIC_ACCESS_TOKEN",
    );
    let response = request
        .send()
        .await
        .and_then(|response| response.error_for_status())
        .expect("an answer");
    let is_zipped = response.headers().contains_key("content-encoding");
    let (body, mut text) = (response.bytes().await.expect("a body"), String::new());
    if is_zipped {
        GzDecoder::new(&*body).read_to_string(&mut text)
    } else {
        (&*body).read_to_string(&mut text)
    }
    .expect("text");
    text
}

/// The CPU to parse each answer into a `Value`, and to drop that.
pub fn parse(answers: &[String]) -> Duration {
    let parse = || {
        let before = cpu_of_this_thread();
        for answer in answers {
            black_box(serde_json::from_str::<Value>(answer).expect("JSON"));
        }
        cpu_of_this_thread() - before
    };
    // Another thread has another heap. This one's is so full of the simulator's holes that it slows the parse.
    std::thread::scope(|scope| scope.spawn(parse).join().expect("no panic"))
}
