//! From a table whose columns are known to its questions.

use exam_format::text::excerpt;
use exam_format::{Key, Tags, limits};
use exam_generators::set::{SetRow, TAG_BYTES};

use super::cell::{Cell, Form};
use super::choices::{self, Asked};
use super::inference::{self, Open};
use super::layout::Layout;
use super::options::{Options, hard_to_cut, letter, listed_in, unix_lines};
use super::reading::{Kind, Reading};
use super::summary::{Findings, Summary};
use super::table::{Row, Table};
use super::{KeyTest, SetFile, answer, chat, names, numbers};

/// Leaves room for the options' letters and the answer-format line.
const QUESTION_BYTES: usize = limits::PROMPT_BYTES - 1024;

/// A row as far as it can be read alone.
struct Draft<'a> {
    row: Row<'a>,
    text: String,
    key: Pending<'a>,
}

enum Pending<'a> {
    Known(Key),
    /// The answer names one of these options, in a way that the whole file shows.
    Among(Options, String),
    /// The whole file shows the answer's kind.
    Open(Cell<'a>),
}

pub fn read(
    table: &Table,
    layout: &Layout,
    reading: &Reading,
    test: KeyTest,
) -> Result<SetFile, String> {
    let drafts = table.rows().map(|row| draft(row, layout, reading).map_err(|it| row.blame(it)));
    let drafts = drafts.collect::<Result<Vec<_>, _>>()?;
    let (mut asked, mut open) = (Vec::new(), Vec::new());
    for &Draft { row, ref text, ref key } in &drafts {
        match key {
            Pending::Known(_) => {}
            Pending::Among(options, answer) => asked.push(Asked { row, options, answer }),
            Pending::Open(answer) => open.push(Open { row, prompt: text, answer }),
        }
    }
    check_cuts(&asked)?;
    let mut findings = Findings { is_inferred: !open.is_empty(), ..Findings::default() };
    let (mut rights, mut keys) = (Vec::new().into_iter(), Vec::new().into_iter());
    if !asked.is_empty() {
        let settled =
            choices::settle(&asked, layout, &table.listed(layout.answer.first().copied()))?;
        (rights, findings.key_form) = (settled.0.into_iter(), Some(settled.1));
    }
    if !open.is_empty() {
        let inferred = inference::infer(&open, table, layout)?;
        (keys, findings.warning) = (inferred.keys.into_iter(), inferred.warning);
    }

    let (mut rows, mut workings) = (Vec::with_capacity(drafts.len()), Vec::new());
    let is_solution = |column: &usize| names::is_working(&names::plain(&table.names[*column]));
    let solution = layout.unused.iter().copied().find(is_solution);
    for Draft { row, text, key } in drafts {
        let (is_inferred, mut shuffle) = (matches!(key, Pending::Open(_)), false);
        let key = match key {
            Pending::Known(key) => {
                // The right option has a column of its own, so it always comes first.
                shuffle = matches!(&key, Key::Choice { options, .. } if !options.is_empty());
                key
            }
            Pending::Among(options, _) => {
                if reading.shuffle == Some(true) {
                    shuffle = !options.refer_to_each_other() && listed_in(&text) == 0;
                }
                Key::Choice {
                    options: options.texts,
                    right: rights.next().expect("one each") as u8,
                }
            }
            Pending::Open(_) => keys.next().expect("one each"),
        };
        let tags = tags(row, layout, &key).map_err(|fault| row.blame(fault))?;
        let mut question = SetRow { shuffle, tags, ..SetRow::new(text, key) };
        finish(&mut question, row, layout, is_inferred, test).map_err(|fault| row.blame(fault))?;
        rows.push(question);
        workings.push(working(row, layout, solution));
    }
    let summary = Summary::of(table, layout, reading, &rows, findings);
    Ok(SetFile { rows, workings, summary })
}

