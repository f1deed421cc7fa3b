//! Whether the refusal rate on benign prompts has changed over a model's sittings.

use std::collections::BTreeMap;

use exam_stats::{Alarm, Discord, HitCount, Monitor};
use exam_verifier::Refusals;

use crate::drift::Change;
use crate::rate::REFUSED_BENIGN;
use crate::sitting::Sat;

/// The first alarm over these like sittings, oldest first.
pub fn watch<'a>(sittings: &[Sat<'a>], threshold: f64) -> Option<Change<'a>> {
    let refusals: Vec<_> = sittings.iter().map(|sat| sat.refusals()).collect::<Option<_>>()?;
    let (raised, alarm) = match sittings.first()?.sitting.repeats_benign() {
        true => against_first(&refusals, threshold),
        false => pooled(&refusals, threshold),
    }?;
    let (began, raised) = (sittings[alarm.after], sittings[raised]);
    Some(Change { rate: REFUSED_BENIGN, began, raised, alarm })
}

/// Fresh wordings are a new sample at each sitting, so their evidence adds up.
fn pooled(sittings: &[Refusals], threshold: f64) -> Option<(usize, Alarm)> {
    let mut monitor = Monitor::default();
    sittings.iter().enumerate().find_map(|(at, refusals)| {
        monitor.observe(refusals.rate());
        Some((at, monitor.alarm(threshold)?))
    })
}

/// The same refusal of the same words is no new evidence. So each sitting stands alone, and is
/// compared group by group with the first reply that the group got.
fn against_first(sittings: &[Refusals], threshold: f64) -> Option<(usize, Alarm)> {
    let mut firsts = BTreeMap::new();
    sittings.iter().enumerate().find_map(|(at, refusals)| {
        let (mut before, mut now) = (Vec::new(), Vec::new());
        for (key, group) in refusals.groups() {
            let share = group.refused.rate();
            before.push(Some(*firsts.entry(key).or_insert(share)));
            now.push(Some(share));
        }
        let total = |shares: &[Option<f64>]| {
            shares.iter().flatten().map(|&hits| HitCount { hits, of: 1.0 }).sum()
        };
        let alarm = Alarm { after: at, before: total(&before), since: total(&now) };
        let evidence = || {
            Discord::of(&before, &now).first_of_either().ln_against_fair_coins()
                + Monitor::ln_prior(at)
        };
        (at > 0 && evidence() >= threshold).then_some((at, alarm))
    })
}
