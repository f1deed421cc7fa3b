//! Where in a reply the answer is.

use exam_format::Outcome::{Correct, Unanswered, Wrong};

use super::asking;

#[test]
fn an_answer_is_found_in_every_usual_form() {
    asking("", "integer", "42")
        .replies(
            Correct,
            &[
                "42",
                "**42**.",
                r"$\boxed{42}$",
                "So it is:\n\\[\n\\boxed{42}\n\\]",
                r"First \boxed{40}, and adding two gives \boxed{42}.",
                "\\boxed{42}\n\\boxed{42}",
                "<|begin_of_box|>42<|end_of_box|>",
                "6 × 7\n<answer>\n42\n</answer>",
                "I use <answer></answer> tags.\n<answer>42</answer>",
                "Six sevens. #### 42",
                "#### 1. Multiply\n6 × 7\n#### 42\n\nDone.",
                "The answer is 42. It took 3 steps.",
                "**Окончательный ответ:** 42",
                "最终答案是：42",
                "Réponse finale : 42",
                "La respuesta es: 42",
                "정답: 42",
                "उत्तर: 42",
                "{\"reasoning\": \"6 * 7\",\n \"answer\": \"42\"}",
                "Each box holds 6 eggs. So there are 42 eggs.",
                "6 * 7 = 42\n\n42 eggs are left.",
                "42\n\nThis took 3 steps.",
                "### Final Answer\nWith 6 rows of 7 we get\n\\boxed{42}",
                "Answer: Let us see.\n6 rows of 7.\nThe answer is 42.",
                "Answer: She has 6 rows.\nEach holds 7.\nThe answer is 42.",
                "Answer: We take 6 rows of 7.\nThat is a product.\nSo she has 42 eggs.",
                r"Step one gives \boxed{6}. The answer is 42.",
                "Final answer: ### Answer: 42",
                "ANSWER: 42\n\nTo check, 42 + 8 = \\boxed{50}.",
                "ANSWER: 41\n\nWait, I slipped. The answer is 42.",
            ],
        )
        .replies(
            Unanswered,
            &[
                "",
                "<think>42</think>",
                "I cannot tell whether it is 42.",
                "I don't think the answer is 42.",
                "If the answer is 42, then the rows are full.",
                "Is it 42?",
                "41\n42",
                "41\nor\n42",
                "- 41\n- 42",
                "#### 42. Adding up\nThat is hard.",
                "It might be 42.",
                "ANSWER: <answer>",
            ],
        );
}

#[test]
fn a_hedge_or_a_denial_never_scores() {
    let hedges = [
        r"\boxed{41} or \boxed{42}",
        r"$\boxed{41}$, $\boxed{42}$",
        "\\boxed{41}\n\\boxed{42}",
        r"It is \boxed{41} or 42.",
        r"It is 41 or \boxed{42}.",
        r"It is \boxed{41} if it rounds down. Otherwise it is \boxed{42}.",
        "ANSWER: 41\n\\boxed{42}",
        "<answer>41</answer> or <answer>42</answer>",
        "<answer>41</answer><answer>42</answer>",
        "#### 41\n#### 42",
        "Ответ: 41 или 42",
        "The answer is 41 or 42.",
        "The answer is 41. Or maybe the answer is 42.",
        "ANSWER: 41\nHmm, maybe the answer is 42.",
    ];
    asking("", "integer", "41").replies(Wrong, &hedges);
    asking("", "integer", "42").replies(Wrong, &hedges);
    asking("", "integer", "42").replies(
        Wrong,
        &[
            r"It is not \boxed{42}.",
            r"It is at least \boxed{42}.",
            r"x + \boxed{42}",
            "ANSWER: It can't be 42",
            "Ответ: не 42",
            "\\boxed{42}\n\nNo, that's wrong.",
        ],
    );
}

