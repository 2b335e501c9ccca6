//! TLS and authentication, on the real binary.

#[allow(dead_code, reason = "other tests use other parts")]
#[path = "support/rig.rs"]
mod rig;

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use frostwatch_sim::{Setup, Speed};
use reqwest::{Certificate, Client, ClientBuilder};
use rig::{Daemon, Rig, eventually, monday};

const TLS: &str = "tls_cert_file = \"live.crt\"\ntls_key_file = \"live.key\"\n";
const BEARER: &str = "bearer_token_file = \"bearer\"\n";
const BASIC: &str = "basic_user = \"oncall\"\nbasic_password_file = \"password\"\n";

async fn guarded(web: &str) -> Rig {
    let mut rig = Rig::new(Setup::fleet(1, 10, monday()), Speed::Manual).await;
    rig.tables += &format!("\n[web]\n{web}");
    write(&rig, "bearer", "first-token\n");
    write(&rig, "password", "\u{feff}pass:wörd\r\n");
    rig
}

fn write(rig: &Rig, file: &str, text: impl AsRef<[u8]>) {
    fs::write(rig.folder.path().join(file), text).expect("a file");
}

fn read(rig: &Rig, file: &str) -> Vec<u8> {
    fs::read(rig.folder.path().join(file)).expect("a file")
}

fn client() -> ClientBuilder {
    frostwatch_sim::loopback_client().pool_max_idle_per_host(0)
}

/// Writes `NAME.crt` and `NAME.key`, and gives a client that trusts that certificate alone.
fn certify(rig: &Rig, name: &str) -> Client {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key \
         -out {name}.crt -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    );
    let made = Command::new("openssl")
        .args(arguments.split(' '))
        .current_dir(&rig.folder)
        .output();
    let made = made.expect("openssl is on PATH; scripts/test installs it");
    assert!(made.status.success(), "{made:?}");
    let certificate =
        Certificate::from_pem(&read(rig, &format!("{name}.crt"))).expect("a certificate");
    client()
        .tls_certs_only([certificate])
        .build()
        .expect("a client")
}

#[tokio::test]
async fn outgoing_https_trusts_the_certificates_in_ssl_cert_file() {
    let mut rig = guarded(TLS).await;
    certify(&rig, "live");
    certify(&rig, "other");
    // Another Frostwatch is the nearest HTTPS server. It is no Snowflake, so the best answer is an HTTP error.
    rig.start().await;
    let account = format!(
        "[accounts.a]\naccount = 'o-a'\nuser = 'u'\nauthenticator = 'oauth'\ntoken = 'secret'\nurl = 'https://{}'",
        rig.daemon().address
    );
    write(&rig, "client.toml", account);
    for (roots, outcome) in [
        ("live.crt", "HTTP 40"),
        ("other.crt", "invalid peer certificate"),
        ("bearer", "holds no certificate"),
    ] {
        let mut doctor = rig::frostwatch();
        doctor
            .args(["doctor", "--config", "client.toml"])
            .current_dir(&rig.folder)
            .env("SSL_CERT_FILE", roots);
        let output = tokio::task::spawn_blocking(move || doctor.output())
            .await
            .unwrap()
            .unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains(outcome), "{roots}: {said}");
    }
}

#[tokio::test]
async fn renewed_certificate_is_served_once_its_key_has_come_too() {
    let mut rig = guarded(TLS).await;
    let (old, new) = (certify(&rig, "live"), certify(&rig, "next"));
    rig.start().await;
    let address = rig.daemon().address;
    let scrapes = async |client: &Client, scheme: &str| match client
        .get(format!("{scheme}://{address}/metrics"))
        .send()
        .await
    {
        Ok(answer) => answer
            .text()
            .await
            .unwrap()
            .contains("frostwatch_build_info"),
        Err(_) => false,
    };
    assert!(!scrapes(&old, "http").await);
    assert_eq!(
        (scrapes(&old, "https").await, scrapes(&new, "https").await),
        (true, false)
    );
    write(&rig, "live.crt", read(&rig, "next.crt"));
    assert_eq!(
        (scrapes(&old, "https").await, scrapes(&new, "https").await),
        (true, false)
    );
    write(&rig, "live.key", read(&rig, "next.key"));
    assert_eq!(
        (scrapes(&old, "https").await, scrapes(&new, "https").await),
        (false, true)
    );
}

