//! From a plan's `[[models]]` to the members of its panel.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::time::Duration;

use exam_format::text::{likely_meant, nearest};
use exam_format::{Api, Model, Price, Request, Settings, Usage, json, limits};
use exam_messages::{Bill, Limits, Pace};
use exam_rules::Rules;
use merge::Merge;

use crate::error::BadPlan;
use crate::file::Plan;
use crate::model::ModelPlan;

const TIMEOUT: Duration = Duration::from_mins(30);
const PATIENCE: Duration = Duration::from_mins(5);
const TRIES: u32 = 5;
/// What a chat template and a provider's own framing add to a prompt.
const FRAMING_TOKENS: u64 = 64;
/// The most bytes and JSON values that a request has beside its panel.
const REST_OF_REQUEST: (usize, usize) = (1024, 16);

/// A member of the panel, with what may change from one run to the next.
#[derive(Debug, Clone)]
pub struct PanelMember {
    pub model: Model,
    /// Nobody chose its `max_tokens`, so the check before A may lower that to the model's ceiling.
    pub limit_is_default: bool,
    pub pace: Pace,
    /// The most calls for one question that may be billed and leave no reply.
    pub tries: u32,
    pub price: Option<Price>,
    pub allow_errors: AllowErrors,
    pub expect_tokens: Option<u32>,
    pub expect_time: Option<Duration>,
}

/// Who has said, in this command, that a model may be sealed without some of its replies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AllowErrors {
    No,
    /// A plan is written before anything has failed, so it covers only a model that was tried.
    ByPlan,
    ByFlag,
}

/// The most that one call can use.
pub fn dearest_usage(model: &Model, prompt_bytes: u64) -> Usage {
    // No token is shorter than a byte.
    let input = prompt_bytes + model.settings.input_bytes() + FRAMING_TOKENS;
    let output = model.settings.max_tokens.map_or(0, u64::from);
    let (cache_writes, fallback_input, fallback_output) = (input, input, output);
    Usage { input, output, cache_writes, fallback_input, fallback_output, ..Usage::default() }
}

impl PanelMember {
    /// The most that one call can cost.
    pub fn dearest_call(&self, prompt_bytes: u64) -> f64 {
        self.cost(dearest_usage(&self.model, prompt_bytes))
    }

    /// Whether its service is known to charge more than `dearest_call` at times.
    pub fn bills_past_limit(&self) -> bool {
        exam_providers::named(&self.model.provider).bills_past_limit
    }

    /// Each of the `unmetered` replies, which do not say what they used, counts as the dearest.
    pub fn cost_of_all(&self, usage: Usage, unmetered: u32, prompt_bytes: u64) -> f64 {
        self.cost(usage) + f64::from(unmetered) * self.dearest_call(prompt_bytes)
    }

    pub fn cost_of_bill(&self, bill: Bill, prompt_bytes: u64) -> f64 {
        bill.usage().map_or_else(|| self.dearest_call(prompt_bytes), |usage| self.cost(usage))
    }

    pub fn cost(&self, usage: Usage) -> f64 {
        self.price.map_or(0.0, |price| price.cost(usage))
    }
}

