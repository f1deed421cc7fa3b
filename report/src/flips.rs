//! The questions of a hand-written set whose outcome changed from one sitting to the next.

use exam_format::Outcome;

use crate::series::Series;
use crate::sitting::{ReportedSitting, Sat};

const MOST_SITTINGS: usize = 3;
const MOST_QUESTIONS: usize = 200;

pub struct Flips<'a> {
    pub sitting: &'a ReportedSitting,
    pub total: usize,
    /// The first of them.
    pub questions: Vec<Flip>,
}

pub struct Flip {
    /// Its number on the later paper.
    pub id: usize,
    pub from: Outcome,
    pub to: Outcome,
}

impl<'a> Series<'a> {
    /// For the newest few sittings that have any, newest first.
    pub fn flips(&self) -> Vec<Flips<'a>> {
        if self.newest().sitting.fixed.is_empty() || self.newest().sitting.outline.is_withheld {
            return Vec::new();
        }
        // Each row is set against its last reply, so that an outage hides no flip.
        let mut last = vec![Outcome::Error; self.newest().sitting.fixed.len()];
        let mut newest = Vec::new();
        for &Sat { sitting, entry } in &self.0 {
            let mut questions = Vec::new();
            for (last, &place) in last.iter_mut().zip(&sitting.fixed) {
                if let Some(&to) = entry.outcomes.get(place).filter(|&&to| to != Outcome::Error) {
                    let from = std::mem::replace(last, to);
                    if from != Outcome::Error && from != to {
                        questions.push(Flip { id: place + 1, from, to });
                    }
                }
            }
            let total = questions.len();
            if total > 0 {
                questions.sort_by_key(|flip| flip.id);
                questions.truncate(MOST_QUESTIONS);
                newest.insert(0, Flips { sitting, total, questions });
                newest.truncate(MOST_SITTINGS);
            }
        }
        newest
    }
}