#[tokio::test]
async fn all_but_the_health_routes_need_credentials() {
    let mut rig = guarded(&format!("{BEARER}{BASIC}")).await;
    rig.start().await;
    let client = client().build().unwrap();
    let get = |path: &str| client.get(format!("http://{}{path}", rig.daemon().address));
    for path in ["/-/healthy", "/-/ready"] {
        assert_eq!(get(path).send().await.unwrap().status(), 200);
    }
    let routes = [
        "/",
        "/metrics",
        "/api/v1/status",
        "/object?kind=account",
        "/runbooks/",
        "/assets/page.js",
    ];
    for (path, status) in routes
        .map(|path| (path, 200))
        .into_iter()
        .chain([("/-/healthy/more", 404)])
    {
        let refused = [
            get(path),
            get(path).bearer_auth("first-toke"),
            get(path).bearer_auth(""),
            get(path).basic_auth("other", Some("pass:wörd")),
            get(path).basic_auth("oncall", Some("first-token")),
            get(path).header("authorization", "Basic !"),
        ];
        for request in refused {
            let answer = request.send().await.unwrap();
            assert_eq!(answer.status(), 401, "{path}");
            assert_eq!(
                answer.headers().get_all("www-authenticate").iter().count(),
                2
            );
        }
        let bearer = get(path).header("authorization", "bearer first-token");
        for request in [bearer, get(path).basic_auth("oncall", Some("pass:wörd"))] {
            assert_eq!(request.send().await.unwrap().status(), status, "{path}");
        }
    }
    assert!(!rig.daemon().log().contains("first-toke") && !rig.daemon().log().contains("pass:w"));
}

#[tokio::test]
async fn renewed_token_replaces_the_old_one_and_an_empty_file_opens_nothing() {
    let mut rig = guarded(BEARER).await;
    rig.start().await;
    let client = client().build().unwrap();
    let url = format!("http://{}/metrics", rig.daemon().address);
    let status = async |token: &str| {
        client
            .get(&url)
            .bearer_auth(token)
            .send()
            .await
            .unwrap()
            .status()
            .as_u16()
    };
    write(&rig, "bearer", "");
    assert_eq!((status("first-token").await, status("").await), (200, 401));
    write(&rig, "bearer", "second-token");
    assert_eq!(
        (status("first-token").await, status("second-token").await),
        (401, 200)
    );
}

#[tokio::test]
async fn validate_names_the_file_at_fault() {
    let rig = guarded(&format!("{TLS}{BEARER}{BASIC}")).await;
    _ = (certify(&rig, "live"), certify(&rig, "next"));
    assert!(rig.command(&["validate"]).await.status.success());
    for (file, wrong, words) in [
        ("live.key", read(&rig, "next.key"), "is not the key of"),
        ("live.key", read(&rig, "live.crt"), "holds no private key"),
        ("live.crt", read(&rig, "live.key"), "holds no certificate"),
        ("bearer", Vec::new(), "web.bearer_token_file"),
        (
            "password",
            b"two\nlines".to_vec(),
            "web.basic_password_file",
        ),
    ] {
        let right = read(&rig, file);
        write(&rig, file, wrong);
        let output = rig.command(&["validate"]).await;
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(3) && error.contains(file) && error.contains(words),
            "{output:?}"
        );
        write(&rig, file, right);
    }
}

#[tokio::test]
async fn probe_is_answered_when_idle_clients_hold_every_descriptor() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("sh");
    command.args([
        "-c",
        r#"ulimit -n 48 && exec "$0" demo --objects 10 "$@""#,
        env!("CARGO_BIN_EXE_frostwatch"),
    ]);
    command.env_remove("RUST_LOG");
    let daemon = Daemon::start(command, "127.0.0.1:0", folder.path()).await;
    daemon.wait_until_ready().await;
    let idle: Vec<TcpStream> = (0..60)
        .map(|_| TcpStream::connect(daemon.address).unwrap())
        .collect();
    // A probe makes a connection of its own.
    let probe = client()
        .build()
        .unwrap()
        .get(format!("http://{}/-/healthy", daemon.address));
    assert_eq!(probe.send().await.unwrap().status(), 200);
    eventually("it logs the error", async || {
        daemon.log().contains("cannot accept a connection")
    })
    .await;
    drop(idle);
}
