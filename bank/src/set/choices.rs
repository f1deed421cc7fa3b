//! Which option each answer names: by its letter, its text, or an index from 0 or from 1.
//!
//! A way of reading counts only if it fits every row. Where two fit and disagree, the user decides.

use exam_format::text::excerpt;

use super::layout::Layout;
use super::options::{Options, letter, split_letter};
use super::reading::Role;
use super::table::Row;

const FORMS: [Role; 4] = [Role::Letter, Role::Option, Role::Index0, Role::Index1];

pub struct Asked<'a> {
    pub row: Row<'a>,
    pub options: &'a Options,
    pub answer: &'a str,
}

/// Each question's right option, and how the answers were read.
pub fn settle(
    asked: &[Asked],
    layout: &Layout,
    column: &str,
) -> Result<(Vec<usize>, &'static str), String> {
    let mut forms = layout.key_form.map_or(FORMS.to_vec(), |form| vec![form]);
    forms.retain(|&form| {
        layout.key_form.is_some() || form != Role::Index1 || !layout.numbered_from_0
    });
    let all: Vec<_> = asked.iter().collect();
    if let Some((form, rights)) = only_reading(&all, &forms, column)? {
        return Ok((rights, described(form)));
    }
    // A file written by hand may mix letters with texts. Its numbers must still all be read alike.
    let numbers: Vec<_> = asked.iter().filter(|one| index(one.answer).is_some()).collect();
    let mut of_numbers = match only_reading(&numbers, &forms, column)? {
        Some((_, rights)) => rights.into_iter(),
        None => return Err(misfit(&numbers, &forms)),
    };
    let right = |one| match only_reading(&[one], &forms, column)? {
        Some((_, rights)) => Ok(rights[0]),
        None => Err(misfit(&[one], &forms)),
    };
    let rights = asked.iter().map(|one| match index(one.answer).and_then(|_| of_numbers.next()) {
        Some(right) => Ok(right),
        None => right(one),
    });
    Ok((rights.collect::<Result<_, String>>()?, "a mix of letters, texts or indexes"))
}

fn only_reading(
    asked: &[&Asked],
    forms: &[Role],
    column: &str,
) -> Result<Option<(Role, Vec<usize>)>, String> {
    let read = |&form: &Role| {
        Some((form, asked.iter().map(|one| one.right(form)).collect::<Option<Vec<_>>>()?))
    };
    let mut fitting: Vec<_> = forms.iter().filter_map(read).collect();
    // The file's own labels outrank our counting.
    if fitting.first().is_some_and(|it| it.0 == Role::Letter) {
        fitting.retain(|it| !matches!(it.0, Role::Index0 | Role::Index1));
    }
    let differs = |at: &usize| fitting.iter().any(|it| it.1[*at] != fitting[0].1[*at]);
    if let Some(at) = (0..asked.len()).find(differs) {
        let ways = Vec::from_iter(fitting.iter().map(|it| described(it.0))).join(" or ");
        let flags = fitting.iter().map(|(form, _)| format!("--column {form}={column}"));
        return Err(asked[at].row.blame(format!(
            "the answer {:?} could be {ways}, and no row shows which: say {}",
            excerpt(asked[at].answer, 60),
            Vec::from_iter(flags).join(" or ")
        )));
    }
    Ok(fitting.into_iter().next())
}

/// Blames the first row that the reading which fits most rows cannot read.
fn misfit(asked: &[&Asked], forms: &[Role]) -> String {
    let fits = |form: Role| asked.iter().filter(|one| one.right(form).is_some()).count();
    let form = forms.iter().copied().rev().max_by_key(|&form| fits(form)).unwrap_or(Role::Letter);
    let one = asked.iter().find(|one| one.right(form).is_none()).unwrap_or(&asked[0]);
    let read_as = match fits(form) > 0 || forms.len() == 1 {
        true => format!(" as {}", described(form)),
        false => String::new(),
    };
    one.row.blame(format!(
        "the answer {:?} names none of the {} options{read_as}: mend it, or if those are no options, say --column ignore=NAME",
        excerpt(one.answer, 60),
        one.options.texts.len()
    ))
}

fn described(form: Role) -> &'static str {
    match form {
        Role::Letter => "an option's letter or label",
        Role::Index0 => "an index from 0",
        Role::Index1 => "an index from 1",
        _ => "an option's text",
    }
}

fn index(answer: &str) -> Option<usize> {
    answer.strip_suffix(".0").unwrap_or(answer).parse().ok()
}

impl Asked<'_> {
    fn right(&self, form: Role) -> Option<usize> {
        let Self { options: Options { texts, labels, .. }, answer, .. } = *self;
        let find = |among: &[String], wanted: &str| {
            let number = wanted.parse::<f64>().ok();
            let is_alike = |it: &String| {
                it.eq_ignore_ascii_case(wanted) || (number.is_some() && it.parse().ok() == number)
            };
            among.iter().position(|it| it == wanted).or_else(|| among.iter().position(is_alike))
        };
        let lettered = |at: usize| match labels.iter().any(|label| letter(label).is_some()) {
            true => labels.iter().position(|label| letter(label) == Some(at)),
            false => Some(at),
        };
        let right = match form {
            Role::Letter => find(labels, answer).or_else(|| match split_letter(answer) {
                Some((at, text)) if !text.is_empty() => {
                    lettered(at).filter(|&at| texts.get(at).is_some_and(|it| it == text))
                }
                _ => lettered(letter(answer)?),
            }),
            Role::Index0 => index(answer),
            Role::Index1 => index(answer)?.checked_sub(1),
            _ => find(texts, answer),
        };
        right.filter(|&right| right < texts.len())
    }
}
