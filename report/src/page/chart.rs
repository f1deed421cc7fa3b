//! Where a chart's marks go, in percent of its width and height, so that it fits any screen.

use std::fmt;

use exam_stats::wilson;

use crate::board::{Board, BoardRow};
use crate::drift::Trend;
use crate::rate::{ACCURACY, REFUSALS};
use crate::score::ScoreText;
use crate::show;
use crate::sitting::{Sat, SheetResult};

/// An axis of fewer points would make noise look like change.
const LEAST_SPAN: u32 = 40;

/// The part of the cost axis that sets free models apart.
const FREE_WIDTH: f64 = 18.0;
const DOT_WIDTH: f64 = 6.5;

/// A place along an axis, from 0 to 100.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct AxisPlace(pub f64);

impl fmt::Display for AxisPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2}", self.0)
    }
}

pub struct Tick {
    pub at: AxisPlace,
    pub label: String,
}

/// An axis of scores that covers some values and ends on round numbers. High is at the top.
pub struct ScoreAxis {
    low: u32,
    high: u32,
    step: u32,
}

impl ScoreAxis {
    pub const WHOLE: Self = Self { low: 0, high: 100, step: 25 };

    fn covering(shares: impl Iterator<Item = f64>) -> Self {
        let (low, high) = shares.fold((1.0, 0.0), |(low, high), it| (it.min(low), it.max(high)));
        let step = if high - low > 0.5 { 20 } else { 10 };
        let steps = |share: f64| share * 100.0 / f64::from(step);
        let high = (steps(high).ceil() as u32 * step).max(LEAST_SPAN);
        Self { low: (steps(low).floor() as u32 * step).min(high - LEAST_SPAN), high, step }
    }

    pub fn at(&self, share: f64) -> AxisPlace {
        AxisPlace(100.0 * (f64::from(self.high) - share * 100.0) / f64::from(self.high - self.low))
    }

    pub fn ticks(&self) -> impl Iterator<Item = Tick> {
        let tick = |percent| Tick {
            at: self.at(f64::from(percent) / 100.0),
            label: format!("{percent}%"),
        };
        (self.low..=self.high).step_by(self.step as usize).map(tick)
    }
}

/// Score against cost, which is on a logarithmic axis.
pub struct CostChart<'a> {
    pub scores: ScoreAxis,
    pub costs: Vec<Tick>,
    /// Cheapest first.
    pub dots: Vec<Dot<'a>>,
    /// The line through the models that no cheaper one matches.
    pub frontier: String,
    /// How many models have no price or did not report all their tokens.
    pub left_out: usize,
}

pub struct Dot<'a> {
    pub row: BoardRow<'a>,
    pub x: AxisPlace,
    pub y: AxisPlace,
    pub low: AxisPlace,
    pub high: AxisPlace,
    /// The rank of a dot so near that this one has no room for its own.
    pub beside: Option<usize>,
}

impl<'a> CostChart<'a> {
    /// `None` unless two models have a cost.
    pub fn new(board: &Board<'a>) -> Option<Self> {
        let models = board.rows.iter().filter(|row| row.rank.is_some());
        // The logarithm of no cost is minus infinity.
        let cost = |row: &BoardRow<'a>| {
            Some((row.entry.cost.filter(|&cost| cost == 0.0 || cost.is_normal())?.log10(), *row))
        };
        let mut priced: Vec<_> =
            models.clone().filter(|row| row.entry.metering.is_whole()).filter_map(cost).collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(cheapest, _), .., (dearest, _)] = priced[..] else { return None };
        let (least_paid, _) = priced.iter().find(|(log, _)| log.is_finite())?;
        let (left, right) = (least_paid.floor(), dearest.floor() + 1.0);
        let start = if cheapest.is_finite() { 0.0 } else { FREE_WIDTH };
        let x = |log: f64| {
            AxisPlace((start + (100.0 - start) * (log - left) / (right - left)).max(0.0))
        };
        let intervals = priced.iter().map(|(_, row)| row.entry.score.interval());
        let scores = ScoreAxis::covering(intervals.flat_map(<[f64; 2]>::from));
        let dot = |&(log, row): &(f64, BoardRow<'a>)| {
            let (score, (low, high)) = (row.entry.score.value(), row.entry.score.interval());
            let [y, low, high] = [score, low, high].map(|share| scores.at(share));
            Dot { row, x: x(log), y, low, high, beside: None }
        };
        let mut dots: Vec<_> = priced.iter().map(dot).collect();

        let mut leaders: Vec<usize> = Vec::new();
        for (place, dot) in dots.iter().enumerate() {
            if leaders.last().is_none_or(|&last| dot.y.0 < dots[last].y.0) {
                leaders.push(place);
            }
        }
        let frontier = points(leaders.iter().map(|&place| (dots[place].x, dots[place].y)));
        mark_crowded(&mut dots);

        let powers = (left as i32..=right as i32).step_by(((right - left) / 4.0).ceil() as usize);
        let costs = powers.map(|power| Tick {
            at: x(power.into()),
            label: format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power)),
        });
        let free = (start > 0.0).then(|| Tick { at: AxisPlace(0.0), label: "free".into() });
        let costs = free.into_iter().chain(costs);
        let left_out = models.count() - dots.len();
        Some(Self { scores, costs: costs.collect(), dots, frontier, left_out })
    }
}