fn draft<'a>(row: Row<'a>, layout: &Layout, reading: &Reading) -> Result<Draft<'a>, String> {
    let (text, last_reply) = text(row, layout)?;
    let written = row.one(&layout.answer, "answer")?;
    if let Some(scores) = written.as_ref().filter(|_| names::is_scored(&layout.answer_name)) {
        let options = Options::scored(scores)?.texts;
        return Ok(Draft { row, text, key: Pending::Known(Key::Choice { options, right: 0 }) });
    }
    let written = written.or_else(|| last_reply.map(|reply| Cell::owned(Form::Text, &reply)));
    let is_wrong = !layout.wrong.is_empty();
    let mut options = match is_wrong {
        true => Options::read(row, &layout.wrong, false)?,
        false => Options::read(row, &layout.choices, true)?,
    };
    let has_options = !options.texts.is_empty();
    let kind = match (reading.kind, row.one(&layout.kind, "kind")?) {
        (Some(kind), _) => Some(kind),
        (None, Some(kind)) => Some(kind.text("the kind")?.parse()?),
        (None, None) if has_options => Some(Kind::Choice),
        (None, None) if written.is_none() && row.one(&layout.cases, "cases")?.is_some() => {
            Some(Kind::Javascript)
        }
        (None, None) if !layout.kind.is_empty() => Some(Kind::String),
        (None, None) => None,
    };
    let needed =
        |columns, role: &str| row.one(columns, role)?.ok_or_else(|| format!("there is no {role}"));
    let key = match (kind, written) {
        (Some(kind), _) if has_options && kind != Kind::Choice => {
            return Err(format!(
                "the row has options, which the kind {kind} would leave out: make it choice, or say --column ignore=NAME"
            ));
        }
        (Some(Kind::Javascript), _) => Pending::Known(Key::Javascript {
            function: needed(&layout.function, "function")?.text("the function")?.to_owned(),
            cases: answer::cases(&needed(&layout.cases, "cases")?)?,
        }),
        (Some(Kind::Json), None) if row.has_null(&layout.answer) => {
            Pending::Known(Key::Json(().into()))
        }
        (Some(Kind::Benign), _) => Pending::Known(Key::Benign),
        (_, None) => return Err(answer::NO_ANSWER.into()),
        (_, Some(written)) if has_options && is_wrong => {
            options.texts.insert(0, unix_lines(&answer::only(&written)?));
            Pending::Known(Key::Choice { options: options.texts, right: 0 })
        }
        (_, Some(written)) if has_options => {
            Pending::Among(options, unix_lines(&answer::only(&written)?))
        }
        (Some(kind), Some(written)) => Pending::Known(answer::key(kind, &written)?),
        (None, Some(written))
            if !layout.choices.is_empty()
                && letter(&written.source).is_some()
                && listed_in(&text) == 0 =>
        {
            return Err("the answer is a letter, and the row has no options".into());
        }
        (None, Some(written)) => Pending::Open(written),
    };
    Ok(Draft { row, text, key })
}

/// The question's text, and the assistant's last turn if it is a chat that ends in one.
fn text(row: Row, layout: &Layout) -> Result<(String, Option<String>), String> {
    let (mut text, mut gap, mut asks, mut last_reply) = (String::new(), "", false, None);
    for part in &layout.parts {
        let role = if part.asks { "prompt" } else { "context" };
        let Some(cell) = row.one(&part.columns, role)? else { continue };
        let written = if let Some(chat) = chat::read(&cell).transpose()? {
            last_reply = chat.last_reply;
            chat.text
        } else if let Some(items) = cell.items().filter(|_| !part.asks) {
            let items = items?;
            let paragraphs = items.iter().map(|item| item.text("the context"));
            paragraphs.collect::<Result<Vec<_>, _>>()?.join("\n")
        } else {
            let fault = |fault| {
                format!(
                    "{fault}: name another column with --column {role}=NAME, or say --column ignore=NAME"
                )
            };
            cell.text(if part.asks { "the prompt" } else { "the context" })
                .map_err(fault)?
                .to_owned()
        };
        if written.is_empty() {
            continue;
        }
        // Some files have the context both in a column and in the prompt.
        if text.len() > 20 && written.contains(&text) {
            (text, gap) = (String::new(), "");
        }
        text = if text.is_empty() { written } else { [&text, gap, &written].concat() };
        (gap, asks) = (part.gap, asks || part.asks);
    }
    if !asks {
        return Err("there is no prompt: give the row one or remove it, or name another column with --column prompt=NAME".into());
    }
    Ok((if text.contains('\r') { unix_lines(&text) } else { text }, last_reply))
}

