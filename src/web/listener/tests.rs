use std::net::SocketAddr;
use std::process::Command;

use axum::body::Body;
use axum::routing::get;
use bytes::Bytes;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::*;

const SHORT: Duration = Duration::from_millis(200);
const HOUR: Duration = Duration::from_secs(3600);
/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(20);
const LAX: Limits = Limits {
    head: HOUR,
    stall: HOUR,
    idle: HOUR,
    connections: 100,
};

async fn start(routes: Router, tls: Option<Tls>, limits: Limits) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(
        listener,
        routes.route("/", get(async || "hello")),
        tls,
        limits,
    ));
    address
}

async fn client(limits: Limits) -> TcpStream {
    TcpStream::connect(start(Router::new(), None, limits).await)
        .await
        .unwrap()
}

async fn ask(stream: &mut TcpStream) {
    stream
        .write_all(b"GET / HTTP/1.1\r\nhost: test\r\n\r\n")
        .await
        .unwrap();
    let mut answer = Vec::new();
    while !answer.ends_with(b"hello") {
        assert!(
            timeout(PATIENCE, stream.read_buf(&mut answer))
                .await
                .unwrap()
                .unwrap()
                > 0,
            "it was closed"
        );
    }
}

async fn until_closed(stream: &mut TcpStream) -> String {
    let mut rest = Vec::new();
    _ = timeout(PATIENCE, stream.read_to_end(&mut rest))
        .await
        .expect("it stays open");
    String::from_utf8_lossy(&rest).into_owned()
}

#[tokio::test]
async fn silent_client_is_closed() {
    assert_eq!(
        until_closed(&mut client(Limits { head: SHORT, ..LAX }).await).await,
        ""
    );
}

#[tokio::test]
async fn unfinished_handshake_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out cert";
    assert!(
        Command::new("openssl")
            .args(arguments.split(' '))
            .current_dir(&folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let tls = Tls::open(&folder.path().join("cert"), &folder.path().join("key")).unwrap();
    let address = start(Router::new(), Some(tls), Limits { head: SHORT, ..LAX }).await;
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&[0x16, 3, 1]).await.unwrap();
    assert_eq!(until_closed(&mut stream).await, "");
}

#[tokio::test]
async fn trickled_headers_gain_no_time() {
    let mut stream = client(Limits { head: SHORT, ..LAX }).await;
    ask(&mut stream).await;
    stream.write_all(b"GET / HTTP/1.1\r\nslow: ").await.unwrap();
    let trickle = async {
        while stream.write_all(b"a").await.is_ok() {
            sleep(SHORT / 10).await;
        }
    };
    timeout(PATIENCE, trickle).await.expect("it stays open");
}

#[tokio::test]
async fn connection_is_kept_between_requests_until_it_has_idled() {
    let mut kept = client(Limits {
        head: SHORT,
        stall: SHORT,
        ..LAX
    })
    .await;
    ask(&mut kept).await;
    sleep(SHORT * 3).await;
    ask(&mut kept).await;

    let mut idle = client(Limits {
        head: SHORT,
        idle: SHORT,
        ..LAX
    })
    .await;
    ask(&mut idle).await;
    assert_eq!(until_closed(&mut idle).await, "");
}

#[tokio::test]
async fn client_that_stops_reading_loses_its_answer() {
    let (held, mut released) = mpsc::channel::<mpsc::Receiver<()>>(1);
    let endless = async move || {
        let (alive, dropped) = mpsc::channel(1);
        held.send(dropped).await.unwrap();
        Body::from_stream(futures_util::stream::repeat_with(move || {
            let _alive = &alive;
            Ok::<_, Infallible>(Bytes::from_static(&[0; 65_536]))
        }))
    };
    let routes = Router::new().route("/endless", get(endless));
    let address = start(
        routes,
        None,
        Limits {
            head: SHORT,
            stall: SHORT,
            ..LAX
        },
    )
    .await;
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream
        .write_all(b"GET /endless HTTP/1.1\r\nhost: test\r\n\r\n")
        .await
        .unwrap();
    let mut dropped = released.recv().await.unwrap();
    assert_eq!(timeout(PATIENCE, dropped.recv()).await, Ok(None));
}

#[tokio::test]
async fn newcomer_takes_the_place_of_the_stalest_connection() {
    let address = start(
        Router::new(),
        None,
        Limits {
            connections: 2,
            ..LAX
        },
    )
    .await;
    let (mut active, mut silent) = (
        TcpStream::connect(address).await.unwrap(),
        TcpStream::connect(address).await.unwrap(),
    );
    ask(&mut silent).await;
    ask(&mut active).await;
    ask(&mut TcpStream::connect(address).await.unwrap()).await;
    assert_eq!(until_closed(&mut silent).await, "");
    ask(&mut active).await;
}

#[tokio::test]
async fn oversized_headers_are_refused() {
    let mut stream = client(LAX).await;
    let request = format!(
        "GET / HTTP/1.1\r\nlarge: {}\r\n\r\n",
        "a".repeat(LARGEST_HEAD)
    );
    stream.write_all(request.as_bytes()).await.unwrap();
    assert!(until_closed(&mut stream).await.starts_with("HTTP/1.1 431"));
}
