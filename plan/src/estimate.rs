//! What a sitting is likely to take, judged from a sample paper that is never asked.

use std::time::Duration;

use anyhow::Result;
use exam_bank::Paper;
use exam_format::{Digest, Usage};
use serde::Serialize;

use crate::member::PanelMember;
use crate::resolved::ResolvedPlan;

const SAMPLE: u32 = 50;
// Round figures for hosted models. `expect_tokens` and `expect_time` replace the last four.
const PROMPT_BYTES_A_TOKEN: u64 = 3;
const REPLY_TOKENS_A_LEVEL: u64 = 600;
const REASONING_FACTOR: u64 = 3;
const FIRST_TOKEN_SECONDS: f64 = 1.0;
const TOKENS_A_SECOND: f64 = 80.0;
const DEFAULT_CONCURRENCY: u32 = 16;

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub questions: u32,
    pub models: Vec<ModelEstimate>,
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

impl Estimate {
    pub fn of(resolved: &ResolvedPlan) -> Result<Self> {
        let k = resolved.k();
        let paper = Paper::new(resolved.bank.clone(), Digest::of("a sample"));
        let sample = k.min(SAMPLE);
        let lengths = (0..sample)
            .map(|index| Ok(paper.question(1 + index * k / sample)?.prompt.len() as u64));
        let lengths = lengths.collect::<Result<Vec<_>>>()?;
        let input = lengths.iter().sum::<u64>() / u64::from(sample) / PROMPT_BYTES_A_TOKEN + 1;
        let longest = lengths.into_iter().max().unwrap_or(0);
        let families = &resolved.bank.doc().families;
        let levels: u64 =
            families.iter().map(|family| u64::from(family.level) * u64::from(family.count)).sum();
        let output = REPLY_TOKENS_A_LEVEL * levels / u64::from(k);
        let models = resolved.members.iter().map(|member| {
            let sharing = resolved
                .members
                .iter()
                .filter(|other| other.model.provider == member.model.provider)
                .count();
            let added = member.model.settings.input_bytes() / PROMPT_BYTES_A_TOKEN;
            ModelEstimate {
                dearest_call: member.dearest_call(longest),
                ..estimate(member, k, input + added, output, sharing)
            }
        });
        Ok(Self { questions: k, models: models.collect() })
    }

    /// Of the models that have a price.
    pub fn cost(&self) -> f64 {
        self.models.iter().filter_map(|model| model.cost).fold(0.0, |sum, cost| sum + cost)
    }

    /// Why a sitting may not start on this budget, and what to do about it.
    pub fn excess(&self, budget: f64) -> Option<String> {
        let cost = self.cost();
        if cost > budget {
            return Some(format!(
                "the estimated cost, {cost:.4}, is above the budget of {budget}. Ask fewer questions or raise --budget"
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
fn estimate(
    member: &PanelMember,
    k: u32,
    input: u64,
    usual_output: u64,
    sharing: usize,
) -> ModelEstimate {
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
    let reasons = model.settings.effort.as_ref().is_some_and(|effort| effort != "none")
        || model
            .settings
            .thinking
            .is_some_and(|thinking| thinking != exam_format::Thinking::Switch(false));
    let guess = usual_output * if reasons { REASONING_FACTOR } else { 1 };
    let output = member
        .expect_tokens
        .map_or(guess, u64::from)
        .min(model.settings.max_tokens.map_or(u64::MAX, u64::from));
    let reply_seconds = member
        .expect_time
        .map_or(FIRST_TOKEN_SECONDS + output as f64 / TOKENS_A_SECOND, |time| time.as_secs_f64());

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
                (limits.tpm, 60.0 * (input + output) as f64),
            ]
            .into_iter()
            .filter_map(move |(limit, each)| Some(each * sharing as f64 / f64::from(limit?)))
        });
    let usage =
        Usage { input: input * u64::from(k), output: output * u64::from(k), ..Usage::default() };
    ModelEstimate {
        label,
        input_tokens: usage.input,
        output_tokens: usage.output,
        cost: member.price.map(|price| price.cost(usage)),
        dearest_call: 0.0,
        seconds: reply_seconds + f64::from(k - 1) * between_calls.fold(0.0, f64::max),
    }
}
