//! The bank of a private sitting, and what its owner is told before A.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use exam_bank::{Bank, BankSpec};
use exam_format::Digest;
use exam_private::{Hiding, OwnedSet, SetSummary, content_digest, make_private, secret_of};
use serde::{Deserialize, Serialize};

use crate::error::BadPlan;
use crate::file::Plan;

/// What the operator's home and store know of private sets.
#[derive(Clone)]
pub struct Owner {
    /// The seed of `local.key`.
    pub key: Digest,
    pub home: PathBuf,
    /// Each with the place of its record.
    pub known: Vec<(KnownSet, String)>,
    /// The questions that have been published.
    pub spent: HashSet<Digest>,
}

impl std::fmt::Debug for Owner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Owner")
    }
}

/// The store's record of a set, by which a lost secret shows.
#[derive(Clone, Serialize, Deserialize)]
pub struct KnownSet {
    pub root: Digest,
    content: Digest,
    secret_digest: Digest,
}

/// A private set that is about to be sat.
#[derive(Clone)]
pub struct NewSet {
    pub known: KnownSet,
    pub notes: Vec<String>,
}

impl Owner {
    fn secret(&self, content: Digest) -> Result<Digest> {
        let derived = secret_of(self.key, content);
        let Some((known, record)) = self.known.iter().find(|(it, _)| it.content == content) else {
            return Ok(derived);
        };
        let copy = self.home.join(format!("{}.secret", known.root.to_hex()));
        let copied = std::fs::read_to_string(&copy).ok().and_then(|text| text.trim().parse().ok());
        let is_its = |secret: &Digest| Digest::of(secret.0) == known.secret_digest;
        [derived].into_iter().chain(copied).find(is_its).with_context(|| {
            format!(
                "the secret of this private set is lost: the store knows the set as {}, and the key in {} gives another root, so sittings would no longer compare.\n\
                 Restore the local.key that EXAM_HOME had then. Or take the secret from any of the set's whole folders:\n  \
                 tar -xOf FOLDER/bank/generator.tar {} > {}\n\
                 To go on under a new root, delete {record}",
                known.root,
                self.home.display(),
                Bank::SECRET,
                copy.display()
            )
        })
    }
}

/// `stored` is the bank of the sitting that is being resumed, which has its own secret.
pub(crate) fn hide(
    plan: &Plan,
    spec: BankSpec,
    stored: Option<&Bank>,
    compose: impl FnOnce(BankSpec) -> Result<Bank>,
) -> Result<(Bank, Option<NewSet>)> {
    if spec.examples > 0 {
        bail!(BadPlan(
            "--private cannot take --examples: each prompt would give away rows with their keys"
                .into()
        ));
    }
    let (questions, samples) = (spec.questions, spec.samples);
    let whole = compose(BankSpec { questions: None, samples: 1, ..spec })?;
    let content = content_digest(&whole).map_err(BadPlan)?;
    let (owner, none) = (plan.owner.as_ref(), HashSet::new());
    let secret = match stored {
        Some(bank) => OwnedSet::of(bank)?.secret,
        None => owner.context("a private set needs its owner's key")?.secret(content)?,
    };
    let hiding = Hiding {
        secret,
        questions,
        samples,
        spent: owner.map_or(&none, |owner| &owner.spent),
        keeps_spent: plan.keep_spent,
        bound: stored.and_then(|bank| bank.doc().private.as_ref()),
    };
    let (bank, summary) = make_private(whole, &hiding).map_err(BadPlan)?;
    if plan.proctor.is_some() {
        OwnedSet::of(&bank)?.require_plain().map_err(BadPlan)?;
    }
    let new = owner.zip(bank.doc().private.as_ref()).map(|(owner, terms)| {
        let known = KnownSet { root: terms.root, content, secret_digest: Digest::of(secret.0) };
        let is_known = owner.known.iter().any(|(it, _)| it.root == terms.root);
        let (root, rows, asked) = (terms.root, terms.rows, terms.rows as usize - terms.left_out.len());
        let first = format!(
            "The private set {root} has {rows} rows, of which {asked} are asked. {}",
            match is_known {
                true => "This store has seen it before.".into(),
                false => format!("It is new to this store. Its secret comes from local.key in {}: keep that file.", owner.home.display()),
            }
        );
        NewSet { known, notes: [first].into_iter().chain(cautions(summary, plan.keep_spent)).collect() }
    });
    Ok((bank, new))
}

fn cautions(SetSummary { copies, spent }: SetSummary, keeps_spent: bool) -> Vec<String> {
    let fate = if keeps_spent {
        "may be asked again"
    } else {
        "are left out; --keep-spent asks them again"
    };
    [
        (copies > 0).then(|| format!("warning: rows that repeat another's question are no part of a private set: {copies}")),
        (spent > 0).then(|| format!("Rows that have been published ({spent}) {fate}.")),
        Some("The provider sees every prompt. The sitting's name, the labels, the settings and any system prompt will be public.".into()),
    ]
    .into_iter()
    .flatten()
    .collect()
}
