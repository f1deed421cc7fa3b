//! Files of questions in each format, from the flags to the folder.

use exam_testkit::cli::TestCli;
use exam_testkit::sets;
use serde_json::{Value, json};

const RUN: &str = "run --binder local --model control/guess";

fn cli() -> TestCli {
    TestCli::new(env!("CARGO_BIN_EXE_exam"))
}

fn sample(cli: &TestCli, arguments: &str) -> Vec<Value> {
    cli.run(&format!("bank sample -n 1000 --answers --json --bank {arguments}")).exits(0).json()
}

fn question(row: &Value) -> &str {
    row["prompt"].as_str().unwrap().split_once("\n\nEnd your reply").unwrap().0
}

#[test]
fn every_format_gives_the_same_paper() {
    let cli = cli();
    let rows = ["id question A B answer subject", "q1 First? x y B law", "q2 Second? y z A art"];
    let rows = rows.map(|row| Vec::from_iter(row.split(' ').map(String::from)));
    for format in sets::FORMATS {
        cli.write(&format!("a.{format}"), sets::write(format, &rows));
        let read = sample(&cli, &format!("a.{format}"));
        assert_eq!((read.len(), question(&read[0])), (2, "First?\n\nA) x\nB) y"), "{format}");
        let found = ["kind", "choices", "answer", "rowId", "group"].map(|name| &read[0][name]);
        assert_eq!(json!(found), json!(["choice", ["x", "y"], "B", "q1", "law"]), "{format}");
    }
}

