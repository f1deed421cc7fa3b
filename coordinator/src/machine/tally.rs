//! Where each of one model's questions is, and the marks so far.

use std::collections::{HashMap, HashSet, VecDeque};

use exam_format::Outcome;
use exam_messages::{MarkedReply, QuestionId};

use super::io::Marks;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Unasked,
    /// To be asked again, in place of a torn file.
    Torn,
    /// With a worker, or already on its way to a grader.
    Asked,
    /// Known to have a raw file, and with a grader.
    Stored,
    /// It gets no mark in this run.
    SetAside,
    /// It has no reply, and is not asked again in this run.
    OutOfTries,
    Marked,
}

pub struct Tally {
    stages: Vec<Stage>,
    counts: [u32; 7],
    /// How many of each question's bills are in the budget.
    pub bills_counted: HashMap<QuestionId, u32>,
    /// In the order of asking. One whose stage has changed meanwhile is passed over.
    line: VecDeque<QuestionId>,
    marks: Marks,
    /// How many raw files hold no reply, and the first of them.
    pub given_up: Option<(u32, QuestionId)>,
}

/// A reply that does not say how much it wrote may have written all that it could.
pub fn is_unmetered(reply: &MarkedReply) -> bool {
    reply.usage.output == 0 && reply.answer.outcome != Outcome::Error
}

impl Tally {
    pub fn new(k: u32) -> Self {
        Self {
            stages: vec![Stage::Unasked; k as usize],
            counts: [k, 0, 0, 0, 0, 0, 0],
            bills_counted: HashMap::new(),
            line: (1..=k).map(QuestionId).collect(),
            marks: Marks::default(),
            given_up: None,
        }
    }

    pub fn count(&self, stage: Stage) -> u32 {
        self.counts[stage as usize]
    }

    pub fn waiting(&self) -> u32 {
        self.count(Stage::Unasked) + self.count(Stage::Torn)
    }

    pub fn out(&self) -> u32 {
        self.count(Stage::Asked) + self.count(Stage::Stored)
    }

    /// `None` for a question that is not on the paper.
    pub fn stage(&self, question: QuestionId) -> Option<Stage> {
        self.stages.get(question.0.checked_sub(1)? as usize).copied()
    }

    pub fn set(&mut self, question: QuestionId, stage: Stage) {
        let was = std::mem::replace(&mut self.stages[question.0 as usize - 1], stage);
        self.counts[was as usize] -= 1;
        self.counts[stage as usize] += 1;
        if stage == Stage::Torn || (was, stage) == (Stage::Asked, Stage::Unasked) {
            self.line.push_back(question);
        }
    }

    /// The questions at any of these stages, in order.
    pub fn at(&self, stages: &[Stage]) -> Vec<QuestionId> {
        let all = (1..).map(QuestionId).zip(&self.stages);
        all.filter(|(_, stage)| stages.contains(stage)).map(|(question, _)| question).collect()
    }

    /// Moves the questions at any of the stages `from`, or only those `among` some, and gives them.
    pub fn move_all(
        &mut self,
        from: &[Stage],
        among: Option<&HashSet<QuestionId>>,
        to: Stage,
    ) -> Vec<QuestionId> {
        let mut moved = self.at(from);
        moved.retain(|question| among.is_none_or(|among| among.contains(question)));
        moved.iter().for_each(|&question| self.set(question, to));
        moved
    }

    /// Gives the next question to ask, with the stage that it leaves.
    pub fn ask_next(&mut self) -> Option<(QuestionId, Stage)> {
        loop {
            let question = self.line.pop_front()?;
            if let Some(was @ (Stage::Unasked | Stage::Torn)) = self.stage(question) {
                self.set(question, Stage::Asked);
                return Some((question, was));
            }
        }
    }

    /// False for a repeat: delivery may happen twice.
    pub fn record(&mut self, reply: MarkedReply) -> bool {
        let question = QuestionId(reply.answer.id);
        if matches!(self.stage(question), None | Some(Stage::Marked)) {
            return false;
        }
        self.set(question, Stage::Marked);
        self.marks.usage += reply.usage;
        self.marks.unmetered += u32::from(is_unmetered(&reply));
        if reply.is_given_up {
            let (count, first) = self.given_up.unwrap_or((0, question));
            self.given_up = Some((count + 1, first.min(question)));
        }
        if reply.names_its_model {
            self.marks.first_named =
                Some(question.0.min(self.marks.first_named.unwrap_or(u32::MAX)));
        }
        self.marks.answers.reserve_exact(self.stages.len() - self.marks.answers.len());
        self.marks.answers.push(reply.answer);
        true
    }

    pub fn into_marks(mut self) -> Marks {
        self.marks.answers.sort_unstable_by_key(|answer| answer.id);
        self.marks
    }
}

#[cfg(test)]
mod tests {
    use exam_format::{Answer, Digest, Usage};

    use super::*;

    fn mark(tally: &mut Tally, id: u32) -> bool {
        tally.record(MarkedReply {
            answer: Answer {
                answer: String::new(),
                id,
                outcome: Outcome::Wrong,
                raw_digest: Digest::of(""),
            },
            usage: Usage { input: 1, ..Usage::default() },
            names_its_model: id > 1,
            is_given_up: false,
        })
    }

    #[test]
    fn marks_count_once_in_any_order() {
        let (mut tally, second) = (Tally::new(3), QuestionId(2));
        assert!(mark(&mut tally, 3) && mark(&mut tally, 1));
        assert!(!mark(&mut tally, 1) && !mark(&mut tally, 0) && !mark(&mut tally, 4));
        assert_eq!((tally.ask_next(), tally.ask_next()), (Some((second, Stage::Unasked)), None));
        tally.set(second, Stage::Torn);
        assert_eq!(tally.ask_next(), Some((second, Stage::Torn)));
        assert!(mark(&mut tally, 2) && tally.count(Stage::Marked) == 3);
        let marks = tally.into_marks();
        assert_eq!(marks.answers.iter().map(|answer| answer.id).collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!((marks.usage.input, marks.first_named), (3, Some(2)));
    }
}
