use std::fs;

use frostwatch_core::base::{ObjectName, Span};
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::model::Intervals;
use frostwatch_core::model::Object;
use secrecy::ExposeSecret;

use super::*;
use crate::snowflake::{Credential, SecretSource};

const ACCOUNT: &str =
    "[accounts.prod]\naccount = \"o-a\"\nuser = \"u\"\nprivate_key_file = \"key.p8\"\n";

/// The first file is the configuration. `$DIR` in a variable is their folder.
fn load(files: &[(&str, &[u8])], variables: &[(&str, &str)]) -> Result<Config> {
    let folder = tempfile::tempdir().unwrap();
    files
        .iter()
        .for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let variable = |(key, value): &(&str, &str)| {
        (
            key.to_string(),
            value.replace("$DIR", folder.path().to_str().unwrap()),
        )
    };
    Config::load_with(
        &folder.path().join(files[0].0),
        &variables.iter().map(variable).collect(),
    )
}

fn toml(text: &str) -> Result<Config> {
    load(&[("f.toml", text.as_bytes())], &[])
}

fn refusal(result: Result<Config>) -> String {
    let line = format!("{:#}", result.unwrap_err());
    assert!(!line.contains('\n'), "{line}");
    line
}

#[test]
fn example_configuration_loads() {
    let config = Config::load_with(
        Path::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/config/frostwatch.toml"
        )),
        &Environment::new(),
    );
    let account = &config.unwrap().accounts[0];
    assert_eq!(
        (
            account.poll,
            account.policy.thresholds,
            account.checks.len()
        ),
        (Intervals::default(), Default::default(), 1)
    );
}

#[test]
fn file_as_people_save_it_reads_like_a_clean_one() {
    let clean = format!(
        "{ACCOUNT}warehouse = \"wh\"\n[[objects]]\nmatch = \"*\"\nkind = \"task\"\nlabels = {{ Team = \"x\" }}\n"
    );
    let shouted = clean
        .replace("warehouse", "WAREHOUSE")
        .replace("objects", "Objects")
        .replace("task", "TASK");
    let yaml = "accounts:\n  prod:\n    <<: {account: o-a, user: u}\n    private_key_file: key.p8\n    warehouse: wh\n    role:\n\
                objects:\n  - {match: '*', kind: task, labels: {Team: x}}\n";
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    let files = [
        ("f.toml", windows.as_bytes()),
        ("f.TOML", shouted.as_bytes()),
        ("f.toml", &utf16),
        ("f.yml", yaml.as_bytes()),
        ("f", yaml.as_bytes()),
    ];
    for file in files {
        let account = &load(&[file], &[]).unwrap().accounts[0];
        assert_eq!(account.warehouse.as_deref(), Some("WH"));
        assert_eq!(
            account
                .policy
                .settings(Task::KIND, &ObjectName::new("A", "B", "C"), None)
                .labels["Team"],
            "x"
        );
    }
}

#[test]
fn variables_override_the_file() {
    let file = ACCOUNT.replace("prod", "Prod-EU") + "warehouse = \"wh\"";
    let key = |key: &str| format!("FROSTWATCH__ACCOUNTS__PROD_EU__{key}");
    let keys = [
        "USER",
        "DATABASES",
        "CHANNELS",
        "DAILY_CREDIT_BUDGET",
        "WAREHOUSE",
    ]
    .map(key);
    let mut variables: Vec<_> = keys
        .iter()
        .map(String::as_str)
        .zip(["007", "raw, \"Marts\"", "true", "0.5", ""])
        .collect();
    variables.extend([
        ("FROSTWATCH__POLL__STATE", "5s"),
        ("PRIVATE_KEY_PASSPHRASE", "sesame"),
    ]);
    let config = load(&[("f.toml", file.as_bytes())], &variables).unwrap();
    let account = &config.accounts[0];
    assert_eq!(
        (
            account.label.as_str(),
            account.connection.user.as_str(),
            &account.warehouse
        ),
        ("Prod-EU", "007", &None)
    );
    assert_eq!(
        (
            account.channels,
            account.daily_credit_budget,
            account.poll.state
        ),
        (true, 0.5, Span::seconds(5))
    );
    assert_eq!(account.databases, ["Marts", "RAW"]);
    assert!(!format!("{config:?}").contains("sesame"));
}

#[test]
fn empty_variable_for_a_table_that_is_not_there_changes_nothing() {
    for key in [
        "ALERTMANAGER__URLS",
        "ACCOUNTS__DEV__USER",
        "OBJECTS__0__IGNORE",
    ] {
        let config = load(
            &[("f.toml", ACCOUNT.as_bytes())],
            &[(&format!("FROSTWATCH__{key}"), "")],
        )
        .unwrap();
        assert_eq!(
            (config.alertmanager, config.accounts.len()),
            (None, 1),
            "{key}"
        );
    }
}