/// `stored` gives what flags alone leave out, and `bound` is the panel of the sitting being resumed.
pub fn members(
    plan: &Plan,
    flags: &ModelPlan,
    stored: &[ModelPlan],
    bound: &[Model],
    rules: &Rules,
) -> Result<Vec<PanelMember>, BadPlan> {
    let top = ModelPlan {
        max_tokens: plan.max_tokens,
        system: plan.system.clone(),
        stop: plan.stop.clone(),
        extra: plan.extra.clone(),
        concurrency: plan.concurrency,
        rpm: plan.rpm,
        tpm: plan.tpm,
        timeout: plan.timeout,
        patience: plan.patience,
        tries: plan.tries,
        ..ModelPlan::default()
    };
    let mut entries = plan.models.clone();
    for entry in &mut entries {
        let same =
            stored.iter().find(|stored| stored.model == entry.model && entry.label.is_none());
        let mut merged = ModelPlan { model: entry.model.clone(), price: None, ..flags.clone() };
        merged.merge(std::mem::take(entry));
        merged.merge(same.unwrap_or(&top).clone());
        *entry = merged;
    }
    let mut members =
        entries.iter().map(|entry| member(plan, entry)).collect::<Result<Vec<_>, _>>()?;
    label(&mut members, &entries);
    complete(&mut members, &entries, bound, rules)?;
    let panel: Vec<_> = members.iter().map(|member| member.model.clone()).collect();
    Request::validate_panel(&panel)
        .map_err(|problem| BadPlan(format!("{problem}. A plan can give each model a `label`")))?;
    let by_plan = plan.allow_errors.iter().map(|label| (label, AllowErrors::ByPlan));
    let by_flag = plan.allow_errors_by_flag.iter().map(|label| (label, AllowErrors::ByFlag));
    for (wanted, allowed) in by_plan.chain(by_flag) {
        let is_wanted = |(member, entry): &(&mut PanelMember, &ModelPlan)| {
            [&member.model.label, &entry.model].contains(&wanted)
        };
        let Some((member, _)) = members.iter_mut().zip(&entries).find(is_wanted) else {
            let meant =
                nearest(wanted, panel.iter().map(|model| &*model.label)).unwrap_or_default();
            return Err(BadPlan(format!(
                "--allow-errors: no model has the label {wanted:?}. Did you mean {meant:?}?"
            )));
        };
        member.allow_errors = allowed;
    }
    Ok(members)
}

/// Fills in the token limit and streaming, and refuses settings that would not hold. A model that is
/// bound keeps what it was bound with, whatever is now the default or known of its service.
fn complete(
    members: &mut [PanelMember],
    entries: &[ModelPlan],
    bound: &[Model],
    rules: &Rules,
) -> Result<(), BadPlan> {
    let bound: HashMap<_, _> = bound.iter().map(|model| (&model.label, &model.settings)).collect();
    let limit = exam_providers::default_limit(members.iter().map(|member| &member.model.settings));
    let (mut bytes, mut values) = REST_OF_REQUEST;
    for (PanelMember { model, limit_is_default, .. }, entry) in members.iter_mut().zip(entries) {
        let bad = |problem| BadPlan(format!("the model {:?}: {problem}", entry.model));
        let was = bound.get(&model.label);
        if !model.is_control() {
            *limit_is_default = model.settings.max_tokens.is_none() && was.is_none();
            let default = was.map_or(Some(limit), |was| was.max_tokens);
            model.settings.max_tokens = model.settings.max_tokens.or(default);
            let default = was.map_or(exam_providers::needs_stream(model), |was| was.stream);
            model.settings.stream = entry.stream.unwrap_or(default);
        }
        // This problem names the model itself.
        rules.validate(model).map_err(BadPlan)?;
        if was.is_some() {
            continue;
        }
        exam_providers::ignored_setting(model).map_or(Ok(()), |problem| Err(bad(problem)))?;
        let written = json::canonical(model);
        (bytes, values) = (bytes + written.len() + 1, values + json::count_values(&written) + 1);
        if bytes > limits::REQUEST_BYTES || values > limits::REQUEST_VALUES {
            return Err(BadPlan(format!(
                "the panel is too large for one request of {} MiB and {} JSON values: \
                 each model has its own copy of system, stop and extra",
                limits::REQUEST_BYTES >> 20,
                limits::REQUEST_VALUES
            )));
        }
    }
    Ok(())
}

