//! `--dry-run`: what a sitting would take.

use std::time::Duration;

use anyhow::Result;
use exam_coordinator::{Brief, Estimate};
use exam_report::stats::smallest_gap;
use humantime::format_duration;
use serde_json::json;

use crate::common::{self, print_table};

pub fn print(brief: &Brief, as_json: bool) -> Result<u8> {
    let estimate = Estimate::of(brief)?;
    let (k, gap) = (estimate.questions, smallest_gap(estimate.questions));
    let unpriced = estimate.models.iter().filter(|model| model.cost.is_none()).count();
    if as_json {
        let cost = (unpriced == 0).then(|| estimate.cost());
        let seconds = estimate.time().as_secs();
        common::print(
            json!({ "questions": k, "models": estimate.models, "cost": cost, "seconds": seconds, "smallestGap": gap }),
        );
        return Ok(0);
    }
    let rows = estimate.models.iter().map(|model| {
        vec![
            model.label.clone(),
            model.input_tokens.to_string(),
            model.output_tokens.to_string(),
            model.cost.map_or("no price".into(), |cost| format!("{cost:.4}")),
            format_duration(Duration::from_secs(model.seconds.ceil() as u64)).to_string(),
        ]
    });
    print_table(&["model", "input tokens", "output tokens", "cost", "time"], rows);
    let cost = match unpriced {
        0 => format!("{:.4}", estimate.cost()),
        _ if estimate.cost() == 0.0 => "unknown without prices (see --price)".into(),
        _ => format!("{:.4} for the models that have a price", estimate.cost()),
    };
    let over = brief.budget.filter(|&budget| estimate.cost() > budget);
    common::print(format_args!(
        "\nEstimated cost: {cost}{}. Estimated time: {}.\n\
         The smallest gap between two models that {k} questions are likely to show is about {:.0} points.\n\
         Reply lengths and times are guesses, which --expect-tokens and --expect-time replace. Nothing was bound or asked.",
        over.map(|budget| format!(", which is above the budget of {budget}")).unwrap_or_default(),
        format_duration(estimate.time()),
        100.0 * gap
    ));
    Ok(0)
}
