//! Single schedules whose exact ending matters.

use exam_messages::{FailureKind, MemberId, ProviderFault, QuestionId, ReplyId, Role, StopCause};
use exam_plan::AllowErrors;
use fastrand::Rng;

use super::run::{Command, Ending, TRIES, run};
use super::world::{Habit, RawFile, World, seconds};

const FIRST: MemberId = MemberId(0);

fn world(habits: &[Habit]) -> World {
    World::new(Rng::with_seed(1), 20, habits, 2)
}

fn gaps(world: &World) -> u32 {
    world.files.values().filter(|file| **file == RawFile::GivenUp).count() as u32
}

#[test]
fn a_plan_allows_errors_only_for_a_model_that_was_tried() {
    let mut world = world(&[Habit::FailsAfter(5)]);
    let by_plan = Command { allow_errors: AllowErrors::ByPlan, ..Command::PLAIN };
    let graded = run(&mut world, &Command { asks: false, ..by_plan });
    assert_eq!((&graded.left_open[&FIRST], gaps(&world)), (&StopCause::NotAsked(20), 0));
    run(&mut world, &by_plan);
    assert_eq!((world.sealed.len(), gaps(&world)), (1, 15));
}

#[test]
fn gaps_that_an_earlier_command_gave_up_need_the_operator_s_word_again() {
    let mut world = world(&[Habit::FailsAfter(0)]);
    run(&mut world, &Command { seals: false, allow_errors: AllowErrors::ByFlag, ..Command::PLAIN });
    let cause = StopCause::GivenUpEarlier { count: 20, first: QuestionId(1) };
    assert_eq!(run(&mut world, &Command::PLAIN).left_open[&FIRST], cause);
}

#[test]
fn a_deadline_gives_up_only_what_was_never_paid_for() {
    let command =
        Command { deadline: Some(seconds(4)), allow_errors: AllowErrors::ByFlag, ..Command::PLAIN };
    let mut prompt = world(&[Habit::Answers]);
    prompt.latency = (6, 6);
    run(&mut prompt, &command);
    assert_eq!((prompt.sealed.len(), prompt.calls_made, gaps(&prompt)), (1, 4, 16));

    let mut slow = world(&[Habit::Answers]);
    slow.latency = (18, 18);
    let cause = StopCause::CallsInFlight { calls: 4, after: StopCause::Deadline.into() };
    assert_eq!((&run(&mut slow, &command).left_open[&FIRST], gaps(&slow)), (&cause, 0));
}

#[test]
fn a_missing_role_is_never_charged_to_the_model() {
    let command = Command { allow_errors: AllowErrors::ByFlag, ..Command::PLAIN };
    for deadline in [None, Some(seconds(10))] {
        let command = Command { deadline, ..command };
        let mut ungraded = world(&[Habit::Answers]);
        (ungraded.graders_are_down, ungraded.latency) = (true, (1, 2));
        assert_eq!(
            run(&mut ungraded, &command).left_open[&FIRST],
            StopCause::Unattended(Role::Grader)
        );
        let mut unasked = world(&[Habit::Answers]);
        (0..2).for_each(|worker| unasked.kill_or_start_worker(worker));
        assert_eq!(
            run(&mut unasked, &command).left_open[&FIRST],
            StopCause::Unattended(Role::Worker)
        );
        assert_eq!(gaps(&ungraded) + gaps(&unasked), 0);
    }
}

#[test]
fn a_model_that_stops_frees_its_hold_on_the_budget() {
    let mut world = world(&[Habit::FailsAfter(0), Habit::Answers]);
    let left_open = run(&mut world, &Command { budget: Some(4.5), ..Command::PLAIN }).left_open;
    assert!(matches!(
        left_open[&FIRST],
        StopCause::Provider(ProviderFault { kind: FailureKind::NoCredit, .. })
    ));
    assert!(world.spend() > 3.5, "{}", world.spend());
}

#[test]
fn a_panic_in_marking_costs_one_task_and_the_reply_is_kept() {
    let mut world = world(&[Habit::Answers, Habit::Answers]);
    world.panics_on = Some(ReplyId { member: FIRST, question: QuestionId(2) });
    let left_open =
        run(&mut world, &Command { allow_errors: AllowErrors::ByFlag, ..Command::PLAIN }).left_open;
    assert_eq!(left_open, [(FIRST, StopCause::MarkerPanicked(QuestionId(2)))].into());
    assert_eq!((world.calls_made, world.sealed.len()), (40, 1));
    world.panics_on = None;
    run(&mut world, &Command::PLAIN);
    assert_eq!((world.calls_made, world.sealed.len()), (40, 2));
}

#[test]
fn the_wall_clock_does_not_move_the_deadline() {
    let mut world = world(&[Habit::Answers]);
    world.clock_error_ms = 86_400_000;
    run(&mut world, &Command { deadline: Some(seconds(600)), ..Command::PLAIN });
    assert_eq!(world.sealed.len(), 1);
}

