//! A folder's own `report.html`.

use std::borrow::Cow;

use askama::Template;
use exam_format::text::printable;
use exam_format::{BinderKind, Outcome, layout};
use exam_stats::Score;
use exam_verifier::{Accepted, Marked, Moment, OriginalForm, PAGE_QUESTIONS, Verification};

use super::breakdown::BreakdownPart;
use super::published::PublishedPage;
use super::site::Site;
use super::sitting::failures_among;
use crate::breakdown::Breakdown;
use crate::score::ScoreText;
use crate::show;
use crate::sitting::{SheetResult, SittingKey};
use crate::text::{ends, fair_length, render};

/// With this a page stays near 10 MB, which a browser opens in a second or two.
const TEXT_BUDGET: usize = 8 << 20;
/// Every folder of a panel has a page, so it cannot name all of a large one.
const MOST_LABELS: usize = 50;

/// One page with no scripts, for a folder of any verdict.
pub fn folder_page(folder: &str, verification: &Verification) -> String {
    published_page(folder, verification, false)
        .unwrap_or_else(|| render(FolderPage::new(folder, verification, None)))
}

fn published_page(folder: &str, verification: &Verification, is_on_site: bool) -> Option<String> {
    let (folder, checks) = (printable(own_name(folder)), &verification.checks);
    Some(render(PublishedPage { folder, published: verification.published()?, checks, is_on_site }))
}

/// A page goes out with its folder, so it must not say where the operator keeps it.
fn own_name(folder: &str) -> &str {
    folder.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default()
}

/// An accepted folder's page on a report's site, with its path. Its sitting has the questions.
pub fn site_folder_page(folder: &str, verification: &Verification) -> Option<(String, String)> {
    if let Some(it) = verification.published() {
        return Some((
            Site::folder_path(it.sheet_digest),
            published_page(folder, verification, true)?,
        ));
    }
    let accepted = verification.accepted()?;
    let page =
        FolderPage::new(folder, verification, Some(Site::sitting_path(SittingKey::of(accepted))));
    Some((Site::folder_path(accepted.sheet_digest()), render(page)))
}

impl<'a> FolderPage<'a> {
    fn new(folder: &str, verification: &'a Verification, sitting_page: Option<String>) -> Self {
        let name = own_name(folder);
        let sheet = verification.accepted().map(|accepted| {
            let listed = if sitting_page.is_some() { &[] } else { accepted.questions() };
            SheetView::new(name, accepted, listed)
        });
        let self_attested = verification.binder == Some(BinderKind::Local);
        Self { folder: printable(name), verification, self_attested, sheet, sitting_page }
    }

    fn names_proctor(&self) -> bool {
        self.verification.request.as_ref().is_some_and(|request| request.proctor.is_some())
    }

    /// It verifies the folder from the directory that holds it.
    fn command(&self) -> String {
        let name = if self.folder.trim_matches('.').is_empty() { "FOLDER" } else { &self.folder };
        let path = format!("./{name}");
        let trust = if self.self_attested { " --trust operator.json" } else { "" };
        let proctors = if self.names_proctor() { " --trust proctor.json" } else { "" };
        format!("exam verify {}{trust}{proctors}", shlex::try_quote(&path).unwrap_or_default())
    }
}

#[derive(Template)]
#[template(path = "folder.html")]
struct FolderPage<'a> {
    folder: String,
    verification: &'a Verification,
    self_attested: bool,
    sheet: Option<SheetView<'a>>,
    /// Only on a report's site.
    sitting_page: Option<String>,
}

struct SheetView<'a> {
    accepted: &'a Accepted,
    result: SheetResult,
    /// All of them, or as many as fit with the failures chosen first. In the paper's order.
    questions: Vec<&'a Marked>,
    /// How many bytes a text may keep, if not all fit whole.
    longest: Option<usize>,
}

impl<'a> SheetView<'a> {
    fn new(folder: &str, accepted: &'a Accepted, listed: &'a [Marked]) -> Self {
        let mut questions: Vec<_> = listed.iter().collect();
        if questions.len() > PAGE_QUESTIONS {
            questions.sort_by_key(|question| question.outcome == Outcome::Correct);
            questions.truncate(PAGE_QUESTIONS);
            questions.sort_by_key(|question| question.id);
        }
        let lengths = questions.iter().flat_map(|question| {
            let texts = question.texts().ok().flatten().into_iter().flat_map(|texts| {
                let note = texts.note.as_ref().map_or(0, String::len);
                [texts.prompt.len(), texts.expected.len(), texts.reply.len(), note]
            });
            texts.chain([question.answer.len()])
        });
        let longest = fair_length(Vec::from_iter(lengths).into_iter(), TEXT_BUDGET);
        Self { accepted, result: SheetResult::new(folder, accepted), questions, longest }
    }

    fn fit<'t>(&self, text: &'t str) -> Cow<'t, str> {
        ends(text, self.longest.unwrap_or(usize::MAX))
    }

    fn families(&self) -> impl Iterator<Item = (&'a str, Score)> {
        let families = self.accepted.outline().by_family(&self.accepted.marks());
        families.into_iter().map(|(name, marks)| (name, marks.score()))
    }

    fn failures(&self) -> Vec<Outcome> {
        failures_among([self.result.score].into_iter())
    }

    fn breakdown(&self) -> BreakdownPart<'a> {
        BreakdownPart::new(Breakdown::of_folder(self.accepted))
    }

    fn is_fused(&self) -> bool {
        self.accepted.original() == Some(OriginalForm::Fused)
    }

    fn what_a_did(&self) -> &'static str {
        match self.accepted.original() {
            None => "A fixed the models and the rules before the paper was drawn",
            Some(OriginalForm::Fused) => "A bound the paper after it was drawn",
            Some(OriginalForm::Requested) => "A fixed the bank before the paper was drawn",
        }
    }

    fn moments(&self) -> [(&'static str, &'a Moment); 2] {
        let a = if self.is_fused() { "A: the paper was bound" } else { "A: the request was bound" };
        [(a, self.accepted.a()), ("B: the answers were bound", self.accepted.b())]
    }

    fn panel(&self) -> String {
        let panel = &self.accepted.request().panel;
        let labels = Vec::from_iter(panel.iter().take(MOST_LABELS).map(|model| &*model.label));
        match panel.len() - labels.len() {
            0 => labels.join(", "),
            more => format!("{} and {} more", labels.join(", "), show::number(more)),
        }
    }
}
