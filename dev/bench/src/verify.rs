//! `exam verify` on an archive of attested folders, beside the Node starts that the original needs.

use std::cell::LazyCell;
use std::path::Path;
use std::time::{Instant, UNIX_EPOCH};

use aws_lc_rs::signature::{self, EcdsaKeyPair, KeyPair, UnparsedPublicKey};
use ed25519_dalek::{Signer, SigningKey};
use exam_bank::{Bank, Paper};
use exam_fixtures::{Enclave, Files, Original, Sitting, bank, model, read_folder, write_folder};
use exam_format::{Digest, Document, Key, Raw, Request, layout};
use exam_proof::{ProofChecker, Trust};
use exam_rules::Marker;
use exam_testkit::services::Minio;
use exam_transport::Store;
use futures::TryStreamExt;
use rayon::prelude::*;

use crate::meter::{Cost, median, time};
use crate::node;
use crate::setting::sized;
use crate::site::{Site, block_on, candidates};
use crate::table::{Filter, Table, figure};

const K: u32 = 20;
const DAY_MS: i64 = 86_400_000;
const FUNCTIONS: f64 = 4.0;
/// Folders that the parts are timed on, and that go into MinIO.
const SAMPLE: usize = 200;
const VERIFY: &str = "verify --trust trust.json all";

pub fn run(filter: &Filter) {
    let floor_ms = node::start_ms().map(|start_ms| FUNCTIONS * start_ms);
    let count = sized(1_000) as usize;
    let sample = count.min(SAMPLE);
    let archive = LazyCell::new(|| archive(count, false));
    let mut notes =
        Vec::from_iter(floor_ms.map(|ms| format!("Four Node starts take {ms:.0} ms of CPU.")));

    let table = Table::new([
        "from",
        "folders",
        "wall s",
        "CPU ms a folder",
        "less CPU than Node",
        "peak MB",
    ]);
    let row = |name: &str, folders: usize, measure: &mut dyn FnMut() -> Cost| {
        filter.wants(name).then(measure).inspect(|cost| {
            let each_ms = 1e3 * cost.cpu_s / folders as f64;
            let lead = floor_ms.map(|floor_ms| figure(floor_ms / each_ms)).unwrap_or_default();
            let [wall, each, peak] = [cost.wall_s, each_ms, cost.peak_mb].map(figure);
            table.row([name, &folders.to_string(), &wall, &each, &lead, &peak]);
        })
    };
    let all_cores = row("a directory", count, &mut || median((0..3).map(|_| archive.time(VERIFY))));
    let one_core = row("a directory, one thread", count, &mut || {
        time(archive.command(VERIFY).env("RAYON_NUM_THREADS", "1"))
    });
    notes.extend(all_cores.zip(one_core).map(|(all, one)| {
        let cores = rayon::current_num_threads();
        format!("All {cores} cores are {:.2} times as fast as one.", one.wall_s / all.wall_s)
    }));
    row("new certificates each night", count, &mut || self::archive(count, true).time(VERIFY));
    row("the original tool's folders", count, &mut || originals(count).time(VERIFY));
    row("MinIO", sample, &mut || {
        let minio = Minio::start();
        let (download_s, download_cpu_s) =
            upload_and_download(&minio, &archive.cli.path("all"), sample);
        let before = minio.cpu_seconds();
        let verify = format!("verify --trust trust.json {}", Minio::URL);
        let cost = time(archive.command(&verify).envs(minio.env()));
        notes.push(format!(
            "MinIO itself took {:.1} s of CPU during that run. Only listing and downloading the same files takes {download_s:.1} s, and {download_cpu_s:.1} s of MinIO's CPU.",
            minio.cpu_seconds() - before
        ));
        cost
    });
    drop(table);
    println!("{}\n", notes.join(" "));
    if filter.wants("parts") {
        parts(&archive.cli.path(""), sample);
    }
}

