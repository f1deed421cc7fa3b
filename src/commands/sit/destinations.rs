//! Where each model's prompts will go, said before any is sent.

use std::collections::BTreeMap;

use exam_format::Model;
use exam_format::text::printable;
use exam_messages::Destination;
use exam_plan::ResolvedPlan;
use exam_worker::Endpoints;

use super::progress::is_logging;

const MOST_NAMED: usize = 4;

/// Each provider, with the labels of its models.
pub fn by_provider(resolved: &ResolvedPlan) -> BTreeMap<String, String> {
    let mut by_provider = BTreeMap::<_, Vec<_>>::new();
    let models = resolved.members.iter().map(|member| &member.model);
    for model in models.filter(|model| !model.is_control()) {
        by_provider.entry(&model.provider).or_default().push(model);
    }
    by_provider.into_iter().map(|(provider, models)| (provider.clone(), some_of(&models))).collect()
}

/// A line for each destination. In a fleet there are no `endpoints` here: each worker has its own.
pub fn lines(resolved: &ResolvedPlan, endpoints: Option<&Endpoints>) -> Vec<String> {
    let line = |(provider, labels): (String, String)| {
        let to = match endpoints {
            _ if resolved.is_proctored => {
                format!("the proctor, and on to its address for {provider}")
            }
            Some(_) if resolved.unaddressed.contains(&provider) => {
                "no address: the sitting began with one of its own, which is not given".into()
            }
            Some(endpoints) => shown(endpoints.destination(&provider)?),
            None => format!("each worker's own address for {provider}"),
        };
        Some(format!("Prompts for {labels} go to {to}"))
    };
    by_provider(resolved).into_iter().filter_map(line).collect()
}

pub fn shown(to: Destination) -> String {
    printable(if is_logging() { &to.for_log } else { &to.for_terminal })
}

/// The first few labels, and how many more there are.
pub fn some_of(models: &[&Model]) -> String {
    let named: Vec<_> = models.iter().take(MOST_NAMED).map(|model| &*model.label).collect();
    match models.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
