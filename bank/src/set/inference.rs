//! The kind of each answer, where neither the file nor the user gives one.
//!
//! The answers are looked at together: `025` is 25 among numbers, and stays `025` among words.

use exam_format::Key;
use exam_format::text::excerpt;

use super::answer::{self, accepted, lists_accepted};
use super::cell::{Cell, Form};
use super::layout::Layout;
use super::names;
use super::numbers::{doubt, final_value, integer, is_digits, is_math, without_unit};
use super::options::{letter, listed_in};
use super::table::{Row, Table};

/// An answer with more words than this is seldom given word for word.
const MOST_WORDS: usize = 10;

pub struct Open<'a> {
    pub row: Row<'a>,
    pub prompt: &'a str,
    pub answer: &'a Cell<'a>,
}

/// An answer before the file as a whole is known.
enum Written {
    /// With whether it was the end of some working.
    One(String, bool),
    Settled(Key),
}

/// What holds for most or all of the answers.
struct Habits {
    numbers: bool,
    latex: bool,
    true_or_false: bool,
    decimal_commas: bool,
}

pub struct Inferred {
    pub keys: Vec<Key>,
    pub warning: Option<String>,
}

pub fn infer(open: &[Open], table: &Table, layout: &Layout) -> Result<Inferred, String> {
    // A table cannot hold a list, so a column of them is spelled out in every row.
    let spelled_out = open.iter().map(|it| it.answer.spelled_out_texts());
    let spelled_out: Vec<_> = spelled_out.collect::<Option<_>>().unwrap_or_default();
    let cell = |at: usize| spelled_out.get(at).unwrap_or(open[at].answer);
    let is_spelled_out = |it: &&Open| it.answer.spelled_out_texts().is_some();
    if let Some(list) = open.iter().find(is_spelled_out).filter(|_| spelled_out.is_empty()) {
        return Err(list.row.blame(format!(
            "the answer {} may list accepted answers: say --kind text if it does, or --kind string if a reply must write it so",
            excerpt(&list.answer.source, 60)
        )));
    }
    if names::ANSWER.contains(&&*layout.answer_name) || names::is_loose_answer(&layout.answer_name)
    {
        refuse_doubtful_lists(open, cell)?;
    }
    let written = open
        .iter()
        .enumerate()
        .map(|(at, it)| written(cell(at), it.prompt).map_err(|fault| it.row.blame(fault)));
    let written = written.collect::<Result<Vec<_>, _>>()?;
    let singles = || {
        written
            .iter()
            .filter_map(|it| if let Written::One(text, _) = it { Some(&**text) } else { None })
    };
    if singles().count() == open.len() {
        refuse_bare_keys(singles(), table, layout)?;
    }
    let is_number = |text: &&str| {
        is_digits(text)
            || is_math(without_unit(text))
            || integer(text, true).is_ok()
            || doubt(text).is_some()
    };
    let habits = Habits {
        numbers: 2 * singles().filter(is_number).count() > open.len(),
        latex: singles().any(|text| text.contains('\\')),
        true_or_false: singles().all(|text| truth(text).is_some()),
        decimal_commas: table.has_semicolons,
    };
    let is_long = |text: &&str| !is_math(text) && words(text) > MOST_WORDS;
    let warning = (2 * singles().filter(is_long).count() > open.len()).then(|| {
        "most answers are whole sentences, which need a judge: only a reply with the same words is marked right".to_owned()
    });
    if let Some(warning) = warning.as_ref().filter(|_| names::is_loose_answer(&layout.answer_name))
    {
        return Err(table.refusal(format!("{warning}. If that is meant, say --kind text")));
    }
    let joined =
        singles().find(|text| has_word(text) && !is_math(text) && text.contains(['|', ';']));
    let warning = warning.or(joined.map(|text| {
        format!(
            "a reply must give all of an answer such as {:?}: if any part will do, write the parts as a JSON array",
            excerpt(text, 60)
        )
    }));
    let keys = written.into_iter().zip(open).map(|(written, open)| match written {
        Written::Settled(key) => Ok(key),
        Written::One(text, is_worked) => {
            habits.key(text, is_worked, open.prompt).map_err(|fault| open.row.blame(fault))
        }
    });
    Ok(Inferred { keys: keys.collect::<Result<_, _>>()?, warning })
}

fn written(answer: &Cell, prompt: &str) -> Result<Written, String> {
    if answer.form == Form::Json && !lists_accepted(answer) && mentions(prompt, &["json"]) {
        return answer::key(super::Kind::Json, answer).map(Written::Settled);
    }
    let mut all = accepted(answer).map_err(|fault| match answer.form {
        Form::Json if fault.contains("must be text") => {
            format!("{fault}: say --kind json, or name a member with --column answer=NAME.MEMBER")
        }
        _ => fault,
    })?;
    if all.len() > 1 {
        return Ok(Written::Settled(Key::Text(all)));
    }
    let text = all.remove(0);
    Ok(match (final_value(&text), letter(&text)) {
        (Some(value), _) => Written::One(value, true),
        (_, Some(right)) if right < listed_in(prompt) => {
            Written::Settled(Key::Choice { options: Vec::new(), right: right as u8 })
        }
        _ => Written::One(text, false),
    })
}

