use std::sync::{Arc, Mutex};

use frostwatch_sim::{Options, Simulator, Speed};
use jiff::Timestamp;

use crate::client::{Client, send};
use crate::{account, minutes, start};

fn wait(client: &Client, until: Timestamp) -> impl Future<Output = Timestamp> + use<> {
    let request = client.http.get(format!(
        "{}/sim/clock?until={}",
        client.sim.url(),
        until.as_millisecond()
    ));
    async move { Timestamp::from_millisecond(send(request).await.1["now"].as_i64().unwrap()).unwrap() }
}

#[tokio::test]
async fn a_manual_clock_moves_in_lockstep_with_its_client() {
    let client = Client::of(account()).await;
    let waits: Vec<_> = (1..10)
        .map(|step| wait(&client, start() + minutes(2 * step)))
        .collect();
    let woken = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&woken);
    tokio::spawn(async move {
        for wait in waits {
            let now = wait.await;
            log.lock().unwrap().push(now);
        }
    });
    client.sim.run_until(start() + minutes(5)).await;
    assert_eq!(
        *woken.lock().unwrap(),
        [start() + minutes(2), start() + minutes(4)]
    );
    assert_eq!(
        (client.sim.now(), client.sim.settled().await),
        (start() + minutes(5), start() + minutes(6))
    );
}

#[tokio::test]
async fn the_wait_of_a_client_that_has_gone_is_forgotten() {
    let client = Client::of(account()).await;
    let doomed = tokio::spawn(wait(&client, start() + minutes(1)));
    assert_eq!(client.sim.settled().await, start() + minutes(1));
    doomed.abort();
    tokio::spawn(wait(&client, start() + minutes(9)));
    while client.sim.settled().await == start() + minutes(1) {
        tokio::task::yield_now().await;
    }
    assert_eq!(client.sim.settled().await, start() + minutes(9));
}

#[tokio::test]
async fn a_fast_clock_runs_by_itself() {
    let client = Client::with(
        account(),
        Options {
            speed: Speed::Times(100_000.0),
            ..Options::default()
        },
    )
    .await;
    assert!(wait(&client, start() + minutes(60)).await >= start() + minutes(60));
    assert!(
        Simulator::start(
            account(),
            Options {
                speed: Speed::Times(f64::NAN),
                ..Options::default()
            }
        )
        .await
        .is_err()
    );
}

#[tokio::test]
async fn dropping_the_simulator_releases_its_clients() {
    let client = Client::of(account()).await;
    let waiting = tokio::spawn(wait(&client, start() + minutes(1)));
    client.sim.settled().await;
    drop(client);
    assert_eq!(waiting.await.unwrap(), start());
}
