//! Holds a plan against what the store has under its name.

use anyhow::{Result, bail};
use exam_plan::{BadPlan, Earlier, ModelPlan, Plan, ResolvedPlan};
use exam_transport::Store;

use crate::paths::SittingPaths;
use crate::records;
use crate::status::no_sitting;
use crate::stored::StoredOpening;

/// `flags` outranks the plan for every model, and `address` is that of `--endpoint`.
pub async fn resolve(
    store: &Store,
    paths: &SittingPaths,
    plan: &mut Plan,
    flags: &ModelPlan,
    address: Option<&str>,
) -> Result<ResolvedPlan> {
    resolve_against(StoredOpening::read(store, paths).await?, store, paths, plan, flags, address)
        .await
}

/// As [`resolve`], with the opening record of a sitting that has been packed.
pub async fn resolve_packed(
    opening: &[u8],
    store: &Store,
    paths: &SittingPaths,
    plan: &mut Plan,
    flags: &ModelPlan,
    address: Option<&str>,
) -> Result<ResolvedPlan> {
    resolve_against(Some(StoredOpening::parse(opening)?), store, paths, plan, flags, address).await
}

async fn resolve_against(
    stored: Option<StoredOpening>,
    store: &Store,
    paths: &SittingPaths,
    plan: &mut Plan,
    flags: &ModelPlan,
    address: Option<&str>,
) -> Result<ResolvedPlan> {
    if plan.models.is_empty() && (plan.from_file || stored.is_none()) {
        bail!(BadPlan(no_model(store, plan, paths)));
    }
    if plan.private && stored.is_none() {
        plan.owner = Some(crate::PrivateRecords::of(store).owner().await?);
    }
    let earlier = match &stored {
        Some(StoredOpening { request, bank, rules, addressed, .. }) => {
            let pacing = records::read(store, &paths.pacing()).await?.unwrap_or_default();
            Some(Earlier { request, bank, rules, pacing, addressed })
        }
        None => None,
    };
    ResolvedPlan::new(&paths.name, plan, flags, address, earlier)
}

fn no_model(store: &Store, plan: &Plan, paths: &SittingPaths) -> String {
    if plan.from_file {
        "the plan has no model: add a [[models]] table with model = \"PROVIDER/ID\", or pass --model".into()
    } else if plan.name.is_some() {
        format!(
            "{}. To start a new one, pass --model PROVIDER/ID or a plan",
            no_sitting(store, paths)
        )
    } else {
        "no model is given: pass --model PROVIDER/ID or a plan. To try it with no key:\n  \
         exam run --binder local --model control/solver"
            .into()
    }
}