#[test]
fn each_mistake_is_named_in_one_line() {
    let check = "[[freshness]]\ntable = \"a.b.c\"\ncolumn = \"t\"\nwarn_after = \"1h\"\n";
    let cases = [
        ("warehuose = \"x\"".to_owned(), "unknown key `warehuose`"),
        ("password = \"x\"".into(), "takes no passwords"),
        (
            "authenticator = \"externalbrowser\"".into(),
            "externalbrowser",
        ),
        ("daily_credit_budget = nan".into(), "daily_credit_budget"),
        ("role = \"my role\"".into(), "role: \"my role\""),
        (
            "[poll]\nstate = \"soon\"".into(),
            "poll.state: \"soon\" is not a duration",
        ),
        (
            "[poll]\nhistory = \"500ms\"".into(),
            "poll.history must be between",
        ),
        (
            "[thresholds]\nqueu = \"1m\"".into(),
            "\"queu\" is not one of",
        ),
        ("[thresholds]\nfailures = 0".into(), "thresholds.failures"),
        ("[[objects]]\nmatch = \"load\"".into(), "objects[0]: match"),
        ("[[objects]]\nmatch = \"*.[a\"".into(), "must be a glob"),
        (
            "[[objects]]\nmatch = \"*\"\nlabels = { severity = \"x\" }".into(),
            "\"severity\" is taken",
        ),
        (
            "[[objects]]\nmatch = \"*\"\naccount = \"dev\"".into(),
            "\"dev\" is not one of prod",
        ),
        (check.replace("a.b.c", "c"), "freshness[0]: table"),
        (format!("{check}error_after = \"1m\""), "must not be longer"),
        (
            format!("{check}timezone = \"Paris\""),
            "timezone: \"Paris\"",
        ),
        (
            format!("{check}filter = \"1=1); DROP TABLE x\""),
            "filter: ",
        ),
        (
            format!("{}{check}", ACCOUNT.replace("prod", "dev")),
            "there are several accounts",
        ),
        (
            "[alertmanager]\nresend = \"1m\"".into(),
            "alertmanager: missing key",
        ),
        ("[web]\ntls_key_file = \"k\"".into(), "go together"),
    ];
    for (text, wanted) in cases {
        let line = refusal(toml(&format!("{ACCOUNT}{text}")));
        assert!(line.contains(wanted), "{wanted:?} is not in {line:?}");
    }
}

#[test]
fn syntax_error_gives_its_line_and_not_the_secret_on_it() {
    let line = refusal(toml(&format!("{ACCOUNT}private_key_file_pwd = \"sesame")));
    assert!(
        line.contains("line 5") && !line.contains("sesame"),
        "{line}"
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    assert!(refusal(toml(&"#".repeat(5 << 20))).contains("over the limit of 4 MiB"));
    let levels = (1..12).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)));
    let bomb = "a0: &a0 x\n".to_owned() + &levels.collect::<String>();
    assert!(refusal(load(&[("f.yaml", bomb.as_bytes())], &[])).contains("aliases expanded"));
}

#[test]
fn connection_fills_in_what_the_account_leaves_out() {
    let connections = b"[work]\naccount = 'o-a'\nuser = 'u'\nrole = 'theirs'\nauthenticator = 'SNOWFLAKE_JWT'\n\
                        private_key_path = 'k.p8'\nprivate_key_file_pwd = 'sesame'\ndatabase = 'ignored'";
    let with = |name: &str| {
        let file = format!("[accounts.prod]\nconnection = \"{name}\"\nrole = \"ours\"");
        load(
            &[
                ("f.toml", file.as_bytes()),
                ("connections.toml", connections),
            ],
            &[("SNOWFLAKE_HOME", "$DIR")],
        )
    };
    let connection = with("work").unwrap().accounts[0].connection.clone();
    assert_eq!(
        (connection.account.as_str(), connection.role.as_deref()),
        ("o-a", Some("OURS"))
    );
    let Credential::KeyPair {
        source: SecretSource::File(file),
        passphrase,
    } = connection.credential
    else {
        panic!()
    };
    assert!(
        file.is_absolute()
            && file.ends_with("k.p8")
            && passphrase.unwrap().expose_secret() == "sesame"
    );
    assert!(refusal(with("play")).contains("has only [\"work\"]"));
}

