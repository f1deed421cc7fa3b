//! Every reply read again and marked by the archive's own functions.

use std::collections::HashMap;

use exam_format::text::excerpt;
use exam_format::{Model, Outcome, Settings, Usage};
use exam_rules::End;
use exam_stats::Place;
use serde::Deserialize;
use serde_json::{Value, json};

use super::function::{self, Results};
use super::generator::fails;
use super::paper::{Drawn, Paper};
use super::raw::{self, Reply};
use super::sheet::{Answer, Sheet};
use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::file::OrFinding;
use crate::finding::require;
use crate::grade::{Grade, counts};
use crate::inquiry::Inquiry;
use crate::reply::two_ends;
use crate::texts::KeptTexts;
use crate::{Contradiction, Detail, Finding, Marked, Texts};

/// Replies are marked together until they come to this much, since each run compiles the archive.
const BATCH_BYTES: usize = 1 << 20;
/// How many scripts one answer's `check` may have run. The published archive runs one.
const MOST_CALLS: usize = 8;
const SHOWN_BYTES: usize = 8 << 20;
const MOST_REPORTED_VERSIONS: usize = 32;

pub struct Marks {
    /// With the settings of the first request.
    pub model: Model,
    pub grade: Grade,
    pub places: Vec<Place>,
}

/// A reply on its way to a mark.
struct Pending<'a> {
    answer: &'a Answer,
    reply: Reply,
    /// The result of each call that its check has made.
    known: Vec<(String, Results)>,
    is_correct: Option<bool>,
}

#[derive(Deserialize)]
struct Checked {
    extracted: String,
    correct: bool,
    /// Calls with no known result, as JSON. If there are any, `correct` means nothing.
    wanted: Vec<String>,
}

pub fn check(
    inquiry: &mut Inquiry,
    paper: Passed<&Paper>,
    sheet: Passed<&Sheet>,
) -> OrListed<Marks> {
    let sheet = or_stop!(inquiry.checklist.uncontradicted().and(sheet));
    let mut drawn = paper.and_then(|paper| passed(&paper.drawn));
    let mut marks =
        Marks { model: sheet.model.clone(), grade: Grade::default(), places: Vec::new() };
    let (mut settings, mut temperature, mut lacks) = (None::<Settings>, None, Vec::new());
    let (mut batch, mut bytes, mut units) = (Vec::new(), 0, HashMap::new());
    for (at, answer) in sheet.answers.iter().enumerate() {
        let question = paper.ok().map(|paper| &paper.questions[at]);
        let reply = raw::read(inquiry.folder, sheet, answer, question)?.and_then(|reply| {
            // A text that only some questions got is a hint. The original tool may drop a temperature.
            let (first, own) =
                (settings.get_or_insert_with(|| reply.settings.clone()), &reply.settings);
            let is_alike = (&first.system, &first.extra) == (&own.system, &own.extra)
                && first.max_tokens == own.max_tokens
                && own.temperature.is_none_or(|own| own == *temperature.get_or_insert(own));
            require(is_alike, || Contradiction::OtherRequestBody { id: answer.id }).map(|()| reply)
        });
        match reply {
            Ok(reply) => {
                marks.note_version(&reply);
                bytes += reply.text.len() + answer.answer.len();
                batch.push(Pending { answer, reply, known: Vec::new(), is_correct: None });
            }
            Err(lack @ Finding::Lack(_)) => lacks.push(lack),
            Err(wrong) => return Ok(Err(inquiry.checklist.against("raw files", wrong))),
        }
        if bytes >= BATCH_BYTES || at + 1 == sheet.answers.len() {
            if let Ok(it) = drawn {
                drawn = inquiry.checklist.keep("marks", mark(it, &mut batch)?).map(|()| it);
            }
            for (pending, drawn) in batch.drain(..).filter_map(|it| Some((it, drawn.ok()?))) {
                marks.add(pending, drawn, &mut units, inquiry.detail);
            }
            bytes = 0;
        }
    }
    let (k, count) = (sheet.answers.len(), lacks.len() as u32);
    if let Some(first) = lacks.into_iter().next() {
        return Ok(Err(inquiry.checklist.against_many("raw files", first, count)));
    }
    let prompts = if paper.is_ok() { ", and hold the paper's prompts" } else { "" };
    inquiry.checklist.pass("raw files", format!("all {k} are those that the sheet names{prompts}"));
    inquiry.checklist.record("model version", marks.check_version(sheet));
    or_stop!(drawn);
    let outcomes = counts(marks.grade.outcomes);
    let detail = format!("each reply gives the sheet's answer; by the archive's rules, {outcomes}");
    inquiry.checklist.pass("marks", detail);
    marks.model.settings = settings.unwrap_or_default();
    Ok(Ok(marks))
}

