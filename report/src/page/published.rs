//! The page of a private set's public folder. It has nothing of a question that was not opened.

use askama::Template;
use exam_format::layout;
use exam_format::text::printable;
use exam_verifier::{FolderCheck, Published};

use crate::show;
use crate::text::readable;

#[derive(Template)]
#[template(path = "published.html")]
pub(super) struct PublishedPage<'a> {
    pub folder: String,
    pub published: &'a Published,
    pub checks: &'a [FolderCheck],
    pub is_on_site: bool,
}
