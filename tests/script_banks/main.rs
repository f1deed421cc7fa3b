//! Families written in JavaScript, from the file to the verdict.

mod examples;
mod kinds;
mod typescript;

use std::path::Path;

use exam_bank::draw::v1::Rng;
use exam_bank::script::{self, ScriptFamily};
use exam_bank::{Bank, BankSpec, Paper, Part, PartSource};
use exam_format::{Digest, Key, Outcome, Question};
use exam_rules::Marker;
use exam_testkit::cli::{Ran, TestCli};
use exam_testkit::provider::{Answer, Provider, Script};
use serde_json::{Value, json};

const GUIDE: &str = include_str!("../../docs/own-banks.md");
const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/banks");

/// The guide's blocks of one language.
fn guide(language: &str) -> Vec<&'static str> {
    let blocks = GUIDE.split("```").skip(1).step_by(2);
    blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn cli() -> TestCli {
    TestCli::new(env!("CARGO_BIN_EXE_exam"))
}

fn with_family(source: &str) -> TestCli {
    let cli = cli();
    cli.write("f.js", source);
    cli
}

fn family(path: &Path, level: u8, k: u32) -> ScriptFamily {
    ScriptFamily::new(script::load(path).unwrap().remove(0), level, k)
}

fn drawn(source: &str) -> Question {
    let seed = std::array::from_fn(|at| at as u8);
    family(&with_family(source).path("f.js"), 1, 1).draw(1, "f", seed).unwrap().0
}

fn outcome(question: &Question, reply: &str) -> Outcome {
    Marker::new().mark_text(exam_rules::Rules::newest(), question, reply).unwrap().outcome
}

/// A sitting of the guessing control on `f.js`.
fn sit(cli: &TestCli) -> Ran {
    cli.run("run --bank f.js --model control/guess --binder local --name s --questions 5 --json")
}

#[test]
fn the_guide_leads_from_an_empty_file_to_a_verified_folder() {
    let cli = cli();
    cli.write("remainder.js", guide("js")[0]);
    let mut last = String::new();
    for line in guide("sh")[0].lines() {
        let line =
            line.strip_prefix("exam ").unwrap().replace("bank check", "bank check --samples 20");
        let (command, output) = line.split_once(" > ").unwrap_or((&line, "output"));
        last = cli.run(command).exits(0).stdout;
        cli.write(output, &last);
    }
    assert!(last.contains("ACCEPT"), "{last}");

    // A stranger has only the folder.
    std::fs::remove_file(cli.path("remainder.js")).unwrap();
    let verdict = cli.run("verify first.exam --trust trust.json --json").exits(0).json();
    assert_eq!(verdict[0]["freshness"], "derived");
    assert!(cli.read("first.exam/report.html").contains("novelty"));

    let tar = cli.read("first.exam/bank/generator.tar");
    assert!(tar.contains(guide("js")[0]));
    cli.write("first.exam/bank/generator.tar", tar.replace("between(11,", "between(12,"));
    cli.run("verify first.exam --trust trust.json").exits(1);
}

#[test]
fn a_plan_mixes_families_and_check_accepts_another_right_answer() {
    let cli = cli();
    cli.write("banks/queens.js", guide("js")[1]);
    let models = "\n[[models]]\nmodel = \"openai/smallest\"\n[[models]]\nmodel = \"openai/one\"\n";
    cli.write("plan.toml", guide("toml")[0].to_owned() + models);
    let provider = Provider::start(Script::answering(|call| {
        let Some(rest) = call.prompt.strip_prefix("Give a divisor of ") else {
            return Answer::solve(call);
        };
        let product: u64 = rest.split(' ').next().unwrap().parse().unwrap();
        let smallest = (2..).find(|&divisor| product.is_multiple_of(divisor)).unwrap();
        Answer::Text(format!("ANSWER: {}", if call.model == "one" { 1 } else { smallest }))
    }));
    let mut command = cli.command("run plan.toml --binder local --name mixed --json");
    let verdicts = Ran::of(provider.serve(&mut command)).exits(0).json();
    let mut scores: Vec<_> = verdicts.iter().map(|verdict| verdict["score"].clone()).collect();
    scores.sort_by_key(|score| score["correct"].as_u64());
    assert_eq!(scores, [json!({"correct": 10, "k": 40}), json!({"correct": 40, "k": 40})]);
    assert_eq!(verdicts[0]["freshness"], "derived");
}

