//! The options of one row, however they are written.

use exam_format::Key;
use exam_format::text::excerpt;
use exam_generators::set::MOST_OPTIONS;

use super::cell::{Cell, Form, member, trim};
use super::table::Row;

/// Far more than there may be options.
const MOST_PIECES: usize = 1_000;

#[derive(Default)]
pub struct Options {
    pub texts: Vec<String>,
    /// What the file calls each one, where it does.
    pub labels: Vec<String>,
    /// What they were cut apart at, if an option may also hold that.
    pub separator: Option<char>,
}

impl Options {
    /// From one column that lists them, or from a column for each.
    pub fn read(row: Row, columns: &[usize], is_list: bool) -> Result<Self, String> {
        let mut options = match columns {
            [] => return Ok(Self::default()),
            &[column] => match row.get(column) {
                Some(cell) => Self::listed(&cell, is_list)?,
                None => Self::default(),
            },
            _ => {
                let cell = |&column: &usize| row.get(column).unwrap_or(Cell::new(Form::Text, ""));
                Self::of(columns.iter().map(cell))?
            }
        };
        while options.texts.pop_if(|text| text.is_empty()).is_some() {}
        options.labels.truncate(options.texts.len());
        if options.texts.len() > MOST_OPTIONS {
            return Err(format!("there must be 2 to {MOST_OPTIONS} options"));
        }
        options.strip_letters()?;
        Ok(options)
    }

    /// From `{"x": 1, "y": 0}` or `{"choices": ["x", "y"], "labels": [1, 0]}`, the right one first.
    pub fn scored(cell: &Cell) -> Result<Self, String> {
        let spelled_out = cell.spelled_out();
        let members = spelled_out.as_ref().unwrap_or(cell).members().unwrap_or_default();
        let list = |name| member(&members, &[name]).and_then(Cell::items).transpose();
        let (texts, scores): (Vec<_>, Vec<_>) = match (list("choices")?, list("labels")?) {
            (Some(texts), Some(scores)) if texts.len() == scores.len() => (texts, scores),
            _ => members.iter().map(|it| (Cell::new(Form::Text, &it.0), it.1.clone())).unzip(),
        };
        let mut rights = (0..scores.len()).filter(|&at| scores[at].source.parse() != Ok(0.0));
        let (Some(right), None) = (rights.next(), rights.next()) else {
            return Err("exactly one option must have a score other than 0".into());
        };
        let mut options = Self::of(texts)?;
        options.texts.swap(0, right);
        Ok(options)
    }

