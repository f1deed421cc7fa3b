//! Numbers, times and models in words.

use exam_bank::{is_reworded, level_of};
use exam_format::text::{excerpt, printable};
use exam_format::{BankEntry, Digest, Extra, Model, Source, Thinking};
use exam_stats::{Crossing, HitRange, Reach};
use exam_verifier::{Marked, Outline};
use jiff::Timestamp;

pub const SETTINGS: usize = 10;
pub const ADDITIONS: usize = 3;

/// A share from 0 to 1. Only none is 0% and only all is 100%.
pub fn percent(share: f64) -> String {
    let exact = share == 0.0 || share == 1.0;
    format!("{:.1}%", if exact { share * 100.0 } else { (share * 100.0).clamp(0.1, 99.9) })
}

/// With no sign, for a narrow cell.
pub fn whole_percent(share: f64) -> String {
    let exact = share == 0.0 || share == 1.0;
    format!("{:.0}", if exact { share * 100.0 } else { (share * 100.0).clamp(1.0, 99.0) })
}

pub fn range((low, high): (f64, f64)) -> String {
    format!("{}–{}", percent(low).trim_end_matches('%'), percent(high))
}

/// A range, if errors leave it open.
pub fn rate(HitRange { least, most }: HitRange) -> String {
    let ends = (least.rate().clamp(0.0, 1.0), most.rate().clamp(0.0, 1.0));
    if percent(ends.0) == percent(ends.1) { percent(ends.0) } else { range(ends) }
}

/// With commas between thousands.
pub fn number(n: impl ToString) -> String {
    let mut digits = n.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// "1 sitting", "2 sittings".
pub fn counted(n: impl ToString, noun: &str) -> String {
    let n = number(n);
    format!("{n} {noun}{}", if n == "1" { "" } else { "s" })
}

/// To the cent, or to three digits if that says more. A plan names no currency.
pub fn money(amount: f64) -> String {
    let decimals = if amount > 0.0 { (2.0 - amount.log10().floor()).clamp(2.0, 8.0) } else { 2.0 };
    format!("{amount:.*}", decimals as usize)
}

pub fn duration(ms: u32) -> String {
    if ms < 1000 { format!("{ms} ms") } else { format!("{:.1} s", f64::from(ms) / 1000.0) }
}

/// A time from a folder, which can be any number.
pub fn timestamp(ms: i64) -> Timestamp {
    Timestamp::from_millisecond(ms).unwrap_or(if ms < 0 { Timestamp::MIN } else { Timestamp::MAX })
}

pub fn time(ms: i64) -> String {
    timestamp(ms).strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// Rounded up to two figures, for an estimate.
pub fn about(n: f64) -> String {
    let unit = 10_f64.powf((n.log10().floor() - 1.0).max(0.0));
    number(((n / unit).ceil() * unit) as u64)
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "< 0.001".into() } else { format!("{p:.3}") }
}

/// What a control stands for. A model has no role.
pub fn role(model: &Model) -> Option<&'static str> {
    model.is_control().then_some(match model.id.as_str() {
        "solver" => "control: ceiling",
        "guess" => "control: floor",
        _ => "control",
    })
}

/// What was really asked for, whatever the label.
pub fn id(model: &Model) -> String {
    format!("{}/{}", model.provider, model.id)
}

/// Whether the label says which model it is.
pub fn is_spelled(model: &Model) -> bool {
    let letters = |text: &str| text.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    [&model.id, &id(model)].map(|it| letters(it)).contains(&letters(&model.label))
}

/// The label, with a control's role, or with the model's id if the label does not spell that.
pub fn name(model: &Model) -> String {
    match role(model) {
        Some(role) => format!("{} ({role})", model.label),
        None if is_spelled(model) => model.label.clone(),
        None => format!("{} ({})", model.label, id(model)),
    }
}

pub fn settings(model: &Model) -> String {
    listed(each_setting(model).into_iter().flatten())
}

pub fn listed(settings: impl Iterator<Item = String>) -> String {
    settings.reduce(|all, next| all + ", " + &next).unwrap_or("default settings".into())
}

/// In words, and in a fixed order: the token limit is first, and the last [`ADDITIONS`] are sent
/// along with each question.
pub fn each_setting(model: &Model) -> [Option<String>; SETTINGS] {
    let set = &model.settings;
    let thinking = set.thinking.map(|thinking| match thinking {
        Thinking::Switch(on) => format!("thinking {}", if on { "on" } else { "off" }),
        Thinking::Budget(tokens) => format!("thinking {tokens}"),
    });
    [
        set.max_tokens.map(|most| format!("max tokens {most}")),
        set.temperature.map(|value| format!("temperature {value}")),
        set.top_p.map(|value| format!("top-p {value}")),
        set.seed.map(|seed| format!("seed {seed}")),
        set.effort.as_ref().map(|effort| format!("effort {effort}")),
        thinking,
        set.host.as_ref().map(|host| format!("host {host}")),
        set.system
            .as_ref()
            .map(|system| format!("system prompt {}", abridged(&format!("{system:?}")))),
        set.stop.as_ref().map(|stop| format!("stop {}", abridged(&format!("{stop:?}")))),
        set.extra.as_ref().map(|it| format!("extra {}{}", abridged(&it.to_string()), caution(it))),
    ]
}

