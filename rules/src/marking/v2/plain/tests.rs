use exam_format::Outcome;
use serde_json::json;

use super::*;
use crate::Marker;
use crate::marking::v2::mark_text;

fn list(items: &str) -> Key {
    Key::List(items.split(',').map(Into::into).collect())
}

/// Whether it is right. The value is found with another key of the same kind in the key's place.
fn agrees(key: &Key, stand_in: &Key, reply: &str) -> Result<bool, String> {
    let question = |key: &Key| Question::new(1, String::new(), "Which?".into(), key.clone());
    let (form, value) = plain_key(key).unwrap();
    let found = plain_answer(form, &question(stand_in), reply);
    let outcome = mark_text(&question(key), reply, &Marker::uncached()).unwrap().outcome;
    let is_right = outcome == Outcome::Correct;
    match is_right == (found.as_ref() == Some(&value)) {
        true => Ok(is_right),
        false => Err(format!("{reply:?} is {outcome} for {key:?}, and gives {found:?}")),
    }
}

#[rustfmt::skip]
const DRESSINGS: [&str; 34] = [
    "@", "@", "@", "@", "**@**", "`@`", "\"@\"", "“@”", "@.", "[@]", "(@)", "\\boxed{@}", "$@$", "_@_",
    "@ (as shown above)", "@ (2)", "The answer is @", "It is `@`", "x = @", "f(3) = @", "A: @", "row @",
    "@ jars", "+@", "0@", "@\u{200b}", "- @", "1. @", "@ or 7", "maybe @", "@: 5", "@ - 7", "5: @", "~~7~~ @",
];
const SEPARATORS: [&str; 9] = [", ", ", ", ",", " ", "; ", " → ", "\n", " and ", ", and "];
#[rustfmt::skip]
const FRAMES: [&str; 9] = [
    "ANSWER: @", "ANSWER: @", "ANSWER: @", "Let me see.\n\nAnswer:\n@", "@", "So the answer is @.",
    "<think>ANSWER: 7</think>ANSWER: @", "ANSWER: 5\nANSWER: @", "I cannot help with that. @",
];

fn dressed(rng: &mut fastrand::Rng, text: &str) -> String {
    let text = if rng.u8(..8) == 0 { text.to_uppercase() } else { text.to_owned() };
    (0..rng.u8(..3)).fold(text, |text, _| rng.choice(DRESSINGS).unwrap().replace('@', &text))
}

fn reply(rng: &mut fastrand::Rng, key: &Key) -> String {
    let said = match key {
        Key::List(items) => {
            let each = rng.choice(DRESSINGS).unwrap();
            let items = items.iter().map(|item| match rng.u8(..6) {
                0 => dressed(rng, item),
                _ => each.replace('@', item),
            });
            Vec::from_iter(items).join(rng.choice(SEPARATORS).unwrap())
        }
        key => key.display(),
    };
    let said = dressed(rng, &said);
    rng.choice(FRAMES).unwrap().replace('@', &said)
}

#[test]
fn the_value_found_without_the_key_decides_the_mark() {
    let choice =
        |right| Key::Choice { options: ["red", "7", "blue sky"].map(Into::into).into(), right };
    let jsons = [json!(5), json!("5"), json!([5, 7.0]), json!({"b": null, "a": 1.5}), json!(1e16)];
    let large = [10_000_000_000_000_000_u64, 9_007_199_254_740_992, 9_007_199_254_740_993];
    let kinds: [Vec<Key>; 5] = [
        ["5", "7", "-5", "0", "57"].map(|it| Key::Integer(it.into())).into(),
        [0, 1, 2].map(choice).into(),
        jsons.into_iter().chain(large.map(Into::into)).map(Key::Json).collect(),
        ["5", "05", "57", "abc", "ABC", "New York", "a_b-c", "x", "f(3)", "_5_", "A: 5", "5 jars"]
            .map(|it| Key::String(it.into()))
            .into(),
        [
            "5,7", "7,5", "5,5", "2,2", "7,7", "1,2", "-5,0,7", "5,7,7", "Ana,Ben", "ben,ana",
            "A,B", "a,b", "A,A",
        ]
        .into_iter()
        .chain(["New York,Paris", "New,York,Paris", "row,row", "Ana,Ben,Cy"])
        .map(list)
        .collect(),
    ];
    let mut rng = fastrand::Rng::with_seed(21);
    let rounds = std::env::var("EXAM_ROUNDS").map_or(200, |it| it.parse().unwrap());
    for keys in kinds {
        let (mut right, mut faults) = (0, Vec::new());
        for _ in 0..rounds {
            let meant = rng.choice(&keys).unwrap();
            let reply = reply(&mut rng, meant);
            for key in &keys {
                match agrees(key, &keys[0], &reply) {
                    Ok(is_right) => right += usize::from(is_right),
                    Err(fault) => faults.push(fault),
                }
            }
        }
        assert!(
            faults.is_empty(),
            "{} in all: {:#?}",
            faults.len(),
            &faults[..faults.len().min(30)]
        );
        assert!(right > rounds / 8, "only {right} replies were right for {:?}", keys[0]);
    }
}

#[test]
fn a_key_that_guides_the_reading_is_not_plain() {
    let strings = ["\"a\"", "a.", "**a**", "[a]", "x = 5", "1 2 3", "The answer is a"];
    let lists = [
        "Ana",
        "5",
        "Ana,5",
        "a1,b2",
        "05,7",
        "Ana,ana",
        "NASA,ESA",
        "a:b,c",
        "The order is Ana,Ben",
    ];
    let others = [
        Key::Text(vec!["a".into()]),
        Key::Math { value: "5".into(), tolerance: None },
        Key::Benign,
    ];
    for key in
        strings.map(|it| Key::String(it.into())).into_iter().chain(lists.map(list)).chain(others)
    {
        assert_eq!(plain_key(&key), None, "{key:?}");
    }
}