/// Each folder is a sitting of its own, with its own paper and so its own functions.
fn archive(count: usize, nightly: bool) -> Site {
    let (site, enclave, bank) = (Site::new(candidates()), Enclave::new(), bank(K));
    let write = |at: usize| {
        let name = format!("all/{at}.exam");
        let files = Sitting::open(&name, &enclave, &bank, vec![model("m")]).folder(&enclave, 0);
        write_folder(&site.cli.path(name), &files);
    };
    if nightly {
        let first_night_ms = UNIX_EPOCH.elapsed().unwrap().as_millis() as i64;
        for at in 0..count {
            enclave.set_clock(first_night_ms + at as i64 * DAY_MS);
            enclave.restart();
            write(at);
        }
    } else {
        (0..count).into_par_iter().for_each(write);
    }
    site.cli.write("trust.json", enclave.trust_file());
    site
}

/// Half of each form. A third of the questions are functions, where the published bank has a fifth.
fn originals(count: usize) -> Site {
    let (site, enclave) = (Site::new(candidates()), Enclave::new());
    // The published archive has 47 KB, and takes 47M fuel for a paper. This one must cost no less.
    let unused = |at| {
        format!("export const u{at} = (a: number[]) => a.map((b) => `${{b * {at}}}`).join();\n")
    };
    let ballast = (0..600).map(unused).collect::<String>()
        + "export function work() { for (let at = 0; at < 20_000; at++); }\n";
    let work = "import { work } from '../rng.js';\n";
    (0..count).into_par_iter().for_each(|at| {
        let original = Original { k: K, ..Original::new(at % 2 == 0) };
        let mut original =
            original.prepend("src/rng.ts", &ballast).prepend("src/families/sum.ts", work);
        let sum = original.archive.get_mut("src/families/sum.ts").unwrap();
        *sum = String::from_utf8_lossy(sum).replace("const terms", "work(); const terms").into();
        write_folder(
            &site.cli.path(format!("all/{at}.exam")),
            &original.sit(&enclave).seal(&enclave),
        );
    });
    site.cli.write("trust.json", enclave.trust_file());
    site
}

/// Gives the download's time, and MinIO's CPU time for it.
fn upload_and_download(minio: &Minio, directory: &Path, count: usize) -> (f64, f64) {
    let store = &Store::open_with(Minio::URL, &minio.env()).unwrap();
    block_on(async {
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
    let path = |at: usize| top.join(format!("all/{at}.exam"));
    let folders: Vec<Files> = (0..count).map(|at| read_folder(&path(at))).collect();
    let each_ms = |work: &dyn Fn(usize)| {
        let started = Instant::now();
        (0..count).for_each(work);
        format!("{:.2}", started.elapsed().as_secs_f64() * 1e3 / count as f64)
    };

    let mut trust = Trust::built_in();
    trust.add(&std::fs::read(top.join("trust.json")).unwrap()).unwrap();
    let checker = ProofChecker::new(trust);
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
            marker.mark(exam_rules::Rules::newest(), question, model, &raw.reply).unwrap();
        }
    };
    let empty_functions = each_ms(&|at| {
        for question in questions(at, true) {
            let Key::Javascript { function, .. } = &question.key else {
                continue;
            };
            marker
                .mark_text(
                    exam_rules::Rules::newest(),
                    question,
                    &format!("```js\nfunction {function}() {{}}\n```"),
                )
                .unwrap();
        }
    });

    let hashing = each_ms(&|at| {
        folders[at].values().for_each(|bytes| _ = std::hint::black_box(Digest::of(bytes)))
    });
    let reading =
        each_ms(&|at| folders[at].keys().for_each(|file| drop(std::fs::read(path(at).join(file)))));
    let table = Table::new(["part, timed alone", "ms a folder", "least", "the least is"]);
    let rows = [
        ["signatures", &proofs, &signatures, "two P-384 and four Ed25519 checks alone"],
        ["sandbox", &each_ms(&|at| mark(at, true)), &empty_functions, "four empty functions"],
        ["opening the bank and drawing", &drawing, "", ""],
        ["marking the other replies", &each_ms(&|at| mark(at, false)), "", ""],
        ["hashing", &hashing, &hashing, "each file once"],
        ["reading", &reading, &reading, "each file once, from the page cache"],
    ];
    rows.into_iter().for_each(|row| table.row(row));
}