/// Several items may be one answer in order, or several answers of which any one will do.
fn refuse_doubtful_lists<'a>(
    open: &[Open],
    cell: impl Fn(usize) -> &'a Cell<'a>,
) -> Result<(), String> {
    let lists = (0..open.len()).filter_map(|at| Some((&open[at], cell(at).items()?.ok()?)));
    let (mut several, mut doubtful) = (0, Vec::new());
    for (open, items) in lists.filter(|it| it.1.len() > 1 && !mentions(it.0.prompt, &["json"])) {
        several += 1;
        let asks_for_all = mentions(open.prompt, &["list", "order", "sort", "rank", "all", "both"]);
        if asks_for_all || items.iter().all(|item| item.form == Form::Number) {
            doubtful.push(open);
        }
    }
    match doubtful.first() {
        // A few such words turn up in any long file of trivia.
        Some(first) if 5 * doubtful.len() >= several => Err(first.row.blame(format!(
            "the answer is an array, {}: say --kind list if a reply must give every item in order, or --kind text if any one is right",
            excerpt(&first.answer.source, 60)
        ))),
        _ => Ok(()),
    }
}

/// Letters or small numbers that stand for something which the model would not be shown.
fn refuse_bare_keys<'a>(
    answers: impl Iterator<Item = &'a str> + Clone,
    table: &Table,
    layout: &Layout,
) -> Result<(), String> {
    let all = |test: fn(&str) -> bool| answers.clone().all(test);
    let are_letters = all(|text| letter(text).is_some_and(|at| at < 10));
    let are_indexes = all(|text| text.parse().is_ok_and(|index: i8| (-1..10).contains(&index)));
    let may_list = |&column: &usize| {
        let is_list = |cell: Cell| {
            let cell = cell.spelled_out().unwrap_or(cell);
            cell.form == Form::Json || (are_letters && cell.source.contains([',', ';', '|', '\n']))
        };
        !names::is_remark(&names::plain(&table.names[column]).replace("answer", ""))
            && (layout.unused_series.contains(&column)
                || table.rows().take(20).all(|row| row.get(column).is_some_and(is_list)))
    };
    if !(are_letters || are_indexes) {
        return Ok(());
    }
    let suspects: Vec<_> = layout.unused.iter().copied().filter(may_list).collect();
    if !suspects.is_empty() {
        return Err(format!(
            "the answers look like the keys of options, which may be in {}: say --column choices=NAME, or else --column ignore=NAME",
            table.listed(suspects)
        ));
    }
    let is_key_name = ["label", "index", "idx", "key", "option", "choice", "cop"];
    if is_key_name.iter().any(|word| layout.answer_name.ends_with(word)) {
        return Err("the answers look like the keys of classes or options that the file does not name: say --column choices=NAME, or --kind if a model should give them as they are".into());
    }
    Ok(())
}

impl Habits {
    fn key(&self, text: String, is_worked: bool, prompt: &str) -> Result<Key, String> {
        let among_numbers = self.numbers || is_worked;
        let value = if among_numbers { without_unit(&text) } else { &text };
        if let Some(doubt) = doubt(value).filter(|_| self.numbers && !(self.latex || is_worked)) {
            let value = excerpt(value, 60);
            return Err(format!("the answer {value:?} {doubt}, or say --kind string"));
        }
        let is_grouped = || integer(&value.replace('.', ","), true).is_ok();
        if self.decimal_commas && integer(value, false).is_err() && is_grouped() {
            return Err(format!(
                "in a file with semicolons, the answer {value:?} could be a decimal or thousands: write whole numbers with only digits and decimals with a point, and then say --kind math"
            ));
        }
        // Spaces may as well part the items of a sequence.
        let whole =
            integer(value, true).ok().filter(|_| !value.contains(' ') && doubt(value).is_none());
        Ok(match whole {
            Some(digits) if among_numbers || !is_digits(value) => Key::Integer(digits),
            Some(_) => Key::Text(vec![text]),
            None if is_worked || (is_math(value) && (among_numbers || is_decimal(value))) => {
                answer::math(value)
            }
            None if self.numbers && self.latex && value.len() <= 8 && !has_word(value) => {
                answer::math(value)
            }
            None if text.contains('\n') => {
                return Err("the answer must be one line of text: a longer one needs a judge. If another column has a short one, say --column answer=NAME".into());
            }
            None => match truth(&text).filter(|_| self.true_or_false) {
                Some(word) => Key::Text(vec![text, word.to_owned()]),
                None if is_words(&text) && !asks_for_case(prompt) => Key::Text(vec![text]),
                None => Key::String(text),
            },
        })
    }
}

/// The other word for true or false.
fn truth(text: &str) -> Option<&'static str> {
    let pairs = [("true", "yes"), ("false", "no")];
    pairs.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|pair| pair.1)
}

fn has_word(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 1)
}

fn is_decimal(text: &str) -> bool {
    text.contains('\\') || text.parse::<f64>().is_ok()
}

/// Whether it keeps its meaning without its punctuation, as `C++` and `] )` do not.
fn is_words(text: &str) -> bool {
    text.contains(char::is_alphanumeric) && !text.contains(|c| "+*=<>[]{}|\\^_#@~`".contains(c))
}

fn asks_for_case(prompt: &str) -> bool {
    ["case", "capital letter", "capitals"].iter().any(|word| prompt.contains(word))
        && (prompt.contains("capital letter")
            || prompt.contains("in capitals")
            || mentions(prompt, &["uppercase", "lowercase", "upper", "lower", "swap", "letter"]))
}

fn mentions(prompt: &str, wanted: &[&str]) -> bool {
    let mut words = prompt.split(|c: char| !c.is_alphabetic());
    words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// Chinese and Japanese have no spaces, and about two characters to a word.
fn words(text: &str) -> usize {
    text.split_whitespace().count()
        + text.matches(|c| ('\u{3040}'..='\u{9fff}').contains(&c)).count() / 2
}
