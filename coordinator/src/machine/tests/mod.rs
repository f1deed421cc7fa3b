//! The real machine against a model of everything around it, on thousands of seeded schedules.
//!
//! A schedule is several commands on one sitting. Models stop, budgets and deadlines run out, the
//! wall clock steps, messages come late and twice, and roles, the broker and the store are lost.
//! It is a failure if:
//!
//! - a reply that a worker received is not the one on the sealed sheet;
//! - a question with no reply is sealed, and the operator did not ask for that in this command;
//! - the calls, with those that failed, were lost or are in flight, could ever cost more than the budget;
//! - a question is paid for in vain more often than its tries, and once for each later run;
//! - a task that spares its worker the look in the store is sent twice;
//! - a model is stopped for the budget while the money for its next reply is free;
//! - a run does not end, or goes on long after its deadline;
//! - a last command with nothing in its way does not seal every model.
//!
//! `EXAM_SCHEDULES` sets how many are run. A failure names its seed.

mod run;
mod scenes;
mod world;

use std::collections::BTreeSet;

use exam_plan::AllowErrors;
use fastrand::Rng;

use self::run::{Command, Ending};
use self::world::{Habit, World, seconds};

fn random_command(random: &mut Rng, budget: Option<f64>) -> Command {
    let allow_errors = [AllowErrors::No, AllowErrors::No, AllowErrors::ByPlan, AllowErrors::ByFlag];
    let (asks, seals) = random
        .choice([(true, true), (true, true), (true, true), (true, false), (false, true)])
        .unwrap();
    Command {
        asks,
        seals,
        allow_errors: random.choice(allow_errors).unwrap(),
        deadline: (random.u8(..3) == 0).then(|| seconds(random.u64(..25))),
        budget,
        fault_rate: random.choice([0.0, 0.02, 0.08]).unwrap(),
        ..Command::PLAIN
    }
}

/// Gives the kinds of ending that it met.
fn run_schedule(seed: u64) -> Vec<String> {
    let mut random = Rng::with_seed(seed);
    let habits = [
        Habit::Answers,
        Habit::Answers,
        Habit::HidesUsage,
        Habit::FailsAfter(random.u32(..8)),
        Habit::Hangs,
        Habit::FailsDearly,
    ];
    let habits: Vec<_> = (0..random.usize(1..4)).map(|_| random.choice(habits).unwrap()).collect();
    let (k, workers) = (random.u32(1..14), random.usize(1..4));
    let mut world = World::new(random.fork(), k, &habits, workers);
    world.epoch_end_ms = (random.u8(..8) == 0).then_some(3_600_000);
    let mut budget = random.bool().then(|| random.f64() * f64::from(k));
    let mut met = Vec::new();
    for _ in 0..random.usize(1..4) {
        let outcome = run::run(&mut world, &random_command(&mut random, budget));
        met.push(format!("{:?}", outcome.ending));
        met.extend(outcome.left_open.values().map(|cause| format!("{cause:?}")));
        met.extend(outcome.gave_up.then(|| "GaveUp".into()));
        budget = budget.map(|budget| budget + f64::from(random.u32(..3) * k) / 4.0);
        world.between_commands();
    }
    world.mend_everything();
    let last = Command { allow_errors: AllowErrors::ByFlag, tries: 1000, ..Command::PLAIN };
    // The first may still meet what was on its way when things were mended.
    let is_done = |world: &mut World| {
        run::run(world, &last).ending == Ending::Finished && world.sealed.len() == habits.len()
    };
    assert!(is_done(&mut world) || is_done(&mut world), "the sitting cannot be finished");
    met
}

#[test]
fn nothing_is_lost_overspent_or_stuck_on_any_schedule() {
    let schedules = std::env::var("EXAM_SCHEDULES").map_or(3000, |count| count.parse().unwrap());
    let mut met = BTreeSet::new();
    for seed in 0..schedules {
        let endings = std::panic::catch_unwind(|| run_schedule(seed));
        let endings = endings.unwrap_or_else(|_| panic!("schedule {seed} failed"));
        met.extend(endings.iter().map(|name| name.split(['(', ' ']).next().unwrap().to_owned()));
    }
    // Else the schedules have grown too kind to prove anything.
    let endings = "Finished Killed Overdue GaveUp Provider Deadline Budget NotAsked GivenUpEarlier CallsInFlight \
                   EpochEnded Binder Unattended MarkerPanicked Torn OutOfTries";
    for ending in endings.split(' ') {
        assert!(met.contains(ending), "no schedule met {ending}: {met:?}");
    }
}
