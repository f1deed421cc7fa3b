//! The check of each model before A.

use super::*;

#[test]
fn a_missing_key_a_bad_key_and_a_mistyped_model_stop_the_run_before_anything_is_bound() {
    for model in APIS {
        let models = Some(vec!["other".into(), "model-1".into()]);
        let sitting = Sitting::with(Script { key: Some("another".into()), ..Script::default() });
        Ran::of(&mut sitting.command(model)).exits(3).says("_API_KEY");
        assert_eq!(sitting.provider.stats().lookups, 0);
        sitting.run(model).exits(3).says("refused the key in");
        assert!(!sitting.is_bound() && sitting.provider.stats().calls == 0);

        let sitting = Sitting::with(Script { models, ..Script::default() });
        sitting.run(&model.replace("/m", "/modle-1")).exits(3).says("did you mean model-1?");
        assert!(!sitting.is_bound() && sitting.provider.stats().paid == 0);
    }
}

#[test]
fn a_setting_that_the_model_refuses_stops_the_run_before_anything_is_bound() {
    for (flag, name) in [("--temperature 0", "temperature"), ("--effort low", "effort")] {
        let sitting =
            Sitting::answering_all(move |call| match call.body.to_string().contains(name) {
                true => error(400, json!({ "code": "unsupported_value", "param": name })),
                false => right(),
            });
        let ran = sitting.run(&format!("openai/m {flag}")).exits(3);
        ran.says(&format!("does not take this {name}")).says("Nothing was bound");
        assert!(!sitting.is_bound());
        sitting.run("openai/m").exits(0);
        assert_eq!(sitting.provider.stats().paid, ROWS + 1);
    }
}

#[test]
fn only_a_default_limit_is_lowered_to_the_model_s_ceiling() {
    let sitting =
        Sitting::answering_all(|call| match call.body["max_completion_tokens"].as_u64() {
            Some(..=16_384) => right(),
            _ => error(400, json!({ "message": "max_tokens is too large; at most 16384" })),
        });
    sitting.run("openai/m --max-tokens 32000").exits(3).says("at most 16384");
    assert!(!sitting.is_bound());
    sitting.run("openai/m").exits(0).says("max_tokens is lowered from 32000 to 16384");
    assert!(sitting.cli.read("s.exam/request/request.json").contains(r#""maxTokens":16384"#));
    sitting.run("openai/m").exits(0);
    assert_eq!(sitting.provider.stats().paid, ROWS + 1);
}

#[test]
fn a_default_limit_leaves_room_for_the_prompts_in_a_small_context() {
    let sitting = Sitting::answering_all(|call| {
        match call.prompt.len() as u64 + call.body["max_completion_tokens"].as_u64().unwrap() {
            ..=4096 => right(),
            _ => error(400, json!({ "message": "The maximum context length is 4096 tokens" })),
        }
    });
    let row = json!({ "prompt": "long ".repeat(300), "kind": "integer", "answer": "1" });
    sitting.cli.write("set.jsonl", row.to_string());
    assert_eq!(sitting.outcomes("openai/m"), json!({ "correct": 1 }));
}

#[test]
fn a_server_that_speaks_no_model_s_api_stops_the_run_before_anything_is_bound() {
    for body in ["<html>Sign in</html>", r#"{"greeting":"Sign in"}"#] {
        let sitting =
            Sitting::answering_all(move |_| Answer::Exactly(200, Vec::new(), body.into()));
        sitting.run("openai/m").exits(3).says("check the address").says("Sign in");
        assert!(!sitting.is_bound());
    }
}

#[test]
fn an_id_whose_first_part_was_taken_for_a_provider_is_explained() {
    let sitting =
        Sitting::with(Script { models: Some(vec!["Qwen/Q3".into()]), ..Script::default() });
    let ran = sitting.run(&format!("Qwen/Q3 --endpoint {}", sitting.provider.url()));
    ran.exits(3).says("as in vllm/Qwen/Q3");
}

#[test]
fn a_server_that_lists_no_models_is_checked_all_the_same_and_needs_no_key() {
    let sitting = Sitting::with(Script { lists_models: false, ..Script::saying("ANSWER: 1") });
    for provider in ["openai", "lab"] {
        let model = format!("{provider}/m --endpoint {}", sitting.provider.url());
        let mut command = sitting.cli.command(&format!(
            "run --binder local --bank set.jsonl --name {provider} --model {model}"
        ));
        Ran::of(&mut command).exits(0);
    }
    assert_eq!((sitting.provider.stats().calls, sitting.provider.stats().trials), (2 * ROWS, 2));
}

#[test]
fn an_outage_that_outlasts_the_check_binds_nothing_unless_errors_are_allowed() {
    let sitting = Sitting::with(Script::default());
    let address = format!("127.0.0.1:{}", free_port());
    let model = format!("lab/m --endpoint http://{address} --patience 1s");
    sitting.run(&model).exits(3).says("does not answer").says("Nothing was bound");
    assert!(!sitting.is_bound());
    let paper =
        format!("paper --binder local --name s --bank set.jsonl --allow-errors m --model {model}");
    sitting.cli.run(&paper).exits(0).says("unchecked");
    sitting.run(&model).exits(3).says("does not answer").says("patience");
    assert!(sitting.is_bound());
    assert!(!sitting.cli.path("s.exam/raw/q01.json").exists());
    sitting.cli.assert_not_stored(&address);
}

#[test]
fn the_check_waits_out_a_passing_failure_and_still_learns_the_ceiling() {
    for failure in [Answer::Error(503), Answer::Error(429), Answer::Broken] {
        let sitting = Sitting::answering_all(move |call| {
            match (call.number, call.body["max_completion_tokens"].as_u64()) {
                (0, _) => failure.clone(),
                (_, Some(..=16_384)) => right(),
                _ => error(400, json!({ "message": "max_tokens is too large; at most 16384" })),
            }
        });
        sitting.run("openai/m").exits(0).says("lowered from 32000 to 16384");
    }
}

#[test]
fn a_model_that_refuses_the_trivial_prompt_is_not_bound() {
    let sitting = Sitting::answering_all(|_| Answer::Refusal);
    sitting.run("openai/m").exits(3).says("refuses even a trivial prompt");
    assert!(!sitting.is_bound());
}

#[test]
fn an_interrupted_check_says_what_it_leaves() {
    let sitting = Sitting::answering_all(|_| Answer::Silence);
    let mut command = sitting.command("openai/m");
    let run = sitting.provider.serve(&mut command).stderr(Stdio::piped()).spawn().unwrap();
    sitting.provider.wait_until(|stats| stats.in_flight == 1);
    signal(run.id(), Signal::INT);
    let ended = run.wait_with_output().unwrap();
    let said = String::from_utf8(ended.stderr).unwrap();
    assert!(said.contains("dropped 1 call") && said.contains("nothing to resume"), "{said}");
    assert_eq!((ended.status.code(), sitting.is_bound()), (Some(3), false));
}
