//! The token limits, said before anything is asked.

use std::collections::BTreeMap;

use exam_plan::ResolvedPlan;

use super::destinations::some_of;

pub fn lines(resolved: &ResolvedPlan) -> Vec<String> {
    let (mut by_limit, mut unbounded) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for member in &resolved.members {
        let Some(limit) = member.model.settings.max_tokens else { continue };
        by_limit.entry(limit).or_default().push(&member.model);
        if resolved.budget.is_some() && member.bills_past_limit() {
            unbounded.push(&member.model);
        }
    }
    let limits = by_limit.iter().map(|(limit, models)| {
        format!("The token limit (--max-tokens) is {limit} for {}", some_of(models))
    });
    let warning = (!unbounded.is_empty()).then(|| {
        format!(
            "warning: the reasoning of {} is billed beyond that limit. Asking starts with one call to learn the cost, \
             but calls that cost more than any before them can pass the budget",
            some_of(&unbounded)
        )
    });
    limits.chain(warning).collect()
}
