//! `--dry-run`: what a sitting would take.

use std::time::Duration;

use anyhow::Result;
use exam_plan::{Estimate, LevelEstimate, ResolvedPlan};
use exam_stats::smallest_gap;
use humantime::format_duration;
use serde_json::json;

use crate::common::{self, print_table};

pub fn print(resolved: &ResolvedPlan, as_json: bool) -> Result<u8> {
    let estimate = Estimate::of(resolved)?;
    let models = resolved.members.iter().filter(|member| !member.model.is_control()).count();
    // More samples of a question are no more questions.
    let k = estimate.questions / estimate.samples;
    let gap = smallest_gap(k, models);
    let unpriced = estimate.models.iter().filter(|model| model.cost.is_none()).count();
    // Only a new sitting is refused on its estimate.
    let excess =
        resolved.budget.filter(|_| !resolved.resumes).and_then(|budget| estimate.excess(budget));
    if as_json {
        let cost = (unpriced == 0).then(|| estimate.cost());
        let seconds = estimate.time().as_secs();
        common::print(
            json!({ "questions": estimate.questions, "models": estimate.models, "levels": estimate.levels, "cost": cost, "seconds": seconds, "smallestGap": gap, "overBudget": excess.is_some() }),
        );
        return Ok(0);
    }
    let rows = estimate.models.iter().map(|model| {
        vec![
            model.label.clone(),
            model.input_tokens.to_string(),
            model.output_tokens.to_string(),
            cost_cell(model.cost),
            format_duration(Duration::from_secs(model.seconds.ceil() as u64)).to_string(),
        ]
    });
    print_table(&["model", "input tokens", "output tokens", "cost", "time"], rows);
    if estimate.levels.len() > 1 {
        print_levels(&estimate.levels);
    }
    let cost = match unpriced {
        0 => format!("{:.4}", estimate.cost()),
        _ if estimate.cost() == 0.0 => "unknown without prices (see --price)".into(),
        _ => format!("{:.4} for the models that have a price", estimate.cost()),
    };
    let among = if models > 2 { format!("two of {models} models") } else { "two models".into() };
    let gap = match gap {
        Some(gap) => format!(
            "The smallest gap between {among} that {k} questions are likely to show is about {:.*} points.",
            usize::from(gap < 0.1),
            100.0 * gap
        ),
        None => format!("The paper is too short to show any gap between {among}."),
    };
    common::print(format_args!(
        "\nEstimated cost: {cost}. Estimated time: {}.\n\
         {gap}\n\
         Reply lengths and times are guesses, which --expect-tokens and --expect-time replace. Nothing was bound or asked.",
        format_duration(estimate.time()),
    ));
    if let Some(excess) = excess {
        common::print(format_args!("The run would be refused: {excess}."));
    } else if resolved.resumes {
        common::print(
            "This sitting has begun, and these figures include what it has asked already: see `exam status`.",
        );
    } else if let Some(first_pass) = estimate.first_pass() {
        common::print(format_args!("{first_pass}."));
    }
    Ok(0)
}

fn print_levels(levels: &[LevelEstimate]) {
    let rows = levels.iter().map(|it| {
        let counts = [it.level.into(), it.questions.into(), it.input_tokens, it.output_tokens];
        counts.iter().map(u64::to_string).chain([cost_cell(it.cost)]).collect()
    });
    common::print("\nThe whole panel, by level");
    print_table(&["level", "questions", "input tokens", "output tokens", "cost"], rows);
}

fn cost_cell(cost: Option<f64>) -> String {
    cost.map_or("no price".into(), |cost| format!("{cost:.4}"))
}
