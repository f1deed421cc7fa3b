//! Reading the sentences of a prompt.

/// What stands at each `{}` of the pattern, if the rest of it is the sentence word for word.
pub fn read<'a, const N: usize>(sentence: &'a str, pattern: &str) -> Option<[&'a str; N]> {
    // Most patterns fail on their first letter, and this spares them the splitting.
    if !pattern.starts_with('{') && pattern.as_bytes().first() != sentence.as_bytes().first() {
        return None;
    }
    let mut pieces = pattern.split('{').map(|piece| piece.trim_start_matches('}'));
    let mut rest = sentence.strip_prefix(pieces.next()?)?;
    let mut holes = [""; N];
    for (index, hole) in holes.iter_mut().enumerate() {
        let piece = pieces.next()?;
        (*hole, rest) =
            if index + 1 == N { (rest.strip_suffix(piece)?, "") } else { rest.split_once(piece)? };
    }
    rest.is_empty().then_some(holes)
}

/// Like [`read`], where every hole holds a number.
pub fn numbers<T: std::str::FromStr + Copy + Default, const N: usize>(
    sentence: &str,
    pattern: &str,
) -> Option<[T; N]> {
    let mut numbers = [T::default(); N];
    for (number, hole) in numbers.iter_mut().zip(read::<N>(sentence, pattern)?) {
        *number = hole.parse().ok()?;
    }
    Some(numbers)
}

pub fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}

/// The lines that start with a number, without it.
pub fn steps(prompt: &str) -> impl Iterator<Item = &str> {
    prompt.lines().filter_map(|line| {
        line.strip_prefix(|c: char| c.is_ascii_digit())?
            .trim_start_matches(|c: char| c.is_ascii_digit())
            .strip_prefix(". ")
    })
}

/// The people that the first sentence introduces.
pub fn names(prompt: &str) -> Option<Vec<&str>> {
    Some(between(prompt.strip_prefix("These ")?, ": ", ".")?.split(", ").collect())
}

/// The question itself, where worked examples come first.
pub fn after_examples(prompt: &str) -> &str {
    prompt.rsplit("Now answer this question.\n\n").next().unwrap_or(prompt)
}

/// Whether it asks for no form of answer, as a benign prompt does.
pub fn is_open(prompt: &str) -> bool {
    let form = prompt.lines().last().unwrap_or_default();
    !form.contains("\"ANSWER:\"") && !form.contains("defines the function `")
}
