//! One open model's questions: which are waiting, which are out, and the marks so far.

use std::collections::{HashSet, VecDeque};

use exam_format::{Answer, Usage};

use crate::sealing::Marks;

enum Progress {
    Waiting,
    /// With a worker or a grader.
    Out,
    Marked(Answer),
}

pub struct Tally {
    questions: Vec<Progress>,
    waiting: VecDeque<u32>,
    pub out: u32,
    pub marked: u32,
    usage: Usage,
    /// From the lowest id that has one, so that the order of arrival does not matter.
    reported_version: Option<(u32, String)>,
}

impl Tally {
    /// The questions in `stored` have a reply, and start out with the graders.
    pub fn new(k: u32, stored: &HashSet<u32>) -> Self {
        let waiting: VecDeque<_> = (1..=k).filter(|id| !stored.contains(id)).collect();
        Self {
            questions: (1..=k)
                .map(|id| if stored.contains(&id) { Progress::Out } else { Progress::Waiting })
                .collect(),
            out: k - waiting.len() as u32,
            waiting,
            marked: 0,
            usage: Usage::default(),
            reported_version: None,
        }
    }

    pub fn has_waiting(&self) -> bool {
        self.out + self.marked < self.questions.len() as u32
    }

    pub fn is_complete(&self) -> bool {
        self.marked as usize == self.questions.len()
    }

    /// Leaves for last the questions that workers may still be asking for an earlier coordinator.
    pub fn start_from_the_end(&mut self) {
        self.waiting.make_contiguous().reverse();
    }

    pub fn send_next(&mut self) -> Option<u32> {
        while let Some(id) = self.waiting.pop_front() {
            let progress = &mut self.questions[id as usize - 1];
            if matches!(progress, Progress::Waiting) {
                *progress = Progress::Out;
                self.out += 1;
                return Some(id);
            }
        }
        None
    }

    /// Puts a question that is out back in line.
    pub fn recall(&mut self, id: u32) -> bool {
        let Some(progress @ Progress::Out) = self.slot(id) else { return false };
        *progress = Progress::Waiting;
        self.out -= 1;
        self.waiting.push_back(id);
        true
    }

    /// False for a repeat: delivery may happen twice.
    pub fn record(
        &mut self,
        answer: Answer,
        usage: Usage,
        reported_version: Option<String>,
    ) -> bool {
        let id = answer.id;
        let Some(progress @ (Progress::Waiting | Progress::Out)) = self.slot(id) else {
            return false;
        };
        if matches!(std::mem::replace(progress, Progress::Marked(answer)), Progress::Out) {
            self.out -= 1;
        }
        self.marked += 1;
        self.usage += usage;
        if let Some(version) = reported_version
            && self.reported_version.as_ref().is_none_or(|(first, _)| id < *first)
        {
            self.reported_version = Some((id, version));
        }
        true
    }

    pub fn is_unmarked(&mut self, id: u32) -> bool {
        matches!(self.slot(id), Some(Progress::Waiting | Progress::Out))
    }

    pub fn unmarked(&self) -> Vec<u32> {
        let ids = (1..).zip(&self.questions);
        ids.filter(|(_, progress)| !matches!(progress, Progress::Marked(_)))
            .map(|(id, _)| id)
            .collect()
    }

    /// Leaves the tally with no questions, so that later news changes nothing.
    pub fn take_marks(&mut self) -> Marks {
        self.waiting = VecDeque::new();
        let answers =
            std::mem::take(&mut self.questions).into_iter().filter_map(|progress| match progress {
                Progress::Marked(answer) => Some(answer),
                _ => None,
            });
        let reported_version = self.reported_version.take().map(|(_, version)| version);
        Marks { answers: answers.collect(), usage: self.usage, reported_version }
    }

    fn slot(&mut self, id: u32) -> Option<&mut Progress> {
        self.questions.get_mut(id.checked_sub(1)? as usize)
    }
}

#[cfg(test)]
mod tests {
    use exam_format::{Digest, Outcome};

    use super::*;

    fn mark(tally: &mut Tally, id: u32) -> bool {
        let answer = Answer {
            answer: String::new(),
            id,
            outcome: Outcome::Wrong,
            raw_digest: Digest::of(""),
        };
        tally.record(answer, Usage { input: 1, ..Usage::default() }, Some(format!("v{id}")))
    }

    #[test]
    fn marks_count_once_in_any_order() {
        let mut tally = Tally::new(3, &HashSet::from([3]));
        assert!(mark(&mut tally, 3));
        assert!(mark(&mut tally, 1), "a reply asked for an earlier coordinator counts");
        assert!(!mark(&mut tally, 1) && !mark(&mut tally, 0) && !mark(&mut tally, 4));
        assert_eq!((tally.send_next(), tally.send_next()), (Some(2), None));
        assert!(tally.recall(2));
        assert_eq!(tally.send_next(), Some(2));
        assert!(mark(&mut tally, 2) && tally.is_complete());
        let marks = tally.take_marks();
        assert_eq!(marks.answers.iter().map(|answer| answer.id).collect::<Vec<_>>(), [1, 2, 3]);
        assert_eq!((marks.usage.input, marks.reported_version.as_deref()), (3, Some("v1")));
    }
}
