//! What a sitting is likely to take, judged from a sample paper that is never asked.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use exam_bank::{Family, Paper, level_of};
use exam_format::{Digest, Settings, Thinking, Usage};
use serde::Serialize;

use crate::member::PanelMember;
use crate::resolved::ResolvedPlan;

/// How many prompts are drawn, or somewhat more on a paper of many levels.
const SAMPLE: usize = 50;
const SAMPLE_A_LEVEL: usize = 16;
// Round figures for hosted models. `expect_tokens` and `expect_time` replace the last six.
const PROMPT_BYTES_A_TOKEN: u64 = 3;
const REPLY_TOKENS_A_LEVEL: u64 = 600;
/// A family whose work doubles with each level is scaled to 3,000 tokens of reasoning at level 4.
const REASONING_TOKENS_AT_LEVEL_1: u64 = 375;
/// Where replies are taken to stop doubling, if no limit is set.
const LONGEST_REPLY: u64 = 64_000;
const REASONING_FACTOR: u64 = 3;
const FIRST_TOKEN_SECONDS: f64 = 1.0;
const TOKENS_A_SECOND: f64 = 80.0;
const DEFAULT_CONCURRENCY: u32 = 16;
/// Enough at each level to suggest the range worth asking: see docs/ladder.md.
const FIRST_PASS_A_LEVEL: u32 = 2;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    /// With every sample.
    pub questions: u32,
    pub samples: u32,
    pub models: Vec<ModelEstimate>,
    pub levels: Vec<LevelEstimate>,
    /// In bytes, among the sample's.
    #[serde(skip)]
    pub longest_prompt: u64,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelEstimate {
    pub label: String,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Absent without a price.
    pub cost: Option<f64>,
    /// The most that one call can cost.
    #[serde(skip)]
    pub dearest_call: f64,
    pub seconds: f64,
}

/// The whole panel at one level.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LevelEstimate {
    pub level: u8,
    pub questions: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Of the models that have a price, and absent if none has.
    pub cost: Option<f64>,
}

/// Questions that take about the same.
struct Batch {
    /// A hand-written set has none, and is guessed as level 1.
    level: Option<u8>,
    doubles: bool,
    questions: u32,
    mean_prompt_bytes: u64,
    longest_prompt_bytes: u64,
}

impl Batch {
    fn all(paper: &Paper) -> Result<Vec<Self>> {
        let mut alike = BTreeMap::<_, Vec<u32>>::new();
        for id in 1..=paper.k() {
            let entry = paper.entry(id);
            let doubles = Family::in_file(&entry.file).is_some_and(|it| it.work.is_some());
            alike.entry((level_of(entry), doubles)).or_default().push(id);
        }
        let most = (SAMPLE / alike.len()).max(SAMPLE_A_LEVEL);
        let batches = alike.into_iter().map(|((level, doubles), ids)| {
            let sample = ids.iter().step_by(ids.len().div_ceil(most));
            let lengths = sample.map(|&id| Ok(paper.question(id)?.prompt.len() as u64));
            let lengths = lengths.collect::<Result<Vec<_>>>()?;
            Ok(Self {
                level,
                doubles,
                questions: ids.len() as u32,
                mean_prompt_bytes: lengths.iter().sum::<u64>() / lengths.len() as u64,
                longest_prompt_bytes: lengths.into_iter().max().unwrap_or(0),
            })
        });
        batches.collect()
    }

    fn reply_tokens(&self, member: &PanelMember) -> u64 {
        let (settings, level) = (&member.model.settings, self.level.unwrap_or(1));
        let limit = settings.max_tokens.map(u64::from);
        let guess = match (self.doubles, reasons(settings)) {
            (true, Some(false)) => (REASONING_TOKENS_AT_LEVEL_1 << (level - 1)) / REASONING_FACTOR,
            // The models that people send up a ladder mostly reason unasked.
            (true, _) => REASONING_TOKENS_AT_LEVEL_1 << (level - 1),
            (false, Some(true)) => REPLY_TOKENS_A_LEVEL * u64::from(level) * REASONING_FACTOR,
            (false, _) => REPLY_TOKENS_A_LEVEL * u64::from(level),
        };
        let expected = member.expect_tokens.map(u64::from);
        expected.unwrap_or(guess.min(limit.unwrap_or(LONGEST_REPLY))).min(limit.unwrap_or(u64::MAX))
    }

    fn usage(&self, member: &PanelMember) -> Usage {
        let bytes = self.mean_prompt_bytes + member.model.settings.input_bytes();
        let input = bytes / PROMPT_BYTES_A_TOKEN + 1;
        let [input, output] =
            [input, self.reply_tokens(member)].map(|it| it * u64::from(self.questions));
        Usage { input, output, ..Usage::default() }
    }
}

/// `None` if the settings leave it to the model.
fn reasons(settings: &Settings) -> Option<bool> {
    let by_effort = settings.effort.as_ref().map(|effort| effort != "none");
    by_effort.max(settings.thinking.map(|thinking| thinking != Thinking::Switch(false)))
}

