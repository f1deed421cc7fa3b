//! The report's pages.

use std::cmp::Ordering;

use askama::Template;
use exam_format::text::{excerpt, printable};
use exam_format::{Outcome, layout};
use exam_stats::Score;

use super::breakdown::BreakdownPart;
use super::chart::{CostChart, TrendChart};
use super::questions::{FurtherPage, QuestionPages, QuestionsPart};
use crate::board::{Board, BoardRow};
use crate::breakdown::Breakdown;
use crate::collect::Report;
use crate::compare::{Comparison, Pair};
use crate::drift::Drift;
use crate::flips::Flip;
use crate::score::ScoreText;
use crate::show;
use crate::sitting::ReportedSitting;
use crate::text::render;
use crate::unranked::Unranked;

/// A table of sittings or of folders stops here, and says so.
const MOST_SITTINGS: usize = 30;
const MOST_UNRANKED: usize = 2_000;

impl Report {
    /// Each page with its relative path: `index.html`, and the rest of a long question browser.
    pub fn pages(&self) -> impl Iterator<Item = (String, String)> + Send + '_ {
        let questions = QuestionPages::new(self);
        let count = questions.as_ref().map_or(1, |questions| questions.pages.len());
        (0..count).map(move |page| {
            let html = match questions.as_ref().map(|all| QuestionsPart { all, page }) {
                Some(part) if page > 0 => render(FurtherPage { part }),
                questions => {
                    let (boards, drift, unranked) = (self.boards(), self.drift(), self.unranked());
                    render(IndexPage { report: self, boards, drift, unranked, questions })
                }
            };
            (QuestionPages::path(page), html)
        })
    }

    /// What the report covers, in a line.
    pub(crate) fn scope(&self) -> String {
        let (oldest, newest) = (self.sittings.values().next(), self.sittings.values().next_back());
        let Some((oldest, newest)) = oldest.zip(newest) else {
            return "No folder was accepted".into();
        };
        let folders = show::counted(self.results().count(), "accepted folder");
        let sittings = show::counted(self.sittings.len(), "sitting");
        match (oldest.day(), newest.day()) {
            (from, to) if from == to => format!("{folders} from {sittings} on {to}"),
            (from, to) => format!("{folders} from {sittings}, {from} to {to}"),
        }
    }
}

#[derive(Template)]
#[template(path = "index.html")]
struct IndexPage<'a> {
    report: &'a Report,
    boards: Vec<Board<'a>>,
    drift: Drift<'a>,
    unranked: Vec<Unranked>,
    questions: Option<QuestionsPart<'a>>,
}

impl IndexPage<'_> {
    fn link(&self, row: &BoardRow) -> Option<String> {
        let label = &row.entry.model.label;
        self.report.links.then(|| format!("{label}{}/{}", layout::FOLDER_SUFFIX, layout::REPORT))
    }

    /// The start of a flipped question, if the browser holds it.
    fn prompt(&self, sitting: &ReportedSitting, flip: &Flip) -> Option<String> {
        let browser = &self.report.browser;
        let newest =
            self.report.sittings.get(&browser.sitting?).filter(|it| it.bank == sitting.bank)?;
        let row = sitting.fixed.iter().position(|&place| place + 1 == flip.id)?;
        let prompt = browser.questions.get(*newest.fixed.get(row)?)?;
        Some(excerpt(prompt.text.lines().next()?, 80))
    }

    /// Each family's name, the shade of its cell and the score.
    fn heat<'a>(row: &BoardRow<'a>) -> Vec<(&'a str, String, Score)> {
        let families = row.sitting.outline.by_family(&row.sat().marks()).into_iter();
        let scores = families.map(|(name, marks)| (name, marks.score()));
        scores.map(|(name, score)| (name, show::whole_percent(score.value()), score)).collect()
    }

    /// A cell of the grid of pairs: its class, its sign and the pair.
    fn cell(comparison: &Comparison, a: usize, b: usize) -> Option<(&'static str, char, Pair)> {
        let pair = (a != b).then(|| comparison.pair(a, b))?;
        Some(match pair.order() {
            Ordering::Greater => ("up", '+', pair),
            Ordering::Less => ("down", '−', pair),
            Ordering::Equal => ("even", '·', pair),
        })
    }
}
