//! The commands and roles that make a sitting.

use std::cell::LazyCell;

use exam_testkit::enclave::Enclave;
use exam_testkit::provider::{Answer, Provider, Script};
use exam_testkit::services::{Minio, Rabbit};

use super::growth::{Growth, Workload};
use super::inputs::{TRUST, fresh, site};
use crate::meter::{Cost, Timed};
use crate::site::{Site, candidates, panel, sitting};

const MODELS: u32 = 5;
const QUESTIONS: u32 = 200;
const UNIT: &str = "questions, 5 models";

pub fn rows(growth: &Growth) {
    let flags = |questions| sitting(&fresh(), MODELS, questions);
    let run = |site: &Site, questions| site.time(&format!("run {}", flags(questions)));
    let paper = Workload::new(QUESTIONS, UNIT, |_| site());
    growth.row("run, one process", &paper, run);
    growth.row(
        "run, a larger panel",
        &Workload::new(MODELS, "models, 200 questions", |_| site()),
        |site, models| site.time(&format!("run {}", sitting(&fresh(), models, QUESTIONS))),
    );
    growth.row("run --dry-run", &paper, |site, questions| {
        site.time(&format!("run --dry-run {}", flags(questions)))
    });
    let steps = ["paper", "ask", "grade", "export"];
    let names = ["step 1, paper", "step 2, ask", "step 3, grade", "step 4, export"];
    growth.rows(names, &paper, |site, questions| {
        let flags = flags(questions);
        steps.map(|step| site.time(&format!("{step} {flags}")))
    });
    let names = ["status, half done", "resume, half done", "status, finished", "resume, finished"];
    growth.rows(names, &paper, |site, questions| {
        let name = fresh();
        kill_half_way(site, &name, questions);
        let again =
            || [format!("status {name}"), format!("run --name {name}")].map(|it| site.time(&it));
        let ([status, resume], [status_after, resume_after]) = (again(), again());
        [status, resume, status_after, resume_after]
    });
    growth.row("run, bound by BitGraph", &paper, |site, questions| {
        attested(site, &fresh(), MODELS, questions)
    });
    let proven = LazyCell::new(|| {
        let site = site();
        attested(&site, "s", 1, 20);
        site
    });
    growth.fixed("proof, BitGraph's", || {
        proven.time("proof s.exam/request/proof.json --trust enclave.json")
    });

    let rabbit = LazyCell::new(Rabbit::start);
    let queue = LazyCell::new(|| rabbit.vhost().url);
    let fleet = Workload::new(QUESTIONS, UNIT, |_| site().with_queue(&queue));
    let names = ["RabbitMQ, coordinator", "RabbitMQ, worker", "RabbitMQ, grader"];
    growth.rows(names, &fleet, |site, questions| site.time_roles(&flags(questions)));

    let minio = LazyCell::new(Minio::start);
    let bucket = Workload::new(QUESTIONS / 4, UNIT, |_| site().with_bucket(&minio));
    growth.rows(["run, in a bucket", "verify, a bucket"], &bucket, |site, questions| {
        let store = format!("{}/{}", Minio::URL, fresh());
        let run = site.time(&format!("run {} --store {store}", flags(questions)));
        [run, site.time(&format!("verify {store} {TRUST}"))]
    });
}

fn kill_half_way(site: &Site, name: &str, questions: u32) {
    let (half, answer) = (u64::from(MODELS * questions / 2), candidates().answer);
    let stalling = Provider::start(Script::answering(move |call| {
        if call.number < half { answer(call) } else { Answer::Silence }
    }));
    let mut command = site.command(&format!("run {}", sitting(name, MODELS, questions)));
    let run = Timed::start(stalling.serve(&mut command));
    stalling.wait_until(|stats| stats.calls > half);
    drop(run);
}

/// A sitting whose binder is a stand-in enclave, which `enclave.json` trusts.
fn attested(site: &Site, name: &str, models: u32, questions: u32) -> Cost {
    let enclave = Enclave::new();
    site.cli.write("enclave.json", enclave.trust_file());
    let server = enclave.serve();
    let binder = format!("--binder bitgraph --binder-url {} --trust enclave.json", server.url());
    site.time(&format!("run --name {name} --questions {questions} {} {binder}", panel(models)))
}
