//! Folders behind a store's address.

use std::collections::BTreeMap;

use exam_fixtures::{Files, Local, Notary, Sitting, bank, model, pack};
use exam_testkit::cli::Ran;
use exam_testkit::http::{Server, reply};
use exam_testkit::services::Minio;
use exam_transport::Store;
use futures::StreamExt;

use crate::{cli, fixture};

fn tree(folders: impl IntoIterator<Item = (String, Files)>) -> Files {
    let within = |(name, files): (String, Files)| {
        files.into_iter().map(move |(path, bytes)| (format!("{name}/{path}"), bytes))
    };
    folders.into_iter().flat_map(within).collect()
}

/// A read-only bucket named `b`, which is also a web server. It lists seven names a page, and
/// refuses what lies under `locked`.
fn serve(files: Files) -> Server {
    Server::start(move |request| {
        let key = request.uri().path().trim_start_matches("/b").trim_start_matches('/');
        let response = match (request.method().as_str(), request.uri().query(), files.get(key)) {
            ("GET", Some(query), _) => reply(200, list(&files, query)),
            ("GET", ..) if key.contains("locked.exam/raw") => reply(403, "denied"),
            ("GET" | "HEAD", None, Some(bytes)) => reply(200, bytes.clone()),
            ("GET" | "HEAD", None, None) => reply(404, ""),
            _ => panic!("verify must not write"),
        };
        std::future::ready(response)
    })
}

fn list(files: &Files, query: &str) -> String {
    let query = query.replace("%2F", "/");
    let query: BTreeMap<_, _> = query.split('&').filter_map(|pair| pair.split_once('=')).collect();
    let prefix = query.get("prefix").unwrap_or(&"");
    let entry = |(key, bytes): (&String, &Vec<u8>)| {
        Some(
            match key
                .strip_prefix(prefix)?
                .split_once('/')
                .filter(|_| query.contains_key("delimiter"))
            {
                Some((name, _)) => {
                    format!("<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>")
                }
                None => format!(
                    "<Contents><Key>{key}</Key><Size>{}</Size><LastModified>2027-01-01T00:00:00Z</LastModified></Contents>",
                    bytes.len()
                ),
            },
        )
    };
    let mut entries: Vec<_> = files.iter().filter_map(entry).collect();
    entries.dedup();
    let start = query.get("continuation-token").map_or(0, |token| token.parse().unwrap());
    let end = entries.len().min(start + 7);
    let next = (end < entries.len())
        .then(|| format!("<NextContinuationToken>{end}</NextContinuationToken>"));
    format!(
        "<ListBucketResult>{}{}</ListBucketResult>",
        entries[start..end].concat(),
        next.unwrap_or_default()
    )
}