#[test]
fn the_calls_of_a_worker_that_fell_silent_are_not_given_up() {
    let mut world = world(&[Habit::Answers]);
    world.latency = (10, 10);
    world.freeze_worker_at(0, seconds(6));
    let command = Command {
        deadline: Some(seconds(35)),
        allow_errors: AllowErrors::ByFlag,
        ..Command::PLAIN
    };
    let cause = StopCause::CallsInFlight { calls: 2, after: StopCause::Deadline.into() };
    assert_eq!((&run(&mut world, &command).left_open[&FIRST], gaps(&world)), (&cause, 0));
}

#[test]
fn a_model_that_waits_for_money_at_the_deadline_is_not_given_up() {
    let mut world = world(&[Habit::Hangs, Habit::Answers]);
    let (deadline, allow_errors) = (Some(seconds(10)), AllowErrors::ByFlag);
    let outcome =
        run(&mut world, &Command { deadline, allow_errors, budget: Some(1.5), ..Command::PLAIN });
    assert!(
        matches!(outcome.left_open[&MemberId(1)], StopCause::Budget { .. }) && gaps(&world) == 0
    );
}

/// The world itself fails the test once the budget is passed.
#[test]
fn resuming_does_not_spend_what_an_earlier_run_s_calls_will_cost() {
    for seed in 0..20 {
        let mut world =
            World::new(Rng::with_seed(seed), 20, &[Habit::FailsAfter(0), Habit::Answers], 3);
        world.latency = (40, 40);
        let command = Command { budget: Some(4.0), ..Command::PLAIN };
        run(&mut world, &Command { deadline: Some(seconds(10)), ..command });
        assert_eq!((world.calls_made, world.files.len()), (4, 0));
        (world.habits[0], world.latency) = (Habit::Answers, (1, 1));
        run(&mut world, &command);
        assert_eq!(world.files.len() as u32, world.calls_made);
    }
}

#[test]
fn a_plan_does_not_charge_the_model_with_a_deadline_that_an_outage_made_it_miss() {
    let mut world = world(&[Habit::Answers]);
    (world.latency, world.services_back_at) = ((4, 4), seconds(12));
    let command = Command {
        deadline: Some(seconds(24)),
        allow_errors: AllowErrors::ByPlan,
        ..Command::PLAIN
    };
    assert_eq!(
        (&run(&mut world, &command).left_open[&FIRST], gaps(&world)),
        (&StopCause::Deadline, 0)
    );
}

#[test]
fn a_question_that_runs_out_of_tries_holds_up_no_other_and_gets_one_more_in_each_run() {
    let mut world = world(&[Habit::FailsDearly]);
    let third = ReplyId { member: FIRST, question: QuestionId(3) };
    for tries in [TRIES, TRIES + 1] {
        let left_open = run(&mut world, &Command::PLAIN).left_open;
        assert!(matches!(left_open[&FIRST], StopCause::OutOfTries { .. }), "{left_open:?}");
        assert_eq!(world.wasted_calls[&third], tries);
    }
    world.habits[0] = Habit::Answers;
    assert!(world.files.len() >= 13);
    run(&mut world, &Command::PLAIN);
    assert_eq!((world.sealed.len(), gaps(&world)), (1, 0));
}

#[test]
fn a_worker_that_keeps_dying_pays_only_so_often_and_no_plan_blames_the_model() {
    let mut world = World::new(Rng::with_seed(1), 1, &[Habit::Answers], 1);
    world.latency = (60, 60);
    let by_plan = Command { allow_errors: AllowErrors::ByPlan, ..Command::PLAIN };
    for _ in 0..TRIES {
        run(&mut world, &Command { deadline: Some(seconds(10)), ..Command::PLAIN });
        (0..2).for_each(|_| world.kill_or_start_worker(0));
    }
    let outcome = run(&mut world, &by_plan);
    let cause = StopCause::KeepsGettingLost { question: QuestionId(1), tries: TRIES };
    assert_eq!((outcome.ending, &outcome.left_open[&FIRST]), (Ending::Finished, &cause));
    assert_eq!((world.calls_made, gaps(&world)), (TRIES, 0));
}

#[test]
fn workers_that_keep_dying_stop_the_model_long_before_each_question_has_had_its_tries() {
    let mut world = World::new(Rng::with_seed(1), 200, &[Habit::Answers], 1);
    (world.latency, world.crashes_every) = ((15, 15), Some(10_000));
    let command = Command { allow_errors: AllowErrors::ByFlag, ..Command::PLAIN };
    let cause = run(&mut world, &command).left_open[&FIRST].to_string();
    assert!(cause.contains("memory") && gaps(&world) == 0, "{cause}");
    assert!(world.calls_made <= 2 * (TRIES + 2), "{}", world.calls_made);
}

#[test]
fn first_calls_that_end_with_their_worker_are_billed_with_no_budget_too() {
    // The shorter run ends before the worker is taken for dead.
    for latency in [7, 19] {
        let mut world = World::new(Rng::with_seed(1), 2, &[Habit::Answers], 1);
        (world.latency, world.skips_first_notes) = ((latency, latency), true);
        world.crashes_at = Some(seconds(5));
        run(&mut world, &Command::PLAIN);
        let lost = &world.bills[&ReplyId { member: FIRST, question: QuestionId::NONE }];
        assert_eq!((world.calls_made, lost.bills.len(), world.sealed.len()), (4, 2, 1));
    }
}
