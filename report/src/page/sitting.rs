//! One sitting's page on the site, and the table of models by families that the index has too.

use askama::Template;
use exam_format::text::printable;
use exam_format::{Outcome, layout};
use exam_stats::Score;

use super::site::Site;
use crate::board::{Board, BoardRow};
use crate::score::ScoreText;
use crate::show;
use crate::sitting::{ReportedSitting, SittingKey};
use crate::unranked::Unranked;

#[derive(Template)]
#[template(path = "sitting.html")]
pub struct SittingPage<'a> {
    site: &'a Site<'a>,
    sitting: &'a ReportedSitting,
    board: Option<Board<'a>>,
    earlier: Option<SittingKey>,
    later: Option<SittingKey>,
}

impl<'a> SittingPage<'a> {
    pub fn new(site: &'a Site<'a>, sitting: &'a ReportedSitting) -> Self {
        let all = &site.report.sittings;
        Self {
            site,
            sitting,
            board: Board::new(sitting.results().collect()),
            earlier: all.range(..sitting.key).next_back().map(|(key, _)| *key),
            later: all.range(sitting.key..).nth(1).map(|(key, _)| *key),
        }
    }

    fn discredited(&self) -> impl Iterator<Item = &'a Unranked> {
        let is_own = |it: &&Unranked| it.subject.time_ms == Some(self.sitting.key.time_ms);
        self.site.unranked.iter().filter(is_own).filter(|it| it.hides_a_score())
    }

    fn questions(&self) -> Option<String> {
        Some(self.site.papers.get(&self.sitting.key)?.path(0))
    }
}

/// The ways of failing that get a column. One that nobody has would only crowd out the names.
pub fn failures_among(scores: impl Iterator<Item = Score> + Clone) -> Vec<Outcome> {
    let is_seen = |&it: &Outcome| scores.clone().any(|score| score.outcomes.count(it) > 0);
    Outcome::ALL.into_iter().filter(|&it| it != Outcome::Correct).filter(is_seen).collect()
}

impl Board<'_> {
    pub(super) fn failures(&self) -> Vec<Outcome> {
        failures_among(self.rows.iter().map(|row| row.entry.score))
    }
}

#[derive(Template)]
#[template(path = "families.html")]
pub struct FamilyTable<'a> {
    site: &'a Site<'a>,
    board: &'a Board<'a>,
    /// The way from its page to the top of the site.
    up: &'a str,
}

impl<'a> FamilyTable<'a> {
    pub fn new(site: &'a Site<'a>, board: &'a Board<'a>, up: &'a str) -> Self {
        Self { site, board, up }
    }

    /// Each family's name, the score and the address of the failures.
    fn cells(&self, row: &BoardRow<'a>) -> Vec<(&'a str, Score, Option<String>)> {
        let families = row.sitting.outline.by_family(&row.sat().marks()).into_iter();
        families
            .map(|(name, marks)| (name, marks.score(), self.site.failures(row.sat(), Some(name))))
            .collect()
    }
}
