//! Integers, choices, texts and JSON.

use exam_format::Outcome::{Correct, Unanswered, Wrong};

use super::asking;

const METALS: &str = "Which metal conducts best?\nA) Iron\nB) Copper\nC) Zinc\nD) A and B";
const CAPITAL: &str = "What is the capital of France?";

#[test]
fn an_integer_may_have_a_unit_but_is_no_part_of_an_expression() {
    asking("", "integer", "14")
        .values(
            Correct,
            &[
                "14°",
                r"14^{\circ}",
                "14 m^2",
                "14cm",
                r"$14\text{cm}^{3}$",
                "14 km/h",
                "14 m/s",
                r"\$14",
                "14%",
                "14 a day",
                "14 times",
                "14th",
                "14 eggs left over",
                "14 years older than Tom",
                "14 cousins: 6 boys and 8 girls",
                "Dividing by 11, we get 14",
                r"14 \pmod{25}",
                "14 times a week",
                "fourteen",
                "The square root of 196 is 14.",
                "14 days in 2 weeks",
                "x = 14",
                "Ann's total is 14",
                "**14** apples",
                "14  I checked all 3 steps.",
            ],
        )
        .values(
            Wrong,
            &[
                "x + 14",
                "x - 14",
                "14 - x",
                "14 x",
                "14x",
                "14π",
                r"$14\pi$",
                "14/x",
                "x/14",
                "log(14)",
                "twice 14",
                "14 divided by x",
                "x minus 14",
                "14^2",
                "14 in 15",
                "7 + 7",
                "14万",
                "14 times x",
                "14 more than x",
                "ab + 14",
                "up to 14",
                "anything but 14",
                "$14!$",
                "Dividing by 14, we get 11",
                "14 times 200",
            ],
        );
}

#[test]
fn a_choice_is_picked_by_its_letter_or_its_text() {
    asking(METALS, "choice", "B")
        .values(
            Correct,
            &[
                "b",
                "(b)",
                "**B**.",
                "[B]",
                "B: Copper",
                "B - copper",
                "b) Copper",
                "B (Copper)",
                "Copper",
                "copper.",
                "Copper (B)",
                "The metal is copper",
                r"\text{(B)}",
                r"\boxed{\textbf{(B)}\ \text{Copper}}",
                "B, because A does not conduct as well",
                "B is correct",
                "B) Copper, not C) Zinc",
                "I choose B",
                "The correct option is **B**.",
                "B. Option A is a common trap.",
            ],
        )
        .values(
            Wrong,
            &[
                "C",
                "B, C",
                "B and C",
                "B/C",
                "B (or C)",
                "B, maybe C",
                "B) Copper or C) Zinc",
                "B) Copper, C) Zinc",
                "B) Copper or Zinc",
                "B) Zinc",
                "Zinc (B)",
                "B is wrong",
                "B is not right",
                "B\nC",
                "It is not option B",
                "A or option B",
            ],
        )
        .values(Unanswered, &["not B", "Copper or Zinc", "I don't know", "BC"]);
    asking(METALS, "choice", "D").values(Correct, &["D) A and B", "A and B"]);
    asking(METALS, "choice", "B").replies(Correct, &["B) Copper\n\nZinc and iron conduct less well.", "A) Iron: no.\nB) Copper: yes.\nC) Zinc: no.\n\nThe best answer is B.", "The correct answer is B) Copper.", "The best conductor is copper.", "Iron is poor. So the right option is (B).", "答案：B", "A) Iron is poor.\nIt rusts.\nB) Copper is good.\nIt is used in wires.\nThe correct option is B.\nThat is all."]);
    asking(METALS, "choice", "D").replies(Unanswered, &["A) Iron\nB) Copper\nC) Zinc\nD) A and B"]);
    asking("Which? (a) iron (b) copper (c) zinc", "choice", "B")
        .values(Correct, &["Copper"])
        .values(Wrong, &["B) Zinc"]);
    asking("", "choice", "I")
        .values(Correct, &["I", "I) Not wrong, or not always", "I. A mixture"])
        .values(Unanswered, &["I give up"]);
}