#[test]
fn a_generator_that_replays_questions_is_not_fresh() {
    // The second has too many to repeat within five questions, but not within the probes.
    for pool in [1, 400] {
        let source = format!(
            "export const generate = (rng) => ({{ prompt: `Q${{rng.int({pool})}}`, answer: 1 }})"
        );
        let cli = with_family(&source);
        assert_eq!(sit(&cli).exits(0).json()[0]["freshness"], "none");
        assert!(cli.read("s.exam/report.html").contains("f.js repeats itself"));
    }
}

#[test]
fn padding_does_not_hide_a_replay_and_white_space_can_be_a_question() {
    let repeats = |members: &str, rest: &str| {
        let cli = with_family(&format!(
            "export function generate(rng) {{
               const run = (...some) => Array.from({{ length: 40 }}, () => rng.pick(some)).join('');
               const count = rng.u32();
               return {{ {members} }};
             }} {rest}"
        ));
        let family = family(&cli.path("f.js"), 1, 1);
        let question = family.draw(1, "f", [0; 32]).unwrap().0;
        family.repeats(Digest::of("paper"), &[&question]).unwrap().is_some()
    };
    let invisible = r"run('\u200b', '\u00ad', '\u2060', '\ufe0f', '\u{e0041}', '\x01')";
    let blank = r"run(' ', '\t', '\n', '\u00a0', '\u2003', '\u2800')";
    for padded in [
        format!("prompt: `Wh${{{invisible}}}at is 1+2?`"),
        format!("prompt: `${{{blank}}}What${{{blank}}}is 1+2?`"),
        "prompt: [...'1+2+3+4+5+6+7+8+9+1+2+3+4+5+6+7+8+9'].map((c) => c + rng.pick(['', ' '])).join('')".into(),
    ] {
        assert!(repeats(&format!("{padded}, answer: 3"), ""), "{padded}");
        assert!(repeats(&format!("{padded}, answer: count"), "export const check = () => true;"));
        assert!(repeats(&format!("{padded}, function: 'f', cases: [{{ args: [count], returns: 1 }}]"), ""));
    }
    assert!(repeats("prompt: 'Guess', answer: count", ""));

    assert!(!repeats("prompt: `Is there a way through? ${run('#', '# ')}`, answer: 'yes'", ""));
    assert!(!repeats("prompt: `Add up: ${run('1', '1 ')}`, answer: 1", ""));
    let spaces =
        "prompt: `Read the bits: [${count.toString(2).replace(/./g, (bit) => ' \\t'[bit])}]`";
    assert!(!repeats(&format!("{spaces}, answer: count"), ""));
}

#[test]
fn a_missing_script_is_named_once() {
    let said = sit(&cli()).exits(3).says("the file cannot be read").stderr;
    assert_eq!(said.matches("f.js").count(), 1, "{said}");
}

#[test]
fn a_generator_that_fails_after_a_is_bound_never_gives_another_paper() {
    let cli = with_family(
        "export function generate(rng) {\n  if (!rng.int(100)) throw new Error(`bad luck ${rng.u32()}`);\n  return { prompt: 'Q', answer: 1 };\n}",
    );
    let luck = || {
        let run = "run --bank f.js --model control/guess --binder local --name s --questions 3000";
        let ran = cli.run(run).exits(3).says("A is bound").says("f.js:2: Error: bad luck ");
        ran.stderr
            .split("bad luck ")
            .nth(1)
            .unwrap()
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .unwrap()
            .to_owned()
    };
    assert_eq!(luck(), luck());
    assert!(!cli.path("s.exam/paper/paper.json").exists());
}

