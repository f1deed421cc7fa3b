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
    /// How many models have no price, cost nothing or did not report all their tokens.
    pub left_out: usize,
}

pub struct Dot<'a> {
    pub row: BoardRow<'a>,
    pub x: AxisPlace,
    pub y: AxisPlace,
    pub low: AxisPlace,
    pub high: AxisPlace,
    /// The end of its interval that has room for its name, and how far the name stands from it.
    pub name_at: Option<(AxisPlace, i8)>,
}

impl<'a> CostChart<'a> {
    /// `None` unless two models have a cost.
    pub fn new(board: &Board<'a>) -> Option<Self> {
        let models = board.rows.iter().filter(|row| row.rank.is_some());
        let cost = |row: &BoardRow<'a>| {
            Some((row.entry.cost.filter(|cost| cost.is_normal())?.log10(), *row))
        };
        let mut priced: Vec<_> =
            models.clone().filter(|row| row.entry.metering.is_whole()).filter_map(cost).collect();
        priced.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [(cheapest, _), .., (dearest, _)] = priced[..] else { return None };
        let (left, right) = (cheapest.floor(), dearest.floor() + 1.0);
        let x = |log: f64| AxisPlace(100.0 * (log - left) / (right - left));
        // A name may stand below an interval.
        let with_room = |(low, high): (f64, f64)| [(low - 0.05).max(0.0), high];
        let intervals = priced.iter().map(|(_, row)| row.entry.score.interval());
        let scores = ScoreAxis::covering(intervals.flat_map(with_room));
        let dot = |&(log, row): &(f64, BoardRow<'a>)| {
            let (score, (low, high)) = (row.entry.score.value(), row.entry.score.interval());
            let [y, low, high] = [score, low, high].map(|share| scores.at(share));
            Dot { row, x: x(log), y, low, high, name_at: None }
        };
        let mut dots: Vec<_> = priced.iter().map(dot).collect();

        let mut leaders: Vec<usize> = Vec::new();
        for (place, dot) in dots.iter().enumerate() {
            if leaders.last().is_none_or(|&last| dot.y.0 < dots[last].y.0) {
                leaders.push(place);
            }
        }
        let frontier = points(leaders.iter().map(|&place| (dots[place].x, dots[place].y)));
        name(&mut dots, &leaders);

        let powers = (left as i32..=right as i32).step_by(((right - left) / 5.0).ceil() as usize);
        let costs = powers.map(|power| Tick {
            at: x(power.into()),
            label: format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power)),
        });
        let left_out = models.count() - dots.len();
        Some(Self { scores, costs: costs.collect(), dots, frontier, left_out })
    }
}

/// Names the leaders, and on a small chart the others, where a name has room at a phone's width.
fn name(dots: &mut [Dot], leaders: &[usize]) {
    let mut taken: Vec<(f64, f64)> = Vec::new();
    let centres: Vec<_> = dots.iter().map(|dot| (dot.x.0, dot.y.0)).collect();
    let others = (0..dots.len()).filter(|place| dots.len() <= 12 && !leaders.contains(place));
    let order: Vec<_> = leaders.iter().rev().copied().chain(others).collect();
    for place in order {
        let dot = &mut dots[place];
        let spot = |(end, shift): (AxisPlace, i8)| (dot.x.0, end.0 + f64::from(shift - 4) / 2.8);
        let is_clear = |(x, y): (f64, f64)| {
            let clears =
                |it: &(f64, f64), width: f64| (it.0 - x).abs() > width || (it.1 - y).abs() > 5.0;
            let mut other_dots = centres.iter().enumerate().filter(|(other, _)| *other != place);
            taken.iter().all(|name| clears(name, 30.0))
                && other_dots.all(|(_, dot)| clears(dot, 15.0))
        };
        let found = [(dot.high, -8), (dot.low, 17)].into_iter().find(|&end| is_clear(spot(end)));
        taken.extend(found.map(spot));
        dot.name_at = found;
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
