//! A worker's own endpoint, with its header and its short-lived token.

use exam_testkit::provider::{Answer, Script};

use crate::site::Site;

const TEAM: &str = "team-7f3a91c2";
const TOKENS: [&str; 2] = ["token-first-51d0e8", "token-second-c47b19"];

#[test]
#[ignore = "needs RabbitMQ"]
fn workers_send_their_headers_renew_their_tokens_and_say_where_prompts_go() {
    let dir = tempfile::tempdir().unwrap();
    let token_file = dir.path().join("token");
    std::fs::write(&token_file, TOKENS[0]).unwrap();
    let command = format!("cat {}", token_file.display());
    let site = Site::new(Script::answering(move |call| {
        if call.number == 10 {
            std::fs::write(&token_file, TOKENS[1]).unwrap();
        }
        let has = |name, value: &str| call.headers.get(name).is_some_and(|it| it == value);
        let valid = format!("Bearer {}", TOKENS[usize::from(call.number >= 10)]);
        match has("x-team", TEAM) && has("authorization", &valid) {
            true => Answer::solve(call),
            false => Answer::Error(401),
        }
    }));
    let url = site.provider.url();
    site.cli.write(
        "endpoints.toml",
        format!(
            "[endpoints.lab]\nurl = {url:?}\ntoken_command = {command:?}\nheaders_env = {{ x-team = \"TEAM\" }}\n"
        ),
    );
    let start = || site.start(site.command("worker --endpoints endpoints.toml").env("TEAM", TEAM));
    let (workers, _grader) = ([start().ready(), start().ready()], site.grader(""));
    site.cli.write(
        "plan.toml",
        "[endpoints.lab]\nurl = \"http://127.0.0.1:1\"\n[[models]]\nmodel = \"lab/m\"\n",
    );

    let ran = site.coordinator("plan.toml --name s --questions 40 --concurrency 4").finish();
    let ran = ran.exits(0).says(&format!("A worker sends the prompts for m to {url}"));
    assert_eq!((&ran.json()[0]["score"]["correct"], site.provider.stats().paid), (&40.into(), 40));

    let stored = site.files("").into_iter().flat_map(|path| site.read(&path).unwrap());
    let logs = workers.each_ref().map(|worker| worker.log()).concat();
    let kept = String::from_utf8_lossy(&Vec::from_iter(stored)).into_owned() + &logs;
    for secret in TOKENS.into_iter().chain([TEAM]) {
        assert!(!kept.contains(secret) && !ran.stderr.contains(secret), "{secret}");
    }
    assert!(!kept.contains(url));
}
