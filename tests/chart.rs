//! Runs the containers of the installed chart as processes, so that the chart cannot drift from the
//! binary. `scripts/test-chart` gives the objects that a real API server stored.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command};

use exam_testkit::cli::TestCli;
use exam_testkit::provider::{Answer, KEY, Provider, Script};
use exam_testkit::services::{Minio, Rabbit, Signal, get, lasting_port, signal, wait_until};
use serde_json::Value;
use tempfile::TempDir;

type Data = BTreeMap<String, String>;

/// The node that the pods would run on.
struct Node {
    root: TempDir,
    objects: Vec<Value>,
    /// Secrets and ConfigMaps by name.
    data: BTreeMap<String, Data>,
}

struct Pod {
    process: Child,
    port: u16,
    log: PathBuf,
    environment: Data,
    container: Value,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

impl Node {
    fn new() -> Self {
        let path = std::env::var_os("EXAM_CHART_OBJECTS").expect("run scripts/test-chart");
        let list: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        let objects = items(&list["items"]).to_vec();
        let maps = objects.iter().filter(|object| object["kind"] == "ConfigMap");
        let data = maps.map(|map| {
            (
                text(&map["metadata"]["name"]).into(),
                serde_json::from_value(map["data"].clone()).unwrap(),
            )
        });
        let root = TempDir::new().unwrap();
        fs::set_permissions(root.path(), Permissions::from_mode(0o755)).unwrap();
        fs::copy(env!("CARGO_BIN_EXE_exam"), root.path().join("exam")).unwrap();
        Self { root, data: data.collect(), objects }
    }

    fn put(&mut self, name: &str, entries: impl IntoIterator<Item = (&'static str, String)>) {
        self.data
            .entry(name.into())
            .or_default()
            .extend(entries.into_iter().map(|(key, value)| (key.into(), value)));
    }

    /// `field` is what the Job controller would put in the one field that a job's pod reads.
    fn start(&self, name: &str, field: &str) -> Pod {
        let object = self
            .objects
            .iter()
            .find(|it| it["metadata"]["name"] == name && it["kind"] != "ConfigMap")
            .unwrap();
        let spec = object
            .pointer("/spec/jobTemplate")
            .unwrap_or(object)
            .pointer("/spec/template/spec")
            .unwrap();
        let container = spec["containers"][0].clone();
        let port = lasting_port();
        let root = self.root.path().join(port.to_string());
        fs::create_dir(&root).unwrap();

        for mount in items(&container["volumeMounts"]) {
            let volume = items(&spec["volumes"])
                .iter()
                .find(|volume| volume["name"] == mount["name"])
                .unwrap();
            let directory = root.join(&text(&mount["mountPath"])[1..]);
            fs::create_dir_all(&directory).unwrap();
            if volume.get("emptyDir").is_some() {
                fs::set_permissions(&directory, Permissions::from_mode(0o777)).unwrap();
                continue;
            }
            let source =
                volume.pointer("/configMap/name").or(volume.pointer("/secret/secretName")).unwrap();
            for (file, content) in &self.data[text(source)] {
                fs::write(directory.join(file), content).unwrap();
            }
        }
        let listen = format!("0.0.0.0:{}", container["ports"][0]["containerPort"]);
        let localised = |word: &str| {
            word.replace("/etc/exam", &format!("{}/etc/exam", root.display()))
                .replace(&listen, &format!("127.0.0.1:{port}"))
        };

        let secrets = items(&container["envFrom"]).iter();
        let mut environment: Data =
            secrets.flat_map(|from| self.data[text(&from["secretRef"]["name"])].clone()).collect();
        for variable in items(&container["env"]) {
            let value = match (variable.pointer("/valueFrom/secretKeyRef"), variable.get("value")) {
                (Some(from), _) => self.data[text(&from["name"])][text(&from["key"])].clone(),
                (_, Some(value)) => localised(text(value)),
                _ => field.into(),
            };
            environment.insert(text(&variable["name"]).into(), value);
        }
        let expanded = |word: &Value| {
            environment.iter().fold(localised(text(word)), |word, (name, value)| {
                word.replace(&format!("$({name})"), value)
            })
        };

        assert_eq!(container["command"], serde_json::json!(["/usr/local/bin/exam"]));
        let mut command = Command::new(self.root.path().join("exam"));
        command
            .args(items(&container["args"]).iter().map(expanded))
            .env_clear()
            .envs(&environment)
            .current_dir(&root);
        // Root owns every file here, so this user can write only where the pod could.
        let user = spec["securityContext"]["runAsUser"].as_u64().unwrap() as u32;
        command.uid(user).gid(user).env("TMPDIR", root.join("tmp"));
        let log = root.join("log");
        let output = File::create(&log).unwrap();
        let process = command
            .stdout(output.try_clone().unwrap())
            .stderr(output)
            .spawn()
            .expect("this test needs root");
        Pod { process, port, log, environment, container }
    }
}

impl Pod {
    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn wait_until(&mut self, what: &str, holds: impl Fn(&Self) -> bool) {
        wait_until(what, || {
            assert!(
                self.process.try_wait().unwrap().is_none(),
                "it ended before {what}:\n{}",
                self.log()
            );
            holds(self)
        });
    }

