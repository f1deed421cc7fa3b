//! `exam verify` on an archive of attested folders, beside the Node starts that the original needs.
//!
//! EXAM_FOLDERS (1000) is the archive's size. With EXAM_TIMES=10, one ten times as large is verified
//! too. Under `scripts/test-services run`, so is a part of it in MinIO.

use std::path::Path;
use std::process::Command;
use std::time::{Instant, UNIX_EPOCH};

use aws_lc_rs::signature::{self, EcdsaKeyPair, KeyPair, UnparsedPublicKey};
use ed25519_dalek::{Signer, SigningKey};
use exam_bank::{Bank, Paper};
use exam_bench::{Cost, desk, median, setting, table, time};
use exam_fixtures::{Enclave, Files, Sitting, bank, model, read_folder, write_folder};
use exam_format::{Digest, Document, Key, Raw, Request, layout};
use exam_grader::Marker;
use exam_proof::{Checker, Trust};
use exam_testkit::services::Minio;
use exam_transport::Store;
use futures::TryStreamExt;
use rayon::prelude::*;

const K: u32 = 20;
const DAY_MS: i64 = 86_400_000;
const FUNCTIONS: f64 = 4.0;
/// Folders that the parts are timed on, and that go into MinIO.
const SAMPLE: usize = 200;

fn main() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (count, times): (usize, usize) = (number("EXAM_FOLDERS", 1000), number("EXAM_TIMES", 1));
    let sample = count.min(SAMPLE);
    let desk = desk();
    let top = desk.path("");
    write_archives(&top, count, times);
    let verify = |place: &str| desk.command(&format!("verify --trust trust.json {place}"));

    desk.write(
        "f.js",
        "function f(xs) { return xs.reduce((a, b) => a + b, 0) }\nconsole.log(f([1, 2]))",
    );
    let mut node = Command::new(setting("EXAM_NODE"));
    node.args(["--permission", "--max-old-space-size=64", "--allow-fs-read=*"])
        .arg(desk.path("f.js"));
    let floor_s = FUNCTIONS * median(25, |_| time(&mut node)).cpu_s;

    let row = |name: &str, folders: usize, cost: Cost| {
        let each_s = cost.cpu_s / folders as f64;
        vec![
            name.to_owned(),
            folders.to_string(),
            format!("{:.2}", cost.wall_s),
            format!("{:.2}", each_s * 1e3),
            format!("{:.0}x", floor_s / each_s),
            format!("{:.0}", cost.peak_mb),
        ]
    };
    let all_cores = median(3, |_| time(&mut verify("all/0")));
    let one_core = time(verify("all/0").env("RAYON_NUM_THREADS", "1"));
    time(Command::new("tar").args(["-czf", "0.tar.gz", "all/0"]).current_dir(&top));
    let mut rows = vec![
        row("directory", count, all_cores),
        row("directory, one thread", count, one_core),
        row(
            "directory, one sitting a night, so new certificates",
            count,
            time(&mut verify("nightly")),
        ),
        row(".tar.gz", count, time(&mut verify("0.tar.gz"))),
    ];
    if times > 1 {
        rows.push(row("directory", times * count, time(&mut verify("all"))));
    }
    let mut notes = vec![
        format!("Four Node starts take {:.0} ms of CPU.", floor_s * 1e3),
        format!(
            "All {} cores are {:.2} times as fast as one.",
            rayon::current_num_threads(),
            one_core.wall_s / all_cores.wall_s
        ),
    ];
    if std::env::var_os("EXAM_SERVICES").is_some() {
        let minio = Minio::start();
        let (download_s, download_cpu_s) = upload_and_download(&minio, &top.join("all/0"), sample);
        let before = minio.cpu_seconds();
        rows.push(row("MinIO", sample, time(verify(Minio::URL).envs(minio.env()))));
        notes.push(format!(
            "MinIO itself took {:.1} s of CPU during that run. Only listing and downloading the same files takes {download_s:.1} s, and {download_cpu_s:.1} s of MinIO's CPU.",
            minio.cpu_seconds() - before
        ));
    } else {
        notes.push("MinIO was not measured: run this under `scripts/test-services run`.".into());
    }
    table(&["from", "folders", "wall s", "CPU ms a folder", "less CPU than Node", "peak MB"], rows);
    println!("{}\n", notes.join(" "));
    parts(&top, sample);
}

/// Each folder is a sitting of its own, with its own paper and so its own functions.
fn write_archives(top: &Path, count: usize, times: usize) {
    let (enclave, bank) = (Enclave::new(), bank(K));
    let write = |enclave: &Enclave, name: String| {
        let files = Sitting::open(&name, enclave, &bank, vec![model("m")]).folder(enclave, 0);
        write_folder(&top.join(name), &files);
    };
    (0..times * count)
        .into_par_iter()
        .for_each(|at| write(&enclave, format!("all/{}/{at}.exam", at / count)));
    let first_night_ms = UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
    for at in 0..count {
        enclave.set_clock(first_night_ms + at as i64 * DAY_MS);
        enclave.restart();
        write(&enclave, format!("nightly/{at}.exam"));
    }
    std::fs::write(top.join("trust.json"), enclave.trust_file()).unwrap();
}

