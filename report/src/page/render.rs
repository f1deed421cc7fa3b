//! What every page shares.

/// The style sheet that each page holds.
pub const STYLE: &str = include_str!("../../templates/style.css");

pub(crate) fn render(page: &impl askama::Template) -> String {
    page.render().expect("a template only formats its values into a string")
}
