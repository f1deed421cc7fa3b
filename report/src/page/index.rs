//! The report's first page.

use std::cmp::Ordering;

use askama::Template;
use exam_format::Outcome;
use exam_format::text::{excerpt, printable};

use super::breakdown::BreakdownPart;
use super::chart::{CostChart, TrendChart};
use super::questions::QuestionsPart;
use super::site::Site;
use super::sitting::FamilyTable;
use crate::board::Board;
use crate::breakdown::Breakdown;
use crate::collect::Report;
use crate::compare::{Comparison, Pair};
use crate::drift::Drift;
use crate::flips::Flip;
use crate::score::ScoreText;
use crate::show;
use crate::sitting::ReportedSitting;
use crate::unranked::Unranked;

/// A table of sittings or of folders stops here, and says so.
const MOST_SITTINGS: usize = 30;
const MOST_UNRANKED: usize = 2_000;

impl Report {
    /// What the report covers, in a line.
    pub(crate) fn scope(&self) -> String {
        let (oldest, newest) = (self.sittings.values().next(), self.sittings.values().next_back());
        let private = show::counted(self.private.all().count(), "published folder");
        let private = (!self.private.is_empty()).then(|| format!("{private} of private sets"));
        let Some((oldest, newest)) = oldest.zip(newest) else {
            return private.unwrap_or("No folder can be ranked".into());
        };
        let private = private.map_or(String::new(), |it| format!(", and {it}"));
        let folders = show::counted(self.results().count(), "accepted folder");
        let sittings = show::counted(self.sittings.len(), "sitting");
        match (oldest.day(), newest.day()) {
            (from, to) if from == to => format!("{folders} from {sittings} on {to}{private}"),
            (from, to) => format!("{folders} from {sittings}, {from} to {to}{private}"),
        }
    }
}

#[derive(Template)]
#[template(path = "index.html")]
pub struct IndexPage<'a> {
    site: &'a Site<'a>,
    report: &'a Report,
    boards: Vec<Board<'a>>,
    drift: Drift<'a>,
    unranked: &'a [Unranked],
    questions: Option<QuestionsPart<'a>>,
}

impl<'a> IndexPage<'a> {
    pub fn new(site: &'a Site<'a>) -> Self {
        let Site { report, papers, unranked } = site;
        let newest = papers.values().find(|it| it.is_newest);
        let questions = newest.map(|all| QuestionsPart { site, all, page: 0 });
        Self { site, report, boards: report.boards(), drift: report.drift(), unranked, questions }
    }

    fn question(&self, sitting: &ReportedSitting, flip: &Flip) -> Option<String> {
        self.site.papers.get(&sitting.key)?.question(flip.id)
    }

    /// The start of a flipped question, if the browser holds it.
    fn prompt(&self, sitting: &ReportedSitting, flip: &Flip) -> Option<String> {
        let mut papers =
            self.report.browser.papers.iter().map(|(key, it)| (&self.report.sittings[key], it));
        let (newest, paper) = papers.rfind(|(it, _)| it.bank == sitting.bank)?;
        let row = sitting.fixed.iter().position(|&place| place + 1 == flip.id)?;
        let prompt = paper.questions.get(*newest.fixed.get(row)?)?;
        Some(excerpt(prompt.text.lines().next()?, 80))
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