fn verdicts(ran: &Ran) -> Vec<String> {
    ran.json().iter().map(|it| it["verdict"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn listings_are_complete_and_a_stores_failure_is_one_folders_error() {
    let honest = (10..20).map(|night| (format!("n/{night}/first.exam"), fixture("honest")));
    let others = [("n/20/locked.exam", "honest"), ("n/21/first.exam", "no-bank")];
    let server = serve(tree(honest.chain(others.map(|(path, name)| (path.into(), fixture(name))))));
    let cli = cli(&[]);
    let run = |place: &str| {
        let mut command = cli.command(&format!("verify {place} --trust trust.json --json"));
        Ran::of(command.env("AWS_ENDPOINT", server.url()).env("AWS_ALLOW_HTTP", "true"))
    };
    let ran = run("s3://b/n").exits(3);
    assert_eq!(verdicts(&ran), [&["ACCEPT"; 10][..], &["error", "NO-EVIDENCE"]].concat());
    assert_eq!(ran.json()[0]["folder"], "s3://b/n/10/first.exam");
    run("s3://b/n/10/first.exam").exits(0);
    run("s3://b/n/absent.exam").exits(3).says("no such folder");
    run("s3://b/absent").exits(3).says("no .exam folder");
}

#[test]
fn a_gate_on_a_part_of_a_bucket_finds_the_log_above_it() {
    let cli = cli(&[]);
    for name in ["a/n/1", "a/n/2"] {
        cli.run(&format!(
            "run --binder local --model control/solver --questions 2 --store s --name {name}"
        ))
        .exits(0);
    }
    let mut files = exam_fixtures::read_folder(&cli.path("s"));
    files.retain(|path, _| path.starts_with("exam-registry/") || path.starts_with("a/n/1.exam/"));
    let server = serve(files);
    let mut command =
        cli.command(&format!("report s3://b/a/n --fail-under 1 --trust {}", cli.trust_own_key()));
    let ran = Ran::of(command.env("AWS_ENDPOINT", server.url()).env("AWS_ALLOW_HTTP", "true"));
    ran.exits(4).says("a/n/2 (missing)");
}

#[test]
fn a_renamed_folder_is_found_in_a_bucket() {
    let folder = Sitting::open("s", &Local(1), &bank(2), vec![model("m")]).folder(&Local(1), 0);
    let (server, cli) = (serve(tree([("n/renamed".into(), folder)])), cli(&[]));
    cli.write("local.json", Local(1).trust_file());
    let mut command = cli.command("verify s3://b/n --trust local.json --json");
    let ran = Ran::of(command.env("AWS_ENDPOINT", server.url()).env("AWS_ALLOW_HTTP", "true"));
    assert_eq!(verdicts(&ran.exits(0)), ["ACCEPT"]);
}

#[test]
fn a_web_server_gives_one_folder_or_an_archive() {
    // More questions than are fetched ahead at once.
    let large = Sitting::open("web", &Local(1), &bank(70), vec![model("m")]).folder(&Local(1), 70);
    let mut files =
        tree([("large.exam".into(), large), ("no-bank.exam".into(), fixture("no-bank"))]);
    files.insert("all.tar.gz".into(), pack(&files));
    let (server, cli) = (serve(files), cli(&[]));
    cli.write("local.json", Local(1).trust_file());
    let run = |path: &str| {
        cli.run(&format!(
            "verify {}/b/{path} --trust trust.json --trust local.json --json",
            server.url()
        ))
    };
    assert_eq!(run("large.exam").exits(0).json()[0]["outcomes"]["unanswered"], 70);
    run("no-bank.exam/").exits(2);
    run("absent.exam").exits(3).says("no such folder");
    run("").exits(3).says("cannot list");
    assert_eq!(verdicts(&run("all.tar.gz").exits(2)), ["ACCEPT", "NO-EVIDENCE"]);
}

#[test]
#[ignore = "needs MinIO"]
fn services_minio_gives_more_folders_than_a_page_and_an_outage_gives_no_verdict() {
    let mut minio = Minio::start();
    let store = Store::open_with(Minio::URL, &minio.env()).unwrap();
    let open = Files::from([("README.txt".into(), b"open".into())]);
    let many = (0..1100).map(|at| (format!("open/{at}.exam"), open.clone()));
    let files = tree(
        many.chain(["honest", "edited-raw"].map(|name| (format!("n/{name}.exam"), fixture(name)))),
    );
    let put =
        async |(path, bytes): (String, Vec<u8>)| store.put(&path, bytes.into()).await.unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(futures::stream::iter(files).for_each_concurrent(16, put));

    let (cli, env) = (cli(&[]), minio.env());
    let run = || {
        Ran::of(cli.command(&format!("verify {} --trust trust.json", Minio::URL)).envs(env.clone()))
    };
    run().exits(1).says("1 accepted, 1 rejected, 1100 with no evidence, 0 failed");
    minio.stop();
    run().exits(3).says("0 accepted, 0 rejected, 0 with no evidence, 1 failed");
}

#[test]
#[ignore = "needs MinIO"]
fn services_minio_holds_packs_and_the_record() {
    let (minio, cli) = (Minio::start(), cli(&[]));
    let run =
        |words: &str| Ran::of(cli.command(words).envs(minio.env()).env("EXAM_STORE", Minio::URL));
    let night = |name: &str| {
        let panel = "--model control/solver --model control/guess";
        run(&format!("run --binder local --questions 3 {panel} --name n/{name} --fail-on-drift"))
    };
    let store = Store::open_with(Minio::URL, &minio.env()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let trust = cli.trust_own_key();
    night("1").exits(0);
    night("2").exits(0);
    run("pack n/1").exits(0);
    let left = runtime.block_on(store.list_both("n")).unwrap();
    assert_eq!(left, (vec!["1.sitting.tar.gz".into()], vec!["2".into()]));
    assert_eq!(runtime.block_on(store.walk(".exam-verified").count()), 2);

    run(&format!("verify s3://exams --registry --trust {trust}")).exits(0).says("Of 4: 4 accepted");
    run("show s3://exams/n/1").exits(0).says("Question 3");
    run("list").exits(0).says("packed");
    night("1").exits(4).says("nothing new to judge");
    night("3").exits(0);
    let report = format!("report s3://exams/n --format md --trust {trust}");
    run(&report).exits(0);
    runtime.block_on(store.put("n/2/control-guess.exam/raw/q01.json", "{}".into())).unwrap();
    run(&report).exits(1);
    runtime.block_on(store.delete("n/1.sitting.tar.gz")).unwrap();
    night("4").exits(4).says("(REJECT)").says("(missing)");
}