/// Where dots would overlap at a phone's width, only the best ranked keeps its number.
fn mark_crowded(dots: &mut [Dot]) {
    let mut ranked: Vec<_> = dots.iter_mut().collect();
    ranked.sort_by_key(|dot| dot.row.rank);
    let mut numbered: Vec<&Dot> = Vec::new();
    for dot in ranked {
        let is_near = |it: &&&Dot| (it.x.0 - dot.x.0).hypot(it.y.0 - dot.y.0) < DOT_WIDTH;
        match numbered.iter().find(is_near) {
            Some(near) => dot.beside = near.row.rank,
            None => numbered.push(dot),
        }
    }
}

/// A series' accuracy, its sittings evenly spaced.
pub struct TrendChart {
    pub scores: ScoreAxis,
    pub line: String,
    /// The outline of the 95% intervals.
    pub band: String,
    /// Empty if there are too many to draw.
    pub dots: Vec<(AxisPlace, AxisPlace)>,
    /// Empty if the model never refused.
    pub refusals: String,
    pub versions: Vec<AxisPlace>,
    pub alarms: Vec<AxisPlace>,
}

impl TrendChart {
    pub fn new(trend: &Trend) -> Self {
        let results = &trend.series.0;
        let x = |place: usize| AxisPlace(100.0 * place as f64 / (results.len() - 1) as f64);
        let replied = results.iter().enumerate().filter(|(_, sat)| ACCURACY.count(**sat).of > 0.0);
        let marks: Vec<_> = replied
            .map(|(place, &sat)| {
                let count = ACCURACY.count(sat);
                let (low, high) = wilson(count);
                (x(place), [count.rate(), low, high, REFUSALS.count(sat).rate()])
            })
            .collect();
        let refuses = marks.iter().any(|(_, [.., refused])| *refused > 0.0);
        let drawn = if refuses { 4 } else { 3 };
        let shares = marks.iter().flat_map(|(_, shares)| &shares[..drawn]);
        let scores = ScoreAxis::covering(shares.copied());
        let line = |which: usize| {
            marks.iter().map(|(x, shares)| (*x, scores.at(shares[which]))).collect::<Vec<_>>()
        };
        let raised =
            |sat: &Sat| trend.changes.iter().any(|it| it.raised.sitting.key == sat.sitting.key);
        Self {
            line: points(line(0)),
            band: points(line(1).into_iter().chain(line(2).into_iter().rev())),
            dots: if marks.len() <= 40 { line(0) } else { Vec::new() },
            refusals: if refuses { points(line(3)) } else { String::new() },
            versions: trend.series.version_changes().iter().map(|change| x(change.at)).collect(),
            alarms: (0..results.len()).filter(|&place| raised(&results[place])).map(x).collect(),
            scores,
        }
    }
}

impl Dot<'_> {
    pub fn title(&self) -> String {
        let SheetResult { model, score, .. } = self.row.entry;
        format!("{}: {}, cost {}", show::name(model), score.percent(), self.row.entry.cost_text())
    }
}

pub fn points(points: impl IntoIterator<Item = (AxisPlace, AxisPlace)>) -> String {
    points.into_iter().map(|(x, y)| format!("{x},{y}")).collect::<Vec<_>>().join(" ")
}
