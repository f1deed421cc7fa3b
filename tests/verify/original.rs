//! The original tool's folders, in bulk and in reports.

use exam_fixtures::{Enclave, Notary, Original, pack, write_folder};

use crate::cli;

#[test]
fn they_verify_from_an_archive_and_get_a_board_of_their_own() {
    let (cli, enclave) = (cli(&[("all/ours.exam", "honest")]), Enclave::new());
    cli.write("theirs.json", Notary::trust_file(&enclave));
    for (name, is_fused, provider) in [("first", true, "openai"), ("second", false, "google")] {
        let mut draft = Original { provider, ..Original::new(is_fused) }.sit(&enclave);
        draft.answer(0, "7");
        write_folder(&cli.path(format!("all/{name}.exam")), &draft.seal(&enclave));
    }
    cli.write("all.tgz", pack(&exam_fixtures::read_folder(&cli.path("all"))));
    let trust = "--trust trust.json --trust theirs.json";
    let verdicts = cli.run(&format!("verify all.tgz {trust} --json")).exits(0).json();
    let seen = verdicts
        .iter()
        .map(|it| format!("{} {} {}", it["original"], it["marking"], it["score"]["correct"]));
    let seen = Vec::from_iter(seen);
    assert_eq!(
        [&seen[0], &seen[2]],
        [r#""exam/1" "sealed-exam" 5"#, r#""exam/2" "sealed-exam" 5"#]
    );

    let one = cli.run(&format!("verify all/first.exam {trust}")).exits(0);
    one.says("ACCEPT: openai/m scored 5/6").says("exam/1 fixed none of them");
    let page = cli.read("all/first.exam/report.html");
    assert!(page.contains("A: the paper was bound") && !page.contains("A fixed the models"));

    let theirs = r#"{"version":"exam-verdict/1"}"#;
    cli.write("all/second.exam/verdict.json", theirs);
    cli.write("all/second.exam/report.html", "theirs");
    let kept = cli.run(&format!("verify all/second.exam {trust}")).exits(0).stderr;
    assert!(kept.contains("--out DIR"), "{kept}");
    assert_eq!(cli.read("all/second.exam/verdict.json"), theirs);
    assert_eq!(cli.read("all/second.exam/report.html"), "theirs");

    let report = cli.run(&format!("report all {trust} --out site")).exits(0).stdout;
    assert_eq!(
        report.matches("6 questions, drawn and marked by sealed-exam").count(),
        1,
        "{report}"
    );
    assert!(report.contains("5 questions, level") && report.contains("google/m"), "{report}");
    let index = cli.read("site/index.html");
    assert!(
        index.contains("exam/1 fixed none of them") && index.contains("exam/2 fixed only the bank")
    );
}
