//! The paper that a bank and a nonce give. Each question is drawn when it is first needed.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use exam_format::{
    BankEntry, Digest, Document, Freshness, Key, PaperDoc, PaperQuestion, Question, Source, limits,
};
use exam_generators::draw::v1::{self as draw, Seed, Slot};
use exam_generators::draw::v2;
use exam_generators::script::ScriptError;
use rayon::prelude::*;

use crate::bank::{Bank, Generator, is_reworded};

/// Fewer generated questions than this are drawn sooner than threads are started.
const WORTH_THREADS: u32 = 256;
/// In place of a question's id, while a worked example is drawn.
const EXAMPLE: u32 = 0;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct DrawError {
    message: String,
    host: bool,
}

impl DrawError {
    fn of_bank(message: String) -> Self {
        Self { message, host: false }
    }

    /// This machine ran out of something. Otherwise the bank is at fault, on any machine.
    pub fn is_host(&self) -> bool {
        self.host
    }
}

impl From<ScriptError> for DrawError {
    fn from(error: ScriptError) -> Self {
        Self { message: error.to_string(), host: error.is_host() }
    }
}

type Drawn<T> = OnceLock<Result<T, DrawError>>;

pub struct Paper {
    bank: Arc<Bank>,
    nonce: Digest,
    seed: Seed,
    slots: OnceLock<Vec<(Slot, Drawn<Question>)>>,
    freshness: Drawn<(Freshness, Option<String>)>,
    units: OnceLock<Vec<u32>>,
    /// For each family, its examples' own prompts with their whole texts.
    examples: Vec<Drawn<Vec<(String, String)>>>,
    /// The lowest id so far that took more than its share of fuel.
    overspent: AtomicU32,
}

impl Paper {
    pub fn new(bank: Arc<Bank>, nonce: Digest) -> Self {
        let seed = draw::paper_seed(&nonce.0, &bank.digest().0);
        let overspent = AtomicU32::new(u32::MAX);
        let (slots, freshness, units) = Default::default();
        let examples = bank.generators.iter().map(|_| OnceLock::new()).collect();
        Self { bank, nonce, seed, slots, freshness, units, examples, overspent }
    }

    pub fn bank(&self) -> &Arc<Bank> {
        &self.bank
    }

    pub fn k(&self) -> u32 {
        self.bank.doc().k
    }

    fn samples(&self) -> u32 {
        self.bank.doc().samples.unwrap_or(1)
    }

    pub fn seed(&self) -> Digest {
        Digest(self.seed)
    }

    fn slots(&self) -> &[(Slot, Drawn<Question>)] {
        self.slots.get_or_init(|| {
            let counts: Vec<_> =
                self.bank.doc().families.iter().map(|entry| entry.count / self.samples()).collect();
            // Each sample is the whole paper again.
            let slots = draw::slots(&self.seed, &counts).repeat(self.samples() as usize);
            slots.into_iter().map(|slot| (slot, OnceLock::new())).collect()
        })
    }

    /// Ids count from 1.
    pub fn question(&self, id: u32) -> Result<&Question, DrawError> {
        let slot = id.checked_sub(1).and_then(|index| self.slots().get(index as usize));
        let (slot, drawn) =
            slot.ok_or_else(|| DrawError::of_bank(format!("the paper has no question {id}")))?;
        remember(drawn, || self.with_examples(self.draw(id, slot)?, slot.family))
    }

    fn with_examples(&self, mut question: Question, family: usize) -> Result<Question, DrawError> {
        let examples = remember(&self.examples[family], || self.draw_examples(family))?;
        // A script with few questions may draw this very one as an example.
        let others = examples.iter().filter(|(prompt, _)| *prompt != question.prompt);
        let mut before = String::from_iter(others.map(|(_, text)| text.as_str()));
        if !before.is_empty() {
            before += v2::AFTER_EXAMPLES;
            question.examples_len = before.len();
            question.prompt.insert_str(0, &before);
        }
        if question.prompt.len() > limits::PROMPT_BYTES {
            let (id, most) = (question.id, limits::PROMPT_BYTES);
            return Err(DrawError::of_bank(format!("question {id} is longer than {most} bytes")));
        }
        Ok(question)
    }