/// Gives the download's time, and MinIO's CPU time for it.
fn upload_and_download(minio: &Minio, directory: &Path, count: usize) -> (f64, f64) {
    let store = &Store::open_with(Minio::URL, &minio.env()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        // File by file: a child's peak memory starts from what this process holds.
        let local = &Store::open(directory.to_str().unwrap()).unwrap();
        let copy = |(path, _): (String, u64)| async move {
            store.put(&path, local.get(&path).await?.unwrap()).await
        };
        for at in 0..count {
            local.walk(&format!("{at}.exam")).try_for_each_concurrent(32, copy).await.unwrap();
        }
        let (started, before) = (Instant::now(), minio.cpu_seconds());
        let get = |(path, _): (String, u64)| async move { store.get(&path).await.map(drop) };
        store.walk("").try_for_each_concurrent(96, get).await.unwrap();
        (started.elapsed().as_secs_f64(), minio.cpu_seconds() - before)
    })
}

/// What remains of a folder's cost, and the least that each part could be with these libraries.
fn parts(top: &Path, count: usize) {
    let path = |at: usize| top.join(format!("all/0/{at}.exam"));
    let folders: Vec<Files> = (0..count).map(|at| read_folder(&path(at))).collect();
    let each_ms = |work: &dyn Fn(usize)| {
        let started = Instant::now();
        (0..count).for_each(work);
        format!("{:.2}", started.elapsed().as_secs_f64() * 1e3 / count as f64)
    };

    let mut trust = Trust::built_in();
    trust.add(&std::fs::read(top.join("trust.json")).unwrap()).unwrap();
    let checker = Checker::new(trust);
    let proofs = each_ms(&|at| {
        for proof in [layout::PROOF_A, layout::PROOF_B] {
            checker.examine(&folders[at][proof], None).unwrap();
        }
    });
    let p384 = EcdsaKeyPair::generate(&signature::ECDSA_P384_SHA384_FIXED_SIGNING).unwrap();
    let p384_signed = p384.sign(&aws_lc_rs::rand::SystemRandom::new(), b"").unwrap();
    let p384 = UnparsedPublicKey::new(&signature::ECDSA_P384_SHA384_FIXED, p384.public_key());
    let ed25519 = SigningKey::from_bytes(&[1; 32]);
    let ed25519_signed = ed25519.sign(b"");
    let signatures = each_ms(&|_| {
        (0..2).for_each(|_| p384.verify(b"", p384_signed.as_ref()).unwrap());
        (0..4).for_each(|_| ed25519.verify_strict(b"", &ed25519_signed).unwrap());
    });

    let draw = |at: usize| {
        let files = &folders[at];
        let bank = Bank::open(&files[layout::BANK], &files[layout::GENERATOR]).unwrap();
        let paper = Paper::new(
            bank.into(),
            exam_format::PaperDoc::parse(&files[layout::PAPER]).unwrap().nonce,
        );
        paper.questions().unwrap();
        paper
    };
    let drawing = each_ms(&|at| drop(draw(at)));
    let papers: Vec<_> = (0..count).map(draw).collect();
    let (marker, model) =
        (Marker::uncached(), &Request::parse(&folders[0][layout::REQUEST]).unwrap().panel[0]);
    let questions = |at: usize, code: bool| {
        let all = papers[at].questions().unwrap().into_iter();
        all.filter(move |question| matches!(question.key, Key::Javascript { .. }) == code)
    };
    let mark = |at: usize, code: bool| {
        for question in questions(at, code) {
            let raw = Raw::parse(&folders[at][&layout::raw(question.id)]).unwrap();
            marker.mark(question, model, &raw.reply).unwrap();
        }
    };
    let empty_functions = each_ms(&|at| {
        for question in questions(at, true) {
            let Key::Javascript { function, .. } = &question.key else {
                continue;
            };
            marker.mark_text(question, &format!("```js\nfunction {function}() {{}}\n```")).unwrap();
        }
    });

    let hashing = each_ms(&|at| {
        folders[at].values().for_each(|bytes| _ = std::hint::black_box(Digest::of(bytes)))
    });
    let reading =
        each_ms(&|at| folders[at].keys().for_each(|file| drop(std::fs::read(path(at).join(file)))));
    let rows = [
        ["signatures", &proofs, &signatures, "two P-384 and four Ed25519 checks alone"],
        ["sandbox", &each_ms(&|at| mark(at, true)), &empty_functions, "four empty functions"],
        ["opening the bank and drawing", &drawing, "", ""],
        ["marking the other replies", &each_ms(&|at| mark(at, false)), "", ""],
        ["hashing", &hashing, &hashing, "each file once"],
        ["reading", &reading, &reading, "each file once, from the page cache"],
    ];
    table(
        &["part, timed alone", "ms a folder", "least", "the least is"],
        rows.map(|row| row.map(String::from).into()),
    );
}
