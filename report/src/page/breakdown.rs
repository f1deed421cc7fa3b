//! Reach on a page, with a chart of success against level for each model, and results by group.

use askama::Template;
use exam_format::Outcome;
use exam_stats::{HitRange, wilson};

use super::chart::{AxisPlace, ScoreAxis, Tick, points};
use crate::breakdown::{Breakdown, Room, Sitter};
use crate::show;

const MOST_CHARTS: usize = 30;

#[derive(Template)]
#[template(path = "breakdown.html")]
pub struct BreakdownPart<'a> {
    breakdown: Breakdown<'a>,
}

impl<'a> BreakdownPart<'a> {
    pub fn new(breakdown: Breakdown<'a>) -> Self {
        Self { breakdown }
    }

    fn charts(&self) -> impl Iterator<Item = LevelChart> {
        self.breakdown.models().take(MOST_CHARTS).filter_map(LevelChart::new)
    }
}

struct LevelChart {
    name: String,
    caption: String,
    scores: ScoreAxis,
    levels: Vec<Tick>,
    /// The share right at each level that got a reply.
    dots: Vec<(AxisPlace, AxisPlace)>,
    /// The outline of the 95% intervals.
    band: String,
    /// Empty if no reply was cut off.
    cut_off: String,
    reach: Option<AxisPlace>,
    /// The part of the reach's interval that is on the paper.
    interval: [AxisPlace; 2],
}

impl LevelChart {
    fn new(sitter: &Sitter) -> Option<Self> {
        let (reach, levels) = (sitter.reach?, sitter.marks().by_level());
        let [first, last] = [levels.keys().next()?, levels.keys().last()?].map(|it| f64::from(*it));
        let x = |level: f64| AxisPlace(100.0 * (level - first) / (last - first));
        let scores = ScoreAxis::WHOLE;
        let line = |outcome, share: fn(HitRange) -> f64| -> Vec<_> {
            let shares = levels.iter().map(|(&level, it)| (level, share(it.hit_range(outcome))));
            shares.map(|(level, share)| (x(level.into()), scores.at(share))).collect()
        };
        let lows = line(Outcome::Correct, |right| wilson(right.least).0);
        let highs = line(Outcome::Correct, |right| wilson(right.most).1);
        let is_cut = sitter.marks().score().outcomes.truncated > 0;
        let tick = |&level: &u8| Tick { at: x(level.into()), label: level.to_string() };
        Some(Self {
            name: sitter.name.clone(),
            caption: format!(
                "Reach {} ({}); token limit {}",
                show::reach(reach),
                show::reach_interval(reach),
                show::token_limit(sitter.model)
            ),
            levels: levels.keys().map(tick).collect(),
            dots: line(Outcome::Correct, |it| it.least.rate()),
            band: points(lows.into_iter().chain(highs.into_iter().rev())),
            cut_off: if is_cut {
                points(line(Outcome::Truncated, |it| it.least.rate()))
            } else {
                String::new()
            },
            reach: reach.level.on_paper().map(x),
            interval: [reach.low.unwrap_or(first), reach.high.unwrap_or(last)].map(x),
            scores,
        })
    }

    fn line(&self) -> String {
        points(self.dots.iter().copied())
    }
}
