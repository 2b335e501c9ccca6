//! The deployment files, checked by the tools that read them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use yaml_rust2::{Yaml, YamlEmitter, YamlLoader};

const FROSTWATCH: &str = env!("CARGO_BIN_EXE_frostwatch");
const CHART: &str = "deploy/helm/frostwatch";
const ONE_ACCOUNT: &str = "--values=deploy/helm/frostwatch/examples/one-account.yaml";
const SHARDS: &str = "--values=deploy/helm/frostwatch/examples/shards.yaml";

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

fn attempt(folder: &Path, program: &str, arguments: &[&str]) -> Output {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .output();
    output
        .unwrap_or_else(|error| panic!("cannot run {program} ({error}); scripts/test installs it"))
}

/// What a program prints, if it succeeds.
fn run(folder: &Path, program: &str, arguments: &[&str]) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = attempt(folder, program, arguments);
    let (stdout, stderr) = (
        String::from_utf8_lossy(&stdout),
        String::from_utf8_lossy(&stderr),
    );
    assert!(
        status.success(),
        "{program} {arguments:?}:\n{stdout}{stderr}"
    );
    stdout.into_owned()
}

fn parse(yaml: &str) -> Vec<Yaml> {
    YamlLoader::load_from_str(yaml).expect("YAML")
}

fn text(value: &Yaml) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value:?} is not text"))
}

fn items(list: &Yaml) -> &[Yaml] {
    list.as_vec().map_or(&[], Vec::as_slice)
}

fn render(arguments: &[&str]) -> Vec<Yaml> {
    parse(&run(
        &repository(""),
        "helm",
        &[&["template", "watch", CHART, "--namespace=data"], arguments].concat(),
    ))
}

fn of_kind<'a>(manifests: &'a [Yaml], kind: &str) -> Vec<&'a Yaml> {
    manifests
        .iter()
        .filter(|manifest| manifest["kind"].as_str() == Some(kind))
        .collect()
}

fn named<'a>(manifests: &'a [Yaml], kind: &str, name: &str) -> &'a Yaml {
    let found = of_kind(manifests, kind)
        .into_iter()
        .find(|manifest| text(&manifest["metadata"]["name"]) == name);
    found.unwrap_or_else(|| panic!("there is no {kind} {name}"))
}

/// Makes the files of the Secrets that the examples name, and says which keys each Secret has.
fn secrets(folder: &Path) -> impl Fn(&str) -> &'static [&'static str] + use<> {
    let certificate =
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout tls.key -out tls.crt";
    run(
        folder,
        "openssl",
        &certificate.split(' ').collect::<Vec<_>>(),
    );
    fs::copy(folder.join("tls.key"), folder.join("rsa_key.p8")).expect("a key");
    fs::write(folder.join("token"), "a-token-for-this-test-alone\n").expect("a writable folder");
    |name| match name {
        "snowflake-key" | "prod-key" => &["rsa_key.p8"],
        "europe-token" | "frostwatch-bearer" => &["token"],
        "frostwatch-tls" => &["tls.crt", "tls.key"],
        _ => panic!("the examples have no Secret {name}"),
    }
}

#[test]
fn the_chart_passes_lint_and_has_the_version_of_the_binary() {
    for values in [&[][..], &[ONE_ACCOUNT], &[SHARDS]] {
        run(
            &repository(""),
            "helm",
            &[&["lint", "--strict", CHART], values].concat(),
        );
    }
    assert_eq!(
        text(&parse(&read(&format!("{CHART}/Chart.yaml")))[0]["appVersion"]),
        env!("CARGO_PKG_VERSION")
    );
}

#[test]
fn with_no_values_the_chart_runs_the_demo_and_needs_no_operator() {
    let manifests = render(&[]);
    assert_eq!(
        manifests
            .iter()
            .map(|manifest| text(&manifest["kind"]))
            .collect::<Vec<_>>(),
        ["Service", "Deployment"]
    );
    assert_eq!(
        text(&manifests[1]["spec"]["template"]["spec"]["containers"][0]["args"][0]),
        "demo"
    );
}

