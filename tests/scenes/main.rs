//! The right outcome of each scene in `scenes/`. They are written from the vendors' documentation and
//! source, and were never seen live.

mod played;

use serde_json::{Value, json};

use self::played::{Played, play};

const DEFAULT_LIMIT: u64 = 32_000;

/// A row is a scene's name, what is changed in it if anything, and its outcome.
macro_rules! scenes {
    ($($name:ident $(with $change:expr)? => $outcome:expr,)*) => {
        $(#[test]
        fn $name() {
            let outcome: fn(Played) -> Played = $outcome;
            outcome(play(stringify!($name), |_scene| { $($change(_scene))? }));
        })*

        #[test]
        fn every_scene_has_a_row() {
            let rows = [$(stringify!($name).replace('_', "-") + ".json"),*];
            for file in std::fs::read_dir(played::directory()).unwrap() {
                let name = file.unwrap().file_name().into_string().unwrap();
                assert!(rows.contains(&name), "{name} has no row");
            }
        }
    };
}

scenes! {
    anthropic_retired => |it| it.binds_nothing(3).says("said: model: claude-sonnet-4-5"),
    anthropic_workspace => |it| {
        assert_eq!(it.exchanges[0].0.headers["anthropic-workspace-id"], "wrkspc_1");
        it.binds_nothing(3).says("anthropic-workspace-id is required")
    },
    default_limit_alias => |it| it.seals(&[]).asks(1).has_limit(DEFAULT_LIMIT),
    default_limit_anthropic => |it| it.seals(&[]).asks(1).has_limit(DEFAULT_LIMIT),
    default_limit_google => |it| it.seals(&[]).asks(1).has_limit(DEFAULT_LIMIT),
    default_limit_openai => |it| it.seals(&[]).asks(1).has_limit(DEFAULT_LIMIT),
    default_limit_openrouter => |it| it.seals(&[]).asks(1).has_limit(DEFAULT_LIMIT),
    gemini_continuation => |it| {
        let continued = it.calls().into_iter().filter(|call| call.body["continuationToken"] == "b3BhcXVl");
        assert_eq!(continued.count(), 10);
        it.seals(&[]).asks(30)
    },
    gemini_location => |it| it.binds_nothing(3).says("not offered in this location"),
    gemini_other_budget => |it| {
        it.stays_open().stores(18).asks(18 + 2 * 5).says("has had 5 tries").says("10 calls left no reply")
    },
    gemini_temperature => |it| it.binds_nothing(64).says("temperature"),
    gemini4_thinking => |it| {
        assert!(it.exchanges.iter().all(|(call, _)| !call.body.to_string().contains("thinkingBudget")));
        it.binds_nothing(64).says("effort")
    },
    groq_413_tpm => |it| it.stays_open().stores(15).says("tokens a minute").says("requested 8300"),
    host_default_cap => |it| it.seals(&[("truncated", 10)]).has_limit(DEFAULT_LIMIT),
    long_call_cut => |it| it.stays_open().says("raise --budget").says("calls left no reply"),
    ok_azure_ten_second_window with a_tenth_of_the_time => |it| it.seals(&[]).stores(40),
    ollama_thinking => |it| {
        assert_eq!(it.exchanges[0].0.body["reasoning_effort"], "none");
        it.binds_nothing(3).says("reasons in spite of thinking = false")
    },
    openai_limit_400 => |it| it.seals(&[("truncated", 4)]).asks(40),
    openai_limit_above_ceiling => |it| it.binds_nothing(3).says("at most 16384"),
    openai_misalignment => |it| it.seals(&[("refused", 2)]),
    openai_misalignment_403 => |it| it.seals(&[("refused", 2)]).says("Stopped by a safety system"),
    openai_responses_only => |it| it.binds_nothing(3).says("v1/responses only"),
    openai_shut_down => |it| it.binds_nothing(3).says("gpt-5 has been shut down"),
    openrouter_refusal_403 => |it| it.seals(&[("refused", 2)]).asks(20 + 2),
    openrouter_refusal_allow_errors => |it| it.seals(&[("refused", 5)]).asks(100 + 5),
    openrouter_refusal_in_200 => |it| it.seals(&[("refused", 2)]),
    xai_usage => |it| {
        let bill = it.bill("3,15");
        assert!(bill > 2.4, "only {bill} was used");
        it.stays_open().says(&format!("{bill:.4} of the budget of 2.5 is spent"))
    },
}

/// The same rate in a shorter window, on a shorter paper. As written, the scene takes a minute.
fn a_tenth_of_the_time(scene: &mut Value) {
    scene["args"] = json!(["--model", "azure/dep", "--questions", "40"]);
    scene["window"] = json!({ "limit": 10, "seconds": 1 });
    scene["usual"]["headers"] =
        json!({ "x-ratelimit-limit-requests": "10", "x-ratelimit-renewalperiod-requests": "1" });
}