/// Checks each answer, and again for as long as its check waits for the results of a script.
fn mark(drawn: &Drawn, batch: &mut [Pending]) -> OrFinding<()> {
    loop {
        let open: Vec<_> = batch.iter_mut().filter(|it| it.is_correct.is_none()).collect();
        if open.is_empty() {
            return Ok(Ok(()));
        }
        let input = open.iter().map(|Pending { answer, reply, known, .. }| {
            let question = &drawn.questions[answer.id as usize - 1];
            let (at, canonical) = (question.at, &question.canonical);
            let text = known.is_empty().then_some(&reply.text);
            json!({ "at": at, "canonical": canonical, "text": text, "answer": answer.answer, "known": known })
        });
        let checked = drawn.generator.run("exam:mark", &input.collect(), open.len(), None)?;
        for (pending, Checked { extracted, correct, wanted }) in
            open.into_iter().zip(or_stop!(checked))
        {
            let Answer { id, answer, .. } = pending.answer;
            if extracted != *answer {
                let [sheet, reply] = [answer, &extracted].map(|it| excerpt(it, 80));
                return Ok(Err(Contradiction::OtherAnswer { id: *id, sheet, reply }.into()));
            }
            if pending.known.len() + wanted.len() > MOST_CALLS {
                return fails(format!("it runs over {MOST_CALLS} scripts for question {id}"));
            }
            pending.is_correct = wanted.is_empty().then_some(correct);
            for call in wanted {
                let Ok((code, inputs)) = serde_json::from_str::<(String, Vec<Value>)>(&call) else {
                    return fails("it calls runSandboxed with other than a script and its inputs");
                };
                pending.known.push((call, function::run(&code, inputs)?));
            }
        }
    }
}

impl Marks {
    fn note_version(&mut self, reply: &Reply) {
        let versions = &mut self.grade.reported_versions;
        let is_new =
            |it: &&String| versions.len() < MOST_REPORTED_VERSIONS && !versions.contains(it);
        let new = reply.reading.reported_version.as_ref().filter(is_new).cloned();
        versions.extend(new);
    }

    /// The original tool has several questions in flight, so its sheet may name any reply's version.
    fn check_version(&self, sheet: &Sheet) -> Result<String, Finding> {
        let (sheet, versions) = (sheet.reported_version.clone(), &self.grade.reported_versions);
        let replies = versions.first().cloned();
        let is_named = replies.is_none() || sheet.as_ref().is_none_or(|it| versions.contains(it));
        require(is_named, || Contradiction::OtherVersion { sheet, replies })?;
        let names = if versions.is_empty() { "none".into() } else { versions.join(", then ") };
        Ok(format!("the replies name {names}"))
    }

    /// The archive says only whether an answer is right. The reply tells the other outcomes apart.
    fn add<'a>(
        &mut self,
        Pending { answer, reply, is_correct, .. }: Pending,
        drawn: &'a Drawn,
        units: &mut HashMap<&'a str, u32>,
        detail: Detail,
    ) {
        let (id, question) = (answer.id, &drawn.questions[answer.id as usize - 1]);
        let outcome = match reply.reading.end {
            _ if is_correct == Some(true) => Outcome::Correct,
            End::Refused => Outcome::Refused,
            End::Truncated => Outcome::Truncated,
            _ if answer.answer.is_empty() => Outcome::Unanswered,
            _ => Outcome::Wrong,
        };
        let (unit, usage) = (*units.entry(&question.prompt).or_insert(id), reply.reading.usage);
        self.places.push(Place { unit, family: question.at, level: None, group: None });
        self.grade.outcomes.add(outcome);
        self.grade.each_outcome.push(outcome);
        self.grade.usage += usage;
        self.grade.lacks_some_usage |= usage == Usage::default() && outcome != Outcome::Refused;
        let shown = SHOWN_BYTES / drawn.questions.len();
        let texts = (detail >= Detail::Texts).then(|| Texts {
            prompt: question.prompt.as_str().into(),
            expected: question.display.as_str().into(),
            reply: two_ends(reply.text, if detail == Detail::Texts { shown } else { usize::MAX }),
            note: None,
        });
        self.grade.questions.extend((detail >= Detail::Questions).then(|| Marked {
            id,
            unit,
            family: question.family.as_str().into(),
            level: None,
            row_id: None,
            group: None,
            outcome,
            answer: answer.answer.clone(),
            usage,
            latency_ms: 0,
            texts: texts.map_or(KeptTexts::None, |texts| KeptTexts::Held(texts.into())),
        }));
    }
}
