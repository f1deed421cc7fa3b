//! How many of a paper's questions each family gets.

use exam_format::limits;

/// What the generated families without a count share, if the paper's length is not given.
const DEFAULT_QUESTIONS: u64 = 20;

#[derive(Debug, Clone, Copy)]
pub struct Demand {
    /// The count that the plan gives it.
    pub count: Option<u64>,
    /// All that a hand-written set has.
    pub rows: Option<u64>,
}

/// One of `among` even shares. The first ones take what is left over.
pub fn share(total: u64, among: usize, index: usize) -> u64 {
    total / among as u64 + u64::from((index as u64) < total % among as u64)
}

/// Counts are kept, and the other families share the rest evenly, as far as a set's rows go.
pub fn allot(questions: Option<u32>, demands: &[Demand]) -> Result<Vec<u32>, String> {
    let mut counts: Vec<u64> = demands.iter().map(|demand| demand.count.unwrap_or(0)).collect();
    let counted: u64 = counts.iter().sum();
    let mut open: Vec<usize> = (0..demands.len()).filter(|&i| demands[i].count.is_none()).collect();
    let mut rest = questions.map(u64::from);
    if let Some(questions) = rest {
        check_length(questions)?;
        if counted > questions || (open.is_empty() && counted < questions) {
            return Err(format!(
                "the families' counts add up to {counted}, and the paper is to have {questions} questions: change one or the other"
            ));
        }
        rest = Some(questions - counted);
    }

    // A set that its share would use up is asked whole, which leaves more for the others.
    while let Some(at) = open.iter().position(|&i| {
        demands[i].rows.is_some_and(|rows| rest.is_none_or(|rest| rows <= rest / open.len() as u64))
    }) {
        let i = open.remove(at);
        counts[i] = demands[i].rows.unwrap_or(0);
        rest = rest.map(|rest| rest - counts[i]);
    }
    let rest = rest.unwrap_or(DEFAULT_QUESTIONS.max(open.len() as u64));
    for (index, &i) in open.iter().enumerate() {
        counts[i] = share(rest, open.len(), index);
    }
    check_length(counts.iter().sum())?;
    Ok(counts.into_iter().map(|count| count as u32).collect())
}

fn check_length(questions: u64) -> Result<(), String> {
    if u32::try_from(questions).is_ok_and(|questions| limits::QUESTIONS.contains(&questions)) {
        return Ok(());
    }
    let most = limits::QUESTIONS.end();
    Err(format!("a paper has 1 to {most} questions, not {questions}: set --questions"))
}
