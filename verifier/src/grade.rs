//! Step 4: every reply marked again, and the provenance recomputed.

use exam_format::{Digest, Outcome, Outcomes, Run, Sheet, Usage, layout, limits};
use exam_rules::Marker;
use rayon::prelude::*;

use crate::checklist::{OrListed, Passed, or_stop, passed};
use crate::finding::require;
use crate::inquiry::Inquiry;
use crate::origin::{Receipts, Sat};
use crate::outline::reported_name;
use crate::paper::{KnownPaper, QUESTIONS_PER_TASK};
use crate::reply::{Examiner, ReplyCheck};
use crate::request::RequestEvidence;
use crate::sheet::SheetEvidence;
use crate::{Contradiction, Detail, Finding, Marked, PAGE_QUESTIONS, Proctored, RunMember};

/// Marking ends with the first batch that holds a contradiction, whatever the number of cores.
const BATCH: u32 = 2048;
const MOST_REPORTED_VERSIONS: usize = 32;

#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Grade {
    pub outcomes: Outcomes,
    /// In the paper's order.
    pub each_outcome: Vec<Outcome>,
    #[serde(with = "crate::recorded::as_json")]
    pub usage: Usage,
    pub lacks_some_usage: bool,
    pub latency_ms: Option<[u32; 2]>,
    /// How many marks were taken from the sheet under the near-limit rule.
    pub near_limit: u32,
    /// How many replies are recorded only as declined or as too long.
    pub without_body: u32,
    pub reported_versions: Vec<String>,
    #[serde(skip)]
    pub questions: Vec<Marked>,
    pub proctored: Option<Proctored>,
}

/// What is needed only while marking.
#[derive(Default)]
struct Marking {
    grade: Grade,
    prompts: Vec<Digest>,
    latencies_ms: Vec<u32>,
    receipts: Receipts,
    /// The file, the request and the mark.
    aspects: [AspectTally; 3],
}

/// How one aspect went over all the questions.
#[derive(Default)]
struct AspectTally {
    passed: u32,
    /// The first finding of each sort, and how many there are.
    wrong: Option<(Finding, u32)>,
    unknown: Option<(Finding, u32)>,
}

impl Inquiry<'_> {
    pub fn check_grade(
        &mut self,
        opening: &RequestEvidence,
        paper: Passed<&KnownPaper>,
        closing: &SheetEvidence,
        marker: &Marker,
    ) -> OrListed<(Grade, Run)> {
        or_stop!(self.checklist.uncontradicted());
        let sheet = passed(&closing.sheet).map(|(sheet, _)| sheet);
        let k = or_stop!(paper.map(|paper| paper.k).or(sheet.map(|it| it.answers.len() as u32)));
        let request = opening.request.as_ref().ok().map(|(it, _)| it).zip(opening.rules.ok());
        let file_digest = paper.and_then(|it| it.digest).ok();

        let families = opening.bank.iter().zip(request).flat_map(|(bank, (request, _))| {
            let entries = bank.doc().families.iter();
            entries.map(|entry| (&*entry.id, reported_name(entry, &request.marking).into()))
        });
        let answers = sheet.iter().flat_map(|sheet| &sheet.answers);
        let mut failures = answers.filter(|answer| answer.outcome != Outcome::Correct);
        let examiner = Examiner {
            folder: self.folder,
            marker,
            work: self.work,
            k,
            paper: paper.ok(),
            paper_digest: file_digest.or(sheet.ok().map(|it| it.paper_digest)),
            sheet: sheet.ok(),
            models: request.map(|(it, rules)| {
                let models = closing.model.as_ref().map_or(&it.panel[..], std::slice::from_ref);
                (models.iter().map(|model| (&*model.label, model)).collect(), rules)
            }),
            is_proctored: opening.request.as_ref().is_ok_and(|(it, _)| it.proctor.is_some()),
            detail: self.detail,
            families: families.collect(),
            last_listed: failures.nth(PAGE_QUESTIONS - 1).map_or(k, |answer| answer.id),
            texts: Default::default(),
        };
        let mut marking = Marking { prompts: Vec::with_capacity(k as usize), ..Marking::default() };
        if self.detail >= Detail::Questions {
            marking.grade.questions.reserve_exact(k as usize);
        }
        for first in (1..=k).step_by(BATCH as usize) {
            let ids = (first..(first + BATCH).min(k + 1)).into_par_iter();
            let batch = ids.with_min_len(QUESTIONS_PER_TASK).map(|id| examiner.examine(id));
            for examined in batch.collect::<Vec<_>>() {
                marking.add(examined?);
            }
            if marking.aspects.iter().any(|tally| tally.wrong.is_some()) {
                break;
            }
        }
        let Marking { mut grade, prompts, latencies_ms, receipts, aspects } = marking;
        grade.latency_ms = percentiles(latencies_ms);
        self.list_aspects(aspects, &grade, k);

        let sheet = or_stop!(self.checklist.uncontradicted().and(sheet));
        if let (Ok(request), Ok(model)) = (&opening.request, &closing.model) {
            let sat = Sat { request, a: opening.a.as_ref().ok(), sheet, model };
            // A finding is listed, and so keeps the folder from being accepted.
            grade.proctored = self.check_origin(sat, receipts)?.ok().flatten();
        }
        if grade.outcomes.total() == u64::from(k) {
            self.checklist.record("model version", grade.check_version(sheet));
        }
        let run = self.read(layout::RUN, limits::SMALL_FILE_BYTES)?.and_then(|file| file.parse());
        let stated: Run = or_stop!(self.checklist.keep(layout::RUN, run));
        let inputs =
            request.zip(closing.model.as_ref().ok()).filter(|_| prompts.len() == k as usize);
        let recomputed = inputs.map(|((request, rules), model)| {
            let declared = &stated.runner;
            let runner =
                rules.runner(model, &declared.version, &declared.commit, declared.lockfile);
            Run::new(request, sheet.paper_digest, &prompts, &sheet.answers, runner)
        });
        self.checklist.record(layout::RUN, check_run(&stated, recomputed, sheet));
        Ok(Ok((grade, stated)))
    }

    fn list_aspects(&mut self, aspects: [AspectTally; 3], grade: &Grade, k: u32) {
        let plain = "each is the prompt with the declared model and settings, and no more";
        let passes = [
            ("raw files", format!("all {k} are present and belong to this paper")),
            ("raw requests", plain.into()),
            (
                "marks",
                format!("each answer and outcome is the sheet's: {}", counts(grade.outcomes)),
            ),
        ];
        for ((name, pass), tally) in passes.into_iter().zip(aspects) {
            for (finding, count) in tally.wrong.into_iter().chain(tally.unknown) {
                self.checklist.against_many(name, finding, count);
            }
            if tally.passed == k {
                self.checklist.pass(name, pass);
            }
        }
        if grade.near_limit > 0 {
            let detail = format!(
                "{} of the functions ended near a limit of the sandbox, so the sheet's marks for them stand",
                grade.near_limit
            );
            self.checklist.unchecked("near a limit", detail);
        }
    }
}

