mod saved;
mod shapes;

use exam_format::Key;

use super::{Reading, SetFile, SetRow, read_file, spread};

/// `flags` are kinds, `ROLE=NAME` and `shuffle`, with spaces between them.
fn read(name: &str, content: impl AsRef<[u8]>, flags: &str) -> Result<SetFile, String> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join(name);
    std::fs::write(&path, content).unwrap();
    let words = || flags.split_whitespace();
    let reading = Reading {
        kind: words().find_map(|word| word.parse().ok()),
        columns: words().filter_map(|word| word.parse().ok()).collect(),
        shuffle: words().any(|word| word == "shuffle").then_some(true),
    };
    read_file(&path, &reading, |_| true)
}

#[test]
fn fewer_rows_come_from_all_over_the_file_and_are_always_the_same() {
    let rows =
        Vec::from_iter((0..1000).map(|at| SetRow::new(at.to_string(), Key::Json(at.into()))));
    let places = |count| {
        Vec::from_iter(spread(rows.len(), count).map(|at| rows[at].text.parse::<usize>().unwrap()))
    };
    assert_eq!(places(1000), Vec::from_iter(0..1000));
    assert_eq!(places(4), [159, 496, 643, 987]);
    let hundred = places(100);
    assert!(hundred.iter().enumerate().all(|(stretch, place)| place / 10 == stretch));
    assert!((35..65).contains(&hundred.iter().filter(|&place| place % 2 == 0).count()));
}

#[test]
fn shuffled_options_follow_the_seed_and_keep_their_key() {
    let file = "Question,Correct Answer,Incorrect Answer 1,Incorrect Answer 2\nQ,right,x,y\n";
    let row = read("a.csv", file, "").unwrap().rows.remove(0);
    let mut counts = [0; 3];
    for seed in 0..=u8::MAX {
        let Key::Choice { options, right } = row.draw(&[seed; 32]).key else { panic!() };
        assert_eq!(options[usize::from(right)], "right");
        counts[usize::from(right)] += 1;
    }
    assert!(counts.iter().all(|count| (60..110).contains(count)), "{counts:?}");
}

#[test]
fn options_that_depend_on_their_order_are_not_shuffled() {
    let file =
        "question,A,B,C,answer\nQ,x,y,z,A\nR,x,y,None of the above,A\nS,x,y,Both A and B,A\n";
    let shuffled = |flags| {
        Vec::from_iter(read("a.csv", file, flags).unwrap().rows.iter().map(|row| row.shuffle))
    };
    assert_eq!(shuffled(""), [false; 3]);
    assert_eq!(shuffled("shuffle"), [true, false, false]);
}

#[test]
fn tags_are_kept_and_what_is_left_out_is_named() {
    let file = r#"{"question": "Why?", "answer": "025", "idx": 7, "subject": "law", "meta": {"area": "tort"},
        "scenario": "A long tale of two firms.", "explanation": "It is so for a reason.", "image": "a.png"}"#;
    let SetFile { rows, summary, .. } = read("a.json", file, "").unwrap();
    assert_eq!(
        (rows[0].tags.id.as_deref(), rows[0].tags.group.as_deref()),
        (Some("7"), Some("law"))
    );
    assert_eq!(
        summary.lines,
        [
            "prompt from question; answer from answer; id from idx; group from subject",
            "kinds: 1 integer (inferred; --kind overrules)",
            "line 1: \"025\" is read as 25, and others likewise",
            "ignored, and no model sees them: meta, scenario, explanation, image"
        ]
    );
    assert_eq!(summary.first, ["first question: Why?", "its answer: 25"]);
    let dropped = Vec::from_iter(summary.warnings.iter().map(|it| it.split(',').next().unwrap()));
    assert_eq!(dropped, ["no model sees image", "no model sees scenario"]);

    let set = read("a.json", file, "context=scenario ignore=image group=meta.area").unwrap();
    assert_eq!(set.rows[0].text, "A long tale of two firms.\n\nWhy?");
    assert_eq!((set.rows[0].tags.group.as_deref(), set.summary.warnings.len()), (Some("tort"), 0));
}

#[test]
fn one_question_with_two_answers_stops_the_reading_unless_it_is_a_rare_slip() {
    let file = "question,word,answer\nTranslate.,cat,chat\nTranslate.,dog,chien\n";
    let fault = |flags| read("a.csv", file, flags).unwrap_err();
    assert!(fault("").starts_with("line 3: it repeats the question of line 2"));
    assert!(fault("").ends_with("say --column context=word"));
    assert!(fault("ignore=word").contains("mend one of them"));
    assert_eq!(read("a.csv", file, "context=word").unwrap().rows[1].text, "dog\n\nTranslate.");

    let others = String::from_iter((0..100).map(|at| format!("Q{at},,x\n")));
    let set = read("a.csv", format!("{file}{others}"), "ignore=word").unwrap();
    assert!(set.summary.warnings[0].contains("no model can get both right"));
}

#[test]
fn what_may_be_misread_is_warned_of() {
    for (file, warning) in [
        ("question,claim,answer\nTrue?,A man eats.,no", "no model sees claim"),
        ("question,alt_a,alt_b,answer\nQ,Paris,Rome,Rome", "no model sees alt_a, alt_b"),
        ("question,answer\nQ,NYC|New York", "a reply must give all of"),
    ] {
        let warnings = read("a.csv", file, "").unwrap().summary.warnings;
        assert!(warnings.concat().starts_with(warning), "{file}: {warnings:?}");
    }
}
