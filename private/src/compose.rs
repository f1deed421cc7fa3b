//! From an ordinary bank of sets to the private one that is sat.

use std::collections::{BTreeMap, HashSet};

use exam_bank::Bank;
use exam_bank::set::SetRow;
use exam_format::private::SetTerms;
use exam_format::{Digest, Source, limits};
use rayon::prelude::*;

use crate::commit::{derive, hash};
use crate::leaves::{Leaves, RowSeed};
use crate::set::{lines, read_row};
use crate::stem::{question_digest, spent_digest};

/// How a set is to be sat.
pub struct Hiding<'a> {
    pub secret: Digest,
    /// The most rows to ask.
    pub questions: Option<u32>,
    pub samples: u32,
    /// The questions that have been published.
    pub spent: &'a HashSet<Digest>,
    pub keeps_spent: bool,
    /// Those of the sitting that is being resumed, whatever has been published since.
    pub bound: Option<&'a SetTerms>,
}

/// What the owner is told of the rows that are not asked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SetSummary {
    /// They ask what another row does, and are no part of the set.
    pub copies: usize,
    pub spent: usize,
}

/// The same for any files that hold the same rows. It has no salt, so it stays with the owner.
pub fn content_digest(bank: &Bank) -> Result<Digest, String> {
    let mut lines = stored_lines(bank)?;
    lines.sort_unstable();
    lines.dedup();
    Ok(hash("content", &lines.concat()))
}

/// Nothing is stored, so the operator's key is all that must be kept.
pub fn secret_of(operator_key: Digest, content: Digest) -> Digest {
    derive(operator_key, "set", &content.0)
}

/// `bank` holds every row once.
pub fn make_private(bank: Bank, hiding: &Hiding) -> Result<(Bank, SetSummary), String> {
    let Hiding { secret, spent, .. } = *hiding;
    let mut all = stored_lines(&bank)?;
    let count = all.len();
    // Of rows that ask the same, the least stays, so that the order of a file changes nothing.
    all.sort_unstable();
    let row = |line| read_row(line).expect("opening the bank has read each row");
    let by_question: BTreeMap<_, _> =
        all.into_iter().rev().map(|line| (question_digest(&row(line)), line)).collect();
    let mut rows = Vec::from_iter(by_question.into_values());
    // An index then says nothing of a row's file or group.
    rows.sort_by_cached_key(|line| derive(secret, "order", line));
    let leaf = |(index, line): (usize, &_)| {
        let row: SetRow = row(*line);
        RowSeed::new(secret, index as u32).leaf(line, &row)
    };
    let leaves: Vec<_> = rows.par_iter().enumerate().map(leaf).collect();
    let leaves = leaves.as_flattened().as_flattened().to_vec();

    let was_published = |line: &_| !spent.is_empty() && spent.contains(&spent_digest(&row(*line)));
    let are_spent: Vec<_> = rows.par_iter().map(was_published).collect();
    let is_spent = |index: &u32| are_spent[*index as usize];
    let is_free = |index: &u32| match hiding.bound {
        Some(terms) => terms.left_out.binary_search(index).is_err(),
        None => hiding.keeps_spent || !is_spent(index),
    };
    let indexes = 0..rows.len() as u32;
    let most = hiding.questions.map_or(usize::MAX, |most| most as usize);
    let asked = Vec::from_iter(indexes.clone().filter(is_free).take(most));
    if asked.is_empty() {
        return Err("every row of this private set has been published: add rows, or ask them again with --keep-spent".into());
    } else if asked.len() as u64 * u64::from(hiding.samples) > u64::from(*limits::QUESTIONS.end()) {
        let most = limits::QUESTIONS.end();
        return Err(format!("with its samples the paper would have more than {most} questions"));
    }
    let reused = asked.iter().filter(|index| is_spent(index)).count() as u32;
    let terms = SetTerms {
        root: Leaves::root(&leaves),
        rows: indexes.end,
        left_out: indexes.clone().filter(|index| asked.binary_search(index).is_err()).collect(),
        reused: hiding.bound.map_or(reused, |terms| terms.reused),
    };
    let summary =
        SetSummary { copies: count - rows.len(), spent: indexes.filter(is_spent).count() };
    let stored = Vec::from_iter(asked.iter().map(|&index| rows[index as usize])).concat();
    let files = [stored, format!("{secret}\n").into(), leaves];
    let bank = bank.made_private(terms, hiding.samples, files).map_err(|it| it.to_string())?;
    Ok((bank, summary))
}

fn stored_lines(bank: &Bank) -> Result<Vec<&[u8]>, String> {
    let families = &bank.doc().families;
    if families.iter().any(|entry| entry.source != Source::Set) {
        return Err("--private is for files of your own questions, given with --bank FILE. Built-in families and scripts draw new questions each time, and have nothing to hide".into());
    }
    Ok(families.iter().filter_map(|entry| bank.file(&entry.file)).flat_map(lines).collect())
}