    fn of<'a>(cells: impl IntoIterator<Item = Cell<'a>>) -> Result<Self, String> {
        let text = |cell: Cell| cell.text("an option").map(unix_lines);
        let texts = cells.into_iter().map(text).collect::<Result<_, String>>()?;
        Ok(Self { texts, ..Self::default() })
    }

    fn labelled<'a>(pairs: impl IntoIterator<Item = (String, Cell<'a>)>) -> Result<Self, String> {
        let (labels, cells): (_, Vec<_>) = pairs.into_iter().unzip();
        Ok(Self { labels, ..Self::of(cells)? })
    }

    fn listed(cell: &Cell, is_list: bool) -> Result<Self, String> {
        let spelled_out = cell.spelled_out();
        let cell = spelled_out.as_ref().unwrap_or(cell);
        if let Some(items) = cell.items() {
            let items = items?;
            let pair = |item: &Cell| {
                let members = item.members()?;
                let label = member(&members, &["label", "key"])?.source.to_string();
                Some((label, member(&members, &["text", "value"])?.clone().into_owned()))
            };
            return match items.iter().map(pair).collect::<Option<Vec<_>>>() {
                Some(pairs) => Self::labelled(pairs),
                None => Self::of(items),
            };
        }
        let Some(members) = cell.members() else {
            return if is_list {
                Self::cut(cell.text("the options")?)
            } else {
                Self::of([cell.clone()])
            };
        };
        let list = |name| member(&members, &[name]).and_then(Cell::items).transpose();
        match (list("label")?, list("text")?) {
            (Some(labels), Some(texts)) if labels.len() == texts.len() => {
                Self::labelled(labels.iter().map(|label| label.source.to_string()).zip(texts))
            }
            (None, Some(texts)) => Self::of(texts),
            _ => {
                let mut pairs =
                    Vec::from_iter(members.iter().map(|it| (it.0.to_string(), it.1.clone())));
                pairs.sort_by(|(a, _), (b, _)| (a.len(), a).cmp(&(b.len(), b)));
                Self::labelled(pairs)
            }
        }
    }

    fn cut(text: &str) -> Result<Self, String> {
        let separator = ['\n', '|', ';'].into_iter().find(|&it| text.contains(it)).unwrap_or(',');
        let is_uneven =
            text.contains(", ") && text.matches(", ").count() < text.matches(',').count();
        let is_lettered = |piece: &str, at| split_letter(trim(piece)).is_some_and(|it| it.0 == at);
        let has_letters = is_lettered(text, 0);
        if text.starts_with(['[', '{']) || (separator == ',' && is_uneven && !has_letters) {
            return Err(hard_to_cut(text));
        }
        let mut pieces = Vec::<String>::new();
        for piece in text.splitn(MOST_PIECES, separator) {
            // Letters show where each option starts.
            let goes_on = has_letters && !is_lettered(piece, pieces.len());
            match pieces.last_mut().filter(|_| goes_on) {
                Some(last) => *last += &format!("{separator}{piece}"),
                None => pieces.push(piece.to_owned()),
            }
        }
        let options = Self::of(pieces.iter().map(|piece| Cell::new(Form::Text, piece)))?;
        Ok(Self { separator: Some(separator).filter(|_| !has_letters), ..options })
    }

    /// The prompt letters the options itself, so `A)21` must not become `A) A)21`.
    fn strip_letters(&mut self) -> Result<(), String> {
        let rest = |(at, text): (usize, &String)| match split_letter(text)? {
            (letter, rest) if letter == at && !rest.is_empty() => Some(rest.to_owned()),
            _ => None,
        };
        if let Some(texts) = self.texts.iter().enumerate().map(rest).collect() {
            self.texts = texts;
        }
        match self.texts.iter().position(String::is_empty) {
            Some(at) => Err(format!("option {} is empty", Key::letter(at))),
            None => Ok(()),
        }
    }

    /// Whether an option speaks of the others by their place, so that their order must stay.
    pub fn refer_to_each_other(&self) -> bool {
        self.texts.iter().any(|text| {
            let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            let is_letter = |word: &str| letter(word).is_some_and(|at| at < self.texts.len());
            let is_link = |word: &str| {
                let links = ["and", "or", "nor", "both", "either", "neither", "only", "options"];
                links.iter().any(|link| word.eq_ignore_ascii_case(link))
            };
            let lower = text.to_lowercase();
            ["the above", "all above", "the preceding", "the previous"]
                .iter()
                .any(|it| lower.contains(it))
                || (words().filter(|it| is_letter(it)).count() > 1
                    && words().all(|word| {
                        is_letter(word) || is_link(word) || ["are", "correct"].contains(&word)
                    }))
        })
    }
}

pub fn hard_to_cut(text: &str) -> String {
    format!(
        "it is not clear where each of the options {:?} ends: write them as a JSON array",
        excerpt(text, 60)
    )
}

pub fn unix_lines(text: &str) -> String {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

/// The place that `B`, `b`, `(B)`, `B)` or `B.` names.
pub fn letter(text: &str) -> Option<usize> {
    match text.as_bytes() {
        [letter] if letter.is_ascii_alphabetic() => {
            Some(usize::from(letter.to_ascii_uppercase() - b'A'))
        }
        _ => split_letter(text).filter(|(_, rest)| rest.is_empty()).map(|(at, _)| at),
    }
}

/// The place that the text's opening letter names, and what follows, as in `B) Copper`.
pub fn split_letter(text: &str) -> Option<(usize, &str)> {
    let (first, rest) = text.strip_prefix('(').unwrap_or(text).split_at_checked(1)?;
    let first = first.as_bytes()[0].to_ascii_uppercase();
    let rest = rest.trim_start_matches(' ').strip_prefix([')', '.', ':', '、', '．'])?;
    first.is_ascii_uppercase().then(|| (usize::from(first - b'A'), trim(rest)))
}

/// How many options a question's own text lists, lettered from A.
pub fn listed_in(text: &str) -> usize {
    let mut count = 0;
    for word in text.split_whitespace() {
        count += usize::from(split_letter(word).is_some_and(|(at, _)| at == count));
    }
    if count > 1 { count } else { 0 }
}