    fn draw_examples(&self, family: usize) -> Result<Vec<(String, String)>, DrawError> {
        let doc = self.bank.doc();
        let Some(count) = doc.examples else { return Ok(Vec::new()) };
        let first = (doc.families[family].count / self.samples()) as usize;
        let places = (first..first + count as usize).zip(v2::example_seeds(&self.seed, family));
        let example = |(ordinal, seed)| {
            let Question { prompt, key, .. } =
                self.draw(EXAMPLE, &Slot { family, ordinal, seed })?;
            let working = match &self.bank.generators[family] {
                Generator::Set(rows) => &rows[ordinal].working,
                _ => "",
            };
            Ok(v2::example(&prompt, working, &key).map(|text| (prompt, text)))
        };
        let mut seen = std::collections::HashSet::new();
        let drawn = places.map(example).filter_map(Result::transpose);
        drawn.filter(|it| it.as_ref().map_or(true, |it| seen.insert(it.0.clone()))).collect()
    }

    fn draw(&self, id: u32, slot: &Slot) -> Result<Question, DrawError> {
        let entry = &self.bank.doc().families[slot.family];
        let v2::Drawn { text, key, validator, tags } = match &self.bank.generators[slot.family] {
            Generator::BuiltIn(family) => {
                // An example shows the task and the form of its answer, so it may as well be short.
                let level = if id == EXAMPLE { 1 } else { entry.level };
                family.draw(&self.seed, slot, level)
            }
            Generator::Script(family) => {
                let (question, within_share) = family.draw(id, &entry.id, slot.seed)?;
                if !within_share && id != EXAMPLE {
                    self.overspent.fetch_min(id, Ordering::Relaxed);
                }
                return Ok(question);
            }
            Generator::Set(rows) => rows[slot.ordinal].draw(&slot.seed),
        };
        let prompt = (self.bank.draw.prompt)(&text, &key).ok_or_else(|| {
            let draw = self.bank.draw.name;
            DrawError::of_bank(format!("{draw} does not have the kind of question {id}'s answer"))
        })?;
        Ok(Question { validator, tags, ..Question::new(id, entry.id.clone(), prompt, key) })
    }

    /// The first question on the paper that asks the same thing: a repeated row, another sample
    /// or a benign prompt's paraphrase. Statistics count such questions as one.
    pub fn unit(&self, id: u32) -> u32 {
        let units = self.units.get_or_init(|| {
            let mut firsts = HashMap::new();
            let unit =
                |id| self.question(id).map_or(id, |it| *firsts.entry(gist(it)).or_insert(id));
            (1..=self.k()).map(unit).collect()
        });
        id.checked_sub(1).and_then(|index| units.get(index as usize)).copied().unwrap_or(id)
    }

    /// Whether the order of a question's options follows from the nonce. `id` is within 1..=k.
    pub fn is_shuffled(&self, id: u32) -> bool {
        let slot = &self.slots()[id as usize - 1].0;
        matches!(&self.bank.generators[slot.family], Generator::Set(rows) if rows[slot.ordinal].shuffle)
    }

    /// The bank's entry that a question comes from. `id` is within 1..=k.
    pub fn entry(&self, id: u32) -> &BankEntry {
        &self.bank.doc().families[self.slots()[id as usize - 1].0.family]
    }

    /// Every question in order, or the first one's error.
    pub fn questions(&self) -> Result<Vec<&Question>, DrawError> {
        let within_limit = |id, bytes: &AtomicUsize| {
            let question = self.question(id)?;
            check_size(bytes.fetch_add(question.prompt.len(), Ordering::Relaxed)).map(|()| question)
        };
        let generated = self.bank.doc().families.iter().filter(|entry| entry.source != Source::Set);
        if generated.map(|entry| entry.count).sum::<u32>() >= WORTH_THREADS {
            // The threads meet errors in no fixed order, so the pass below finds the first.
            let bytes = AtomicUsize::new(0);
            let _ = (1..=self.k())
                .into_par_iter()
                .try_for_each(|id| within_limit(id, &bytes).map(drop));
        }
        let bytes = AtomicUsize::new(0);
        (1..=self.k()).map(|id| within_limit(id, &bytes)).collect()
    }

