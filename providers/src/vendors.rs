//! The hosts at which a model's id says which model answers.

use exam_format::Model;

/// Gateways, clouds and hosts of open weights are left out: there an account's settings or uploads
/// can decide what stands behind an id.
const OWN_HOSTS: [&str; 6] = [
    "api.anthropic.com",
    "api.openai.com",
    "generativelanguage.googleapis.com",
    "api.deepseek.com",
    "api.mistral.ai",
    "api.x.ai",
];

/// Whether the maker of the model runs this host, and the model is not one that a customer tuned.
pub fn is_vendors_own(host: &str, model: &Model) -> bool {
    OWN_HOSTS.contains(&host) && !model.id.starts_with("ft:") && !model.id.contains("tunedModels")
}
