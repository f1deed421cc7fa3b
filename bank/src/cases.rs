//! Finds whole numbers in a code question's hidden cases that would lose digits.

use exam_format::text::excerpt;
use serde::Deserialize;
use serde_json::value::RawValue;

/// An argument reaches the function as a JavaScript number.
const LARGEST_ARGUMENT: i128 = 1 << 53;

/// It needs the source text, because a parsed number has been rounded already.
pub fn check_digits(cases: &str) -> Result<(), String> {
    #[derive(Deserialize)]
    struct CaseSource<'a> {
        #[serde(borrow)]
        args: &'a RawValue,
        #[serde(borrow)]
        returns: &'a RawValue,
    }
    let cases: Vec<CaseSource> = serde_json::from_str(cases).map_err(|error| error.to_string())?;
    let rounded = cases.iter().find_map(|CaseSource { args, returns }| {
        first_outside(args.get(), -LARGEST_ARGUMENT, LARGEST_ARGUMENT)
            .or_else(|| rounded_in(returns.get()))
    });
    rounded.map_or(Ok(()), |number| {
        let number = excerpt(&number, 60);
        Err(format!("the number {number} in the cases would be rounded: make it a string"))
    })
}

/// The first whole number in this JSON that a parsed value would not keep.
pub(crate) fn rounded_in(json: &str) -> Option<String> {
    first_outside(json, i64::MIN.into(), u64::MAX.into()).map(|number| excerpt(&number, 60))
}

fn first_outside(json: &str, low: i128, high: i128) -> Option<String> {
    let unescaped = json.replace(r"\\", "").replace(r#"\""#, "");
    let outside_strings = unescaped.split('"').step_by(2);
    let words = outside_strings.flat_map(|text| text.split(['[', ']', '{', '}', ',', ':']));
    let mut integers = words.map(str::trim).filter(|word| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    });
    let outside = integers.find(|word| !word.parse().is_ok_and(|n| (low..=high).contains(&n)));
    outside.map(str::to_owned)
}