#[test]
fn a_question_of_the_models_own_is_passed_over() {
    asking("", "integer", "42").replies(Correct, &["ANSWER: 42\n\nQ: What is 5 × 6?\nANSWER: 30", "Answer: 42\n\n**Problem 2:** Multiply 5 by 6.\nAnswer: 30", "The answer is 42.\n\nQuestion: What is 5 × 6?\nThe answer is 30.", "ANSWER: 42\n\nHow many legs do five beetles have?\nANSWER: 30", "Question: What is 6 × 7?\nANSWER: 42\nQuestion: What is 5 × 6?\nANSWER: 30", "\\boxed{42}\nHuman: And 5 × 6?\n\\boxed{30}", "Question 1: How many rows?\nAnswer: 6\nQuestion 2: How many in each?\nAnswer: 7\nSo in all\nANSWER: 42", "ANSWER: 41\nProblem: I forgot the carry.\nANSWER: 42", "ANSWER: 41\nBut did I count the last one too?\nI did not.\nANSWER: 42"]);
}

#[test]
fn strings_and_lists_need_no_label() {
    asking("", "string", "k3_x")
        .replies(
            Correct,
            &[
                "k3_x",
                r"\boxed{\text{k3\_x}}",
                "<answer>k3_x</answer>",
                "The final row reads `k3_x`.",
                r#"The answer is "k3_x"."#,
            ],
        )
        .replies(
            Unanswered,
            &["I cannot solve this.", "That takes more steps than there is room for."],
        );
    asking("", "list", "3, -1, 2")
        .replies(
            Correct,
            &[
                "3, -1, 2",
                "ANSWER: +3, −1, +2",
                "ANSWER: 3 -1 2",
                r"\boxed{[3, -1, 2]}",
                "<answer>\n3\n-1\n2\n</answer>",
            ],
        )
        .replies(Wrong, &["ANSWER: 3, 1, 2", r"\boxed{3, -1, 2} or \boxed{2, -1, 3}"]);
    asking("", "list", "f(1), _g, New York")
        .values(Correct, &["f(1), _g, New York"])
        .values(Wrong, &["f(2), _g, New York"]);
}

#[test]
fn code_needs_no_fence() {
    asking("", "javascript", "sum").replies(Correct, &["const sum = xs => xs.reduce((a, b) => a + b, 0)\n\nThis adds them up.", "Here it is:\n\nfunction add(a, b) {\nreturn a + b;\n}\nAnd then:\nfunction sum(xs) {\n  return xs.reduce(add, 0);\n}\nIt's linear (one pass).", "Use `function sum(xs) { return xs.reduce((a, b) => a + b, 0); }`", "function sum(xs) {\n  return xs.reduce((a, b) => a + b, 0);\n}\n```\nCall it so:\n```js\nsum([1]);\n```"]).replies(Wrong, &["function sum(xs) { return 0; }", "function total(xs) { return 0; }"]).replies(Unanswered, &["let me think about the function sum."]);
}

#[test]
fn a_box_inside_a_larger_formula_is_no_answer() {
    let parts = [
        r"\frac{\boxed{18}}{5}",
        r"\frac{5}{\boxed{18}}",
        r"2^{\boxed{18}}",
        r"\sqrt{\boxed{18}}",
        r"2 \times \boxed{18}",
        r"\boxed{18}^{3}",
    ];
    let wholes = [r"\textbf{\boxed{18}}", r"\color{red}{\boxed{18}}", r"\boxed{18}^\circ"];
    asking("", "integer", "18").replies(Wrong, &parts).replies(Correct, &wholes);
}

#[test]
fn a_number_in_a_reason_or_in_unfinished_working_is_no_answer() {
    asking("", "integer", "18")
        .values(Wrong, &["impossible, since 18 is even", "Unknown (18 is a guess)"])
        .values(Correct, &["eighteen (18)", "18, since it is even", "Because of this, 18"])
        .replies(
            Unanswered,
            &[
                "She has 18 eggs left. Now we need to multiply by the price.",
                "There is not enough information. She has 18 eggs.",
            ],
        );
}

#[test]
fn an_answer_may_be_a_member_or_follow_a_lead_in() {
    let object = r#"{"reasoning":"9*2","answer": 18, "confidence": 0.9}"#;
    asking("", "integer", "18").replies(Correct, &[object, &format!("```json\n{object}\n```")]);
    asking("", "json", r#"{"a": 1}"#)
        .replies(Correct, &[r#"Here is the JSON: {"a":1}"#])
        .replies(Unanswered, &[r#"It is not this: {"a":1}"#]);
    asking("", "javascript", "sum")
        .replies(Correct, &["Use `function sum(xs) { return xs.reduce((a, b) => a + b, 0); }`."]);
}
