//! Step 4: every reply marked again, and the provenance recomputed.

use std::sync::OnceLock;

use exam_format::{Digest, Outcome, Outcomes, Run, Sheet, Usage, layout, limits};
use exam_proof::ProofFinding;
use rayon::prelude::*;

use crate::checklist::CheckStep;
use crate::file::require;
use crate::paper::{KnownPaper, QUESTIONS_PER_TASK};
use crate::reply::{Aspect, Examiner, ReplyCheck};
use crate::request::RequestEvidence;
use crate::sheet::SheetEvidence;
use crate::verifier::Inquiry;
use crate::{Detail, Marked, VerifyError};

/// Marking ends with the first batch that holds a contradiction, whatever the number of cores.
const BATCH: u32 = 2048;
const MOST_REPORTED_VERSIONS: usize = 32;

#[derive(Default)]
pub(crate) struct Grade {
    pub outcomes: Outcomes,
    pub usage: Usage,
    pub near_limit: u32,
    pub reported_versions: Vec<String>,
    pub questions: Vec<Marked>,
    pub run: Option<Run>,
    prompts: Vec<Digest>,
    aspects: [AspectTally; Aspect::ALL.len()],
}

/// How one aspect went over all the questions.
#[derive(Default)]
struct AspectTally {
    passed: u32,
    wrong: Option<(String, u32)>,
    unknown: Option<(String, u32)>,
}

impl Inquiry<'_> {
    pub fn check_grade(
        &mut self,
        opening: &RequestEvidence,
        paper: Option<&KnownPaper>,
        closing: &SheetEvidence,
        detail: Detail,
    ) -> Result<Option<Grade>, VerifyError> {
        let sheet = closing.sheet.as_ref().map(|(sheet, _)| sheet);
        let k = paper.map(|paper| paper.k).or(sheet.map(|sheet| sheet.answers.len() as u32));
        let Some(k) = k.filter(|_| !self.checklist.is_rejected()) else { return Ok(None) };
        let request = opening.request.as_ref().map(|(it, _)| it).zip(opening.rules);
        let paper_digest = paper.and_then(|it| it.digest).or(sheet.map(|it| it.paper_digest));

        let blank = || (0..k).map(|_| OnceLock::new()).collect();
        let shown =
            paper.and_then(|it| it.digest).filter(|_| detail >= Detail::Texts).map(|digest| {
                let shown =
                    self.verifier.shown.get_or_insert_with(&digest, || Ok::<_, ()>(blank()));
                shown.unwrap_or_else(|()| blank())
            });
        let examiner = Examiner {
            folder: self.folder,
            marker: &self.verifier.marker,
            k,
            paper,
            paper_digest,
            sheet,
            models: request.map(|(it, rules)| {
                (it.panel.iter().map(|model| (&*model.label, model)).collect(), rules)
            }),
            detail,
            shown,
        };
        let mut grade = Grade::default();
        for first in (1..=k).step_by(BATCH as usize) {
            let ids = (first..(first + BATCH).min(k + 1))
                .into_par_iter()
                .with_min_len(QUESTIONS_PER_TASK);
            for examined in ids.map(|id| examiner.examine(id)).collect::<Vec<_>>() {
                grade.add(examined?);
            }
            if grade.aspects.iter().any(|tally| tally.wrong.is_some()) {
                break;
            }
        }
        self.list_aspects(&grade, k);

        if let Some(sheet) = sheet.filter(|_| !self.checklist.is_rejected()) {
            if grade.outcomes.total() == u64::from(k) {
                self.checklist.record(
                    CheckStep::Grade,
                    "model version",
                    grade.check_version(sheet),
                );
            }
            let run =
                self.read(layout::RUN, limits::SMALL_FILE_BYTES)?.and_then(|file| file.parse());
            grade.run = self.checklist.keep(CheckStep::Grade, layout::RUN, run);
        }
        if let (Some(stated), Some(sheet)) = (&grade.run, sheet) {
            let inputs =
                request.zip(closing.model.as_ref()).filter(|_| grade.prompts.len() == k as usize);
            let recomputed = inputs.map(|((request, rules), model)| {
                let declared = &stated.runner;
                let runner =
                    rules.runner(model, &declared.version, &declared.commit, declared.lockfile);
                Run::new(request, sheet.paper_digest, &grade.prompts, &sheet.answers, runner)
            });
            self.checklist.record(
                CheckStep::Grade,
                layout::RUN,
                check_run(stated, recomputed, sheet),
            );
        }
        Ok(Some(grade))
    }

    fn list_aspects(&mut self, grade: &Grade, k: u32) {
        for (aspect, tally) in Aspect::ALL.into_iter().zip(&grade.aspects) {
            let (name, pass) = match aspect {
                Aspect::File => {
                    ("raw files", format!("all {k} are present and belong to this paper"))
                }
                Aspect::Request => (
                    "raw requests",
                    "each is the prompt with the declared model and settings, and no more".into(),
                ),
                Aspect::Mark => (
                    "marks",
                    format!("each answer and outcome is the sheet's: {}", counts(grade.outcomes)),
                ),
            };
            let and_more = |(first, count): &(String, u32)| match count - 1 {
                0 => first.clone(),
                more => format!("{first} (and {more} more)"),
            };
            let wrong = tally.wrong.as_ref().map(and_more).map(ProofFinding::Wrong);
            let unknown = tally.unknown.as_ref().map(and_more).map(ProofFinding::Unknown);
            for finding in wrong.into_iter().chain(unknown) {
                self.checklist.against(CheckStep::Grade, name, finding);
            }
            if tally.passed == k {
                self.checklist.pass(CheckStep::Grade, name, pass);
            }
        }
        if grade.near_limit > 0 {
            let detail = format!(
                "{} of the functions ended near a limit of the sandbox, so the sheet's marks for them stand",
                grade.near_limit
            );
            self.checklist.unchecked(CheckStep::Grade, "near a limit", detail);
        }
    }
}