#[test]
fn a_family_that_fails_its_trial_binds_nothing() {
    let sound = "export const generate = (rng) => ({ prompt: `Q${rng.u32()}`, answer: 1 });\n";
    let cli = with_family(&sound.replace("rng.u32()", "Math.random()"));
    sit(&cli).exits(3).says("nothing was bound").says("f.js:1: Error: Math.random");
    cli.write("f.js", format!("{sound}export const check = () => false;"));
    sit(&cli).exits(3).says("f.js: its own answer `1` does not pass").says("question: \"Q");
    cli.run("bank sample --bank f.js").exits(0);
    cli.write("f.js", sound);
    sit(&cli).exits(0);
}

#[test]
fn a_check_that_refuses_the_key_costs_a_model_nothing() {
    let family = |members: &str| {
        drawn(&format!(
            "export const generate = () => ({{ prompt: 'Q', {members} }});
             export const check = () => false;"
        ))
    };
    let number = family("answer: 7");
    assert_eq!(outcome(&number, "ANSWER: 7"), Outcome::Correct);
    assert_eq!(outcome(&number, "ANSWER: 8"), Outcome::Wrong);
    let function = family("function: 'f', cases: [{ args: [], returns: 7 }]");
    assert_eq!(outcome(&function, "```js\nconst f = () => 7;\n```"), Outcome::Correct);
    assert_eq!(outcome(&function, "```js\nconst f = () => 8;\n```"), Outcome::Wrong);
}

#[test]
fn check_names_each_fault_with_its_place() {
    let generating =
        |body: &str| format!("let calls = 0;\nexport function generate(rng) {{\n  {body}\n}}\n");
    let returning =
        |members: &str| generating(&format!("return {{ prompt: `Q${{rng.u32()}}`, {members} }};"));
    for (source, words) in [
        (generating("return {;"), "f.js:3: SyntaxError"),
        (generating("return undefined.x;"), "f.js:3: TypeError"),
        (generating("rng.pick([]);"), "f.js:3: RangeError: rng.pick needs"),
        (generating("rng.random();"), "f.js:3: TypeError: rng draws whole numbers"),
        (generating("(5).toLocaleString('en-US', { notation: 'compact' });"), "with notation"),
        (
            returning("answer: rng.u32()") + "export const check = (a, e) => a === e || nope(a);",
            "f.js:5: ReferenceError: nope is not defined; check failed on 4",
        ),
        (
            generating("Math.random();"),
            "f.js:3: Error: Math.random would make the questions nondeterministic",
        ),
        (generating("new Date();"), "f.js:3: Error: reading the clock"),
        (
            generating("for (const a = new Uint8Array(1e6); ; ) a.fill(1);"),
            "f.js:2 (where generate is declared): it ran out of fuel",
        ),
        (
            generating("generate(rng);"),
            "f.js:2 (where generate is declared): it recursed too deeply",
        ),
        (generating("throw 'no luck';"), "f.js:2 (where generate is declared): no luck"),
        (generating(""), "f.js:2 (where generate is declared): TypeError: generate must return"),
        (
            returning("answer: NaN"),
            "f.js:2 (where generate is declared): TypeError: the result holds NaN",
        ),
        (
            returning("answer: 1") + "export const check = () => { throw 'no'; };",
            "f.js:5 (where check is declared): no",
        ),
        (generating("rng.int(1, 6);"), "f.js:3: RangeError: rng.int takes one number"),
        (
            generating("return { prompt: 'Always this', answer: 1 };"),
            "4 of 5 questions are repeats",
        ),
        (returning("answer: calls++"), "nondeterministic"),
        (returning("answer: 2 ** 60"), "give a string or a BigInt"),
        (
            returning("solution: 1"),
            "f.js:2 (where generate is declared): in what it returned, `answer` must be",
        ),
        (returning("answer: ['a,b']"), "no comma"),
        (
            returning("answer: 1") + "export const check = () => false;",
            "its own answer `1` does not pass",
        ),
        (returning("answer: 1") + "export const check = (a) => a.b.c;", "f.js:5: TypeError"),
        (returning("answer: rng.u32()") + "export const check = (a) => a.b.c;", "(the question: "),
        (returning("function: 'f', cases: [{ args: [], returns: 10n ** 30n }]"), "be rounded"),
        ("module.exports = {};".into(), "use `import` and `export`"),
        ("import fs from 'node:fs';".into(), "only files beside the script"),
        ("\nimport fs from 'node:fs';".into(), "f.js:2: ReferenceError"),
        ("\nimport './gone.js';".into(), "f.js:2: it imports gone.js"),
        ("import '../f.js';".into(), "outside the bank's directory"),
        ("export const other = 1;".into(), "export function generate"),
    ] {
        with_family(&source).run("bank check f.js --level 1 --samples 5").exits(1).says(words);
    }
    let sound = returning("answer: rng.u32()");
    for (source, code, words) in [
        (sound.clone() + "export const check = (a, e) => ({ ok: a === e });", 1, "not an object"),
        (sound.clone() + "function check() {}", 0, "check is not exported"),
        (sound.replace("`Q", "`Q${rng.x} "), 0, "holds `undefined`"),
        (returning("function: 'f', cases: [{ args: [], returns: [2n ** 60n + 1n] }]"), 0, "ok"),
    ] {
        with_family(&source).run("bank check f.js --level 1 --samples 20").exits(code).says(words);
    }
}

