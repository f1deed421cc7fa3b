//! The paper that a bank and a nonce give. Each question is drawn when it is needed, and is held for
//! the next time as far as there is room.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use exam_format::{BankEntry, Digest, Freshness, Key, Question, Source, limits};
use exam_generators::draw::v1::{self as draw, Seed, Slot};
use exam_generators::draw::v2;
use exam_generators::script::ScriptError;
use serde_json::Value;

use crate::bank::{Bank, Generator, is_reworded};
use crate::survey::Survey;

/// What a paper may take in memory: its questions get what its results leave. So a usual paper is
/// drawn once, and the longest hold nothing.
const MEMORY_BYTES: usize = 40 << 20;
/// About what a process keeps for each question's result.
const RESULT_BYTES: usize = 512;
/// In place of a question's id, while a worked example is drawn.
const EXAMPLE: u32 = 0;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct DrawError {
    message: String,
    host: bool,
}

impl DrawError {
    pub(crate) fn of_bank(message: String) -> Self {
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

impl From<io::Error> for DrawError {
    fn from(error: io::Error) -> Self {
        Self { message: format!("cannot write the paper: {error}"), host: true }
    }
}

type Drawn<T> = OnceLock<Box<Result<T, DrawError>>>;

pub struct Paper {
    bank: Arc<Bank>,
    nonce: Digest,
    seed: Seed,
    slots: OnceLock<Vec<(Slot, Drawn<Question>)>>,
    /// How many more bytes of questions may be held.
    room: AtomicUsize,
    freshness: Drawn<(Freshness, Option<String>)>,
    survey: Drawn<Survey>,
    /// The folders of a panel are verified side by side, and share one survey.
    surveying: Mutex<()>,
    /// For each family, its examples' own prompts with their whole texts.
    examples: Vec<Drawn<Vec<(String, String)>>>,
    /// The lowest id so far that took more than its share of fuel.
    overspent: AtomicU32,
}

impl Paper {
    pub fn new(bank: Arc<Bank>, nonce: Digest) -> Self {
        let seed = draw::paper_seed(&nonce.0, &bank.digest().0);
        let overspent = AtomicU32::new(u32::MAX);
        let (slots, freshness, survey, surveying) = Default::default();
        let room = MEMORY_BYTES.saturating_sub(RESULT_BYTES * bank.doc().k as usize).into();
        let examples = bank.generators.iter().map(|_| OnceLock::new()).collect();
        Self { bank, nonce, seed, slots, room, freshness, survey, surveying, examples, overspent }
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

    pub fn nonce(&self) -> Digest {
        self.nonce
    }

    pub fn seed(&self) -> Digest {
        Digest(self.seed)
    }

    fn slots(&self) -> &[(Slot, Drawn<Question>)] {
        self.slots.get_or_init(|| {
            let counts: Vec<_> =
                self.bank.doc().families.iter().map(|entry| entry.count / self.samples()).collect();
            // Each sample is the whole paper again.
            let slots = draw::slots(&self.seed, &counts);
            let slot = |index| (slots[index % slots.len()], OnceLock::new());
            (0..self.k() as usize).map(slot).collect()
        })
    }

    fn slot(&self, id: u32) -> Result<&(Slot, Drawn<Question>), DrawError> {
        let slot = id.checked_sub(1).and_then(|index| self.slots().get(index as usize));
        slot.ok_or_else(|| DrawError::of_bank(format!("the paper has no question {id}")))
    }

    /// Ids count from 1.
    pub fn question(&self, id: u32) -> Result<Cow<'_, Question>, DrawError> {
        let (slot, held) = self.slot(id)?;
        // A script is dear to run again, and its freshness is judged on all its questions at once.
        let is_scripted = matches!(self.bank.generators[slot.family], Generator::Script(_));
        if is_scripted || held.get().is_some() {
            return self.held(id).map(Cow::Borrowed);
        }
        let question = self.with_examples(self.draw(id, slot)?, slot.family)?;
        let take = |room: usize| room.checked_sub(weight(&question));
        match self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take) {
            Ok(_) => remember(held, || Ok(question)).map(Cow::Borrowed),
            Err(_) => Ok(Cow::Owned(question)),
        }
    }

    /// Holds the question, whether or not there is room.
    fn held(&self, id: u32) -> Result<&Question, DrawError> {
        let (slot, held) = self.slot(id)?;
        remember(held, || self.with_examples(self.draw(id, slot)?, slot.family))
    }

    /// The question if it may have tags or be benign, which spares drawing a built-in puzzle.
    /// `id` is within 1..=k.
    pub fn tagged(&self, id: u32) -> Option<Cow<'_, Question>> {
        match &self.bank.generators[self.slots()[id as usize - 1].0.family] {
            Generator::BuiltIn(family) if family.is_puzzle() => None,
            _ => self.question(id).ok(),
        }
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
                Generator::Set(set) => set.row(ordinal).working,
                _ => String::new(),
            };
            Ok(v2::example(&prompt, &working, &key).map(|text| (prompt, text)))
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
            Generator::Set(set) => set.row(slot.ordinal).draw(&slot.seed),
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
        let unit = |survey: &Survey| survey.units.get(id.checked_sub(1)? as usize).copied();
        self.survey().ok().and_then(unit).unwrap_or(id)
    }

    /// Whether the order of a question's options follows from the nonce. `id` is within 1..=k.
    pub fn is_shuffled(&self, id: u32) -> bool {
        let slot = &self.slots()[id as usize - 1].0;
        matches!(&self.bank.generators[slot.family], Generator::Set(set) if set.row(slot.ordinal).shuffle)
    }

    /// The bank's entry that a question comes from. `id` is within 1..=k.
    pub fn entry(&self, id: u32) -> &BankEntry {
        &self.bank.doc().families[self.slots()[id as usize - 1].0.family]
    }

    /// Every question in order, or the first one's error. They are all held from then on.
    pub fn questions(&self) -> Result<Vec<&Question>, DrawError> {
        self.survey()?;
        (1..=self.k()).map(|id| self.held(id)).collect()
    }

    /// `paper/paper.json`
    pub fn to_json(&self) -> Result<Vec<u8>, DrawError> {
        let mut json = Vec::new();
        self.write_json(&mut json)?;
        Ok(json)
    }

    /// Writes `paper/paper.json` a question at a time.
    pub fn write_json(&self, to: &mut dyn Write) -> Result<&Survey, DrawError> {
        let survey = Survey::writing(self, to)?;
        remember(&self.survey, || Ok(survey))
    }

    /// Draws every question, unless that has been done.
    pub fn survey(&self) -> Result<&Survey, DrawError> {
        let _turn = self.survey.get().is_none().then(|| self.surveying.lock());
        remember(&self.survey, || Survey::writing(self, &mut io::sink()))
    }

    /// The survey, if it costs nothing.
    pub fn surveyed(&self) -> Option<&Survey> {
        (**self.survey.get()?).as_ref().ok()
    }

    /// A new sitting must leave verifiers fuel to spare.
    pub fn check_fuel(&self) -> Result<(), DrawError> {
        self.survey()?;
        match self.overspent.load(Ordering::Relaxed) {
            u32::MAX => Ok(()),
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
                scripted.entry(slot.family).or_default().push(self.held(id)?);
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

/// About how many bytes a question takes. Its key or validator seldom outweighs its prompt.
fn weight(Question { prompt, key, .. }: &Question) -> usize {
    fn values(value: &Value) -> usize {
        1 + value.as_array().map_or(0, |items| items.iter().map(values).sum())
    }
    let cases = if let Key::Javascript { cases, .. } = key { &cases[..] } else { &[] };
    let hidden = cases.iter().flat_map(|case| case.args.iter().chain([&case.returns]));
    size_of::<Question>()
        + 2 * prompt.len()
        + size_of::<Value>() * hidden.map(values).sum::<usize>()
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
            made => cell.get_or_init(|| made.into()),
        },
    };
    (**result).as_ref().map_err(Clone::clone)
}
