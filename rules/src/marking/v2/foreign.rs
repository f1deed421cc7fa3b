//! The few words of other languages that decide whether a value beside them is the answer.

use super::text::plain_letter;

/// Denials, bounds and doubts that stand directly before a value. This list and the next are in lower case
/// and without the accents that `text` drops, and a space in them marks the edge of a word.
#[rustfmt::skip]
const BEFORE: &[&str] = &[
    " nicht ", " mehr als ", " weniger als ", " mindestens ", " hochstens ", " etwa ",
    " pas ", " plus de ", " moins de ", " au moins ", " environ ",
    " no es ", " nao e ", " non e ", " mas de ", " mais de ", " menos de ", " al menos ", " piu di ",
    " meno di ", " cerca de ", " circa ",
    " не ", " больше ", " более ", " меньше ", " менее ", " чем ", " около ",
    " niet ", " nie ", " inte ", " bukan ", " ليس ", "ไม่ใช่ ",
    "不是", "还是", "可能是", "大于", "小于", "超过", "至少", "最多",
];
/// The same after a value, with the words that multiply it.
#[rustfmt::skip]
const AFTER: &[&str] = &[
    "mil ", "mila ", "mille ", "million", "millon", "milliard", "milion", "miliar", "milho", "milj",
    "mily", "mio ", "mrd ", "tausend ", "lakh", "crore", "тыс", "млн", "млрд", "миллион", "миллиард",
    "万", "亿", "億", "만 ", "만원", "억", "हज", "लाख", "करोड", "ألف", "مليون",
    "ist falsch", "неверн", "degil", "नहीं", "不对", "不正确", "不是", "ではな", "ではあり", "이 아", "가 아",
    "以上", "以下", "이상", "이하",
];
/// What joins a subject to its value in languages that put spaces between words.
const COPULAS: &[&str] = &[" ist ", " est ", " est la ", " es ", " es la ", " é ", " è ", " è la "];
/// The same where no spaces set it apart.
pub const JOINED_COPULAS: [&str; 4] = ["是", "は", "です", "입니다"];
/// The zeros of the Arabic, Persian, Devanagari, Bengali, Thai and full-width digits.
const ZEROS: [char; 6] = ['٠', '۰', '०', '০', '๐', '０'];
/// No entry of the lists above is longer.
const NEAR_BYTES: usize = 48;

/// Whether the words on either side of a value deny it, bound it or multiply it.
pub fn alters(before: &str, after: &str) -> bool {
    let before =
        spaced(&before[before.floor_char_boundary(before.len().saturating_sub(NEAR_BYTES))..]);
    let after = spaced(&after[..after.floor_char_boundary(NEAR_BYTES)]);
    BEFORE.iter().any(|it| before.ends_with(it))
        || AFTER.iter().any(|it| after.trim_start().starts_with(it))
}

pub fn ends_in_copula(text: &str) -> bool {
    COPULAS.iter().any(|it| text.ends_with(it))
}

/// Plain words with a space around each. Chinese and Japanese get none after them.
fn spaced(text: &str) -> String {
    let mut spaced = String::from(" ");
    for word in text.split(|c: char| c == ' ' || c.is_ascii_punctuation()) {
        spaced.extend(word.chars().map(plain_letter));
        let is_open = !spaced.ends_with(|c| matches!(c, ' ' | '\u{3040}'..='\u{9fff}'));
        spaced.extend(is_open.then_some(' '));
    }
    spaced
}

/// With ASCII for the digits of other scripts, and for full-width capitals.
pub fn with_ascii_signs(text: &str) -> String {
    let from = |c: char, first: char| u32::from(c).wrapping_sub(first.into());
    let ascii = |c: char| match c {
        ..'٠' => c,
        'Ａ'..='Ｚ' => char::from(b'A' + from(c, 'Ａ') as u8),
        _ => ZEROS.iter().find_map(|&zero| char::from_digit(from(c, zero), 10)).unwrap_or(c),
    };
    text.chars().map(ascii).collect()
}
