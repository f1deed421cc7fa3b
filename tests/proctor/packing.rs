//! The operator packs a proctored sitting with the trust that ran it.

use exam_testkit::planted;

use crate::hall::Hall;

#[test]
fn a_proctored_sitting_packs_and_runs_again_with_no_trust_file_be_it_private_or_not() {
    let hall = Hall::new(planted::script());
    let cli = &hall.operator;
    cli.write("set.jsonl", planted::set(20, 0));
    let sit = "run --bank set.jsonl --binder local --model openai/wrong-4";
    for (name, flags) in [("s", ""), ("p", "--private")] {
        hall.run(&format!("{sit} --name {name} {flags}")).exits(0);
        cli.run(&format!("pack {name}")).exits(0);
        assert!(!cli.path(format!("{name}.exam")).exists());
        cli.run(&format!("run --name {name}")).exits(0).says("no model is asked");
        assert_eq!(hall.verdict(&format!("{name}.exam"))["origin"], "proctor");
    }
}