impl Grade {
    fn add(&mut self, examined: ReplyCheck) {
        self.prompts.extend(examined.prompt_digest);
        self.aspects[..examined.passed].iter_mut().for_each(|tally| tally.passed += 1);
        if let Some((aspect, finding)) = examined.problem {
            let tally = &mut self.aspects[aspect as usize];
            let (slot, why) = match finding {
                ProofFinding::Unknown(why) => (&mut tally.unknown, why),
                ProofFinding::Wrong(why) | ProofFinding::Order(why) => (&mut tally.wrong, why),
            };
            slot.get_or_insert((why, 0)).1 += 1;
        }
        let Some(graded) = examined.graded else { return };
        self.outcomes.add(graded.outcome);
        self.usage += graded.usage;
        self.near_limit += u32::from(graded.near_limit);
        self.questions.extend(graded.marked);
        let versions = &mut self.reported_versions;
        let is_new =
            |it: &String| versions.len() < MOST_REPORTED_VERSIONS && !versions.contains(it);
        let new = graded.reported_version.filter(is_new);
        versions.extend(new);
    }

    fn check_version(&self, sheet: &Sheet) -> Result<String, ProofFinding> {
        let (stated, first) =
            (sheet.model.reported_version.as_ref(), self.reported_versions.first());
        let name = |version: Option<&String>| version.map_or("none".into(), |it| format!("{it:?}"));
        require(stated == first, || {
            format!(
                "the sheet gives the model's version as {}, and the replies as {}",
                name(stated),
                name(first)
            )
        })?;
        Ok(match self.reported_versions.as_slice() {
            [] => "the replies name none".into(),
            versions => format!("the replies name {}", versions.join(", then ")),
        })
    }
}

fn check_run(stated: &Run, recomputed: Option<Run>, sheet: &Sheet) -> Result<String, ProofFinding> {
    let path = layout::RUN;
    require(stated.digest == sheet.provenance_digest, || {
        format!("the digest in {path} is not the one that the sheet names")
    })?;
    let Some(run) = recomputed else { return Ok("has the digest that the sheet names".into()) };
    let (ours, theirs) = (&run.runner, &stated.runner);
    let members = [
        ("dataset hash", run.dataset == stated.dataset),
        ("methodology hash", run.methodology == stated.methodology),
        ("transcript root", run.transcript_root == stated.transcript_root),
        ("score", run.score == stated.score),
        ("adapter hash", ours.adapter == theirs.adapter),
        ("judge hash", ours.judge == theirs.judge),
        ("system-prompt hash", ours.system_prompt == theirs.system_prompt),
        ("template hash", ours.template == theirs.template),
        ("digest", run == *stated),
    ];
    for (member, same) in members {
        require(same, || format!("the {member} in {path} does not recompute"))?;
    }
    Ok(format!(
        "recomputes; the runner's version ({}), commit ({}) and lockfile are as declared",
        theirs.version, theirs.commit
    ))
}

/// Every count, such as "18 correct, 2 wrong, 0 unanswered, ...".
pub fn counts(outcomes: Outcomes) -> String {
    Outcome::ALL.map(|outcome| format!("{} {outcome}", outcomes.count(outcome))).join(", ")
}
