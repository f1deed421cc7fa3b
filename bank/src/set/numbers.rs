//! Numbers as files spell them, and as spreadsheets damage them.

use exam_format::text::excerpt;

/// Refuses an answer that a spreadsheet has destroyed on the way.
pub fn intact(text: &str) -> Result<&str, String> {
    const ERRORS: [&str; 6] = ["#NAME?", "#VALUE!", "#REF!", "#DIV/0!", "#NUM!", "#N/A"];
    // Spreadsheets turn to this notation at twelve digits.
    let is_rounded = || {
        text.split_once("E+").is_some_and(|(mantissa, exponent)| {
            mantissa.replace(',', ".").parse::<f64>().is_ok()
                && exponent.parse::<u16>().is_ok_and(|exponent| exponent >= 11)
        })
    };
    // In a plain number format they keep fifteen digits, and write zeros for the rest.
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_padded = digits.len() >= 20
        && !digits.starts_with('0')
        && is_digits(digits)
        && (13..=15).contains(&digits.trim_end_matches('0').len());
    let cause = match text {
        _ if is_padded => {
            "has lost its digits past the fifteenth (if it is meant, set the kind to integer and write _ between thousands)"
        }
        _ if is_rounded() => "has been rounded by a spreadsheet (if it is meant, write a small e)",
        _ if ERRORS.contains(&text) => "is a spreadsheet's error",
        _ => return Ok(text),
    };
    let text = excerpt(text, 60);
    Err(format!("the answer {text:?} {cause}: format the column as text and enter it again"))
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads an integer wherever its spelling can mean only one number. In `english`, one comma before
/// three digits parts thousands. An error is the cause alone.
pub fn integer(text: &str, english: bool) -> Result<String, &'static str> {
    let (sign, unsigned) = match text.strip_prefix(['-', '\u{2212}']) {
        Some(unsigned) => ("-", unsigned),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    };
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) {
        return Err("is not an integer");
    }
    let zero_fractions = [".0", ".00", ",0", ",00"];
    let whole =
        zero_fractions.iter().find_map(|zeros| unsigned.strip_suffix(zeros)).unwrap_or(unsigned);
    let mark = whole.chars().find(|c| ".,'’_ \u{a0}\u{202f}".contains(*c)).unwrap_or(',');
    let groups: Vec<_> = whole.split(mark).collect();
    let in_thousands = groups[0].len() <= 3
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let digits = groups.concat();
    if !is_digits(&digits) || !(groups.len() == 1 || in_thousands) {
        return Err("is not an integer");
    }
    if groups.len() == 2 && whole == unsigned && (mark == '.' || (mark == ',' && !english)) {
        return Err("could have a decimal point or a thousands separator: write only digits");
    }
    Ok(match digits.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => format!("{sign}{digits}"),
    })
}

/// Why a spreadsheet's or another country's spelling of a number cannot be taken as it stands.
pub fn doubt(text: &str) -> Option<&'static str> {
    let is_amount =
        |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_digit() || c == '.');
    let in_brackets = text.strip_prefix('(').and_then(|text| text.strip_suffix(')'));
    let has_decimal_comma = text.rsplit_once(',').is_some_and(|(whole, fraction)| {
        let is_whole = !whole.contains(',') && integer(&whole.replace('.', "_"), false).is_ok();
        let is_thousands = fraction.len() == 3 && integer(text, true).is_ok();
        is_whole && is_digits(fraction) && !is_thousands
    });
    match text {
        "NaN" | "nan" | "n/a" | "N/A" => Some("stands for a missing value: give the answer"),
        _ if has_altering_remark(text) => {
            Some("has a remark that may change its value: write the number alone")
        }
        _ if has_decimal_comma => {
            Some("could be a decimal or a list: write it with a point or in brackets")
        }
        _ if in_brackets.or(text.strip_suffix('-')).is_some_and(is_amount) => {
            Some("could be negative: write it with a minus in front or with none")
        }
        _ if text.starts_with(|c| ('０'..='９').contains(&c)) => {
            Some("has full-width digits: type plain ones")
        }
        _ => None,
    }
}

