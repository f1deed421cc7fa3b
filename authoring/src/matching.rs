//! Finds the question that each reply answers: by its prompt, its id or its place in the file.

use std::borrow::Cow;
use std::collections::HashMap;

use exam_bank::Paper;
use exam_bank::draw::v2::AFTER_EXAMPLES;
use exam_bank::set::ReplyRow;
use exam_format::{Key, Question, Source};

use crate::replies::Papers;

/// What replies are marked against.
pub enum Questions {
    Drawn {
        paper: Box<Paper>,
        /// Whether the user gave the seed, and so vouches for the order of shuffled options.
        is_seeded: bool,
    },
    Exported(Vec<Question>),
}

impl Questions {
    /// The one paper that an export holds, however many models sat it.
    pub fn exported(rows: &[ReplyRow]) -> Result<Self, String> {
        let (papers, mut questions) = (Papers::of(rows), Vec::<Question>::new());
        for row in rows {
            let blame = |fault| format!("{}: {fault}", row.place);
            let (question, _) = papers.own_question(row).map_err(blame)?;
            match questions.get((question.id as usize).wrapping_sub(1)) {
                Some(seen) if seen.prompt == question.prompt => {}
                None if question.id as usize == questions.len() + 1 => {
                    questions.push(question.into_owned())
                }
                _ => {
                    return Err(blame(
                        "the export must hold one whole paper: report on one sitting".into(),
                    ));
                }
            }
        }
        Ok(Self::Exported(questions))
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Drawn { paper, .. } => paper.k() as usize,
            Self::Exported(questions) => questions.len(),
        }
    }

    pub(crate) fn paper(&self) -> Option<&Paper> {
        if let Self::Drawn { paper, .. } = self { Some(paper) } else { None }
    }

    /// One for each row.
    pub(crate) fn find<'r>(&self, rows: &'r [ReplyRow]) -> Result<Vec<Cow<'_, Question>>, String> {
        let all = match self {
            Self::Drawn { paper, .. } => paper.questions().map_err(|error| error.to_string())?,
            Self::Exported(questions) => questions.iter().collect(),
        };
        let has_set =
            |paper: &Paper| paper.bank().doc().families.iter().any(|it| it.source == Source::Set);
        let index = Index::of(all, self.paper().is_some_and(has_set));
        let mut counts = HashMap::<_, usize>::new();
        rows.iter().for_each(|row| *counts.entry(&row.label).or_default() += 1);
        let mut places = HashMap::<_, usize>::new();
        let find = |row: &'r ReplyRow| {
            let ReplyRow { label, place, .. } = row;
            let at = *places.entry(label).and_modify(|at| *at += 1).or_default();
            // Order shows the question only if none is left out.
            let at = Some(at).filter(|_| counts[label] == index.all.len());
            let question = index.find(row, at).map_err(|fault| format!("{place}: {fault}"))?;
            let shows_order = || as_shown(&question, row.prompt.as_deref()?).map(drop);
            match self {
                Self::Drawn { paper, is_seeded: false }
                    if paper.is_shuffled(question.id) && shows_order().is_none() =>
                {
                    Err(format!(
                        "{place}: its options are shuffled, and their order is not known: add the prompt as it was sent, give the sitting's export as --bank, or give the sample's --seed"
                    ))
                }
                _ => Ok(question),
            }
        };
        rows.iter().map(find).collect()
    }
}

struct Index<'a> {
    all: Vec<&'a Question>,
    has_set: bool,
    by_text: HashMap<&'a str, Vec<&'a Question>>,
    by_id: HashMap<&'a str, Vec<&'a Question>>,
}

impl<'a> Index<'a> {
    fn of(all: Vec<&'a Question>, has_set: bool) -> Self {
        let (mut by_text, mut by_id) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for &question in &all {
            by_text.entry(text_of(question)).or_default().push(question);
            question
                .tags
                .id
                .iter()
                .for_each(|id| by_id.entry(id.as_str()).or_default().push(question));
        }
        Self { all, has_set, by_text, by_id }
    }

    fn find(&self, row: &ReplyRow, at: Option<usize>) -> Result<Cow<'a, Question>, String> {
        let prompt = without_examples(row.prompt.as_deref().unwrap_or_default());
        let unformed = prompt.rsplit_once("\n\n").map_or(prompt, |parts| parts.0);
        let stems = unformed.rmatch_indices("\n\nA) ").map(|(end, _)| &unformed[..end]);
        let texts = [prompt, unformed].into_iter().chain(stems);
        let alike =
            Vec::from_iter(texts.filter_map(|text| self.by_text.get(text)).flatten().copied());
        let by_id =
            row.id.as_deref().and_then(|id| self.by_id.get(id)).map_or(&[][..], Vec::as_slice);
        // Many rows may have one text and differ in their options.
        let mut candidates = by_id.iter().filter(|it| alike.contains(it)).chain(&alike);
        if let Some(question) = candidates.find_map(|question| as_shown(question, prompt)) {
            return Ok(question);
        }
        let question = match (&alike[..], by_id, &row.id) {
            (_, [one], _) | ([one], [], _) => one,
            (_, [_, _, ..], _) => return Err("several questions have its id".into()),
            ([_, _, ..], ..) => return Err("several questions have its prompt: add their id".into()),
            // A sample that was drawn otherwise has the same numbers, and other questions.
            _ if row.prompt.is_some() => return Err(
                "no question has its prompt or its id: check --bank, or the family, --level, --count and --seed".into(),
            ),
            (.., Some(id)) => {
                let number = id.parse::<usize>().ok().filter(|_| self.by_id.is_empty());
                if number.is_some() && self.has_set && at.is_none() {
                    return Err("only some rows have a reply, so a number may be a row's or a sample's: add each prompt, or give the sample's --count".into());
                }
                let numbered = number.and_then(|number| self.all.get(number.checked_sub(1)?));
                numbered.ok_or_else(|| format!("none of the {} questions has its id; a question with no id has its number, from 1", self.all.len()))?
            }
            _ => at.map(|at| &self.all[at]).ok_or_else(|| {
                format!("it has no id or prompt, and there is not one reply to each of the {} questions", self.all.len())
            })?,
        };
        Ok(Cow::Borrowed(question))
    }
}

pub(crate) fn without_examples(prompt: &str) -> &str {
    prompt.rsplit(AFTER_EXAMPLES).next().unwrap_or(prompt)
}

/// The question's own text, without its options and its answer-format line.
fn text_of(question: &Question) -> &str {
    let prompt = question.own_prompt();
    let around = exam_bank::draw::v2::prompt("", &question.key).unwrap_or_default();
    prompt.strip_suffix(&around).unwrap_or(prompt)
}

/// The question with its options in the order that this prompt has, if it shows them all.
fn as_shown<'a>(question: &'a Question, prompt: &str) -> Option<Cow<'a, Question>> {
    let Key::Choice { options, right } = &question.key else {
        return Some(Cow::Borrowed(question));
    };
    if options.is_empty() {
        return Some(Cow::Borrowed(question));
    }
    let shown_as = |at| {
        options.iter().find(|option| prompt.contains(&format!("\n{}) {option}\n", Key::letter(at))))
    };
    let shown: Vec<_> =
        (0..options.len()).map(|at| shown_as(at).cloned()).collect::<Option<_>>()?;
    let right = shown.iter().position(|option| *option == options[usize::from(*right)])? as u8;
    Some(Cow::Owned(Question { key: Key::Choice { options: shown, right }, ..question.clone() }))
}
