//! Which of the panel's providers `--endpoint` moves.

use std::collections::BTreeSet;

use exam_providers::{BUILT_IN, CONTROL, named};

use crate::error::BadPlan;
use crate::file::Plan;

impl Plan {
    /// The address is that of the user's own servers, or with none on the panel a gateway to its
    /// vendors. A stored sitting says which providers it had `addressed`, and so leaves no doubt.
    pub(crate) fn send_to(
        &mut self,
        address: &str,
        addressed: Option<&[String]>,
    ) -> Result<(), BadPlan> {
        let has_url = |provider| self.endpoints.get(provider).is_some_and(|it| it.url.is_some());
        let was_moved = |provider| {
            !has_url(provider) && addressed.into_iter().flatten().any(|it| it == provider)
        };
        let models = self.models.iter().filter_map(|entry| entry.model.split_once('/'));
        let (vendors, own): (Vec<_>, Vec<_>) = models
            .filter(|(provider, _)| *provider != CONTROL)
            .partition(|(provider, _)| named(provider).is_hosted && !was_moved(*provider));
        let in_doubt = vendors.iter().find(|(provider, id)| {
            !self.endpoints.contains_key(*provider) && named(provider).could_be_self_hosted(id)
        });
        if let (Some((vendor, id)), Some((server, _)), None) = (in_doubt, own.first(), addressed) {
            return Err(BadPlan(format!(
                "{vendor}/{id} could be a model at the vendor {vendor}, or one on the server at --endpoint. \
                 For your server, write {server}/{vendor}/{id}. For the vendor, give your server's address \
                 in a plan's [endpoints.{server}] and leave --endpoint out"
            )));
        }
        let moved = if own.is_empty() { vendors } else { own };
        let moved: BTreeSet<String> =
            moved.iter().map(|(provider, _)| provider.to_string()).collect();
        for provider in moved {
            let endpoint = self.endpoints.entry(provider.clone()).or_default();
            let vendors_key = endpoint.key_env.as_deref().filter(|variable| {
                BUILT_IN.iter().any(|it| it.is_hosted && it.key_variables.contains(variable))
            });
            let origin = |url: &str| exam_providers::parse_url(url).map(|url| url.origin());
            if let (Some(variable), Some(url)) = (vendors_key, &endpoint.url)
                && origin(url) != origin(address)
            {
                return Err(BadPlan(format!(
                    "the plan ties {variable} to the url of [endpoints.{provider}], and --endpoint would \
                     send it to another host: change the address in the plan"
                )));
            }
            endpoint.url = Some(address.into());
        }
        Ok(())
    }
}
