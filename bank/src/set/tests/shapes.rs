//! The shapes in which benchmarks are published, with rows of our own.

use exam_format::Key;

/// Each row as `text | kind | answer`, or the refusal. A file that starts with a bracket is JSON.
fn reading(file: &str, flags: &str) -> String {
    let name = if file.starts_with(['{', '[']) { "a.jsonl" } else { "a.csv" };
    let shown = |row: &crate::set::SetRow| {
        let answer = match &row.key {
            Key::Choice { options, right } => {
                format!("{} of {}", Key::letter((*right).into()), options.join("/"))
            }
            Key::Text(accepted) => accepted.join("/"),
            Key::Math { value, tolerance: Some(tolerance) } => {
                format!("{value} within {tolerance}")
            }
            key => key.display(),
        };
        format!("{} | {} | {answer}", row.text.replace('\n', "~"), row.key.kind())
    };
    super::read(name, file, flags)
        .map_or_else(|fault| fault, |set| Vec::from_iter(set.rows.iter().map(shown)).join(" && "))
}

#[test]
fn options_are_found_in_every_shape() {
    for file in [
        r#"{"question": "Q", "choices": ["x", "y", "z"], "answer": "C"}"#,
        r#"{"question": "Q", "choices": ["x", "y", "z"], "answer": "z"}"#,
        r#"{"question": "Q", "choices": ["x", "y", "z"], "answer": 3}"#,
        r#"{"question": "Q", "options": ["x", "y", "z"], "answer": "C) z", "answer_index": 2}"#,
        r#"{"question": "Q", "options": {"C": "z", "A": "x", "B": "y"}, "answer": "z", "answer_idx": "C"}"#,
        r#"{"question": "Q", "options": ["A)x", "B)y", "C)z"], "rationale": "So.", "correct": "C"}"#,
        r#"{"question": "Q", "choices": {"text": ["x", "y", "z"], "label": ["A", "B", "C"]}, "answerKey": "C"}"#,
        r#"{"question_stem": "Q", "choices": {"text": ["x", "y", "z"], "label": ["1", "2", "3"]}, "answerKey": "3"}"#,
        r#"{"question": {"stem": "Q", "choices": [{"text": "x", "label": "A"}, {"text": "y", "label": "B"}, {"text": "z", "label": "C"}]}, "answerKey": "C"}"#,
        r#"{"sentence": "Q", "option1": "x", "option2": "y", "option3": "z", "answer": "3"}"#,
        r#"{"Problem": "Q", "options": "a ) x , b ) y , c ) z", "correct": "c"}"#,
        "question,A,B,C,D,answer\nQ,x,y,z,,c",
        "question,choice0,choice1,choice2,answer\nQ,x,y,z,2",
        "question;opa;opb;opc;cop\nQ;x;y;z;3",
        "input,target,choices\nQ,C,\"x,y,z\"",
        "question,choices,answer\nQ,\"['x', 'y', 'z']\",(C)",
        "question,choices,answer\nQ,['x' 'y' 'z'],C",
        "question,choices,answerKey\nQ,\"{'text': array(['x', 'y', 'z'],\n dtype=object), 'label': array(['A', 'B', 'C'], dtype=object)}\",C",
        "Q,x,y,z,C",
    ] {
        assert_eq!(reading(file, ""), "Q | choice | C of x/y/z", "{file}");
    }
}

#[test]
fn an_index_is_read_only_where_the_file_or_the_user_says_where_it_starts() {
    let file = |keys: &[u8]| {
        let row = |key| {
            format!(
                r#"{{"ctx": "Q{key}", "ctx_a": "Q", "endings": ["x", "y", "z"], "label": "{key}"}}"#
            )
        };
        String::from_iter(keys.iter().map(row))
    };
    let letters = |keys, flags| {
        let unnumbered = |text: String, key| text.replace(&format!("Q{key} | choice | "), "");
        (0..4).fold(reading(&file(keys), flags), unnumbered).replace(" of x/y/z", "")
    };
    assert_eq!(letters(&[1, 0], ""), "B && A");
    assert_eq!(letters(&[1, 3], ""), "A && C");
    assert!(letters(&[1, 2], "").ends_with("say --column index0=label or --column index1=label"));
    assert_eq!(letters(&[1, 2], "index0=label"), "B && C");
    assert_eq!(letters(&[1, 2], "index1=label"), "A && B");
    assert!(
        letters(&[0, 1, 3], "").contains("\"3\" names none of the 3 options as an index from 0")
    );

    let numbers = r#"{"question": "Q", "choices": [2, 0, 5], "answer": 0}"#;
    assert!(reading(numbers, "").contains("could be an option's text or an index from 0"));
    assert_eq!(reading(numbers, "option=answer"), "Q | choice | B of 2/0/5");
}

