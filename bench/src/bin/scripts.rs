//! What it costs to draw a paper from a script family, as `exam bank sample` does it.

use exam_bench::{desk, median, table, time};

const SIMPLE: &str = "export function generate(rng, level) {
  const terms = Array.from({ length: 3 + level }, () => rng.between(100000, 999999999));
  return { prompt: `What is ${terms.join(' + ')}?`, answer: terms.reduce((sum, term) => sum + term) };
}
";

fn main() {
    let desk = desk();
    desk.write("simple.js", SIMPLE);
    desk.write("life.js", include_str!("../../../examples/banks/life.js"));
    desk.write("kakurasu.js", include_str!("../../../examples/banks/kakurasu.js"));
    desk.write("queens.js", include_str!("../../../examples/banks/queens.js"));

    let examples = ["life.js", "kakurasu.js", "queens.js"].into_iter();
    let examples = examples.flat_map(|file| [(file, 1, 500), (file, 5, 200)]);
    let rows =
        [("simple.js", 1, 10_000)].into_iter().chain(examples).map(|(file, level, questions)| {
            let command =
                format!("bank sample --bank {file} --level {level} --questions {questions}");
            let cost = median(3, |_| time(&mut desk.command(&command)));
            vec![
                format!("{file}, level {level}"),
                questions.to_string(),
                format!("{:.2}", cost.cpu_s),
                format!("{:.3}", cost.cpu_s * 1e3 / f64::from(questions)),
                format!("{:.0}", cost.peak_mb),
            ]
        });
    table(&["family", "questions", "CPU s", "CPU ms each", "peak MB"], rows);
}
