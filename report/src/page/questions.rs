//! The question browser: every model's reply to one question, side by side.

use std::collections::BTreeMap;
use std::ops::Range;

use askama::Template;
use exam_format::text::printable;
use exam_format::{Outcome, layout};

use super::QUESTIONS_DIR;
use super::site::Site;
use crate::board::{Board, BoardRow};
use crate::browse::{BrowsedPaper, BrowsedQuestion, BrowsedReply};
use crate::show;
use crate::sitting::{ReportedSitting, SheetResult};

/// With these a page opens at once, on a phone too.
const PAGE_REPLIES: usize = 2_500;
const PAGE_BYTES: usize = 2 << 20;

pub struct QuestionPages<'a> {
    pub sitting: &'a ReportedSitting,
    prompts: &'a [BrowsedQuestion],
    /// In the leaderboard's order.
    columns: Vec<(BoardRow<'a>, &'a [BrowsedReply])>,
    pub pages: Vec<Range<usize>>,
    /// Its first page is then part of the index.
    pub is_newest: bool,
    /// The number that each family has in addresses and classes.
    families: BTreeMap<&'a str, usize>,
    /// For each view that has failures, how many it has on each page.
    failures: BTreeMap<View<'a>, BTreeMap<usize, usize>>,
}

/// One model's failures, in one family or in all. A style sheet narrows a page to the view that its
/// address names, so no reply is written twice.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct View<'a> {
    column: usize,
    family: Option<&'a str>,
}

impl<'a> QuestionPages<'a> {
    /// `None` if no texts were kept.
    pub fn new(
        sitting: &'a ReportedSitting,
        paper: &'a BrowsedPaper,
        is_newest: bool,
    ) -> Option<Self> {
        let column =
            |row: BoardRow<'a>| Some((row, paper.replies.get(&row.entry.sheet)?.as_slice()));
        let mut columns: Vec<_> =
            Board::new(sitting.results().collect())?.rows.into_iter().filter_map(column).collect();
        columns.retain(|(_, replies)| replies.len() == paper.questions.len());
        columns.sort_by_key(|(row, _)| row.rank.is_none());

        let (mut pages, mut start, mut bytes) = (Vec::new(), 0, 0);
        let (mut families, mut failures) = (BTreeMap::new(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for (place, prompt) in paper.questions.iter().enumerate() {
            let next = families.len();
            families.entry(&*prompt.family).or_insert(next);
            for column in failing(&columns, place) {
                for family in [None, Some(&*prompt.family)] {
                    let counts = failures.entry(View { column, family }).or_default();
                    *counts.entry(pages.len()).or_default() += 1;
                }
            }
            bytes += prompt.text.len()
                + columns.iter().map(|(_, replies)| replies[place].bytes()).sum::<usize>();
            let end = place + 1;
            if bytes >= PAGE_BYTES
                || (end - start) * columns.len() >= PAGE_REPLIES
                || end == paper.questions.len()
            {
                pages.push(start..end);
                (start, bytes) = (end, 0);
            }
        }
        let prompts = &paper.questions;
        (!pages.is_empty()).then_some(Self {
            sitting,
            prompts,
            columns,
            pages,
            is_newest,
            families,
            failures,
        })
    }

    /// Where a page lies, from the index. Pages count from 0.
    pub fn path(&self, page: usize) -> String {
        match (self.is_newest, page) {
            (true, 0) => layout::INDEX.into(),
            (true, _) => format!("{QUESTIONS_DIR}/{}.html", page + 1),
            (false, _) => format!("{QUESTIONS_DIR}/{}-{}.html", self.sitting.key.slug(), page + 1),
        }
    }

    /// The address of a sheet's first failures, if it has any here.
    pub fn failures(&self, entry: &SheetResult, family: Option<&'a str>) -> Option<String> {
        let column = self.columns.iter().position(|(row, _)| row.entry.sheet == entry.sheet)?;
        let view = View { column, family };
        let first = self.failures.get(&view)?.keys().next()?;
        Some(format!("{}#{}", self.path(*first), self.id(view)))
    }

    /// The address of a question, if it is here.
    pub fn question(&self, id: usize) -> Option<String> {
        let page = self.pages.iter().position(|range| range.contains(&(id - 1)))?;
        Some(format!("{}#q{id}", self.path(page)))
    }

    fn id(&self, View { column, family }: View) -> String {
        let family = family.map(|name| format!("-f{}", self.families[name]));
        format!("m{column}{}", family.unwrap_or_default())
    }
}

/// The columns that did not get the question at this place right.
fn failing(columns: &[(BoardRow, &[BrowsedReply])], place: usize) -> Vec<usize> {
    (0..columns.len()).filter(|&at| columns[at].1[place].outcome != Outcome::Correct).collect()
}

/// One page's questions.
#[derive(Template)]
#[template(path = "questions.html")]
pub struct QuestionsPart<'a> {
    pub site: &'a Site<'a>,
    pub all: &'a QuestionPages<'a>,
    pub page: usize,
}

/// Any page but the one on the index.
#[derive(Template)]
#[template(path = "questions_page.html")]
pub struct FurtherPage<'a> {
    pub part: QuestionsPart<'a>,
}

