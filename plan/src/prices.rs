//! What each model costs: as given, as LiteLLM's table lists it, or nothing if it is self-hosted.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use exam_format::{Model, Price};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::BadPlan;
use crate::file::Plan;
use crate::member::PanelMember;

/// The public table has about 6 MB.
const TABLE_BYTES: u64 = 32 << 20;

/// Lays `--price` over the plan's own prices, and the table under them.
pub fn apply(plan: &Plan, flag: Option<Price>, members: &mut [PanelMember]) -> Result<(), BadPlan> {
    if flag.is_some_and(|price| !price.is_valid()) {
        return Err(BadPlan("--price: prices must be amounts of 0 or more".into()));
    }
    let table = plan.prices.as_deref().map(PriceTable::read).transpose()?;
    let mut models: Vec<_> = members.iter_mut().filter(|it| !it.model.is_control()).collect();
    let has_paid_model = models.iter().any(|member| !is_self_hosted(plan, &member.model));
    for PanelMember { model, price, .. } in &mut models {
        *price = match is_self_hosted(plan, model) {
            true if has_paid_model => *price,
            true => flag.or(*price),
            false => flag.or(*price).or_else(|| table.as_ref()?.price(model)),
        };
    }
    Ok(())
}

/// Makes the self-hosted models that are still unpriced free. Gives what the operator should know.
pub fn settle(plan: &Plan, members: &mut [PanelMember]) -> Vec<String> {
    let (mut taken_as_free, mut unlisted, mut off_tier) = (Vec::new(), Vec::new(), Vec::new());
    let unpriced = members.iter_mut().filter(|it| it.price.is_none() && !it.model.is_control());
    for PanelMember { model, price, .. } in unpriced {
        if is_self_hosted(plan, model) {
            *price = Some(Price::default());
            if plan.budget.is_some() && exam_providers::built_in(&model.provider).is_none() {
                taken_as_free.push(&*model.label);
            }
        } else if plan.prices.is_some() && service_tier(model).is_some() {
            off_tier.push(&*model.label);
        } else if plan.prices.is_some() {
            unlisted.push(&*model.label);
        }
    }
    let notes = [
        (taken_as_free, "a private address with no key counts as free unless it has a price"),
        (unlisted, "the price table has no price, so the cost is unknown"),
        (off_tier, "the price table has no price for its service_tier, so the cost is unknown"),
    ];
    let worded = notes.into_iter().filter_map(|(labels, note)| match labels[..] {
        [] => None,
        [only] => Some(format!("{only}: {note}")),
        [first, ..] => Some(format!("{first} and {} more: {note}", labels.len() - 1)),
    });
    worded.collect()
}

/// An endpoint with a key or a public address could be a gateway to paid models.
fn is_self_hosted(plan: &Plan, model: &Model) -> bool {
    match exam_providers::built_in(&model.provider) {
        Some(provider) => !provider.is_hosted,
        None => plan.endpoints.get(&model.provider).is_some_and(|endpoint| {
            let url = endpoint.url.as_deref().and_then(|url| exam_providers::parse_url(url).ok());
            let has_access = endpoint.has_credential() || !endpoint.headers_env.is_empty();
            !has_access && url.is_some_and(|url| exam_providers::is_private(&url))
        }),
    }
}

/// LiteLLM's `model_prices_and_context_window.json`. Only the entries that are needed are parsed.
pub struct PriceTable(HashMap<String, Box<RawValue>>);

impl PriceTable {
    pub fn read(path: &Path) -> Result<Self, BadPlan> {
        let bad =
            |problem: String| BadPlan(format!("the price table {} {problem}", path.display()));
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(TABLE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| bad(format!("cannot be read: {error}")))?;
        if bytes.len() as u64 > TABLE_BYTES {
            return Err(bad(format!("is larger than {} MiB", TABLE_BYTES >> 20)));
        }
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let wanted = "is not LiteLLM's model_prices_and_context_window.json";
        let table = Self(serde_json::from_slice(json).map_err(|error| {
            bad(format!("{wanted}: line {} does not fit a JSON object", error.line()))
        })?);
        match table.0.values().any(|entry| entry.get().contains("_cost_per_token")) {
            true => Ok(table),
            false => Err(bad(format!("{wanted}: no entry has input_cost_per_token"))),
        }
    }

    fn price(&self, model: &Model) -> Option<Price> {
        let extra = model.settings.extra.as_ref();
        let caches_for_an_hour = extra.is_some_and(|it| it.to_string().contains(r#""ttl":"1h""#));
        self.look_up(&model.provider, &model.id, service_tier(model), caches_for_an_hour)
    }

    /// With no `tier`, at the usual one.
    pub fn price_at(&self, provider: &str, id: &str, tier: Option<String>) -> Option<Price> {
        self.look_up(provider, id, tier, false)
    }

    fn look_up(
        &self,
        provider: &str,
        id: &str,
        tier: Option<String>,
        caches_for_an_hour: bool,
    ) -> Option<Price> {
        let prefixes = exam_providers::named(provider).price_prefixes;
        let id = id.trim_start_matches("models/");
        let listed = prefixes.iter().find_map(|prefix| self.0.get(&format!("{prefix}{id}")));
        // An endpoint may be named as the table names its host.
        let listed = listed.or_else(|| self.0.get(&format!("{provider}/{id}")))?;
        let entry: Value = serde_json::from_str(listed.get()).ok()?;
        let rate_at = |tier: &Option<String>, name: &str| {
            let a_token = match tier {
                None => entry[name].as_f64(),
                // It is never dearer than the usual tier.
                Some(tier) if tier == "flex" => {
                    entry[format!("{name}_flex")].as_f64().or(entry[name].as_f64())
                }
                Some(tier) => entry[format!("{name}_{tier}")].as_f64(),
            };
            // Rounded, since 1e-7 times a million is not 0.1.
            a_token.map(|it| (it * 1e15).round() / 1e9)
        };
        let in_and_out = |tier| {
            let reasoning = rate_at(tier, "output_cost_per_reasoning_token").unwrap_or(0.0);
            let output = rate_at(tier, "output_cost_per_token").filter(|it| *it >= 0.0)?;
            Some([rate_at(tier, "input_cost_per_token")?, output.max(reasoning)])
        };
        let ([input, output], cached) =
            (in_and_out(&tier)?, rate_at(&tier, "cache_read_input_token_cost"));
        let write_rate = |suffix| {
            let name = format!("cache_creation_input_token_cost{suffix}");
            rate_at(&tier, &name).or(rate_at(&None, &name))
        };
        let written = write_rate("_above_1hr").filter(|_| caches_for_an_hour).or(write_rate(""));
        let fallback = in_and_out(&None).filter(|_| tier.as_deref() == Some("flex"));
        Some(Price { input, output, cached, written, fallback }).filter(Price::is_valid)
    }
}

/// The tier that `extra` asks for, unless it is the usual one.
pub fn service_tier(model: &Model) -> Option<String> {
    let tier = model.settings.extra.as_ref()?.service_tier()?;
    let usual = ["auto", "default", "standard", "standard_only", "on_demand"];
    (!usual.contains(&&*tier)).then_some(tier)
}
