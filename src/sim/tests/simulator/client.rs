//! A bare client of the SQL API.

use std::io::Read;

use frostwatch_sim::{Account, Options, Simulator, Speed};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub struct Client {
    pub sim: Simulator,
    pub http: reqwest::Client,
}

impl Client {
    pub async fn of(account: Account) -> Self {
        Self::with(
            account,
            Options {
                speed: Speed::Manual,
                ..Options::default()
            },
        )
        .await
    }

    pub async fn with(account: Account, options: Options) -> Self {
        let http = frostwatch_sim::loopback_client().build().unwrap();
        Self {
            sim: Simulator::start(account, options).await.unwrap(),
            http,
        }
    }

    pub fn anonymous(&self, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, self.sim.url() + path)
            .header("user-agent", "test/1")
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.anonymous(method, path).bearer_auth("any")
    }

    pub async fn submit(&self, query: &str, body: Value) -> (u16, Value) {
        send(
            self.request(Method::POST, &format!("/api/v2/statements{query}"))
                .json(&body),
        )
        .await
    }

    pub async fn run(&self, sql: &str) -> (u16, Value) {
        self.submit("", tagged(sql)).await
    }

    /// The code of a statement that must fail.
    pub async fn error(&self, sql: &str) -> String {
        let (status, body) = self.run(sql).await;
        assert_eq!(status, 422, "{sql}");
        body["code"].as_str().unwrap().to_owned()
    }

    /// Every row of every partition, by column name.
    pub async fn rows(&self, sql: &str) -> Vec<Value> {
        let (status, first) = self.run(sql).await;
        assert_eq!(status, 200, "{sql}: {first}");
        let metadata = &first["resultSetMetaData"];
        let mut rows = first["data"].as_array().unwrap().clone();
        for partition in 1..metadata["partitionInfo"].as_array().unwrap().len() {
            let path = format!(
                "{}?partition={partition}",
                first["statementStatusUrl"].as_str().unwrap()
            );
            let zipped = self
                .request(Method::GET, &path)
                .send()
                .await
                .unwrap()
                .bytes()
                .await
                .unwrap();
            let mut text = String::new();
            flate2::read::GzDecoder::new(&zipped[..])
                .read_to_string(&mut text)
                .unwrap();
            rows.append(
                serde_json::from_str::<Value>(&text).unwrap()["data"]
                    .as_array_mut()
                    .unwrap(),
            );
        }
        assert_eq!(metadata["numRows"], rows.len());
        let names = || {
            metadata["rowType"]
                .as_array()
                .unwrap()
                .iter()
                .map(|column| column["name"].as_str().unwrap())
        };
        rows.into_iter()
            .map(|row| {
                names()
                    .zip(row.as_array().unwrap().iter().cloned())
                    .collect()
            })
            .collect()
    }

    pub async fn column(&self, sql: &str, name: &str) -> Vec<String> {
        self.rows(sql)
            .await
            .iter()
            .map(|row| row[name].as_str().unwrap_or("null").to_owned())
            .collect()
    }
}

pub fn tagged(sql: &str) -> Value {
    json!({"statement": sql, "parameters": {"query_tag": "frostwatch test"}})
}

/// A body that is not JSON reads as null.
pub async fn send(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (
        response.status().as_u16(),
        response.json().await.unwrap_or_default(),
    )
}

pub fn history(function: &str, arguments: &str) -> String {
    format!("SELECT * FROM TABLE(\"SNOWFLAKE\".INFORMATION_SCHEMA.{function}({arguments}))")
}

pub fn time(time: jiff::Timestamp) -> String {
    format!("TO_TIMESTAMP_LTZ({}, 3)", time.as_millisecond())
}
