//! Which pages a report has, and their addresses from its index.

use std::collections::BTreeMap;

use exam_format::{Digest, layout};

use super::index::IndexPage;
use super::questions::{FurtherPage, QuestionPages, QuestionsPart};
use super::sitting::SittingPage;
use crate::collect::Report;
use crate::sitting::{ReportedSitting, Sat, SittingKey};
use crate::text::render;
use crate::unranked::Unranked;

pub struct Site<'a> {
    pub report: &'a Report,
    /// The sittings whose questions are on the site.
    pub papers: BTreeMap<SittingKey, QuestionPages<'a>>,
    pub unranked: Vec<Unranked>,
}

enum Page<'a> {
    Index,
    Questions(SittingKey, usize),
    Sitting(&'a ReportedSitting),
}

impl Report {
    /// Puts every question of the folders that are added from now on on the site.
    pub fn show_all_questions(&mut self, all: bool) {
        self.browser.keeps_all = all;
    }

    /// Each page with its relative path, `index.html` first. The folders' pages that they link to
    /// come from [`site_folder_page`](crate::site_folder_page).
    pub fn pages(&self) -> impl Iterator<Item = (String, String)> + Send + '_ {
        let site = Site::new(self);
        let questions = site.papers.iter().flat_map(|(&key, all)| {
            (usize::from(all.is_newest)..all.pages.len())
                .map(move |page| Page::Questions(key, page))
        });
        // The index of a run is its sitting's page.
        let sittings = self.sittings.values().filter(|_| !self.links).map(Page::Sitting);
        let pages = Vec::from_iter([Page::Index].into_iter().chain(questions).chain(sittings));
        pages.into_iter().map(move |page| site.render(page))
    }
}

impl<'a> Site<'a> {
    fn new(report: &'a Report) -> Self {
        let newest = report.sittings.keys().next_back();
        let papers = report.browser.papers.iter().filter_map(|(key, paper)| {
            Some((*key, QuestionPages::new(report.sittings.get(key)?, paper, Some(key) == newest)?))
        });
        Self { report, papers: papers.collect(), unranked: report.unranked() }
    }

    fn render(&self, page: Page) -> (String, String) {
        match page {
            Page::Index => (layout::INDEX.into(), render(IndexPage::new(self))),
            Page::Questions(key, page) => {
                let all = &self.papers[&key];
                (
                    all.path(page),
                    render(FurtherPage { part: QuestionsPart { site: self, all, page } }),
                )
            }
            Page::Sitting(it) => (Self::sitting_path(it.key), render(SittingPage::new(self, it))),
        }
    }

    pub fn sitting_path(key: SittingKey) -> String {
        format!("sittings/{}.html", key.slug())
    }

    pub fn folder_path(sheet: Digest) -> String {
        format!("folders/{}.html", &sheet.to_hex()[..32])
    }

    /// `exam verify URL` finds a run's folders through these links.
    pub fn folder(&self, Sat { entry, .. }: Sat) -> String {
        match self.report.links {
            true => format!("{}{}/{}", entry.model.label, layout::FOLDER_SUFFIX, layout::REPORT),
            false => Self::folder_path(entry.sheet),
        }
    }

    /// `None` if the site holds no such failure.
    pub fn failures(&self, Sat { sitting, entry }: Sat, family: Option<&'a str>) -> Option<String> {
        self.papers.get(&sitting.key)?.failures(entry, family)
    }
}
