use exam_format::Key;
use exam_format::Outcome::{Correct, Unanswered, Wrong};

use crate::{all_are, key};

#[test]
fn the_label_may_be_dressed() {
    all_are(
        Correct,
        &key("integer", "42"),
        &[
            "ANSWER:42",
            "answer : 42",
            "ANSWER：42",
            "**Final Answer**: 42",
            "__ANSWER: 42__",
            "_ANSWER:_ 42",
            "***ANSWER:*** 42",
            "**ANSWER: **42",
            "> - ANSWER: 42",
            "3. ANSWER: 42",
            "✅ ANSWER: 42 ✅",
            "`ANSWER: 42`",
            "```\nANSWER: 42\n```",
            "ANSWER:\n```text\n42\n```",
            "ANSWER:\n$$\n\\boxed{42}\n$$",
            "$$\\boxed{\\text{ANSWER: } 42}$$",
            "\\[ \\textbf{ANSWER:}\\ 42 \\]",
            "<answer>ANSWER: 42</answer>",
            "ANSWER: <answer>42</answer>",
            "ANSWER: <42>",
            "ANSWER: 42<|im_end|>",
            "Six sevens. ANSWER: 42",
            "**That is all. ANSWER: 42**",
            "That gives ANSWER: 42",
            "The final answer is: 42",
            "FINAL_ANSWER: 42",
            "**Final Answer:** ANSWER: 42",
            "{\"answer\": 42}",
        ],
    );
}

#[test]
fn a_quoted_format_is_not_an_answer() {
    all_are(
        Correct,
        &key("integer", "42"),
        &[
            "ANSWER: 42\n\n(I ended with \"ANSWER: <answer>\" as asked.)",
            "ANSWER: 42\nANSWER: <answer>",
            "ANSWER: [your answer]\nANSWER: 42",
            "ANSWER: 42\nI put ANSWER: on the last line.",
            "ANSWER: 42\nA reply like `ANSWER: 7` would be too low.",
            "ANSWER: 42\nTo check the answer: 42 / 6 = 7.",
            "**Answer:** Multiply 6 by 7.\n\nANSWER: 42",
            "### Answer:\nWe multiply.\nANSWER: 42",
        ],
    );
    let replies = [
        "42",
        "The answer is 42.",
        "ANSWER:",
        "ANSWER: <answer>",
        "ANSWER: ...",
        "ANSWER: I do not know",
    ];
    all_are(Unanswered, &key("integer", "42"), &replies);
}

#[test]
fn thinking_is_not_an_answer() {
    all_are(
        Unanswered,
        &key("integer", "42"),
        &[
            "<THINKING>ANSWER: 42</THINKING>",
            "[THINK]ANSWER: 42[/THINK]No idea.",
            "◁think▷ANSWER: 42◁/think▷",
            "ANSWER: 42\n</think>\nI give up.",
            "<think>a</think>\n<think>\nANSWER: 42",
            "<|channel|>analysis<|message|>ANSWER: 42<|end|><|channel|>final<|message|>Sorry.",
        ],
    );
    all_are(
        Correct,
        &key("integer", "42"),
        &[
            "<think>ANSWER: 41</think>ANSWER: 42",
            "ANSWER: 42\n<think>or ANSWER: 41</think>",
            "No <think> tag is needed.\nANSWER: 42",
            "ANSWER: 42\nI used no `</think>` tag.",
            "<think>a</think>\nANSWER: 42\n</think>",
        ],
    );
}

#[test]
fn a_correction_stands_and_a_hedge_does_not() {
    all_are(
        Correct,
        &key("integer", "42"),
        &[
            "ANSWER: 41\nOr rather:\nANSWER: 42",
            "ANSWER: 41. Wait, no. ANSWER: 42",
            "ANSWER: 41\nOops, I meant ANSWER: 42",
            "ANSWER: 41\nIf I add again I see my mistake.\nANSWER: 42",
            "ANSWER: 41\nThe last step adds one more.\nANSWER: 42",
            "ANSWER: 41\nFINAL ANSWER: 42",
            "ANSWER: 41\nThat was off by one. Final answer: 42",
            "ANSWER: 42\nor\nANSWER: **42**",
            "ANSWER: 42\nAlternatively, add seven sixes.",
        ],
    );
    let hedges = [
        "ANSWER: 41\nANSWER: 42",
        "ANSWER: 41 or ANSWER: 42",
        "ANSWER: 41, or\nANSWER: 42",
        "ANSWER: 41\n\n**OR**\n\nANSWER: 42",
        "ANSWER: 41\nOr, if I am wrong:\nANSWER: 42",
        "ANSWER: 41\nAlternatively, ANSWER: 42",
        "ANSWER: 41\nAlternative answer: 42",
        "If it rounds down:\nANSWER: 41\nIf it rounds up:\nANSWER: 42",
        "ANSWER: 41\n(or possibly 42)",
        "ANSWER: 41 (42 if it rounds up)",
        "ANSWER: 41 (42)",
        "ANSWER: 41/42",
        "ANSWER: 41, 42",
        "ANSWER: 41-42",
        "ANSWER: x = 41 or x = 42",
        "ANSWER: \\boxed{41} or \\boxed{42}",
    ];
    all_are(Wrong, &key("integer", "41"), &hedges);
    all_are(Wrong, &key("integer", "42"), &hedges);
}