#[test]
fn the_whole_question_is_asked() {
    for (file, expected) in [
        (
            r#"{"Body": "Ann has 3.", "Question": "How many?", "Answer": 3.0}"#,
            "Ann has 3. How many? | integer | 3",
        ),
        (r#"{"question": "is it", "passage": "P", "answer": false}"#, "P~~is it | text | false/no"),
        (
            r#"{"instruction": "Add.", "input": "1, 2", "output": "3"} {"instruction": "Say 4.", "input": "", "output": "4"}"#,
            "Add.~~1, 2 | integer | 3 && Say 4. | integer | 4",
        ),
        (
            r#"{"context": "C", "question": "Q", "answers": {"text": ["a b", "b", "a b"], "answer_start": [0, 2, 0]}}"#,
            "C~~Q | text | a b/b",
        ),
        (
            r#"{"Version": 1, "Data": [{"Question": "Q", "Answer": {"Aliases": ["NYC", "!"], "Value": "New York"}}]}"#,
            "Q | text | New York/NYC",
        ),
        (
            r#"{"task_prefix": "Do.", "examples": [{"input": "Q\n(A) x\n(B) y", "target": "(B)"}]}"#,
            "Do.~~Q~(A) x~(B) y | choice | B of ",
        ),
        (
            r#"{"input": [{"role": "system", "content": "S"}, {"role": "user", "content": "Q"}], "ideal": ["1/2/2003", "01/02/2003"]}"#,
            "S~~Q | text | 1/2/2003/01/02/2003",
        ),
        (
            r#"{"messages": [{"role": "user", "content": "P"}, {"role": "assistant", "content": "p"}, {"role": "user", "content": [{"type": "text", "text": "Q"}]}, {"role": "assistant", "content": "Rome"}]}"#,
            "User: P~~Assistant: p~~User: Q | text | Rome",
        ),
        (
            r#"{"problem": "Q", "question": "Q", "solution": "So $\\boxed{\\frac{1}{2}}$."}"#,
            r"Q | math | \frac{1}{2}",
        ),
        (
            r#"{"question": "Q", "options": ["x", "y"], "label": "B", "answer": null}"#,
            "Q | choice | B of x/y",
        ),
        (r#"{"question": "Q", "answer": null, "answer_number": 18}"#, "Q | integer | 18"),
        (
            r#"{"question": "Q", "mc1_targets": {"choices": ["x", "y"], "labels": [0, 1]}}"#,
            "Q | choice | A of y/x",
        ),
        (
            r#"{"examples": [{"input": "Q", "target_scores": {"x": 0, "y": 1.0}}]}"#,
            "Q | choice | A of y/x",
        ),
        (r#"{"narrative": "N", "question": "Q", "answer": "x"}"#, "N~~Q | text | x"),
        (
            r#"{"problem": "Q", "solution": "So \\boxed{1}. Then $\\boxed{2}$ and $\\boxed{3}$."}"#,
            "Q | math | 2, 3",
        ),
        ("序号,问题,答案\n1,Q,北京", "Q | text | 北京"),
        ("id,question,answer,score\n1,Q,x,0.5\n2,,,0", "Q | text | x"),
        ("question,options,answer\nQ,\"a) 1,300, b) x, y\",b", "Q | choice | B of 1,300/x, y"),
        (r#"{"prompt": "Q", "kind": "json", "answer": null}"#, "Q | json | null"),
        ("prompt,a,b,answer\nQ,3,4,7", "Q | integer | 7"),
        ("question,answer,tolerance\nQ,3,0.5", "Q | math | 3 within 0.5"),
        (r#"{"prompt": "Give JSON.", "answer": {"a": [1]}}"#, r#"Give JSON. | json | {"a":[1]}"#),
    ] {
        assert_eq!(reading(file, ""), expected);
    }
}

#[test]
fn a_kind_is_inferred_from_the_answer_and_its_neighbours() {
    let among = |others: &str, answer: &str| {
        let rows = [("Q", answer), ("R", others), ("S", others)]
            .map(|it| serde_json::json!({"question": it.0, "answer": it.1}).to_string());
        reading(&rows.concat(), "").split(" && ").next().unwrap().replace("Q | ", "")
    };
    for (answer, among_numbers, among_words) in [
        ("025", "integer | 25", "text | 025"),
        ("27.0", "integer | 27", "integer | 27"),
        ("-3", "integer | -3", "integer | -3"),
        ("1,000", "integer | 1000", "integer | 1000"),
        ("9 (apples)", "integer | 9", "text | 9 (apples)"),
        ("2 + 2 = 4\n#### 1,018", "integer | 1018", "integer | 1018"),
        ("2.50", "math | 2.50", "math | 2.50"),
        ("1.5E-03", "math | 1.5e-03", "math | 1.5e-03"),
        ("p - q", "math | p - q", "text | p - q"),
        (r"$\sqrt{2}$", r"math | \sqrt{2}", r"math | \sqrt{2}"),
        ("2/2/2022", "text | 2/2/2022", "text | 2/2/2022"),
        ("Mrs. Hilt", "text | Mrs. Hilt", "text | Mrs. Hilt"),
        ("C++", "string | C++", "string | C++"),
        ("] )", "string | ] )", "string | ] )"),
    ] {
        assert_eq!([among("12", answer), among("Rome", answer)], [among_numbers, among_words]);
    }
    assert_eq!([among(r"\pi", "i"), among(r"\pi", "52_8")], ["math | i", "math | 52_8"]);
    for doubtful in ["3,5", "0,125", "1.234,5", "1 234,5", "(12)", "12-", "NaN", "１２"] {
        assert!(among("12", doubtful).ends_with("or say --kind string"), "{doubtful}");
    }
    assert_eq!(
        reading("prompt,answer\nWrite it in upper case.,AB", ""),
        "Write it in upper case. | string | AB"
    );
}

#[test]
fn the_user_overrules_kinds_and_columns() {
    for (file, flags, expected) in [
        ("question,answer\nQ,025", "string", "Q | string | 025"),
        ("question,kind,answer\nQ,history,B", "choice", "Q | choice | B of "),
        (r#"{"question": "Q", "answer": [7, 11]}"#, "list", "Q | list | 7, 11"),
        (
            r#"{"question": "Q", "answer": "7"} {"question": "R", "answer": true}"#,
            "json",
            r#"Q | json | "7" && R | json | true"#,
        ),
        ("a,b,c\nP,Q,x", "prompt=a prompt=b answer=c", "P~~Q | text | x"),
        ("7,Q,x,y,z,B", "prompt=2 choices=3-5 answer=6", "Q | choice | B of x/y/z"),
        ("context,question,answer\nC,Q,x", "ignore=context", "Q | text | x"),
        (
            r#"{"train": [{"input": "P", "target": "x"}], "test": [{"input": "Q", "target": "y"}]}"#,
            "rows=test",
            "Q | text | y",
        ),
    ] {
        assert_eq!(reading(file, flags), expected);
    }
}

#[test]
fn what_could_be_misread_is_refused_with_the_way_out() {
    for (file, expected) in [
        (
            r#"{"question": "Q", "picks": ["x", "y"], "answer": "B"}"#,
            "may be in picks: say --column choices=NAME",
        ),
        ("question,alt1,alt2,answer\nQ,x,y,1", "may be in alt1, alt2"),
        (r#"{"question": "Q", "passage": "P", "label": 1}"#, "keys of classes"),
        (r#"{"question": "List them.", "answer": ["a", "b"]}"#, "say --kind list"),
        (r#"{"question": "Q", "answer": {"spans": ["a"]}}"#, "--column answer=NAME.MEMBER"),
        (r#"{"question": "Q", "answers": {"text": [], "answer_start": []}}"#, "there is no answer"),
        (r#"{"question": "Q", "choices": ["x", "y"], "answer": ["A", "B"]}"#, "several answers"),
        (
            r#"{"question": "Q", "choices": ["x", "y"], "kind": "text", "answer": "x"}"#,
            "would leave out",
        ),
        (
            r#"{"prompt": "def f():", "entry_point": "f", "test": "assert"}"#,
            "The columns are: prompt, entry_point, test",
        ),
        (r#"{"instruction": "Q", "output": "One.\nTwo."}"#, "needs a judge"),
        (
            r#"{"input": [{"role": "user", "content": [{"type": "image_url"}]}], "target": "x"}"#,
            "more than text",
        ),
        (r#"{"train": [{"input": "P"}], "test": [{"input": "Q"}]}"#, "--column rows=NAME"),
        ("question;answer\nQ;1.000", "could be a decimal or thousands"),
        ("question;answer\nQ;3,142", "could be a decimal or thousands"),
        ("question,answer\nQ,5 (million)", "may change its value"),
        ("question,answer\nQ,3 (or 4)", "may change its value"),
        ("question,answer\nQ,x\nR,\"['a', 'b']\"", "line 3: the answer ['a', 'b'] may list"),
        (
            "question,answer,key\nQ,,x",
            "--column answer=NAME. The columns are: question, answer, key",
        ),
        (r#"{"input": "Q", "target_scores": {"x": 1, "y": 1}}"#, "exactly one option"),
        ("question,label,output\nQ,x,y", "either of label, output"),
        ("question,A,B,C,answer\nQ,x,,z,A", "line 2: option B is empty"),
        ("question,choices,answer\nQ,\"1,000, 2,000\",A", "write them as a JSON array"),
        ("question,choices,answer\nQ,\"x,y\",A\nR,\"x,y,z\",A", "line 3: it is not clear"),
        ("question,choices,answer\nQ,\"x,y\",A\nR,\"x;y,z\",A", "line 3: it is not clear"),
        (
            "question,A,B,answer\nQ,x,y,A\nR,,,B",
            "line 3: the answer is a letter, and the row has no",
        ),
        ("Frage?;Wert\nQ;x", "The columns are: Frage?, Wert"),
        (
            "7,Q,x,y,z,C",
            "with numbers from 1 if there is no header. The columns are: 7, Q, x, y, z, C",
        ),
    ] {
        let fault = reading(file, "");
        assert!(fault.contains(expected), "{file}: {fault}");
    }
}
