//! Text from users and models, made safe to show, and guesses at what was meant.

/// One line for a terminal or a log: characters that move the cursor, start an escape code,
/// change the direction of writing or cannot be seen are spelled out.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        let moves =
            c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if moves || is_invisible(c) {
            line.extend(c.escape_default());
        } else {
            line.push(c);
        }
    }
    line
}

/// A model reads these and a person does not, so a prompt could hide its answer in them. The
/// joiners and selectors that scripts and emoji need are let be.
fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
}

/// At most `most` bytes of the text, and an ellipsis if there was more.
pub fn excerpt(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(most)])
}

/// The candidate that a mistyped word was most likely meant to be.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = &candidate.to_lowercase();
        strsim::jaro_winkler(&word, candidate)
            + strsim::normalized_damerau_levenshtein(&word, candidate)
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The nearest candidate, unless it is too far off to be a slip of the hand.
pub fn likely_meant<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    nearest(&typed, candidates).filter(|meant| {
        typed.contains(meant) || strsim::normalized_damerau_levenshtein(&typed, meant) >= 0.5
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_codes_stay_text() {
        assert_eq!(printable("é\x1b[2J\r\n\u{202e}"), r"é\u{1b}[2J\r\n\u{202e}");
    }

    #[test]
    fn an_excerpt_ends_on_a_character() {
        assert_eq!(excerpt("aéb", 2), "a…");
        assert_eq!(excerpt("aéb", 4), "aéb");
    }
}