/// The value that some working ends in: after a last `####`, or in its last boxes, as with
/// `\boxed{2} and \boxed{3}`.
pub fn final_value(working: &str) -> Option<String> {
    if let Some((_, value)) = working.rsplit_once("####").filter(|it| !it.1.contains('\n')) {
        return value.contains(|c: char| c.is_ascii_digit()).then(|| value.trim().to_owned());
    }
    let command = if working.contains("\\boxed") { "\\boxed" } else { "\\fbox" };
    let mut boxes = working.rsplit(command).take(working.matches(command).count()).map(boxed);
    let is_beside = |(_, gap): &(&str, &str)| {
        let mut words = gap.split(|c: char| !c.is_alphanumeric());
        !gap.contains('.') && words.all(|word| ["", "and", "or", "text"].contains(&word))
    };
    let mut values = vec![boxes.next()??.0];
    values.extend(boxes.map_while(|it| it.filter(is_beside)).map(|it| it.0));
    values.dedup();
    values.reverse();
    Some(values.join(", "))
}

/// The argument that the text starts with, and what follows it.
fn boxed(boxed: &str) -> Option<(&str, &str)> {
    let Some(inside) = boxed.trim_start().strip_prefix('{') else {
        let bare = boxed.strip_prefix(' ')?;
        let (value, rest) = bare.split_once('$').unwrap_or((bare, ""));
        return Some((value.trim(), rest));
    };
    let mut depth = 1;
    let end = inside.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        depth == 0
    })?;
    Some((inside[..end].trim(), &inside[end..]))
}

/// `9` for `9 (apples)`.
pub fn without_unit(text: &str) -> &str {
    let parts = text.strip_suffix(')').and_then(|text| text.split_once(" ("));
    let is_unit = |unit: &str| unit.matches(char::is_alphabetic).count() > 1 || unit == "$";
    let is_number = |text: &str| text.chars().all(|c| c.is_ascii_digit() || "-.,/".contains(c));
    parts
        .filter(|(number, unit)| is_number(number) && is_unit(unit) && !unit.contains('\\'))
        .filter(|_| !has_altering_remark(text))
        .map_or(text, |it| it.0)
}

/// As `5 (million)` and `3 (or 4)` have.
fn has_altering_remark(text: &str) -> bool {
    let parts = text.split_once(" (").filter(|(number, _)| number.parse::<f64>().is_ok());
    let first = parts.and_then(|(_, remark)| remark.split([' ', ')']).next());
    let altering = ["or", "thousand", "million", "billion"];
    first.is_some_and(|word| altering.contains(&word.trim_end_matches('s')))
}

/// As a spreadsheet writes a number: `1.5E-03`.
pub fn is_scientific(text: &str) -> bool {
    (text.contains("E+") || text.contains("E-")) && text.parse::<f64>().is_ok()
}

/// Whether the text is a value or a formula, and not words, a date, a time or a code.
pub fn is_math(text: &str) -> bool {
    const FUNCTIONS: [&str; 8] = ["sqrt", "sin", "cos", "tan", "log", "exp", "ln", "pi"];
    if is_scientific(text) || (text.contains(['\\', '^']) && !text.contains(":\\")) {
        return true;
    }
    let is_symbol = |c: char| c.is_ascii_alphanumeric() || " +-−*/=<>()[]{}|.,!%$°√π".contains(c);
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    let is_date =
        ['/', '-', '.'].iter().any(|&mark| text.split(mark).filter(|it| is_digits(it)).count() > 2);
    let is_range = text.split_once('-').is_some_and(|(from, to)| is_digits(from) && is_digits(to));
    text.chars().all(is_symbol)
        && words
            .all(|word| FUNCTIONS.contains(&word) || matches!(word.as_bytes(), [] | [b'a'..=b'z']))
        && (text.contains(|c: char| c.is_ascii_digit())
            || text.contains(" + ")
            || text.contains(" - "))
        && !(is_date || is_range)
        && !text.as_bytes().windows(3).any(|it| {
            it[1] == b' ' && it[0].is_ascii_digit() && it[2].is_ascii_digit() && !text.contains('/')
        })
}
