//! Where each model's prompts will go, said before any is sent.

use std::collections::BTreeMap;

use exam_format::Model;
use exam_plan::ResolvedPlan;
use exam_worker::Endpoints;

use super::progress::is_logging;

const MOST_NAMED: usize = 4;

/// A line for each destination. In a fleet there are no `endpoints` here: each worker has its own.
pub fn lines(resolved: &ResolvedPlan, endpoints: Option<&Endpoints>) -> Vec<String> {
    let mut by_provider = BTreeMap::<_, Vec<_>>::new();
    let models = resolved.members.iter().map(|member| &member.model);
    for model in models.filter(|model| !model.is_control()) {
        by_provider.entry(&model.provider).or_default().push(model);
    }
    let line = |(provider, models): (_, Vec<&Model>)| {
        let to = match endpoints {
            Some(endpoints) => endpoints.destination(models[0], is_logging())?,
            None => format!("each worker's own address for {provider}"),
        };
        Some(format!("Prompts for {} go to {to}", some_of(&models)))
    };
    by_provider.into_iter().filter_map(line).collect()
}

/// The first few labels, and how many more there are.
pub fn some_of(models: &[&Model]) -> String {
    let named: Vec<_> = models.iter().take(MOST_NAMED).map(|model| &*model.label).collect();
    match models.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