#[test]
fn a_directory_publishes_its_families_and_their_imports_alone() {
    let files = |edit: fn(&str) -> String| {
        let cli = cli();
        for (name, source) in [
            ("b.js", "import { ask } from './shared.js';\nexport const generate = ask;\n"),
            (
                "a.mjs",
                "import { ask } from './lib/../shared.js';\nexport default { generate: ask };\n",
            ),
            (
                "shared.js",
                "import words from './lib/words.json' with { type: 'json' };\nexport const ask = (rng) => ({ prompt: 'Q', answer: rng.pick(words) });\n",
            ),
            ("lib/words.json", "[\"yes\"]\n"),
            ("_draft.js", "not JavaScript"),
            ("secrets.json", "{}"),
        ] {
            cli.write(&format!("bank/{name}"), edit(source));
        }
        let scripts = script::load(&cli.path("bank")).unwrap();
        assert_eq!(scripts.iter().map(script::id).collect::<Vec<_>>(), ["a", "b"]);
        let question: Question =
            ScriptFamily::new(scripts[0].clone(), 1, 1).draw(1, "a", [0; 32]).unwrap().0;
        assert_eq!(question.key, Key::String("yes".into()));
        scripts[0].files.clone()
    };
    let clean = files(str::to_owned);
    assert_eq!(Vec::from_iter(clean.keys()), ["a.mjs", "b.js", "lib/words.json", "shared.js"]);
    assert_eq!(clean, files(|source| format!("\u{feff}{}", source.replace('\n', "\r\n"))));
}

#[test]
fn no_question_depends_on_those_before_it() {
    let source = "let n = 0; export const generate = () => ({ prompt: 'Q', answer: [n++, (Object.prototype.m = (({}).m ?? 0) + 1)] })";
    let family = family(&with_family(source).path("f.js"), 1, 3);
    for id in 1..=3 {
        assert_eq!(family.draw(id, "f", [0; 32]).unwrap().0.key.display(), "0, 1");
    }
}

#[test]
fn the_folders_fuel_is_shared_among_its_questions() {
    let cli = with_family(
        "export function generate() { for (let i = 0; i < 1e6; i++); return { prompt: 'Q', answer: 1 }; }",
    );
    let draw = |k| {
        family(&cli.path("f.js"), 1, k)
            .draw(1, "f", [0; 32])
            .map(drop)
            .map_err(|error| error.to_string())
    };
    assert_eq!(draw(100), Ok(()));
    assert_eq!(
        draw(100_000),
        Err("f.js:1 (where generate is declared): it ran out of fuel".into())
    );
}

