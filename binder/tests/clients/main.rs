//! Each client against stand-ins on loopback.

mod beacon;
mod bitgraph;
mod local;

use exam_binder::{BindError, Binder, BinderOptions, Bound};
use exam_format::{BinderKind, Digest, Document as _, Request};
use exam_proof::{ProofChecker, Trust};
use exam_testkit::http::{Server, reply};

const REQUEST: Digest = Digest([1; 32]);
const SHEET: Digest = Digest([2; 32]);

fn binder(kind: BinderKind, options: BinderOptions, trust_files: &[&[u8]]) -> Binder {
    let mut trust = Trust::built_in();
    for file in trust_files {
        trust.add(file).unwrap();
    }
    Binder::new(kind, options, ProofChecker::new(trust)).unwrap()
}

fn request(binder: &Binder, attempt: u32) -> Request {
    Request {
        version: Request::VERSION.into(),
        sitting_id: "00".repeat(16),
        bank_digest: Digest([0; 32]),
        marking: "marking/1".into(),
        binder: binder.terms(attempt),
        panel: Vec::new(),
        proctor: None,
    }
}

async fn bind(binder: &Binder) -> Result<Bound, BindError> {
    binder.bind_request(&request(binder, 1), REQUEST).await
}

fn always(status: u16, body: impl Into<Vec<u8>>) -> Server {
    let body = body.into();
    Server::start(move |_| std::future::ready(reply(status, body.clone())))
}
