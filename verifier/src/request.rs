//! Step 1: the request, proof A and the bank.

use std::sync::Arc;

use exam_bank::{Bank, OpenError};
use exam_format::json::version_of;
use exam_format::{BankDoc, BinderKind, Digest, Document, Request, layout, limits};
use exam_proof::{Binding, ProofFinding};
use exam_rules::Rules;
use serde::Deserialize;

use crate::VerifyError;
use crate::checklist::CheckStep;
use crate::file::{EvidenceFile, require};
use crate::proofs::Proved;
use crate::verifier::Inquiry;

/// A member of the panel takes at most 15 JSON values.
const MOST_VALUES: usize = 16 * limits::PANEL;

/// All that was fixed before the questions, as far as the folder shows it.
pub(crate) struct RequestEvidence {
    pub request: Option<(Arc<Request>, Digest)>,
    /// Absent if this release lacks the request's rules.
    pub rules: Option<&'static Rules>,
    pub a: Option<Binding>,
    pub a_fails: bool,
    pub bank_digest: Option<Digest>,
    pub k: Option<u32>,
    pub bank: Option<Arc<Bank>>,
}

/// What a request's bytes alone decide. Each folder of a panel holds the whole panel, so this is
/// worked out once for all of them.
#[derive(Clone)]
pub(crate) struct ParsedRequest {
    request: Arc<Request>,
    rules: Result<&'static Rules, ProofFinding>,
}

impl ParsedRequest {
    fn of(file: &EvidenceFile) -> Result<Self, ProofFinding> {
        let request = parse_request(file)?;
        let is_hex = request.sitting_id.bytes().all(|byte| byte.is_ascii_hexdigit());
        require(is_hex && request.sitting_id.len() == 32, || {
            format!("{}: the sitting id is not 16 bytes in hex", file.path)
        })?;
        Request::validate_panel(&request.panel).map_err(in_request)?;
        let rules = check_marking(&request.marking).and_then(|rules| {
            request.panel.iter().try_for_each(|model| rules.validate(model)).map_err(in_request)?;
            Ok(rules)
        });
        Ok(Self { request: request.into(), rules })
    }
}

impl Inquiry<'_> {
    pub fn check_opening(
        &mut self,
        file: Result<EvidenceFile, ProofFinding>,
    ) -> Result<RequestEvidence, VerifyError> {
        let file = self.checklist.keep(CheckStep::A, "request", file);
        let (request, rules) = file.as_ref().and_then(|file| self.check_request(file)).unzip();
        let a = self.check_a(layout::PROOF_A, file.as_ref(), request.as_deref())?;
        let mut opening = RequestEvidence {
            bank_digest: request.as_ref().map(|request| request.bank_digest),
            request: request.zip(file.map(|file| file.digest)),
            rules: rules.flatten(),
            a_fails: matches!(a, Proved::Fails),
            a: a.binding(),
            k: None,
            bank: None,
        };
        self.check_bank(&mut opening)?;
        Ok(opening)
    }

    /// Gives the request, and its rules if they can be used.
    fn check_request(
        &mut self,
        file: &EvidenceFile,
    ) -> Option<(Arc<Request>, Option<&'static Rules>)> {
        let checked =
            self.verifier.requests.get_or_insert_with(&file.digest, || ParsedRequest::of(file));
        let ParsedRequest { request, rules } =
            self.checklist.keep(CheckStep::A, "request", checked)?;
        let detail = format!("sitting {}, a panel of {}", request.sitting_id, request.panel.len());
        self.checklist.pass(CheckStep::A, "request", detail);
        let usable = rules.as_ref().ok().copied();
        let detail =
            |rules: &Rules| format!("{}, and they allow each model's settings", rules.name());
        self.checklist.record(CheckStep::A, "marking rules", rules.map(detail));
        Some((request, usable))
    }

    fn check_bank(&mut self, opening: &mut RequestEvidence) -> Result<(), VerifyError> {
        let described = self.read(layout::BANK, limits::BANK_BYTES)?.and_then(|file| {
            file.must_be(*opening.bank_digest.get_or_insert(file.digest), "the request")?;
            let doc: BankDoc = file.parse()?;
            require(limits::QUESTIONS.contains(&doc.k), || {
                format!("{} gives k = {}, outside {:?}", file.path, doc.k, limits::QUESTIONS)
            })?;
            Ok((file, doc))
        });
        let Some((file, doc)) = self.checklist.keep(CheckStep::A, "bank", described) else {
            return Ok(());
        };
        opening.k = Some(doc.k);
        let bank = self.read(layout::GENERATOR, limits::GENERATOR_BYTES)?.and_then(|tar| {
            tar.must_be(doc.generator_digest, layout::BANK)?;
            Bank::open(&file.bytes, &tar.bytes).map_err(|error| match error {
                OpenError::Unknown(why) => ProofFinding::Unknown(why),
                OpenError::Disagrees(why) => ProofFinding::Wrong(why),
            })
        });
        opening.bank = self.checklist.keep(CheckStep::A, "bank", bank).map(Arc::new);
        if opening.bank.is_some() {
            let detail =
                format!("{}, with k = {} and the source of its generator", file.digest, doc.k);
            self.checklist.pass(CheckStep::A, "bank", detail);
        }
        Ok(())
    }
}

/// Some members are held as a tree before their shape is known, at forty times the size of their
/// text, so the values are counted first.
pub(crate) fn parse_request(file: &EvidenceFile) -> Result<Request, ProofFinding> {
    let (mut values, mut in_string, mut bytes) = (0, false, file.bytes.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    if values <= MOST_VALUES {
        return file.parse().or_else(|unfit| check_names(&file.bytes).and(Err(unfit)));
    }
    let problem = format!("{} has more values than the largest panel needs", file.path);
    let is_newer = version_of(&file.bytes).is_some_and(|version| version != Request::VERSION);
    Err(if is_newer { ProofFinding::Unknown(problem) } else { ProofFinding::Wrong(problem) })
}

/// A later binder brings its own terms, and later marking rules their own APIs and settings. So a
/// request that names either need not fit this release's shape.
fn check_names(request: &[u8]) -> Result<(), ProofFinding> {
    #[derive(Deserialize)]
    struct Names {
        marking: String,
        binder: BinderName,
    }
    #[derive(Deserialize)]
    struct BinderName {
        kind: String,
    }
    let Ok(Names { marking, binder: BinderName { kind } }) = serde_json::from_slice(request) else {
        return Ok(());
    };
    check_marking(&marking)?;
    kind.parse::<BinderKind>().map(drop).map_err(|_| {
        ProofFinding::Unknown(format!(
            "the request names the binder {kind:?}, which this release lacks"
        ))
    })
}

fn check_marking(marking: &str) -> Result<&'static Rules, ProofFinding> {
    Rules::named(marking).ok_or_else(|| {
        let known = Rules::newest().name();
        ProofFinding::Unknown(format!(
            "the request names the marking rules {marking:?}, and this release has {known:?}"
        ))
    })
}

fn in_request(problem: String) -> ProofFinding {
    ProofFinding::Wrong(format!("{}: {problem}", layout::REQUEST))
}