impl Marking {
    fn add(&mut self, examined: ReplyCheck) {
        self.prompts.extend(examined.prompt_digest);
        examined.leaf.into_iter().for_each(|leaf| self.receipts.add(leaf));
        self.aspects[..examined.passed].iter_mut().for_each(|tally| tally.passed += 1);
        if let Some(finding) = examined.problem {
            let tally = &mut self.aspects[examined.passed];
            let slot = match finding {
                Finding::Lack(_) => &mut tally.unknown,
                Finding::Contradiction(_) => &mut tally.wrong,
            };
            slot.get_or_insert((finding, 0)).1 += 1;
        }
        let Some(graded) = examined.graded else { return };
        let grade = &mut self.grade;
        grade.outcomes.add(graded.outcome);
        grade.each_outcome.push(graded.outcome);
        grade.usage += graded.usage;
        grade.lacks_some_usage |= graded.usage == Usage::default()
            && !matches!(graded.outcome, Outcome::Error | Outcome::Refused);
        self.latencies_ms.extend((graded.outcome != Outcome::Error).then_some(graded.latency_ms));
        grade.near_limit += u32::from(graded.near_limit);
        grade.without_body += u32::from(examined.lacks_body && graded.outcome != Outcome::Error);
        grade.questions.extend(graded.marked);
        let versions = &mut grade.reported_versions;
        let has_room = versions.len() < MOST_REPORTED_VERSIONS;
        versions.extend(graded.reported_version.filter(|it| has_room && !versions.contains(it)));
    }
}

impl Grade {
    fn check_version(&self, sheet: &Sheet) -> Result<String, Finding> {
        let (sheet, replies) =
            (sheet.model.reported_version.clone(), self.reported_versions.first().cloned());
        require(sheet == replies, || Contradiction::OtherVersion { sheet, replies })?;
        Ok(match self.reported_versions.as_slice() {
            [] => "the replies name none".into(),
            versions => format!("the replies name {}", versions.join(", then ")),
        })
    }
}

fn percentiles(mut times: Vec<u32>) -> Option<[u32; 2]> {
    times.sort_unstable();
    let rank = |percent: usize| times[(times.len() * percent).div_ceil(100) - 1];
    (!times.is_empty()).then(|| [50, 95].map(rank))
}

fn check_run(stated: &Run, recomputed: Option<Run>, sheet: &Sheet) -> Result<String, Finding> {
    let (run, sheet) = (stated.digest, sheet.provenance_digest);
    require(run == sheet, || Contradiction::OtherProvenance { run, sheet })?;
    let Some(run) = recomputed else { return Ok("has the digest that the sheet names".into()) };
    let (ours, theirs) = (&run.runner, &stated.runner);
    let members = [
        (RunMember::Dataset, run.dataset == stated.dataset),
        (RunMember::Methodology, run.methodology == stated.methodology),
        (RunMember::Transcript, run.transcript_root == stated.transcript_root),
        (RunMember::Score, run.score == stated.score),
        (RunMember::Adapter, ours.adapter == theirs.adapter),
        (RunMember::Judge, ours.judge == theirs.judge),
        (RunMember::SystemPrompt, ours.system_prompt == theirs.system_prompt),
        (RunMember::Template, ours.template == theirs.template),
        (RunMember::Digest, run == *stated),
    ];
    for (member, same) in members {
        require(same, || Contradiction::NotRecomputed(member))?;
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
