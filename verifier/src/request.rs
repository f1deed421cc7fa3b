//! Step 1: the request, proof A and the bank.

use std::sync::Arc;

use exam_bank::{Bank, OpenError};
use exam_format::json::{count_values, version_of};
use exam_format::{BankDoc, BinderKind, Digest, Document, Request, layout, limits};
use exam_proof::{Binding, Verdict};
use exam_rules::Rules;
use quick_cache::sync::Cache;
use serde::Deserialize;

use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::file::EvidenceFile;
use crate::finding::require;
use crate::inquiry::Inquiry;

use crate::{Contradiction, Finding, Lack, VerifyError};

/// All that was fixed before the questions, as far as the folder shows it.
pub(crate) struct RequestEvidence<B = Arc<Bank>> {
    pub request: Passed<(Arc<Request>, Digest)>,
    pub labels: Passed<Arc<[String]>>,
    /// Fails if this release lacks the request's rules.
    pub rules: Passed<&'static Rules>,
    pub a: Passed<Binding>,
    pub a_fails: bool,
    pub a_is_trusted: bool,
    pub bank_digest: Option<Digest>,
    pub k: Option<u32>,
    pub bank: Passed<B>,
}

/// `bank.json`, before `generator.tar` is looked for.
pub(crate) type DescribedBank = (EvidenceFile, BankDoc);

/// What a request's bytes alone decide. Each folder of a panel holds the whole panel, so this is
/// worked out once for all of them.
#[derive(Clone)]
pub(crate) struct ParsedRequest {
    request: Arc<Request>,
    labels: Arc<[String]>,
    rules: Result<&'static Rules, Finding>,
}

impl ParsedRequest {
    fn of(file: &EvidenceFile) -> Result<Self, Finding> {
        let request = parse_request(file)?;
        let id = &request.sitting_id;
        let is_hex = id.bytes().all(|byte| byte.is_ascii_hexdigit());
        require(is_hex && id.len() == 32, || Contradiction::BadSittingId(id.clone()))?;
        Request::validate_panel(&request.panel).map_err(Contradiction::BadPanel)?;
        let rules = check_marking(&request.marking).and_then(|rules| {
            let allowed = request.panel.iter().try_for_each(|model| rules.validate(model));
            Ok(allowed.map(|()| rules).map_err(Contradiction::BadPanel)?)
        });
        Ok(Self { labels: labels_of(&request), request: request.into(), rules })
    }

    /// The panel's labels, even of a request that is not valid.
    pub fn labels(file: &EvidenceFile, parsed: &Cache<Digest, Self>) -> Option<Arc<[String]>> {
        match parsed.get_or_insert_with(&file.digest, || Self::of(file)) {
            Ok(valid) => Some(valid.labels),
            Err(_) => parse_request(file).ok().as_ref().map(labels_of),
        }
    }
}

pub(crate) fn labels_of(request: &Request) -> Arc<[String]> {
    request.panel.iter().map(|model| model.label.clone()).collect()
}