fn member(plan: &Plan, entry: &ModelPlan) -> Result<PanelMember, BadPlan> {
    let bad = |problem: String| BadPlan(format!("the model {:?}: {problem}", entry.model));
    let Some((provider, id)) = entry.model.split_once('/') else {
        return Err(bad(format!(
            "write it as PROVIDER/ID. The providers are {}",
            exam_providers::names().join(", ")
        )));
    };
    let endpoint = plan.endpoints.get(provider);
    let api = match exam_providers::default_api(provider, id) {
        Some(Api::Control) => Some(Api::Control),
        usual => entry.api.or(endpoint.and_then(|endpoint| endpoint.api)).or(usual),
    };
    let api = api.or(endpoint.map(|_| Api::OpenaiChat)).ok_or_else(|| {
        let known =
            exam_providers::names().into_iter().chain(plan.endpoints.keys().map(String::as_str));
        let guess = match likely_meant(provider, known) {
            Some(meant) => format!("Did you mean {meant:?}?"),
            None => format!("The built-in ones are {}.", exam_providers::names().join(", ")),
        };
        bad(format!(
            "there is no provider {provider:?}. {guess} \
             For a server of your own, pass --endpoint URL or add [endpoints.{provider}] to a plan"
        ))
    })?;
    let number = |number: Option<NonZeroU32>| number.map(NonZeroU32::get);
    let mut model = Model {
        label: "unlabelled".into(),
        provider: provider.into(),
        api,
        id: id.into(),
        settings: Settings::default(),
    };
    // A control has no settings, so that flags meant for the models beside it pass it by.
    if !model.is_control() {
        model.settings = Settings {
            max_tokens: number(entry.max_tokens),
            temperature: entry.temperature,
            top_p: entry.top_p,
            seed: entry.seed,
            effort: entry.effort.clone(),
            thinking: entry.thinking,
            host: entry.host.clone(),
            // An empty value lets one model do without the panel's.
            system: entry.system.clone().filter(|system| !system.is_empty()),
            stop: entry.stop.clone().filter(|stop| !stop.is_empty()),
            extra: entry.extra.clone().filter(|extra| !extra.members().is_empty()),
            stream: false,
        };
    }
    if [entry.temperature, entry.top_p].iter().flatten().any(|number| !number.is_finite()) {
        return Err(bad("temperature and top_p must be numbers".into()));
    }
    if entry.price.is_some_and(|price| !price.is_valid()) {
        return Err(bad("prices must be amounts of 0 or more".into()));
    }
    if entry.timeout.is_some_and(|timeout| timeout.0.is_zero()) {
        return Err(bad("the timeout must be above 0".into()));
    }
    model.validate().map_err(bad)?;
    let pace = Pace {
        model: Limits {
            concurrency: number(entry.concurrency),
            rpm: number(entry.rpm),
            tpm: number(entry.tpm),
        },
        endpoint: endpoint.map(|endpoint| endpoint.limits()).unwrap_or_default(),
        timeout: entry.timeout.map_or(TIMEOUT, |span| span.0),
        patience: entry.patience.map_or(PATIENCE, |span| span.0),
    };
    Ok(PanelMember {
        price: entry.price.filter(|_| !model.is_control()),
        model,
        limit_is_default: false,
        pace,
        tries: number(entry.tries).unwrap_or(TRIES),
        allow_errors: AllowErrors::No,
        expect_tokens: number(entry.expect_tokens),
        expect_time: entry.expect_time.map(|span| span.0),
    })
}

/// A model without a label takes its id, with its provider first if it is a control or shares the id.
fn label(members: &mut [PanelMember], entries: &[ModelPlan]) {
    let plain = |text: &str| {
        let text = text.replace(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c), "-");
        text[text.len().saturating_sub(limits::LABEL_BYTES)..]
            .trim_start_matches(['.', '-'])
            .to_owned()
    };
    let mut uses = HashMap::<_, u32>::new();
    for (member, _) in members.iter().zip(entries).filter(|(_, entry)| entry.label.is_none()) {
        *uses.entry(plain(&member.model.id)).or_default() += 1;
    }
    for (PanelMember { model, .. }, entry) in members.iter_mut().zip(entries) {
        model.label = entry.label.clone().unwrap_or_else(|| {
            let id = plain(&model.id);
            if model.is_control() || uses[&id] > 1 { plain(&entry.model) } else { id }
        });
    }
}