#[test]
fn a_question_a_little_over_its_share_verifies_but_is_not_put_on_a_new_paper() {
    let cli = with_family(
        "export function generate() { for (let i = 0; i < 1e6; i++); return { prompt: 'Q', answer: 1 }; }",
    );
    // The other questions are there only to make the share small.
    let fuel = exam_authoring::check_script(&cli.path("f.js"), &[1], 1).unwrap()[0].most_fuel;
    let k = (4_000_000_000_000 * 3 / 2 / fuel) as u32;
    cli.write("set.csv", format!("prompt,answer\n{}", "Q,1\n".repeat(k as usize - 1)));
    let mut parts: Vec<Part> =
        ["f.js", "set.csv"].map(|file| PartSource::Path(cli.path(file)).into()).into();
    (parts[0].count, parts[1].count) = (Some(1), Some(k - 1));
    let bank =
        Bank::compose(&BankSpec { questions: Some(k), parts, ..BankSpec::default() }).unwrap();
    let paper = Paper::new(bank.into(), Digest::of("nonce"));
    assert!(paper.to_json().is_ok());
    assert!(paper.check_fuel().unwrap_err().to_string().contains("more than its share of fuel"));
}

#[test]
fn rng_draws_as_the_built_in_families_do() {
    let calls = "rng.u32(), rng.int(1000), rng.between(-5, 5), rng.pick('abc'), rng.shuffle([1, 2, 3, 4]), rng.sample([1, 2, 3, 4], 2), rng.bigDigits(20)";
    let question = drawn(&format!(
        "export const generate = (rng) => ({{ prompt: 'Q', answer: [{calls}].join(' ') }})"
    ));

    let mut rng = Rng::reading_ahead(&std::array::from_fn::<u8, 32, _>(|at| at as u8));
    let first = format!(
        "{} {} {} {}",
        rng.u32(),
        rng.int(1000),
        rng.between(-5, 5),
        rng.pick(&["a", "b", "c"])
    );
    let mut shuffled = ["1", "2", "3", "4"];
    rng.shuffle(&mut shuffled);
    let sampled = rng.sample(&["1", "2", "3", "4"], 2).join(",");
    let built_in = format!("{first} {} {sampled} {}", shuffled.join(","), rng.big_digits(20));
    assert_eq!(question.key.display(), built_in);
    assert_eq!(built_in, "841368445 943 -1 c 3,4,2,1 2,1 11618662829098187692");
}

#[test]
fn check_gets_the_answer_in_the_type_of_the_generators_own() {
    let question = |members: &str, check: &str| {
        drawn(&format!(
            "export const generate = () => ({{ prompt: 'Q', {members} }}); export const check = {check};"
        ))
    };
    let big = question(
        "answer: 10n ** 30n, data: { step: 7n }",
        "(a, e, { data }) => (a - e) % data.step === 0n",
    );
    assert_eq!(
        outcome(&big, "ANSWER: 1,000,000,000,000,000,000,000,000,000,007"),
        Outcome::Correct
    );
    assert_eq!(outcome(&big, "ANSWER: 1000000000000000000000000000008"), Outcome::Wrong);

    let any = question("answer: [1, 2]", "(a) => a.every((item) => typeof item === 'number')");
    assert_eq!(outcome(&any, "ANSWER: [7, -8, 9]"), Outcome::Correct);
    assert_eq!(outcome(&any, "ANSWER: 7, x"), Outcome::Wrong);
    assert_eq!(outcome(&any, "ANSWER: 1, 2\nor\nANSWER: 2, 1"), Outcome::Wrong);

    let root = question(
        "function: 'root', cases: [{ args: [9], returns: 3 }]",
        "(a, e, { args }) => a * a === args[0]",
    );
    assert_eq!(outcome(&root, "```js\nconst root = (n) => -Math.sqrt(n);\n```"), Outcome::Correct);
    assert_eq!(outcome(&root, "```js\nconst root = (n) => n;\n```"), Outcome::Wrong);
}

#[test]
fn a_costly_script_gets_no_verdict_under_a_strange_key_unless_the_bound_is_lifted() {
    let cli = with_family(
        "export function generate(rng) {
           for (let i = 0; i < 400000; i++);
           const n = rng.between(1, 1e9);
           return { prompt: `Say ${n}.`, kind: 'integer', answer: n };
         }",
    );
    sit(&cli).exits(0);
    let refused = cli.run("verify s.exam").exits(3).says("more work").says("--unbounded");
    assert!(!refused.stdout.contains("NO-EVIDENCE"));
    cli.run("verify s.exam --unbounded").exits(2);
}
