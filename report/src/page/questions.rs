//! The question browser: every model's reply to one question, side by side.

use std::ops::Range;

use askama::Template;
use exam_format::{Outcome, layout};

use crate::board::{Board, BoardRow};
use crate::browse::{BrowsedQuestion, BrowsedReply};
use crate::collect::Report;
use crate::show;
use crate::sitting::ReportedSitting;

/// With these a page opens at once, on a phone too.
const PAGE_REPLIES: usize = 2_500;
const PAGE_BYTES: usize = 2 << 20;

pub struct QuestionPages<'a> {
    pub sitting: &'a ReportedSitting,
    prompts: &'a [BrowsedQuestion],
    /// In the leaderboard's order.
    columns: Vec<(BoardRow<'a>, &'a [BrowsedReply])>,
    pub pages: Vec<Range<usize>>,
}

impl<'a> QuestionPages<'a> {
    /// `None` if no texts were kept.
    pub fn new(report: &'a Report) -> Option<Self> {
        let browser = &report.browser;
        let sitting = report.sittings.get(&browser.sitting?)?;
        let column =
            |row: BoardRow<'a>| Some((row, browser.replies.get(&row.entry.sheet)?.as_slice()));
        let mut columns: Vec<_> =
            Board::new(sitting.results().collect())?.rows.into_iter().filter_map(column).collect();
        columns.retain(|(_, replies)| replies.len() == browser.questions.len());
        columns.sort_by_key(|(row, _)| row.rank.is_none());

        let (mut pages, mut start, mut bytes) = (Vec::new(), 0, 0);
        for (place, prompt) in browser.questions.iter().enumerate() {
            bytes += prompt.text.len()
                + columns.iter().map(|(_, replies)| replies[place].text.len()).sum::<usize>();
            let end = place + 1;
            if bytes >= PAGE_BYTES
                || (end - start) * columns.len() >= PAGE_REPLIES
                || end == browser.questions.len()
            {
                pages.push(start..end);
                (start, bytes) = (end, 0);
            }
        }
        (!pages.is_empty()).then_some(Self { sitting, prompts: &browser.questions, columns, pages })
    }

    /// Where a page lies, from the index. Pages count from 0, and the first is on the index.
    pub fn path(page: usize) -> String {
        if page == 0 { layout::INDEX.into() } else { format!("questions/{}.html", page + 1) }
    }
}

/// One page's questions.
#[derive(Template)]
#[template(path = "questions.html")]
pub struct QuestionsPart<'a> {
    pub all: &'a QuestionPages<'a>,
    pub page: usize,
}

/// A page after the first.
#[derive(Template)]
#[template(path = "questions_page.html")]
pub struct FurtherPage<'a> {
    pub part: QuestionsPart<'a>,
}

struct QuestionRow<'a> {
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
            QuestionRow { prompt: &self.all.prompts[place], right: right.count(), of, replies }
        })
    }

    /// Each page's questions, and its address unless it is this one.
    fn pager(&self) -> impl Iterator<Item = (String, Option<String>)> {
        let up = if self.page == 0 { "" } else { "../" };
        self.all.pages.iter().enumerate().map(move |(page, range)| {
            let link =
                (page != self.page).then(|| format!("{up}{}#questions", QuestionPages::path(page)));
            (format!("{}–{}", range.start + 1, range.end), link)
        })
    }

    fn shown(&self) -> usize {
        self.all.pages.last().map_or(0, |range| range.end)
    }
}