    /// `paper/paper.json`
    pub fn to_json(&self) -> Result<Vec<u8>, DrawError> {
        let questions = self.questions()?.into_iter().map(|question| PaperQuestion {
            family: question.family.as_str().into(),
            id: question.id,
            prompt: question.prompt.as_str().into(),
        });
        let doc = PaperDoc {
            bank_digest: self.bank.digest(),
            k: self.k(),
            nonce: self.nonce,
            questions: questions.collect(),
            version: PaperDoc::VERSION.to_owned(),
        };
        let json = doc.to_bytes();
        check_size(json.len()).map(|()| json)
    }

    /// [`Self::to_json`] for a new sitting, which must leave verifiers fuel to spare.
    pub fn to_new_json(&self) -> Result<Vec<u8>, DrawError> {
        let json = self.to_json()?;
        match self.overspent.load(Ordering::Relaxed) {
            u32::MAX => Ok(json),
            id => Err(DrawError::of_bank(format!(
                "{}: question {id} took more than its share of fuel: ask fewer questions, or make the family cheaper",
                self.question(id)?.family
            ))),
        }
    }

    /// The weakest family's freshness, with the reason if it is `none`.
    pub fn freshness(&self) -> Result<(Freshness, Option<String>), DrawError> {
        remember(&self.freshness, || self.judge_freshness()).cloned()
    }

    fn judge_freshness(&self) -> Result<(Freshness, Option<String>), DrawError> {
        if self.bank.doc().families.iter().any(|entry| entry.source == Source::Set) {
            let reason =
                "the bank holds a hand-written set, whose questions existed before the sitting";
            return Ok((Freshness::None, Some(reason.to_owned())));
        }
        let mut scripted = BTreeMap::<usize, Vec<_>>::new();
        for (id, (slot, _)) in (1..=self.k() / self.samples()).zip(self.slots()) {
            if matches!(self.bank.generators[slot.family], Generator::Script(_)) {
                scripted.entry(slot.family).or_default().push(self.question(id)?);
            }
        }
        for (&index, drawn) in &scripted {
            if let Generator::Script(family) = &self.bank.generators[index]
                && let Some(reason) = family.repeats(self.seed(), drawn)?
            {
                return Ok((Freshness::None, Some(reason)));
            }
        }
        // Rewordings are few enough to be listed beforehand.
        let is_new = scripted.is_empty() && !self.bank.doc().families.iter().any(is_reworded);
        Ok((if is_new { Freshness::Proven } else { Freshness::Derived }, None))
    }
}

/// What a question asks, whatever the order of its options.
fn gist(Question { prompt, key, tags, .. }: &Question) -> (&str, Vec<&String>) {
    if let (Key::Benign, Some(group)) = (key, &tags.group) {
        return ("", vec![group]);
    }
    let Key::Choice { options, .. } = key else { return (prompt, Vec::new()) };
    let listed = options.first().and_then(|first| prompt.rfind(&format!("\n\nA) {first}")));
    let mut options = Vec::from_iter(options);
    options.sort();
    (&prompt[..listed.unwrap_or(prompt.len())], options)
}

fn check_size(bytes: usize) -> Result<(), DrawError> {
    if bytes <= limits::PAPER_BYTES {
        return Ok(());
    }
    let most = limits::PAPER_BYTES >> 20;
    Err(DrawError::of_bank(format!("the paper is larger than {most} MiB: ask fewer questions")))
}

/// Keeps the first result, unless it is the host's failure, which may pass.
fn remember<T>(
    cell: &Drawn<T>,
    make: impl FnOnce() -> Result<T, DrawError>,
) -> Result<&T, DrawError> {
    let result = match cell.get() {
        Some(result) => result,
        None => match make() {
            Err(error) if error.host => return Err(error),
            made => cell.get_or_init(|| made),
        },
    };
    result.as_ref().map_err(Clone::clone)
}