impl Inquiry<'_> {
    pub fn check_opening(
        &mut self,
        file: Result<EvidenceFile, Finding>,
        parsed: &Cache<Digest, ParsedRequest>,
    ) -> Result<RequestEvidence<DescribedBank>, VerifyError> {
        let file = self.checklist.keep("request", file);
        let request = passed(&file).and_then(|file| {
            let request = parsed.get_or_insert_with(&file.digest, || ParsedRequest::of(file));
            Ok((self.checklist.keep("request", request)?, file.digest))
        });
        let rules = passed(&request).and_then(|(request, _)| self.list_request(request));
        let labels = passed(&request).map(|(parsed, _)| parsed.labels.clone());
        let request = request.map(|(parsed, digest)| (parsed.request, digest));
        let known = request.as_ref().ok().map(|(request, _)| &**request);
        let a = self.check_a(layout::PROOF_A, file.as_ref().ok(), known)?;

        // Without a request, the file's own digest is taken, and the paper is held to that.
        let mut bank_digest = known.map(|request| request.bank_digest);
        let described = self.read(layout::BANK, limits::BANK_BYTES)?.and_then(|file| {
            file.must_be(*bank_digest.get_or_insert(file.digest), "the request")?;
            let doc: BankDoc = file.parse()?;
            require(limits::QUESTIONS.contains(&doc.k), || Contradiction::BadK { k: doc.k })?;
            Ok((file, doc))
        });
        let k = described.as_ref().ok().map(|(_, doc)| doc.k);
        let bank = self.checklist.keep("bank", described);
        let (a_fails, a_is_trusted) = (a.verdict == Verdict::Reject, a.verdict == Verdict::Accept);
        Ok(RequestEvidence {
            request,
            labels,
            rules,
            a: a.binding,
            a_fails,
            a_is_trusted,
            bank_digest,
            k,
            bank,
        })
    }

    pub fn with_generator(
        &mut self,
        opening: RequestEvidence<DescribedBank>,
    ) -> Result<RequestEvidence, VerifyError> {
        let RequestEvidence {
            request,
            labels,
            rules,
            a,
            a_fails,
            a_is_trusted,
            bank_digest,
            k,
            bank,
        } = opening;
        let bank = match bank {
            Ok((file, doc)) => self.open_bank(&file, &doc)?,
            Err(listed) => Err(listed),
        };
        Ok(RequestEvidence {
            request,
            labels,
            rules,
            a,
            a_fails,
            a_is_trusted,
            bank_digest,
            k,
            bank,
        })
    }

    /// A's time, if A binds the request.
    pub fn opened_ms(
        &mut self,
        parsed: &Cache<Digest, ParsedRequest>,
    ) -> Result<Option<i64>, VerifyError> {
        let Ok(file) = self.read(layout::REQUEST, limits::REQUEST_BYTES)? else { return Ok(None) };
        let Ok(parsed) = parsed.get_or_insert_with(&file.digest, || ParsedRequest::of(&file))
        else {
            return Ok(None);
        };
        let a = self.check_a(layout::PROOF_A, Some(&file), Some(&parsed.request))?;
        Ok(a.binding.ok().filter(|_| a.verdict != Verdict::Reject).map(|a| a.time_ms))
    }

    fn list_request(&mut self, parsed: &ParsedRequest) -> Passed<&'static Rules> {
        let Request { sitting_id, panel, .. } = &*parsed.request;
        let detail = format!("sitting {sitting_id}, a panel of {}", panel.len());
        self.checklist.pass("request", detail);
        let rules = self.checklist.keep("marking rules", parsed.rules.clone())?;
        let detail = format!("{}, and they allow each model's settings", rules.name());
        self.checklist.pass("marking rules", detail);
        Ok(rules)
    }

    fn open_bank(&mut self, file: &EvidenceFile, doc: &BankDoc) -> OrListed<Arc<Bank>> {
        let bank = self.read(layout::GENERATOR, limits::GENERATOR_BYTES)?.and_then(|tar| {
            tar.must_be(doc.generator_digest, layout::BANK)?;
            Bank::open_shared(&file.bytes, tar.bytes.into()).map_err(|error| match error {
                OpenError::Unknown(why) => Lack::UnknownBank(why).into(),
                OpenError::Disagrees(why) => Contradiction::BadBank(why).into(),
            })
        });
        let bank = or_stop!(self.checklist.keep("bank", bank));
        let detail = format!("{}, with k = {} and the source of its generator", file.digest, doc.k);
        self.checklist.pass("bank", detail);
        self.check_private_rows(&bank);
        Ok(Ok(bank.into()))
    }
}

/// Some members are held as a tree before their shape is known, at forty times the size of their
/// text, so the values are counted first.
fn parse_request(file: &EvidenceFile) -> Result<Request, Finding> {
    if count_values(&file.bytes) <= limits::REQUEST_VALUES {
        return file.parse().or_else(|unfit| check_names(&file.bytes).and(Err(unfit)));
    }
    let is_newer = version_of(&file.bytes).is_some_and(|version| !Request::has_version(&version));
    Err(if is_newer { Lack::TooManyValues.into() } else { Contradiction::TooManyValues.into() })
}

/// A later binder brings its own terms, and later marking rules their own APIs and settings. So a
/// request that names either need not fit this release's shape.
fn check_names(request: &[u8]) -> Result<(), Finding> {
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
    kind.parse::<BinderKind>().map(drop).map_err(|_| Lack::UnknownBinder(kind).into())
}

fn check_marking(marking: &str) -> Result<&'static Rules, Finding> {
    Rules::named(marking).ok_or_else(|| Lack::UnknownRules { named: marking.into() }.into())
}