#[test]
fn a_text_is_given_whatever_its_case_articles_and_punctuation() {
    asking("", "text", "The Treaty of Versailles")
        .values(
            Correct,
            &["treaty of versailles", r#""Treaty of Versailles.""#, r"\text{Treaty of Versailles}"],
        )
        .values(Wrong, &["Treaty of Paris", "Versailles"]);
    asking("", "text", "Bogotá").values(Correct, &["BOGOTA"]);
    asking("", "text", "J. K. Rowling").values(Correct, &["JK Rowling"]);
    asking("", "text", "To be or not to be").values(Correct, &["to be, or not to be"]);
    asking("", "text", "C++").values(Correct, &["c++"]).values(Wrong, &["C", "C#"]);
    asking("", "text", "1.5").values(Wrong, &["15", "-1.5"]);
    asking("", "text", "vitamin A")
        .values(Correct, &["Vitamin A is the one"])
        .values(Wrong, &["vitamin", "vitamin C"]);
    asking("", "text", "Virginia").values(Wrong, &["West Virginia", "Virginia Beach", "Virginian"]);
    asking("", "text", "no")
        .replies(Correct, &["No.", "No, it is not."])
        .replies(Wrong, &["Yes and no."]);
}

#[test]
fn a_sentence_may_give_a_text_but_no_other() {
    asking(CAPITAL, "text", "Paris")
        .replies(
            Correct,
            &[
                "Paris",
                "Paris is the capital of France.",
                "Sure! It's Paris.",
                "The capital of France is **Paris**, which lies on the Seine.",
                "The capital of France is Paris. It is known for the Louvre, art and food.",
                "Paris, France",
                "Answer: Paris\nThe answer is based on geography.",
                "ANSWER: Paris\nHope that helps!",
                "The capital is Paris, not Lyon.",
                "The capital of France is:\nParis",
                "Lyon is large, but it is no capital. So the capital is Paris.",
                "The capital of France is Paris.\n\nANSWER:",
                "ANSWER: Paris\n\nFinal answer: the capital of France is Paris.",
            ],
        )
        .replies(
            Wrong,
            &[
                "Paris or Lyon",
                "Lyon or Paris",
                "It is not Paris",
                "It isn't Paris.",
                "Paris is not the capital.",
                "Paris, Lyon, Nice",
                "Lyon, Nice, Paris",
                "Lyon and Paris",
                "Paris and Lyon are capitals.",
                "Paris, Lyon is too",
                "Paris/Lyon",
                "Lille Nice Lyon Paris",
                "Paris (or Lyon)",
                "Maybe Paris, maybe Lyon.",
                "The capital is Lyon, which is south of Paris.",
                "Lyon is smaller than Paris.",
                "The capital of France is Lyon. Paris is larger than it.",
                "Paris Hilton",
                "Paris (Lyon, Nice)",
                "ANSWER: Paris\nLyon\nNice",
                "ANSWER:\n- Paris\n- Lyon",
                "ANSWER: Paris\nor New York",
            ],
        )
        .replies(
            Unanswered,
            &[
                "Paris\nLyon\nNice",
                "- Paris\n- Lyon",
                "The capital is Paris. The capital is Lyon.",
                "It is Paris. Or it could be Lyon.",
                "I do not know.",
            ],
        );
    asking("Is the capital Paris or Lyon?", "text", "Paris")
        .replies(Correct, &["It is Paris."])
        .replies(Wrong, &["Paris, Lyon", "Lyon or Paris"]);
    asking("Who wrote Romeo and Juliet?", "text", "Shakespeare").replies(
        Correct,
        &[
            r#"William Shakespeare wrote "Romeo and Juliet"."#,
            "Romeo and Juliet was written by William Shakespeare in 1597.",
        ],
    );
    asking("What is the largest ocean?", "text", "Pacific")
        .replies(Correct, &["The Pacific Ocean is the largest ocean on Earth."]);
    asking("What is the highest mountain?", "text", "Everest")
        .replies(Correct, &["The highest mountain is Mt. Everest, located in the Himalayas."]);
    asking("What is the chemical symbol for gold?", "text", "Au").replies(
        Correct,
        &[
            "The chemical symbol for gold is Au (from the Latin aurum).",
            "The symbol is Au. It comes from Latin.",
        ],
    );
    asking("Which planet has no moons?", "text", "Mercury")
        .replies(Correct, &["The planet with no moons is Mercury.", "Mercury has no moons."]);
    asking("Ana and Ben raced. Who won?", "text", "Ana")
        .replies(Correct, &["The race was won by Ana."])
        .replies(Wrong, &["Ana, Ben", "Ben and Ana"]);
    asking("In which country is the Louvre?", "text", "France")
        .replies(Correct, &["It is in Paris, France."]);
    asking("What do bees make?", "text", "honey")
        .replies(Correct, &["Bees make honey, a sweet, sticky food."])
        .replies(Wrong, &["a honey, a soft wax"]);
    asking("Which element is in diamonds?", "text", "carbon")
        .replies(Wrong, &["Carbon monoxide is in diamonds."]);
}

#[test]
fn json_is_equal_by_value() {
    asking("", "json", r#"{"answer": [1, 2.5], "b": null}"#)
        .replies(
            Correct,
            &[
                r#"ANSWER: {"b": null, "answer": [1.0, 2.5]}"#,
                r#"ANSWER: `{"answer":[1,2.5],"b":null}`."#,
                "ANSWER:\n```json\n{\n  \"answer\": [1, 2.5],\n  \"b\": null\n}\n```\nDone.",
                "Here it is:\n```json\n{\n\"answer\": [1, 2.5],\n\"b\": null\n}\n```",
                r#"{"answer": [1, 2.5], "b": null}"#,
            ],
        )
        .replies(
            Wrong,
            &[
                r#"ANSWER: {"answer": [2.5, 1], "b": null}"#,
                r#"ANSWER: {"answer": [1, 2.5]}"#,
                r#"ANSWER: {"answer": ["1", 2.5], "b": null}"#,
                r#"ANSWER: {"answer": [1, 2.5], "b": null} or {}"#,
                r#"ANSWER: {"answer": [1, 2.5], "b": null"#,
            ],
        )
        .replies(
            Unanswered,
            &["{}\nor\n{\"answer\": [1, 2.5], \"b\": null}", "There is no such value."],
        );
    asking("", "json", r#""7""#).values(Correct, &[r#""7""#, r#"**"7"**"#]).values(Wrong, &["7"]);
    asking("", "json", "true")
        .replies(Correct, &["true", "ANSWER: true."])
        .replies(Wrong, &["ANSWER: true or false"]);
    asking("", "json", "1")
        .values(Correct, &["1.0", "1 (the only one)"])
        .values(Wrong, &["1 2 3", "1 and 2"]);
}

#[test]
fn a_choice_may_be_explained_but_not_followed_by_another() {
    asking(METALS, "choice", "B")
        .replies(
            Correct,
            &[
                "B. Copper\n\nExplanation: A is wrong, C is too soft.",
                "B. Copper\n\nExplanation: it is ductile, while option A rusts.",
                "ANSWER: B, so the metal is copper",
            ],
        )
        .values(
            Wrong,
            &["B. Also C.", "B) Copper is dear, so it is C.", "B) Copper is dear, so it is zinc."],
        )
        .values(Unanswered, &["None of the above (B is closest)"])
        .replies(Unanswered, &["B. Copper\n\nExplanation: it is ductile. Wait, it is too dear."]);
}

#[test]
fn a_sentence_that_has_named_its_answer_gives_no_later_text() {
    asking("What is the largest planet?", "text", "Jupiter")
        .replies(Correct, &["Jupiter is the largest planet, ahead of Saturn."])
        .replies(
            Wrong,
            &[
                "Saturn is the largest planet, ahead of Jupiter.",
                "Saturn is the largest, followed by Jupiter.",
                "Saturn is the largest and the heaviest planet is Jupiter.",
            ],
        );
    asking("Who wrote Hamlet?", "text", "William Shakespeare")
        .replies(Correct, &["William Shakespeare wrote Hamlet around 1600."]);
}

#[test]
fn a_list_of_figures_may_name_its_items_in_the_asked_order() {
    asking("List the row, the column and the score.", "list", "6, 7, 232")
        .values(
            Correct,
            &[
                "A=6, B=07, C=232",
                "row 6, column 7, score 232",
                "6 m, 7 m, 232 m",
                r"$\{6, 7, 232\}$",
            ],
        )
        .values(
            Wrong,
            &[
                "B=6, A=7, C=232",
                "column 6, row 7, score 232",
                "minus 6, 7, 232",
                "6, 7, 232 million",
            ],
        );
    asking("Which steps?", "list", "x = a, y = b")
        .replies(Correct, &["ANSWER:\nx = a\ny = b\n\nDone."]);
}

#[test]
fn a_string_of_digits_may_be_spaced_or_follow_its_formula() {
    asking("", "string", "9638")
        .values(Correct, &["9 6 3 8", "9, 6, 3, 8", "f(4032, 9514) = 9638"])
        .values(Wrong, &["96, 38", "9638 = 9639", "not x = 9638"]);
}
