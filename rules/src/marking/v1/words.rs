//! The English that tells a correction from a hedge. Only ASCII is classified: Unicode's tables grow.

/// These take back what came before.
#[rustfmt::skip]
pub const CORRECTING: &[&str] = &[
    "actually", "apologies", "contradiction", "contradicts", "corrected", "correcting",
    "correction", "error", "fails", "fix", "fixed", "forgot", "hmm", "incorrect", "meant",
    "miscalculated", "miscounted", "misread", "mistake", "no", "oops", "rather", "recheck",
    "rechecking", "redo", "reflection", "revised", "scratch", "slip", "sorry", "typo", "violated",
    "violates", "wait", "wrong",
];

/// These offer another answer beside the first.
#[rustfmt::skip]
pub const HEDGING: &[&str] = &[
    "alternate", "alternative", "alternatively", "another", "assuming", "could", "depending",
    "either", "else", "guess", "if", "interpretation", "may", "maybe", "might", "option", "or",
    "otherwise", "perhaps", "possibility", "possible", "possibly", "unless",
];

/// Whether a remark on an answer takes it back or leaves room for another.
pub fn doubts(remark: &str) -> bool {
    let lists = [HEDGING, CORRECTING, &["also", "but", "plausible", "though", "too", "unsure"]];
    remark.contains('?') || lists.iter().any(|list| says(remark, list))
}

/// Words and commas that raise no doubt and deny nothing, so that a value beside them stands.
pub fn is_plain_prose(text: &str) -> bool {
    text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b' ' || b == b',')
        && !doubts(text)
        && !says(text, &["not"])
}

/// Whether prose corrects itself. The "no" of "no other order fits" does not.
pub fn recants(text: &str) -> bool {
    let corrects = |word| among(word, CORRECTING) && !among(word, &["no"]);
    words(text).any(corrects) || text.contains("No,") || text.contains("no,")
}

/// Whether a sentence reports a failed check, as "this doesn't satisfy clue 4" does.
pub fn finds_fault(sentence: &str) -> bool {
    let passing = ["fit", "hold", "match", "right", "satisfied", "satisfy", "work"];
    let mut pairs = words(sentence).zip(words(sentence).skip(1));
    let denies = pairs.any(|(not, verb)| among(not, &["not", "t"]) && among(verb, &passing));
    sentence.contains(['✗', '❌']) || denies && !says(sentence, HEDGING)
}

/// Runs of ASCII letters and digits, but not the names of LaTeX commands.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '\\');
    runs.filter_map(|run| run.split('\\').next()).filter(|word| !word.is_empty())
}

pub fn among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn says(text: &str, list: &[&str]) -> bool {
    words(text).any(|word| among(word, list))
}

pub fn says_only(text: &str, list: &[&str]) -> bool {
    words(text).all(|word| among(word, list))
}

pub fn strip_suffix<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (head, tail) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    tail.eq_ignore_ascii_case(suffix).then_some(head)
}