    fn ready(mut self) -> Self {
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"] {
            let passes = |pod: &Self| {
                get(pod.port, text(&pod.container[probe]["httpGet"]["path"]))
                    .is_some_and(|(status, _)| status == 200)
            };
            self.wait_until(probe, passes);
        }
        self
    }

    fn done(mut self) -> Self {
        self.wait_until("the job is done", |pod| pod.log().contains("lingering"));
        self
    }

    /// Scrapes it once more into `metrics`, stops it as the kubelet would, and gives its log.
    #[track_caller]
    fn exits(mut self, code: i32, metrics: &mut String) -> String {
        *metrics += &get(self.port, "/metrics").unwrap().1;
        signal(self.process.id(), Signal::TERM);
        assert_eq!(self.process.wait().unwrap().code(), Some(code), "{}", self.log());
        self.log()
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    text.split(|c: char| !c.is_ascii_lowercase() && c != '_')
        .filter(|word| word.starts_with("exam_"))
        .collect()
}

#[test]
#[ignore = "needs the chart's objects, RabbitMQ and MinIO: run scripts/test-chart"]
fn the_containers_sit_resume_and_verify() {
    // A passing failure, and then no credit for the first try of the job.
    let has_credit = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let credit = has_credit.clone();
    let script = Script::answering(move |call| match call.number {
        0 => Answer::Error(500),
        4.. if !credit.load(std::sync::atomic::Ordering::Relaxed) => Answer::Error(402),
        _ => Answer::solve(call),
    });
    let provider = Provider::start(Script { key: Some(KEY.into()), ..script });
    let (rabbit, minio, mut node) = (Rabbit::start(), Minio::start(), Node::new());
    let cli = TestCli::new(env!("CARGO_BIN_EXE_exam"));
    let trust = cli.read(cli.trust_own_key());
    let store = [minio.env(), vec![("EXAM_STORE", Minio::URL.into())]].concat();
    node.put("exam-queue", [("url", rabbit.vhost().url)]);
    node.put("exam-store", store.clone());
    node.put("exam-store-reader", store);
    node.put("exam-providers", [("LAB_KEY", KEY.into())]);
    node.put("exam-key", [("local.key", cli.read("../home/local.key"))]);
    node.put("exam-authority", []);
    node.put("exam-trust", [("operator", trust)]);
    let endpoints =
        node.data["exam-endpoints"]["endpoints.toml"].replace("http://lab.example", provider.url());
    node.put("exam-endpoints", [("endpoints.toml", endpoints)]);

    let mut metrics = String::new();
    let (worker, grader) =
        (node.start("exam-worker", "").ready(), node.start("exam-grader", "").ready());
    assert!(worker.log.with_file_name("tmp").is_dir(), "long replies have somewhere to go");
    let job = "exam-coordinator-29980810";
    let first_try = node.start("exam-coordinator", job).done();
    for pod in [&grader, &first_try] {
        assert!(
            !pod.environment.values().any(|value| value == KEY),
            "provider keys reach only the workers"
        );
    }
    first_try.exits(3, &mut metrics);
    has_credit.store(true, std::sync::atomic::Ordering::Relaxed);
    let log = node.start("exam-coordinator", job).done().exits(0, &mut metrics);
    assert!(
        log.contains("ACCEPT (self-attested): 2 of 2") && log.contains("nightly/2027-01-02"),
        "{log}"
    );
    assert_eq!(provider.stats().paid, 10, "the retried job resumes");

    let verify = |node: &Node| ["0", "1"].map(|shard| node.start("exam-verify", shard).done());
    let mut scraped = String::new();
    for shard in verify(&node) {
        shard.exits(0, &mut scraped);
    }
    let accepted = scraped
        .lines()
        .filter_map(|line| line.strip_prefix(r#"exam_folders_total{verdict="ACCEPT"} "#));
    assert_eq!(accepted.map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 2);

    let bucket = exam_transport::Store::open_with(Minio::URL, &minio.env()).unwrap();
    let tamper = bucket.put("nightly/2027-01-02/stand-in.exam/raw/q01.json", "{}".into());
    tokio::runtime::Runtime::new().unwrap().block_on(tamper).unwrap();
    let shards = verify(&node);
    assert_eq!(shards.iter().filter(|shard| shard.log().contains("REJECT")).count(), 1);
    for shard in shards {
        let code = shard.log().contains("REJECT").into();
        shard.exits(code, &mut metrics);
    }
    worker.exits(0, &mut metrics);
    grader.exits(0, &mut metrics);

    let named =
        [include_str!("../helm/files/rules.yaml"), include_str!("../helm/files/dashboard.json")]
            .concat();
    let unserved: Vec<_> =
        metric_names(&named).difference(&metric_names(&metrics)).copied().collect();
    assert_eq!(unserved, [""; 0]);
}