/// What stands above the questions while a page is narrowed to a view.
struct ViewHeading {
    id: String,
    title: String,
    here: usize,
    total: usize,
    /// The address of the same view on the next page that has it.
    next: Option<String>,
}

struct QuestionRow<'a> {
    family: usize,
    failing: Vec<usize>,
    prompt: &'a BrowsedQuestion,
    replies: Vec<(BoardRow<'a>, &'a BrowsedReply)>,
    /// Of the models, or of the controls if there is no model.
    right: usize,
    of: usize,
}

impl<'a> QuestionsPart<'a> {
    fn questions(&self) -> impl Iterator<Item = QuestionRow<'a>> {
        let columns = &self.all.columns;
        let models = columns.iter().filter(|(row, _)| row.rank.is_some()).count();
        let of = if models > 0 { models } else { columns.len() };
        self.all.pages[self.page].clone().map(move |place| {
            let replies: Vec<_> = columns.iter().map(|&(row, all)| (row, &all[place])).collect();
            let right = replies[..of].iter().filter(|(_, it)| it.outcome == Outcome::Correct);
            let prompt = &self.all.prompts[place];
            let (family, failing) = (self.all.families[&*prompt.family], failing(columns, place));
            QuestionRow { family, failing, prompt, right: right.count(), of, replies }
        })
    }

    /// Each page's questions, and its address unless it is this one.
    fn pager(&self) -> impl Iterator<Item = (String, Option<String>)> {
        let up = self.up();
        self.all.pages.iter().enumerate().map(move |(page, range)| {
            let link =
                (page != self.page).then(|| format!("{up}{}#questions", self.all.path(page)));
            (format!("{}–{}", range.start + 1, range.end), link)
        })
    }

    fn views(&self) -> impl Iterator<Item = ViewHeading> {
        self.all.failures.iter().filter_map(|(&view, counts)| {
            let (here, id) = (*counts.get(&self.page)?, self.all.id(view));
            let name = show::name(&self.all.columns[view.column].0.entry.model);
            let family = view.family.map(|it| format!(" in {}", printable(it))).unwrap_or_default();
            let next = counts.range(self.page + 1..).next();
            Some(ViewHeading {
                title: format!("Failures of {name}{family}"),
                here,
                total: counts.values().sum(),
                next: next.map(|(&page, _)| format!("{}{}#{id}", self.up(), self.all.path(page))),
                id,
            })
        })
    }

    /// The way from this page to the top of the site.
    pub fn up(&self) -> &'static str {
        if self.all.is_newest && self.page == 0 { "" } else { "../" }
    }

    fn shown(&self) -> usize {
        self.all.pages.last().map_or(0, |range| range.end)
    }
}