impl Estimate {
    pub fn of(resolved: &ResolvedPlan) -> Result<Self> {
        let batches = Batch::all(&Paper::new(resolved.bank.clone(), Digest::of("a sample")))?;
        let models = resolved.members.iter().map(|member| {
            let sharing = resolved
                .members
                .iter()
                .filter(|other| other.model.provider == member.model.provider)
                .count();
            estimate(member, &batches, sharing)
        });
        let mut levels = BTreeMap::<u8, LevelEstimate>::new();
        for (level, batch) in batches.iter().filter_map(|batch| Some((batch.level?, batch))) {
            let sum = levels.entry(level).or_insert(LevelEstimate { level, ..Default::default() });
            sum.questions += batch.questions;
            for member in resolved.members.iter().filter(|member| !member.model.is_control()) {
                let usage = batch.usage(member);
                sum.input_tokens += usage.input;
                sum.output_tokens += usage.output;
                if let Some(price) = member.price {
                    *sum.cost.get_or_insert(0.0) += price.cost(usage);
                }
            }
        }
        let levels = levels.into_values().collect();
        let longest_prompt = batches.iter().map(|it| it.longest_prompt_bytes).max().unwrap_or(0);
        let (questions, samples) = (resolved.k(), resolved.bank.doc().samples.unwrap_or(1));
        Ok(Self { questions, samples, models: models.collect(), levels, longest_prompt })
    }

    /// For a ladder that is at least twice as long, a short paper that finds the range worth asking.
    pub fn first_pass(&self) -> Option<String> {
        let questions = FIRST_PASS_A_LEVEL * self.levels.len() as u32;
        let share = |it: &LevelEstimate| {
            Some(it.cost? * f64::from(FIRST_PASS_A_LEVEL * self.samples) / f64::from(it.questions))
        };
        let cost = self.levels.iter().map(share).sum::<Option<f64>>();
        let cost = cost.map(|cost| format!(" would cost about {cost:.4}, and")).unwrap_or_default();
        (self.levels.len() > 2 && self.questions / self.samples >= 2 * questions).then(|| {
            format!("A first pass with --questions {questions}{cost} would suggest the range worth asking")
        })
    }

    /// Of the models that have a price.
    pub fn cost(&self) -> f64 {
        self.models.iter().filter_map(|model| model.cost).fold(0.0, |sum, cost| sum + cost)
    }

    /// Why a sitting may not start on this budget, and what to do about it.
    pub fn excess(&self, budget: f64) -> Option<String> {
        let cost = self.cost();
        if cost > budget {
            let first_pass = self.first_pass().map(|it| format!(". {it}")).unwrap_or_default();
            return Some(format!(
                "the estimated cost, {cost:.4}, is above the budget of {budget}. Ask fewer questions or raise --budget{first_pass}"
            ));
        }
        let model = self.models.iter().find(|model| model.dearest_call > budget)?;
        Some(format!(
            "one reply from {} could cost {:.4}, which is above the budget of {budget}. Lower --max-tokens or raise --budget",
            model.label, model.dearest_call
        ))
    }

    pub fn time(&self) -> Duration {
        Duration::from_secs(
            self.models.iter().map(|model| model.seconds.ceil() as u64).max().unwrap_or(0),
        )
    }
}

/// `sharing` models divide the endpoint's limits between them.
fn estimate(member: &PanelMember, batches: &[Batch], sharing: usize) -> ModelEstimate {
    let PanelMember { model, pace, .. } = member;
    let label = model.label.clone();
    if model.is_control() {
        return ModelEstimate {
            label,
            input_tokens: 0,
            output_tokens: 0,
            cost: Some(0.0),
            dearest_call: 0.0,
            seconds: 0.0,
        };
    }
    let mut usage = Usage::default();
    batches.iter().for_each(|batch| usage += batch.usage(member));
    let k = f64::from(batches.iter().map(|batch| batch.questions).sum::<u32>());
    let seconds_for = |tokens: f64| {
        let guess = FIRST_TOKEN_SECONDS + tokens / TOKENS_A_SECOND;
        member.expect_time.map_or(guess, |time| time.as_secs_f64())
    };
    let reply_seconds = seconds_for(usage.output as f64 / k);
    let longest_reply = batches.iter().map(|it| it.reply_tokens(member)).max().unwrap_or(0);
    let longest_prompt = batches.iter().map(|it| it.longest_prompt_bytes).max().unwrap_or(0);

    // A rate brings as many calls at once as it needs.
    let has_rate =
        [pace.model, pace.endpoint].iter().any(|limits| limits.rpm.or(limits.tpm).is_some());
    let mut own = pace.model;
    own.concurrency = own.concurrency.or((!has_rate).then_some(DEFAULT_CONCURRENCY));
    let between_calls =
        [(own, 1), (pace.endpoint, sharing)].into_iter().flat_map(|(limits, sharing)| {
            [
                (limits.concurrency, reply_seconds),
                (limits.rpm, 60.0),
                (limits.tpm, 60.0 * (usage.input + usage.output) as f64 / k),
            ]
            .into_iter()
            .filter_map(move |(limit, each)| Some(each * sharing as f64 / f64::from(limit?)))
        });
    ModelEstimate {
        label,
        input_tokens: usage.input,
        output_tokens: usage.output,
        cost: member.price.map(|price| price.cost(usage)),
        dearest_call: member.dearest_call(longest_prompt),
        seconds: seconds_for(longest_reply as f64) + (k - 1.0) * between_calls.fold(0.0, f64::max),
    }
}
