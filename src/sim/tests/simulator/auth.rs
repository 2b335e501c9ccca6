use std::io::Write;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use frostwatch_sim::{Options, Speed};
use reqwest::Method;
use ring::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use serde_json::{Value, json};

use crate::client::{Client, send, tagged};
use crate::{account, minutes, start};

fn openssl(arguments: &str, input: &str) -> String {
    let mut command = Command::new("openssl");
    command
        .args(arguments.split(' '))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap()
}

fn sign(private_pem: &str, claims: &Value) -> String {
    let key = RsaKeyPair::from_pkcs8(pem::parse(private_pem).unwrap().contents()).unwrap();
    let signed = [&json!({"alg": "RS256"}), claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(
        &RSA_PKCS1_SHA256,
        &ring::rand::SystemRandom::new(),
        signed.as_bytes(),
        &mut signature,
    )
    .unwrap();
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature))
}

async fn status(client: &Client, token_type: &str, token: &str) -> u16 {
    let request = client
        .anonymous(Method::POST, "/api/v2/statements")
        .bearer_auth(token);
    send(
        request
            .header("X-Snowflake-Authorization-Token-Type", token_type)
            .json(&tagged("SELECT 1")),
    )
    .await
    .0
}

#[tokio::test]
async fn a_jwt_needs_the_right_key_names_and_time() {
    let [key, other_key] =
        [(); 2].map(|()| openssl("genpkey -algorithm RSA -pkeyopt rsa_keygen_bits:2048", ""));
    let public = openssl("pkey -pubout", &key);
    let fingerprint = STANDARD.encode(ring::digest::digest(
        &ring::digest::SHA256,
        pem::parse(&public).unwrap().contents(),
    ));
    let options = Options {
        speed: Speed::Manual,
        public_key_pem: Some(public),
        ..Options::default()
    };
    let client = Client::with(account(), options).await;
    let (subject, now) = ("MYORG-DEMO.FROSTWATCH", start().as_second());
    let claims = json!({"sub": subject, "iss": format!("{subject}.SHA256:{fingerprint}"), "iat": now, "exp": now + 9999});

    assert_eq!(
        status(&client, "KEYPAIR_JWT", &sign(&key, &claims)).await,
        200
    );
    assert_eq!(status(&client, "OAUTH", &sign(&key, &claims)).await, 401);
    assert_eq!(
        status(&client, "KEYPAIR_JWT", &sign(&other_key, &claims)).await,
        401
    );
    for (claim, wrong) in [
        ("sub", json!("myorg-demo.frostwatch")),
        ("iss", json!(subject)),
        ("iat", json!(now + 600)),
        ("exp", json!(now)),
    ] {
        let mut claims = claims.clone();
        claims[claim] = wrong;
        assert_eq!(
            status(&client, "KEYPAIR_JWT", &sign(&key, &claims)).await,
            401,
            "{claim}"
        );
    }
    client.sim.advance_to(start() + minutes(61));
    assert_eq!(
        status(&client, "KEYPAIR_JWT", &sign(&key, &claims)).await,
        401,
        "it lasts an hour at most"
    );
}

#[tokio::test]
async fn a_token_needs_its_type_and_can_be_rotated_or_expire() {
    let client = Client::with(
        account(),
        Options {
            token: Some("old".to_owned()),
            ..Options::default()
        },
    )
    .await;
    assert_eq!(
        status(&client, "PROGRAMMATIC_ACCESS_TOKEN", "old").await,
        200
    );
    assert_eq!(status(&client, "OAUTH", "old").await, 401);
    client.sim.rotate_token("OAUTH", "new");
    assert_eq!(
        status(&client, "PROGRAMMATIC_ACCESS_TOKEN", "old").await,
        401
    );
    assert_eq!(status(&client, "OAUTH", "new").await, 200);
    client.sim.faults(|faults| faults.expire_credentials(true));
    assert_eq!(status(&client, "OAUTH", "new").await, 401);
}