#[test]
fn each_deployment_mounts_a_valid_configuration_with_its_secrets() {
    let store = tempfile::tempdir().unwrap();
    let keys_of = secrets(store.path());
    for (values, count) in [(ONE_ACCOUNT, 1), (SHARDS, 3)] {
        let manifests = render(&[values]);
        let deployments = of_kind(&manifests, "Deployment");
        assert_eq!(deployments.len(), count);
        for deployment in deployments {
            let (pod, volume) = (
                &deployment["spec"]["template"]["spec"],
                tempfile::tempdir().unwrap(),
            );
            let put = |path: &str, content: &[u8]| {
                fs::create_dir_all(volume.path().join(path).parent().unwrap()).unwrap();
                fs::write(volume.path().join(path), content).unwrap();
            };
            for source in items(&pod["volumes"][0]["projected"]["sources"]) {
                if let Some(name) = source["configMap"]["name"].as_str() {
                    let data = named(&manifests, "ConfigMap", name)["data"]
                        .as_hash()
                        .unwrap();
                    data.iter()
                        .for_each(|(key, content)| put(text(key), text(content).as_bytes()));
                    continue;
                }
                for key in keys_of(text(&source["secret"]["name"])) {
                    let item = items(&source["secret"]["items"])
                        .iter()
                        .find(|item| text(&item["key"]) == *key);
                    put(
                        item.map_or(key, |item| text(&item["path"])),
                        &fs::read(store.path().join(key)).unwrap(),
                    );
                }
            }
            let container = &pod["containers"][0];
            let file = Path::new(text(&container["args"][2]))
                .strip_prefix(text(&container["volumeMounts"][0]["mountPath"]));
            run(
                volume.path(),
                FROSTWATCH,
                &["validate", "--config", file.unwrap().to_str().unwrap()],
            );
        }
    }
}

#[test]
fn a_variable_that_is_passed_on_empty_counts_as_unset() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("frostwatch.toml"),
        read("config/frostwatch.toml"),
    )
    .unwrap();
    let empty = [
        "FROSTWATCH_CONFIG=",
        "FROSTWATCH_LOG_FORMAT=",
        "FROSTWATCH__ALERTMANAGER__URLS=",
    ];
    assert!(
        run(
            folder.path(),
            "env",
            &[&empty[..], &[FROSTWATCH, "grants"]].concat()
        )
        .contains("CREATE ROLE")
    );
}

#[test]
fn a_changed_configuration_restarts_its_own_deployment_alone() {
    let (before, after) = (
        render(&[SHARDS]),
        render(&[SHARDS, "--set=deployments.prod-raw.config.poll.state=30s"]),
    );
    let pod = |manifests, name| &named(manifests, "Deployment", name)["spec"]["template"];
    assert_ne!(
        pod(&before, "watch-frostwatch-prod-raw"),
        pod(&after, "watch-frostwatch-prod-raw")
    );
    assert_eq!(
        pod(&before, "watch-frostwatch-prod-marts"),
        pod(&after, "watch-frostwatch-prod-marts")
    );
}

#[test]
fn a_deployment_overrides_the_shared_storage_and_listener() {
    let manifests = render(&[SHARDS]);
    assert_eq!(of_kind(&manifests, "PersistentVolumeClaim").len(), 2);
    for (name, strategy, scheme) in [
        ("prod-raw", "Recreate", "HTTP"),
        ("europe", "RollingUpdate", "HTTPS"),
    ] {
        let name = format!("watch-frostwatch-{name}");
        let spec = &named(&manifests, "Deployment", &name)["spec"];
        assert_eq!(text(&spec["strategy"]["type"]), strategy);
        assert_eq!(
            text(&spec["template"]["spec"]["containers"][0]["livenessProbe"]["httpGet"]["scheme"]),
            scheme
        );
        let endpoint = &named(&manifests, "ServiceMonitor", &name)["spec"]["endpoints"][0];
        assert_eq!(
            endpoint["scheme"].as_str().unwrap_or("http"),
            scheme.to_lowercase()
        );
        assert_eq!(endpoint["authorization"].is_badvalue(), scheme == "HTTP");
    }
}

