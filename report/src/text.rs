//! Rendering a page, and fitting long and hostile texts on it.

use std::borrow::Cow;

use exam_format::text::printable;

/// Writes straight into a string, where `to_string` would pass each piece through a formatter.
pub fn render(page: impl askama::Template) -> String {
    page.render().expect("a template only formats its values into a string")
}

/// The text with its lines and tabs, and every other control or invisible character spelled out.
pub fn readable(text: &str) -> Cow<'_, str> {
    // 0xc2, 0xe2, 0xef and 0xf3 begin those beyond ASCII. With no early exit the loop is vectorised.
    let suspect =
        |byte| (byte < 0x20 && byte != b'\n') | matches!(byte, 0x7f | 0xc2 | 0xe2 | 0xef | 0xf3);
    if !text.bytes().fold(false, |found, byte| found | suspect(byte)) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for piece in text.split_inclusive(['\n', '\t']) {
        let body = piece.strip_suffix("\r\n").or(piece.strip_suffix(['\n', '\t']));
        shown += &printable(body.unwrap_or(piece));
        shown.extend(body.and(piece.chars().next_back()));
    }
    Cow::Owned(shown)
}

/// About `most` bytes of the text, made readable. The answer comes last, so most are from its end.
pub fn ends(text: &str, most: usize) -> Cow<'_, str> {
    let text = readable(text);
    // Cutting less than the notice takes would gain nothing.
    if text.len() <= most.saturating_add(40) {
        return text;
    }
    let head = text.floor_char_boundary(most / 3);
    let tail = text.ceil_char_boundary(text.len() - (most - most / 3));
    Cow::Owned(format!("{}\n[… shortened …]\n{}", &text[..head], &text[tail..]))
}

/// The greatest length that texts may keep if together they must fit in `budget`. Short ones leave
/// their room to long ones. `None` if all fit whole.
pub fn fair_length(lengths: impl Iterator<Item = usize> + Clone, budget: usize) -> Option<usize> {
    if lengths.clone().sum::<usize>() <= budget {
        return None;
    }
    let mut lengths: Vec<_> = lengths.collect();
    lengths.sort_unstable();
    let mut left = budget;
    for (done, &length) in lengths.iter().enumerate() {
        let share = left / (lengths.len() - done);
        if length > share {
            return Some(share);
        }
        left -= length;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_and_tabs_stay_as_controls() {
        assert_eq!(readable("a\tb\r\nc — d\n"), "a\tb\nc — d\n");
        assert_eq!(readable("\x1b[2J\r\0\u{9b}\u{202e}"), r"\u{1b}[2J\r\u{0}\u{9b}\u{202e}");
    }

    #[test]
    fn what_only_a_model_can_see_is_spelled_out() {
        assert_eq!(readable("2+2\u{e0034}\u{200b}？"), r"2+2\u{e0034}\u{200b}？");
    }

    #[test]
    fn a_long_text_keeps_both_ends_and_says_so() {
        let text = format!("éé{}ANSWER", "x".repeat(100));
        assert_eq!(ends(&text, 9), "é\n[… shortened …]\nANSWER");
        assert_eq!(ends(&text, 100), text);
    }

    #[test]
    fn short_texts_leave_their_room_to_long_ones() {
        assert_eq!(fair_length([10, 500, 10, 900].into_iter(), 220), Some(100));
        assert_eq!(fair_length([10, 500].into_iter(), 510), None);
    }
}
