//! The same rows, as editors and spreadsheets save them or damage them.

use exam_format::{Case, Key};
use exam_generators::set;
use serde_json::json;

use crate::set::SetRow;

fn read(name: &str, content: impl AsRef<[u8]>) -> Result<Vec<(String, Key)>, String> {
    let rows = super::read(name, content, "")?.rows;
    Ok(rows.into_iter().map(|row| (row.text, row.key)).collect())
}

const CSV: &str = r#"prompt,kind,answer,function,cases
"Two lines,
one ""é""",,007,,
Big?,integer,-123456789012345678901234567890,,
Order?,list,"a, 02",,
Add.,javascript,,add,"[{""args"":[1,2.5],""returns"":null}]"
"#;

const JSONL: &str = r#"{"prompt": "Two lines,\none \"é\"", "answer": "007"}
{"question": "Big?", "kind": "integer", "target": -123456789012345678901234567890, "id": 2}
{"input": "Order?", "kind": "list", "answer": ["a", "02"], "cases": null}
{"prompt": "Add.", "kind": "javascript", "function": "add", "cases": [{"args": [1, 2.5], "returns": null}]}
"#;

fn clean() -> Vec<(String, Key)> {
    let cases = vec![Case { args: vec![json!(1), json!(2.5)], returns: json!(null) }];
    vec![
        ("Two lines,\none \"é\"".into(), Key::String("007".into())),
        ("Big?".into(), Key::Integer("-123456789012345678901234567890".into())),
        ("Order?".into(), Key::List(vec!["a".into(), "02".into()])),
        ("Add.".into(), Key::Javascript { function: "add".into(), cases }),
    ]
}

#[test]
fn the_stored_forms_are_pinned() {
    use exam_generators::draw::Draw;
    let rows = Vec::from_iter(clean().into_iter().map(|(text, key)| SetRow::new(text, key)));
    let first = r#"["Two lines,\none \"é\"",{"kind":"string","answer":"007"}]
["Big?",{"kind":"integer","answer":"-123456789012345678901234567890"}]
["Order?",{"kind":"list","answer":["a","02"]}]
["Add.",{"kind":"javascript","answer":{"function":"add","cases":[{"args":[1,2.5],"returns":null}]}}]
"#;
    assert_eq!((Draw::oldest().sets.read)(first.as_bytes()), Ok(rows));

    let second = r#"{"text":"A","key":{"kind":"choice","answer":{"options":["x","y"],"right":1}},"shuffle":true,"tags":{"id":"7","group":"g"}}
{"text":"B","key":{"kind":"math","answer":{"value":"1/3","tolerance":0.01}}}
{"text":"C","key":{"kind":"text","answer":["a","b"]}}
{"text":"D","key":{"kind":"json","answer":null}}
"#;
    let rows = (Draw::newest().sets.read)(second.as_bytes()).unwrap();
    assert_eq!(set::write(&rows), second.as_bytes());
}

#[test]
fn files_as_people_save_them_give_the_clean_rows() {
    let delimited = |delimiter| {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(vec![]);
        for record in
            csv::ReaderBuilder::new().has_headers(false).from_reader(CSV.as_bytes()).records()
        {
            writer.write_record(&record.unwrap()).unwrap();
        }
        String::from_utf8(writer.into_inner().unwrap()).unwrap()
    };
    let tables = [
        CSV.to_owned(),
        delimited(b'\t'),
        CSV.replace("007", "=\"007\""),
        CSV.replace("\nBig", "\n\u{feff}Question,Kind,Target,function,cases\nBig"),
        format!("sep=;\nOur questions, 2026;;\n;;\n{}", delimited(b';')),
        CSV.replace("prompt,kind,answer", " Question , KIND,Target\u{a0}")
            .replace("integer", " Integer"),
        CSV.replace("\nBig", "\n\n,,,,\n  \nprompt,kind,answer,function,cases\nBig")
            .replace(",,\nOrder", "\nOrder"),
    ];
    let lines = [
        JSONL.to_owned(),
        JSONL.replace("\"id\": 2", "\"choices\": []"),
        JSONL.replace("}\n", "}\n\n  ").replace("\"prompt\"", "\n\"Prompt \""),
        format!("[{}]", JSONL.trim().replace("}\n", "},\n")),
    ];
    for (name, texts) in [("a.CSV", &tables[..]), ("a.jsonl", &lines)] {
        for text in texts {
            let windows = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
            let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
            for bytes in
                [text.as_bytes(), text.replace('\n', "\r").as_bytes(), windows.as_bytes(), &utf16]
            {
                assert_eq!(read(name, bytes), Ok(clean()), "{text}");
            }
        }
    }
}

#[test]
fn a_number_where_text_was_expected_keeps_its_digits() {
    let rows = read("a.jsonl", r#"{"prompt": 12, "kind": "string", "answer": 1.50}"#);
    assert_eq!(rows, Ok(vec![("12".into(), Key::String("1.50".into()))]));
}

#[test]
fn joined_json_lines_may_each_have_a_byte_order_mark() {
    let file = format!("\u{feff}{JSONL}");
    assert_eq!(read("a.jsonl", file.repeat(2)), Ok([clean(), clean()].concat()));
}

#[test]
fn cases_are_refused_where_digits_would_be_lost() {
    let case = |args: &str, returns: &str| {
        let cases = format!(r#"[{{"args": [{args}], "returns": {returns}}}]"#);
        read(
            "a.jsonl",
            format!(r#"{{"prompt":"a","kind":"javascript","function":"f","cases":{cases}}}"#),
        )
    };
    let long = "123456789012345678901234567891";
    assert!(case("9007199254740992, 1e300, 1e-7", "18446744073709551615").is_ok());
    assert!(case(&format!(r#""\\", "\",{long},""#), "null").is_ok());
    for (args, returns) in [("[-9007199254740993]", "1"), ("1", &format!(r#"{{"a": {long}}}"#))] {
        assert!(case(args, returns).unwrap_err().contains("would be rounded"));
    }
}

#[test]
fn round_numbers_and_tight_lists_are_not_taken_for_damage() {
    for (kind, answer, expected) in [
        ("integer", "2432902008176640000", "2432902008176640000"),
        ("integer", "1000000000000000000000000", "1000000000000000000000000"),
        ("integer", "123_456_789_012_345_000_000", "123456789012345000000"),
        ("list", "1,200,300", "1, 200, 300"),
    ] {
        let rows = read("a.csv", format!("prompt;kind;answer\nq;{kind};{answer}")).unwrap();
        assert_eq!(rows[0].1.display(), expected);
    }
}

#[test]
fn a_no_break_space_in_an_answer_is_a_space() {
    let rows = read("a.csv", "prompt,answer\nWhere?,New\u{a0}York");
    assert_eq!(rows, Ok(vec![("Where?".into(), Key::Text(vec!["New York".into()]))]));
}

#[test]
fn an_integer_is_read_only_where_it_can_mean_one_number() {
    let integer = |text| {
        read("a.csv", format!("prompt;kind;answer\nq;integer;{text}"))
            .map(|rows| rows[0].1.display())
    };
    for text in [
        "1234567",
        "+01234567",
        "1,234,567",
        "1.234.567",
        "1\u{202f}234\u{202f}567",
        "1234567.0",
        "1234567,00",
        "1,234,567.00",
    ] {
        assert_eq!(integer(text).as_deref(), Ok("1234567"), "{text}");
    }
    assert_eq!(integer("\u{2212}5").as_deref(), Ok("-5"));
    assert_eq!(integer("-0").as_deref(), Ok("0"));
    for (text, cause) in [
        ("1,000", "separator"),
        ("1.5", "not an integer"),
        ("1,23E+29", "rounded"),
        ("-", "not an integer"),
        ("12 34", "not an integer"),
    ] {
        assert!(integer(text).unwrap_err().contains(cause), "{text}");
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let faults = [
        (
            "a.csv",
            "Title\r\n\r\nprompt,answer\r\n\"a\r\nb\",1\r\n\r\nc,\r\n",
            "line 7: there is no answer",
        ),
        ("a.csv", "prompt,answer\na, b or c?,1\n", "line 2: there are 3 cells"),
        ("a.csv", "prompt,answer,\na, b or c?,1\n", "line 2: there are 3 cells"),
        ("a.csv", "prompt,answer\n\"a,1\nb,2\n", "line 2: a quote is opened and never closed"),
        ("a.csv", "prompt,answer\n\"a,1\n\"b\",2\n", "line 2: text follows a closing quote"),
        (
            "a.csv",
            "prompt,answer\na,1.23457E+29\n",
            "line 2: the answer \"1.23457E+29\" has been rounded",
        ),
        (
            "a.csv",
            "prompt,answer\na,#NAME?\n",
            "line 2: the answer \"#NAME?\" is a spreadsheet's error",
        ),
        ("a.csv", "prompt,input,answer\na,b,c\n", "line 2: the prompt is given twice"),
        ("a.csv", "prompt,kind,answer\na,float,1\n", "line 2: the kind \"float\" is not"),
        ("a.jsonl", r#"{"prompt": "a", "answer": 1, "answer": 2}"#, "answer is given twice"),
        ("a.csv", "prompt,answer\na,1\nanswer,prompt\n2,b\n", "line 3: this is a second header"),
        ("a.csv", "prompt,answer\na,123456789012345000000000000000\n", "past the fifteenth"),
        ("a.csv", "prompt,kind,answer\na,list,x; y\n", "line 2: the list \"x; y\" has semicolons"),
        ("a.csv", "prompt;kind;answer\na;list;1,000, 2,000\n", "thousands separators"),
        ("a.csv", "a,1\n", "line 1: there is no header row"),
        ("a.csv", "prompt,answer\n", "there are no questions"),
        ("a.jsonl", "\n{\"prompt\": \"a\", \"answer\": [1, 2]}", "line 2: the answer is an array"),
        (
            "a.jsonl",
            r#"{"prompt": "a", "kind": "string", "answer": 12.0}"#,
            "line 1: the answer is the number 12.0",
        ),
        (
            "a.jsonl",
            r#"{"input": "a", "choices": ["x"], "target": "A"}"#,
            "line 1: there must be 2 to 26 options",
        ),
        (
            "a.jsonl",
            "{\"prompt\": \"a\", \"answer\": 1, \"answer\": 2}",
            "line 1: the answer is given twice",
        ),
        (
            "a.jsonl",
            "{\"prompt\": \"a\", \"answer\": \"b\\nc\"}",
            "line 1: the answer must be one line",
        ),
        ("a.jsonl", "{\"prompt\": \"a\", \"answer\": 1}\n{\"prompt\": 'b'}", "at line 2"),
        (
            "a.jsonl",
            r#"{"prompt":"a","kind":"javascript","function":"f","cases":[{"args":[]}]}"#,
            "returns",
        ),
        ("a.xlsx", "PK", "not an .xlsx workbook"),
        ("a.parquet", "PAR1", "not Parquet"),
        ("a.ods", "PK", "save another spreadsheet as"),
    ];
    for (name, content, expected) in faults {
        let fault = read(name, content).unwrap_err();
        assert!(fault.contains(expected), "{fault}");
    }
    assert!(
        read("a.csv", b"prompt,answer\ncaf\xe9,1\n")
            .unwrap_err()
            .starts_with("line 2: this is not UTF-8")
    );
}