#[test]
fn dbt_sources_become_checks_and_an_odd_one_a_warning() {
    let limits = r#""freshness": {"warn_after": {"count": 12, "period": "hour"}, "error_after": {"count": 1, "period": "day"}}"#;
    let manifest = format!(
        r#"{{"sources": {{
            "a": {{"relation_name": "raw.\"shop\".orders", "config": {{"loaded_at_field": "at::timestamp", {limits}}}}},
            "b": {{"relation_name": "raw.shop.b", {limits}}},
            "e": {{"relation_name": "raw.shop.e", "loaded_at_query": "select {{{{ var(1) }}}}", {limits}}},
            "c": {{"relation_name": "raw.shop.c", "loaded_at_field": "at", "freshness": null}},
            "d": {{"relation_name": "raw.shop.d", "loaded_at_field": "at", {limits}, "config": {{"enabled": false}}}}
        }}}}"#
    );
    let file = format!("{ACCOUNT}warehouse = \"wh\"\n[[dbt]]\nmanifest = \"m.json\"");
    let config = load(
        &[("f.toml", file.as_bytes()), ("m.json", manifest.as_bytes())],
        &[],
    )
    .unwrap();
    let [check, by_change] = &config.accounts[0].checks[..] else {
        panic!()
    };
    assert_eq!((by_change.table.name(), &by_change.column), ("B", &None));
    assert_eq!(
        (&check.table, check.column.as_deref().unwrap()),
        (&ObjectName::new("RAW", "shop", "ORDERS"), "at::timestamp")
    );
    assert_eq!(
        (check.warn_after, check.error_after),
        (Some(Span::hours(12)), Some(Span::DAY))
    );
    assert_eq!(
        config.warnings,
        [
            "dbt source \"e\" is not checked: loaded_at_query: it has a template other than {{ this }}, which only dbt can fill in"
        ]
    );
}

#[test]
fn yaml_values_stay_as_typed() {
    let yaml = "accounts:\n  007: {account: o-a, user: 1.10, private_key_file: k, private_key_file_pwd: 0420,\n        \
                daily_credit_budget: 1.50, channels: True, role: ~}\n";
    let account = &load(&[("f.yaml", yaml.as_bytes())], &[]).unwrap().accounts[0];
    let Credential::KeyPair { passphrase, .. } = &account.connection.credential else {
        panic!()
    };
    assert_eq!(passphrase.as_ref().unwrap().expose_secret(), "0420");
    assert_eq!(
        (&*account.label, &*account.connection.user),
        ("007", "1.10")
    );
    assert_eq!(
        (
            account.daily_credit_budget,
            account.channels,
            &account.connection.role
        ),
        (1.5, true, &None)
    );
}

#[test]
fn connection_takes_an_inline_key_its_passphrase_and_variables() {
    let files: [(&str, &[u8]); 2] = [
        ("f.toml", b"[accounts.prod]\nconnection = 'watch'"),
        (
            "connections.toml",
            b"[watch]\naccount = 'o-a'\nuser = 'old'\nprivate_key_passphrase = 'sesame'",
        ),
    ];
    let variables = [
        ("SNOWFLAKE_HOME", "$DIR"),
        ("SNOWFLAKE_CONNECTIONS_WATCH_USER", "new"),
        ("SNOWFLAKE_CONNECTIONS_WATCH_PRIVATE_KEY_RAW", "the key"),
        ("SNOWFLAKE_CONNECTIONS_OTHER_ACCOUNT", "o-b"),
    ];
    let connection = &load(&files, &variables).unwrap().accounts[0].connection;
    let Credential::KeyPair {
        source: SecretSource::Inline(key),
        passphrase: Some(passphrase),
    } = &connection.credential
    else {
        panic!("{connection:?}")
    };
    assert_eq!(
        [
            &connection.account,
            &connection.user,
            key.expose_secret(),
            passphrase.expose_secret()
        ],
        ["o-a", "new", "the key", "sesame"]
    );
}

#[test]
fn freshness_check_warns_of_a_pattern_in_place_of_a_table() {
    let check =
        format!("{ACCOUNT}warehouse = 'w'\n[[freshness]]\ntable = 'A.B.*'\nwarn_after = '1h'\n");
    let warnings = toml(&format!("{check}column = 'T'")).unwrap().warnings;
    assert!(
        warnings.concat().contains("not as a pattern"),
        "{warnings:?}"
    );
}

#[test]
fn stated_expectation_that_cannot_work_is_refused_by_its_key() {
    let check = "[[freshness]]\nwarn_after = '1h'\n";
    for (entry, words) in [
        (check.to_owned(), "either `table`"),
        (
            format!("{check}table = 'A.B.C'\nmatch = 'A.*'"),
            "either `table`",
        ),
        (format!("{check}match = 'ORDERS'"), "can match no"),
        (format!("{check}match = 'A.[.*'"), "must be a glob"),
        (
            format!("{check}match = 'A.*'\nfilter = 'x = 1'"),
            "needs a `column`",
        ),
        (
            format!("{check}match = 'A.*'\ndue = '06:30'"),
            "no cron line",
        ),
        (
            format!("{check}match = 'A.*'\ndue = '0 0 31 2 *'"),
            "never comes",
        ),
        (
            "[[objects]]\nmatch = '*'\nholidays = ['25/12']".to_owned(),
            "is no date",
        ),
    ] {
        let refusal = refusal(toml(&format!("{ACCOUNT}{entry}")));
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[test]
fn holiday_may_be_written_with_or_without_quotes() {
    let entry = "[[objects]]\nmatch = '*'\nholidays = [2026-12-25, '2026-12-25']";
    let config = toml(&format!("{ACCOUNT}{entry}")).unwrap();
    let days = config.accounts[0].policy.rules()[0].holidays.iter();
    assert_eq!(
        Vec::from_iter(days.map(ToString::to_string)),
        ["2026-12-25 00:00:00 UTC"; 2]
    );
}