#[test]
fn an_integer_is_read_in_any_usual_notation() {
    let check = |outcome, expected, values: &[&str]| {
        values.iter().for_each(|value| {
            all_are(outcome, &key("integer", expected), &[&format!("ANSWER: {value}")])
        });
    };
    check(
        Correct,
        "1234567",
        &[
            "1 234 567",
            "1_234_567",
            "1'234'567",
            "1.234.567",
            "12,34,567",
            "+1234567",
            "01234567",
            "1234567.00",
            "\\(1\\,234\\,567\\)",
            "$1,\\!234,\\!567$",
            "**1,234,567**.",
            "$1,234,567",
            "1234567 apples",
            "The total is **1234567**.",
            "x = 1234567",
            "1234560 + 7 = 1234567",
            "1234567 (after step 3)",
            "1234567 (1,234,567)",
            "1234567. Hope that helps!",
            "1234567, since 7 is added last",
            "_1234567_",
            "\u{200b}1234567",
        ],
    );
    check(Correct, "-5", &["–5", "- 5", "$-5$", "\\boxed{-5}", "negative 5", "(-5)", "**−5**"]);
    check(Correct, "0", &["-0", "0.0"]);
    check(
        Wrong,
        "5",
        &[
            "-5",
            ".5",
            "5e3",
            "5k",
            "5 million",
            "not 5",
            "about 5",
            "> 5",
            "±5",
            "5²",
            "\\sqrt{5}",
            "5 or so",
        ],
    );
    check(Wrong, "1234", &["12,34", "12 34", "1.234", "12*34", "12**34"]);
}

#[test]
fn a_string_may_hold_what_elsewhere_is_dressing() {
    for (expected, value) in [
        ("a_b", "$\\texttt{a\\_b}$"),
        ("a_b", "**`a_b`**."),
        ("a_b", "a_b (after the swap)"),
        ("a_b", "`a_b` — the reversed text"),
        ("a-b", "a\u{2011}b"),
        ("etc.", "**etc.**"),
        ("\"hi\"", "`\"hi\"`"),
        ("it's", "“it’s”"),
        ("to be or not", "to be or not"),
        ("Ratio: 3 (roughly so)", "Ratio: 3 (roughly so)"),
        ("東京", "「東京」。"),
        ("<value>", "<value>"),
        ("", "\"\""),
    ] {
        all_are(Correct, &key("string", expected), &[&format!("ANSWER: {value}")]);
    }
    all_are(
        Correct,
        &key("string", "x_y"),
        &["_ANSWER: x_y_", "ANSWER: x_y\n\nFinal answer: the text is **x_y**."],
    );
    all_are(
        Wrong,
        &key("string", "ab"),
        &[
            "ANSWER: _ab_",
            "ANSWER: a b",
            "ANSWER: ab (ba)",
            "ANSWER: ab (could be ba)",
            "ANSWER: `ab` or `ba`",
            "ANSWER: ab / ba",
            "ANSWER: ab\nor ba",
            "ANSWER: ab...",
        ],
    );
}

#[test]
fn a_list_is_read_in_any_usual_layout() {
    let names = key("list", "Ana, Ben, Cy");
    all_are(
        Correct,
        &names,
        &[
            "ANSWER: Ana; Ben; Cy",
            "ANSWER: Ana → Ben → Cy",
            "ANSWER: Ana->Ben->Cy",
            "ANSWER: Ana > Ben > Cy",
            "ANSWER: Ana Ben Cy",
            "ANSWER: Ana, Ben and Cy",
            "ANSWER: Ana, then Ben, then Cy",
            "ANSWER: ana, BEN, cy",
            "ANSWER: 1. Ana, 2. Ben, 3. Cy",
            "ANSWER: 1) Ana 2) Ben 3) Cy",
            "ANSWER: Seat 1: Ana, Seat 2: Ben, Seat 3: Cy",
            "ANSWER:\n1. **Ana**\n2. **Ben**\n3. **Cy**\n\nDone.",
            "ANSWER:\n- Ana\n- Ben\n- Cy",
            "ANSWER:\nAna\nBen\nCy\n\nThanks",
            "ANSWER: Ana, Ben,\nCy",
            "ANSWER: [\n  \"Ana\",\n  \"Ben\",\n  \"Cy\"\n]",
            "ANSWER: ('Ana', 'Ben', 'Cy')",
            "ANSWER: **Ana, Ben, Cy** (left to right)",
            "ANSWER: Ana (seat 1), Ben (seat 2), Cy (seat 3)",
            "ANSWER: `Ana`, `Ben`, `Cy`",
            "ANSWER: _Ana_, _Ben_, _Cy_",
            "ANSWER: $\\boxed{\\text{Ana},\\ \\text{Ben},\\ \\text{Cy}}$",
            "ANSWER: \\boxed{\\text{Ana, Ben, Cy}}",
            "ANSWER: Ana, Ben, Cy. That fits every clue.",
        ],
    );
    all_are(
        Wrong,
        &names,
        &[
            "ANSWER: Ana, Ben, Cy, Di",
            "ANSWER: Ana, Ben or Cy",
            "ANSWER: Ana, Ben/Cy, Cy/Ben",
            "ANSWER: 2. Ana, 1. Ben, 3. Cy",
            "ANSWER: Ana, Ben, Cy (or Ben, Ana, Cy)",
            "ANSWER: Ana, Ben, Cy\nor Ben, Ana, Cy",
        ],
    );
    let list = |items: &[&str]| Key::List(items.iter().map(|item| item.to_string()).collect());
    all_are(
        Correct,
        &list(&["Chad", "Trinidad and Tobago"]),
        &["ANSWER: Chad, Trinidad and Tobago"],
    );
    all_are(Correct, &list(&["-1", "2.5"]), &["ANSWER: [-1, 2.5]"]);
    all_are(Correct, &list(&[]), &["ANSWER: []"]);
    all_are(Wrong, &list(&["a", "A"]), &["ANSWER: A, a"]);
    all_are(Wrong, &list(&["New York"]), &["ANSWER: New, York"]);
}