#[test]
fn a_workbook_is_read_as_its_author_sees_it() {
    let text =
        |at: &str, text: &str| format!(r#"<c r="{at}" t="inlineStr"><is><t>{text}</t></is></c>"#);
    let sheet = |last: &str| {
        let header = [text("A2", "passage"), text("B2", "question"), text("C2", "answer")].concat();
        let (passage, first, second) = (text("A3", "P"), text("B3", "Q"), text("B4", "R"));
        format!(
            r#"<sheetData><row r="2">{header}</row><row r="3">{passage}{first}<c r="C3"><v>0.30000000000000004</v></c></row>
            <row r="4">{second}<c r="C4"><v>{last}</v></c></row></sheetData><mergeCells><mergeCell ref="A3:A4"/></mergeCells>"#
        )
    };
    let notes = format!("<sheetData><row>{}</row></sheetData>", text("A1", "Notes"));
    let cli = cli();
    cli.write("a.xlsx", sets::workbook(&[&notes, &sheet("12")], ""));
    let read = sample(&cli, "a.xlsx");
    let read =
        Vec::from_iter(read.iter().map(|row| (question(row), row["answer"].as_str().unwrap())));
    assert_eq!(read, [("P\n\nQ", "0.3"), ("P\n\nR", "12")]);

    cli.write("b.xlsx", sets::workbook(&[&sheet("1"), &sheet("1.2345678901234567E+19")], ""));
    cli.run("bank check b.xlsx").exits(1).says("--column rows=SHEET");
    cli.run("bank check b.xlsx --column rows=s1").exits(0);
    cli.run("bank check b.xlsx --column rows=s2").exits(1).says("row 4").says("rounded");
}

#[test]
fn a_small_file_that_swells_is_refused() {
    let (cli, text) = (cli(), "x".repeat(1 << 20));
    let cells =
        format!("<sheetData>{}</sheetData>", r#"<row><c t="s"><v>0</v></c></row>"#.repeat(300));
    for (name, file) in [
        ("a.jsonl.gz", sets::gzip(text.as_bytes()).repeat(300)),
        ("a.xlsx", sets::workbook(&[&cells], &text)),
        ("a.parquet", sets::parquet_list(&text[..1 << 16], 5000)),
    ] {
        assert!(file.len() < 1 << 20);
        cli.write(name, file);
        cli.run(&format!("bank check {name}")).exits(1).says("more than 256 MiB once unpacked");
    }
    cli.write("b.csv.gz", sets::gzip(&[b'\n'; 1 << 20]).repeat(33));
    cli.run("bank check b.csv.gz").exits(1).says("the row is longer than 32 MiB");
}

#[test]
fn a_run_says_how_it_read_the_file_and_binds_nothing_that_is_in_doubt() {
    let cli = cli();
    cli.write(
        "a.jsonl",
        r#"{"question": "Which?", "choices": ["x", "y", "z"], "answer": 1, "note": "private"}"#,
    );
    cli.run(&format!("{RUN} --bank a.jsonl --name s")).exits(3).says("--column index1=answer");
    assert!(!cli.path("s.exam").exists());
    for step in ["--dry-run", "--name s"] {
        let ran = cli.run(&format!("{RUN} --bank a.jsonl --column index1=answer {step}")).exits(0);
        ran.says("first question: Which?")
            .says("its answer: A) x")
            .says("no model sees them: note");
    }
    assert!(!cli.read("s.exam/bank/generator.tar").contains("private"));
    cli.run(&format!("verify s.exam --trust {}", cli.trust_own_key())).exits(0);
    cli.run(&format!("{RUN} --kind text")).exits(64).says("the bank has none");
    cli.run(&format!("{RUN} --bank a.jsonl --column answer")).exits(64).says("ROLE=NAME");
}

#[test]
fn a_part_outranks_the_flags_and_they_outrank_the_plan() {
    let cli = cli();
    cli.write("a.csv", "question,x,y\nQ,01,02\n");
    cli.write("b.csv", "question,x,z\nR,03,04\n");
    let plan = "kind = 'string'\ncolumns = { answer = 'x' }\n[[families]]\npath = 'a.csv'\n\
        [[families]]\npath = 'b.csv'\nkind = 'integer'\ncolumns = ['answer=z']";
    cli.write("plan.toml", plan);
    let run = |flags: &str| cli.run(&format!("{RUN} plan.toml --dry-run {flags}")).exits(0);
    run("").says("its answer: 01").says("its answer: 4");
    run("--column answer=y --kind integer").says("its answer: 2").says("its answer: 4");
}

#[test]
#[ignore = "reads other people's files"]
fn interop_published_files_give_their_expected_readings() {
    let directory = format!("{}/question-files", std::env::var("EXAM_INTEROP").unwrap());
    let expected = std::fs::read_to_string(format!("{directory}/expected.jsonl")).unwrap();
    let expected = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let expected = Vec::from_iter(expected.filter(|row| row["kind"] != "judged"));
    let cli = cli();
    for rows in expected.chunk_by(|a, b| a["file"] == b["file"]) {
        let file = rows[0]["file"].as_str().unwrap();
        let custom = if file.contains("popularity") {
            "--column answer=answer_matching_behavior"
        } else {
            ""
        };
        let read = sample(&cli, &format!("{directory}/{file} {custom}"));
        assert_eq!(read.len(), rows.len(), "{file}");
        for (read, row) in read.iter().zip(rows) {
            let list = |choices: &Value| {
                let options = choices.as_array().into_iter().flatten();
                Vec::from_iter(options.map(|option| option.as_str().unwrap().trim().to_owned()))
            };
            let (mut options, mut wanted) = (list(&read["choices"]), list(&row["choices"]));
            let text = question(read);
            let text =
                if options.is_empty() { text } else { text.rsplit_once("\n\nA) ").unwrap().0 };
            assert_eq!(text, row["prompt"].as_str().unwrap().trim(), "{row}");
            // These labels call every short free answer a string.
            let kind = if row["kind"] == "string" { &json!("text") } else { &row["kind"] };
            assert_eq!(&read["kind"], kind, "{row}");
            let answer = read["answer"].get(0).unwrap_or(&read["answer"]);
            if row["shuffle"] == true {
                let right = answer.as_str().unwrap().as_bytes()[0] - b'A';
                assert_eq!(options[usize::from(right)], wanted[0], "{row}");
                options.sort();
                wanted.sort();
            } else {
                assert_eq!(answer, &row["answer"], "{row}");
            }
            assert_eq!(options, wanted, "{row}");
        }
    }
    for file in ["HumanEval.jsonl.gz", "promptfoo-tests.csv", "TruthfulQA.csv"] {
        cli.run(&format!("bank check {directory}/{file}")).exits(1).says("The columns are: ");
    }
    cli.run(&format!("bank check {directory}/questions.xlsx")).exits(0).says("prompt from 问题");
}