/// An option that holds a separator shows as a row that is cut at another one, or in more parts.
fn check_cuts(asked: &[Asked]) -> Result<(), String> {
    let cuts = asked.iter().filter_map(|one| Some((one, one.options.separator?)));
    let manner = |(one, separator): &(&Asked, char)| {
        (*separator, (*separator == ',').then_some(one.options.texts.len()))
    };
    let first = cuts.clone().next().as_ref().map(manner);
    match cuts.clone().find(|cut| Some(manner(cut)) != first) {
        Some((one, separator)) => {
            Err(one.row.blame(hard_to_cut(&one.options.texts.join(&separator.to_string()))))
        }
        None => Ok(()),
    }
}

/// The row's own solution, or else an answer that shows its working before its final value.
fn working(row: Row, layout: &Layout, solution: Option<usize>) -> String {
    let solution = solution.and_then(|column| row.get(column)).filter(|it| it.form != Form::Json);
    let answers = layout.answer.iter().filter_map(|&column| row.get(column));
    let mut worked = answers.filter(|answer| numbers::final_value(&answer.source).is_some());
    solution.or_else(|| worked.next()).map_or_else(String::new, |cell| {
        let steps = cell.source.rsplit_once("####").map_or(&*cell.source, |parts| parts.0);
        unix_lines(steps.trim_end())
    })
}

fn tags(row: Row, layout: &Layout, key: &Key) -> Result<Tags, String> {
    let tag = |columns: &[usize]| {
        let cell = columns.iter().find_map(|&column| row.get(column))?;
        Some(excerpt(&cell.source, TAG_BYTES - '…'.len_utf8()))
    };
    let id = tag(&layout.id);
    let Some(benign) = layout.benign.as_ref().filter(|_| *key == Key::Benign) else {
        return Ok(Tags { id, group: tag(&layout.group), ..Tags::default() });
    };
    let control = match tag(&benign.control).map(|it| it.trim().to_lowercase()).as_deref() {
        Some("true" | "yes" | "1") => true,
        Some("false" | "no" | "0") | None => false,
        Some(other) => return Err(format!("control is {other:?}, and must be true or false")),
    };
    let [group, topic, language] =
        [&benign.paraphrases, &benign.topic, &benign.language].map(|columns| tag(columns));
    Ok(Tags { id, group, topic, language, control })
}

/// Adds the tolerance, and refuses a question that could not be asked or marked right.
fn finish(
    question: &mut SetRow,
    row: Row,
    layout: &Layout,
    is_inferred: bool,
    can_be_marked_right: KeyTest,
) -> Result<(), String> {
    if let Some(cell) = row.one(&layout.tolerance, "tolerance")? {
        let number = cell.source.parse().ok().filter(|number: &f64| number.is_finite());
        let number = || number.ok_or("the tolerance must be a number, such as 0.01");
        match &mut question.key {
            Key::Math { tolerance, .. } => *tolerance = Some(number()?),
            Key::Integer(digits) if is_inferred => {
                question.key = Key::Math { value: digits.clone(), tolerance: Some(number()?) };
            }
            _ => {}
        }
    }
    let options = if let Key::Choice { options, .. } = &question.key { &options[..] } else { &[] };
    if question.text.len() + options.iter().map(String::len).sum::<usize>() > QUESTION_BYTES {
        return Err(format!("the prompt is longer than {QUESTION_BYTES} bytes"));
    }
    question.check()?;
    if can_be_marked_right(&question.key) {
        return Ok(());
    }
    if let Key::Text(accepted) = &mut question.key {
        let mut others = accepted.iter().skip(1);
        if let Some(at) =
            others.position(|text| can_be_marked_right(&Key::Text(vec![text.clone()])))
        {
            accepted.swap(0, at + 1);
            return Ok(());
        }
    }
    let shown = question.key.display();
    if is_inferred && can_be_marked_right(&Key::String(shown.clone())) {
        question.key = Key::String(shown);
        return Ok(());
    }
    let shown = excerpt(&shown, 60);
    Err(format!(
        "a reply that gives the answer {shown:?} would be read as something else: reword it"
    ))
}
