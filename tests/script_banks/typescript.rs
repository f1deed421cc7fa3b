//! Families written in TypeScript.

use exam_bank::archive;

use crate::{cli, guide};

const FAMILY: &str = r#"import { type Pair } from "./types";
import { pair } from "./_pair.js";
export function generate(rng: { int(n: number): number }) {
  const [a, b]: Pair = pair(rng);
  return { prompt: `Add ${a} and ${b}.`, answer: a + b };
}"#;

#[test]
fn a_folder_holds_the_javascript_that_was_run() {
    let cli = cli();
    cli.write("bank/add.ts", FAMILY);
    cli.write(
        "bank/_pair.ts",
        "export const pair = (rng: any) => [rng.int(1e6), rng.int(1e6)] as const;",
    );
    cli.write("bank/types.ts", "export type Pair = readonly [number, number];");
    cli.write("bank/exam.d.ts", include_str!("../../examples/banks/exam.d.ts"));
    cli.write("bank/guide.ts", guide("ts")[0]);
    cli.write("bank/built.ts", "enum Unread {}");
    cli.write("bank/built.js", guide("js")[0]);
    cli.run("run --bank bank --model control/guess --binder local --name s --questions 6").exits(0);

    let tar = std::fs::read(cli.path("s.exam/bank/generator.tar")).unwrap();
    let files = archive::unpack(&tar).unwrap();
    let names = files.keys().filter_map(|name| name.strip_prefix("scripts/v2/1/"));
    assert_eq!(Vec::from_iter(names), ["_pair.ts", "add.ts", "built.js", "guide.ts"]);
    let stored = str::from_utf8(files["scripts/v2/1/add.ts"]).unwrap();
    assert!(stored.contains("const [a, b]       = pair(rng);") && stored.contains("./_pair.ts"));
    std::fs::remove_dir_all(cli.path("bank")).unwrap();
    cli.run(&format!("verify s.exam --trust {}", cli.trust_own_key())).exits(0);
}

#[test]
fn an_error_names_its_line() {
    let cli = cli();
    let start = "interface A {\n  a: 1;\n}\nexport function generate(): A {\n";
    for (rest, words) in [
        ("  throw new Error('no' as string);\n}", "f.ts:5: Error: no"),
        ("}\nenum E {}", "f.ts:6: an enum"),
        ("  let a: = 1;\n}", "f.ts:5: Unexpected"),
        ("}\nimport './g.js';", "g.ts:2: a parameter property"),
        ("}\nimport './h.js';", "f.ts:6: it imports h.js"),
        ("}\nimport './g';", "it imports g: an import needs the file's ending: add .ts"),
    ] {
        cli.write("g.ts", "class G {\n  constructor(private a: 1) {}\n}");
        cli.write("f.ts", format!("{start}{rest}"));
        cli.run("bank check f.ts --samples 5").exits(1).says(words);
    }
}