#[test]
fn each_shard_has_valid_rules_for_its_own_job_with_its_own_links() {
    let (manifests, folder) = (render(&[SHARDS]), tempfile::tempdir().unwrap());
    let spec = &named(&manifests, "PrometheusRule", "watch-frostwatch-prod-raw")["spec"];
    let rules = items(&spec["groups"][0]["rules"]);
    assert_eq!(
        rules.len(),
        read("config/alerts.yml").matches("- alert:").count()
    );
    for rule in rules {
        let expression = text(&rule["expr"]);
        let selectors = expression
            .matches("frostwatch_incident")
            .chain(expression.matches("ALERTS{"))
            .chain(expression.matches("up{"))
            .count();
        let scoped = expression
            .matches(r#"{job="watch-frostwatch-prod-raw", namespace="data""#)
            .count();
        assert!(scoped > 0 && scoped == selectors, "{expression}");
        assert!(
            text(&rule["annotations"]["runbook_url"])
                .starts_with("https://frostwatch.example.com/raw/")
        );
    }
    let mut file = String::new();
    YamlEmitter::new(&mut file).dump(spec).unwrap();
    fs::write(folder.path().join("rules.yml"), file).unwrap();
    run(folder.path(), "promtool", &["check", "rules", "rules.yml"]);
}

#[test]
fn incident_rules_select_their_own_job() {
    let (manifests, folder) = (render(&[ONE_ACCOUNT]), tempfile::tempdir().unwrap());
    let rules = manifests
        .iter()
        .find(|one| one["kind"].as_str() == Some("PrometheusRule"))
        .unwrap();
    let mut file = String::new();
    YamlEmitter::new(&mut file).dump(&rules["spec"]).unwrap();
    let selectors = file
        .split("frostwatch_incident")
        .skip(1)
        .filter_map(|rest| rest.split_once('{'));
    // The text of a team's notice is selected by all of the alert's own labels, its job among them.
    let is_scoped = |matchers: &str| matchers.starts_with("job=") || matchers.starts_with("%s}");
    assert_eq!(
        Vec::from_iter(selectors.map(|(_, matchers)| is_scoped(matchers))),
        [true; 13]
    );
    fs::write(folder.path().join("rules.yml"), file).unwrap();
    run(folder.path(), "promtool", &["check", "rules", "rules.yml"]);
}

#[test]
fn the_chart_carries_every_dashboard() {
    let manifests = render(&[ONE_ACCOUNT]);
    for file in fs::read_dir(repository("dashboards")).unwrap() {
        let file = file.unwrap().file_name().into_string().unwrap();
        let map = named(
            &manifests,
            "ConfigMap",
            &format!(
                "watch-frostwatch-dashboard-{}",
                file.trim_end_matches(".json")
            ),
        );
        assert_eq!(text(&map["metadata"]["labels"]["grafana_dashboard"]), "1");
        assert_eq!(
            text(&map["data"][format!("frostwatch-{file}").as_str()]).trim(),
            read(&format!("dashboards/{file}")).trim()
        );
    }
}

#[test]
fn the_chart_refuses_values_that_cannot_work() {
    for (arguments, complaint) in [
        (&[ONE_ACCOUNT, "--set=replicas=2"][..], "takes one process"),
        (
            &[ONE_ACCOUNT, "--set=config.accounts.prod.token=text"],
            "a secret in a ConfigMap",
        ),
        (
            &[ONE_ACCOUNT, "--set=deployments.Big_One.replicas=1"],
            "no name for a Service",
        ),
        (&["--set=deployments.prod.replicas=1"], "has no account"),
        (
            &["--set=web.bearerTokenSecret=bearer"],
            "the demo has no TLS or authentication",
        ),
        (&["--set=configs.accounts.prod.user=me"], "configs"),
        (
            &[SHARDS, "--set=deployments.europe.web.tlsSecrets=tls"],
            "tlsSecrets",
        ),
    ] {
        let output = attempt(
            &repository(""),
            "helm",
            &[&["template", "watch", CHART], arguments].concat(),
        );
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && error.contains(complaint),
            "{arguments:?}: {error}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_systemd_unit_is_valid_and_hardened() {
    let folder = tempfile::tempdir().unwrap();
    let unit =
        read("deploy/systemd/frostwatch.service").replace("/usr/local/bin/frostwatch", FROSTWATCH);
    fs::write(folder.path().join("frostwatch.service"), unit).unwrap();
    // An unknown key or a bad value is only a warning, which names the unit.
    let output = attempt(
        folder.path(),
        "systemd-analyze",
        &["verify", "./frostwatch.service"],
    );
    let warnings = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && !warnings.contains("frostwatch.service"),
        "{warnings}"
    );
    run(
        folder.path(),
        "systemd-analyze",
        &[
            "security",
            "--offline=true",
            "--threshold=15",
            "./frostwatch.service",
        ],
    );
}

#[test]
fn the_example_prometheus_file_is_valid() {
    run(
        &repository(""),
        "promtool",
        &["check", "config", "config/prometheus.yml"],
    );
}

#[test]
fn the_example_alertmanager_file_routes_by_team_and_severity() {
    run(
        &repository(""),
        "amtool",
        &["check-config", "config/alertmanager.yml"],
    );
    for (labels, receiver) in [
        (&["severity=critical"][..], "on-call"),
        (&["severity=warning"], "working-hours"),
        (&["severity=critical", "team=marketing"], "on-call"),
        (&["severity=critical", "team=finance"], "finance-on-call"),
        (
            &["severity=warning", "team=finance"],
            "finance-working-hours",
        ),
    ] {
        let arguments = [
            &[
                "config",
                "routes",
                "test",
                "--config.file=config/alertmanager.yml",
            ],
            labels,
        ]
        .concat();
        assert_eq!(run(&repository(""), "amtool", &arguments).trim(), receiver);
    }
}

#[test]
fn compose_listens_on_loopback_and_mounts_valid_files() {
    let (compose, root) = (
        parse(&read("deploy/compose/compose.yaml")).remove(0),
        tempfile::tempdir().unwrap(),
    );
    for service in compose["services"].as_hash().unwrap().values() {
        assert!(
            items(&service["ports"])
                .iter()
                .all(|port| text(port).starts_with("127.0.0.1:")),
            "{service:?}"
        );
        for mount in items(&service["volumes"])
            .iter()
            .map(text)
            .filter(|mount| mount.starts_with('.'))
        {
            let (source, target) = mount.trim_end_matches(":ro").split_once(":/").unwrap();
            let (source, target) = (
                repository("deploy/compose").join(source),
                root.path().join(target),
            );
            assert!(source.exists(), "{mount}");
            fs::create_dir_all(target.parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(source, target).unwrap();
        }
    }
    let file = |service: &str| {
        text(&compose["services"][service]["command"][0])
            .strip_prefix("--config.file=/")
            .unwrap()
    };
    run(
        root.path(),
        "promtool",
        &["check", "config", file("prometheus")],
    );
    run(
        root.path(),
        "amtool",
        &["check-config", file("alertmanager")],
    );
    let home = text(
        &compose["services"]["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"],
    );
    assert!(root.path().join(home.trim_start_matches('/')).is_file());
}
