//! Who vouches for the replies: a proctor's closing, and the receipts that it covers.

use exam_format::{
    BinderTerms, Closing, Digest, Model, ProctorTerms, Raw, Receipt, ReceiptTree, Reply, Request,
    Sheet, layout, limits,
};
use exam_proof::Binding;
use serde::{Deserialize, Serialize};

use crate::checklist::{OrListed, Passed, or_stop};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::{Contradiction, Finding, Lack};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", const_into_str)]
pub enum Origin {
    Operator,
    /// A trusted proctor, whose key is no operator's, vouches for every reply.
    Proctor,
}

impl Origin {
    pub(crate) fn of(proctored: Option<&Proctored>) -> Self {
        match proctored {
            Some(Proctored { self_attested: false, .. }) => Self::Proctor,
            _ => Self::Operator,
        }
    }
}

/// What a proctor has signed for a folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Proctored {
    #[serde(rename = "publicKeyB64")]
    pub public_key: Digest,
    /// As the reader's trust file has it.
    pub name: Option<String>,
    /// Its key is an operator's, so it adds nothing to the operator's word.
    pub self_attested: bool,
    /// `None` for an address of the proctor's own.
    pub host: Option<String>,
    pub vendors_own: bool,
    pub calls: u32,
    pub lost: u32,
    pub earlier: u32,
}

impl Proctored {
    /// As a noun phrase.
    pub fn who(&self) -> String {
        match &self.name {
            Some(name) => format!("the proctor {name:?}"),
            None => format!("the proctor with the key {}", self.public_key),
        }
    }
}

/// The leaf that a raw file gives the closing's tree.
pub(crate) fn leaf_of(raw: &Raw) -> Result<Digest, Finding> {
    let id = raw.id;
    match &raw.receipt {
        None if raw.reply != Reply::GivenUp => return Err(Lack::NoReceipt { id }.into()),
        None => {}
        Some(receipt) => require(receipt.is_for(id, &raw.request, &raw.reply), || {
            Contradiction::OtherReceipt { id }
        })?,
    }
    Ok(Receipt::leaf(raw.receipt.as_ref()))
}

/// The receipts of a folder, in the paper's order.
#[derive(Default)]
pub(crate) struct Receipts {
    tree: ReceiptTree,
    count: u32,
    /// The gravest finding, and how many there are like it.
    problem: Option<(Finding, u32)>,
}

impl Receipts {
    pub fn add(&mut self, leaf: Result<Digest, Finding>) {
        match (leaf, &mut self.problem) {
            (Ok(leaf), _) => {
                self.count += u32::from(leaf != Receipt::leaf(None));
                self.tree.push(leaf);
            }
            (Err(Finding::Lack(_)), Some((Finding::Contradiction(_), _))) => {}
            (Err(wrong @ Finding::Contradiction(_)), Some((Finding::Lack(_), _)))
            | (Err(wrong), None) => self.problem = Some((wrong, 1)),
            (Err(_), Some((_, count))) => *count += 1,
        }
    }

    fn check_against(&self, closing: &Closing) -> Result<String, Finding> {
        let (answered, found) = (closing.answered, self.count);
        require(found >= answered, || Contradiction::AnswerGivenUp { answered, found })?;
        let is_signed = found == answered && self.tree.root() == closing.receipts_root;
        require(is_signed, || Contradiction::OtherReceipts)?;
        Ok(format!("the closing covers all {found}, and each is for its request and reply"))
    }
}

/// What a closing has to agree with, as far as the folder shows it.
pub(crate) struct Sat<'a> {
    pub request: &'a (std::sync::Arc<Request>, Digest),
    pub a: Option<&'a Binding>,
    pub sheet: &'a Sheet,
    pub model: &'a Model,
}

impl Inquiry<'_> {
    /// Gives `None` for a model that has no proctor.
    pub fn check_origin(
        &mut self,
        sat: Sat,
        mut receipts: Receipts,
    ) -> OrListed<Option<Proctored>> {
        let (request, model) = (&sat.request.0, sat.model);
        let Some(terms) = request.proctor_of(model) else { return Ok(Ok(None)) };
        if let Some((finding, count)) = receipts.problem.take() {
            self.checklist.against_many("receipts", finding, count);
        }
        let file = self.read(layout::CLOSING, limits::SMALL_FILE_BYTES)?;
        let closing = file.and_then(|file| {
            let named = sat.sheet.closing_digest.ok_or(Lack::NoClosingNamed)?;
            file.must_be(named, "the sheet")?;
            let closing = file.parse()?;
            sat.check(&closing, terms).map(|()| closing)
        });
        let closing = or_stop!(self.checklist.keep("closing", closing));
        if receipts.tree.leaves() == closing.k {
            self.checklist.record("receipts", receipts.check_against(&closing));
        }
        let counts = [closing.calls, closing.lost, closing.earlier];
        Ok(self.trust_in("closing", request, model, terms, counts).map(Some))
    }

    /// `check` names what the proctor has signed, which gives the counts.
    pub fn trust_in(
        &mut self,
        check: &str,
        request: &Request,
        model: &Model,
        terms: &ProctorTerms,
        [calls, lost, earlier]: [u32; 3],
    ) -> Passed<Proctored> {
        let (trust, public_key, host) = (self.checker.trust(), terms.public_key, terms.host(model));
        let self_attested =
            request.binder == BinderTerms::Local { public_key } || trust.is_operator(public_key);
        let listed = trust.proctor(public_key);
        if listed.is_none() && !trust.is_operator(public_key) {
            return Err(self.checklist.against(check, Lack::UntrustedProctor(public_key)));
        }
        let proctored = Proctored {
            public_key,
            name: listed.and_then(|it| it.name.clone()),
            self_attested,
            host: host.map(String::from),
            vendors_own: host.is_some_and(|it| exam_providers::is_vendors_own(it, model)),
            calls,
            lost,
            earlier,
        };
        let own = if self_attested { ", which is an operator's own" } else { "" };
        self.checklist.pass(check, format!("signed by {}{own}", proctored.who()));
        Ok(proctored)
    }
}

impl Sat<'_> {
    fn check(&self, closing: &Closing, terms: &ProctorTerms) -> Result<(), Finding> {
        let is_signed = exam_proof::proctor::is_signed_by(closing, terms.public_key);
        require(is_signed, || Contradiction::UnsignedClosing)?;
        let a = self.a.map_or(self.sheet.a.proof_hash, |a| a.proof_hash);
        for (what, is_same) in [
            ("request", closing.request_digest == self.request.1),
            ("A", closing.a_proof_hash == a),
            ("model", closing.label == self.model.label),
            ("number of questions", closing.k as usize == self.sheet.answers.len()),
        ] {
            require(is_same, || Contradiction::ClosingOfOther(what))?;
        }
        Ok(())
    }
}