fn caution(extra: &Extra) -> &'static str {
    if extra.unknown_members().is_empty() { "" } else { " (may turn on tools or search)" }
}

/// The start of a long text, and a digest that tells it from others that start alike.
fn abridged(text: &str) -> String {
    const MOST_BYTES: usize = 80;
    let shown = printable(&excerpt(text, MOST_BYTES));
    match text.len() {
        ..=MOST_BYTES => shown,
        _ => format!("{shown} #{}", &Digest::of(text).to_hex()[..8]),
    }
}

/// The first few names, each cut short: they may come from replies, and be as many.
pub fn few(names: &[impl AsRef<str>]) -> String {
    const MOST: usize = 5;
    let shown = names.iter().take(MOST).map(|name| excerpt(name.as_ref(), 120));
    let shown = printable(&shown.collect::<Vec<_>>().join(", "));
    match names.len().saturating_sub(MOST) {
        0 => shown,
        more => format!("{shown} and {} more", number(more)),
    }
}

/// Where the family of this name comes from.
pub fn source(name: &str, outline: &Outline, families: &[BankEntry]) -> String {
    if outline.original.is_some() {
        return "the folder's generator".into();
    }
    let own: Vec<_> = families.iter().filter(|entry| entry.id == name).cloned().collect();
    match own.first().map(|entry| entry.source) {
        Some(Source::BuiltIn) => format!("built in, {}", levels(&own)),
        Some(Source::Script) => format!("the operator's generator, {}", levels(&own)),
        Some(Source::Set) | None => "hand-written set".into(),
    }
}

fn levels(families: &[BankEntry]) -> String {
    let levels = families.iter().filter_map(level_of);
    match levels.clone().min().zip(levels.max()) {
        None if families.iter().any(is_reworded) => "harmless prompts".into(),
        None => "hand-written".into(),
        Some((low, high)) if low == high => format!("level {low}"),
        Some((low, high)) => format!("levels {low} to {high}"),
    }
}

/// "200 questions, level 3", with any repeats, samples and worked examples.
pub fn paper(outline: &Outline, families: &[BankEntry]) -> String {
    let Outline { samples, examples, .. } = *outline;
    let (questions, distinct) = (outline.k() / samples, outline.distinct());
    if outline.original.is_some() {
        return format!(
            "{}, drawn and marked by sealed-exam's rules",
            counted(questions, "question")
        );
    }
    let parts = [
        Some(counted(questions, "question")),
        (distinct < questions).then(|| format!("{} distinct", number(distinct))),
        (samples > 1).then(|| format!("{samples} samples of each")),
        (examples > 0).then(|| counted(examples, "worked example")),
        Some(levels(families)),
        families
            .iter()
            .any(|it| it.source == Source::Script)
            .then(|| "made by the operator's scripts".into()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}

/// A question's family, and its level, group and id if it has them.
pub fn origin(question: &Marked) -> String {
    let level = question.level.map(|level| format!("level {level}"));
    let parts = [
        Some(&*question.family),
        level.as_deref(),
        question.group.as_deref(),
        question.row_id.as_deref(),
    ];
    few(&Vec::from_iter(parts.into_iter().flatten()))
}

/// A range, if errors leave it open.
pub fn reach(reach: Reach) -> String {
    let [least, most] = [reach.level, reach.at_best].map(|crossing| match crossing {
        Crossing::At(level) => format!("{level:.1}"),
        Crossing::Above(level) => format!("above {level}"),
        Crossing::Below(level) => format!("below {level}"),
        Crossing::Unknown => "unknown".into(),
    });
    if least == most { least } else { format!("{least} to {most}") }
}

/// Rounded outwards.
pub fn reach_interval(Reach { low, high, .. }: Reach) -> String {
    let tenths = |level: f64| (level * 100.0).round() / 10.0;
    match (low.map(|it| tenths(it).floor() / 10.0), high.map(|it| tenths(it).ceil() / 10.0)) {
        (Some(low), Some(high)) => format!("{low:.1}–{high:.1}"),
        (Some(low), None) => format!("{low:.1} or more"),
        (None, Some(high)) => format!("{high:.1} or less"),
        (None, None) => "too few replies to bound".into(),
    }
}

pub fn token_limit(model: &Model) -> String {
    let unset = if model.is_control() { "–" } else { "not set" };
    model.settings.max_tokens.map_or(unset.into(), number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_never_makes_a_score_perfect_or_nil() {
        let shown = [0.0, 0.00001, 0.825, 0.99999, 1.0].map(percent);
        assert_eq!(shown, ["0.0%", "0.1%", "82.5%", "99.9%", "100.0%"]);
    }

    #[test]
    fn numbers_and_money_keep_the_digits_that_matter() {
        assert_eq!([0, 999, 1000, 123_456_789].map(number), ["0", "999", "1,000", "123,456,789"]);
        assert_eq!([0.0, 0.001234, 0.5, 12.345].map(money), ["0.00", "0.00123", "0.500", "12.35"]);
    }
}
