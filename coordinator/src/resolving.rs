//! Holds a plan against what the store has under its name.

use anyhow::{Result, bail};
use exam_plan::{BadPlan, Brief, Earlier, ModelPlan, Plan};
use exam_transport::Store;

use crate::opening::Stored;
use crate::place::Place;
use crate::records;
use crate::status::no_sitting;

/// `flags` outranks the plan for every model, and `address` is that of `--endpoint`.
pub async fn resolve(
    store: &Store,
    place: &Place,
    plan: &mut Plan,
    flags: &ModelPlan,
    address: Option<&str>,
) -> Result<Brief> {
    let stored = Stored::read(store, place).await?;
    if plan.models.is_empty() && (plan.from_file || stored.is_none()) {
        bail!(BadPlan(no_model(store, plan, place)));
    }
    let earlier = match &stored {
        Some(Stored { request, bank, .. }) => {
            let pacing = records::read(store, &place.pacing()).await?.unwrap_or_default();
            Some(Earlier { request, bank, pacing })
        }
        None => None,
    };
    Brief::new(&place.name, plan, flags, address, earlier)
}

fn no_model(store: &Store, plan: &Plan, place: &Place) -> String {
    if plan.from_file {
        "the plan has no model: add a [[models]] table with model = \"PROVIDER/ID\", or pass --model".into()
    } else if plan.name.is_some() {
        format!(
            "{}. To start a new one, pass --model PROVIDER/ID or a plan",
            no_sitting(store, place)
        )
    } else {
        "no model is given: pass --model PROVIDER/ID or a plan. To try it with no key:\n  \
         exam run --binder local --model control/solver"
            .into()
    }
}
