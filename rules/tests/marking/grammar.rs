//! Seeded replies, built from labels, asides, tags and the other things that the marker looks for.

use std::sync::LazyLock;

use fastrand::Rng;
use serde_json::Value;

/// Each `%x` stands for one of the alternatives of the rule `x`, which `¦` divides.
const RULES: [(char, &str); 19] = [
    ('R', "%L %V¦%P\n%L %V%E¦%L %V\n%P\n%L %V¦%L %V %L %V¦%T%R%T%R¦%R\n%P¦%L\n%V\n%V¦%L %V %A: %V"),
    ('L', "ANSWER:¦ANSWER:¦%Q%W%A:¦ANSWER %A:¦**%Q%W:**¦%M%Q%W%M:¦%Q%W is:¦## %Q%W\n¦%W：¦%M%W:"),
    ('W', "ANSWER¦Answer¦answer"),
    ('Q', "¦¦Final ¦The final ¦my corrected ¦or ¦So the ¦the wrong ¦2. ¦End with the line "),
    ('A', "¦(final)¦(left to right)¦(%L %V)¦(or rather, see below)¦(or %V)¦(%P)¦(seat 2)¦ %A"),
    ('V', "%N¦%N¦%S¦%I¦%M%V%M¦\\boxed{%V}¦%V %A¦%V or %V¦<answer>¦The row reads %V¦x = %V¦%V%E"),
    ('N', "42¦42¦41¦-42¦4,200¦42.0¦042¦４２¦42 apples¦about 42¦4{,}2"),
    ('S', "a_b¦a_b¦A_b¦a\\_b¦é→日¦[a_b]"),
    ('I', "Ana%JBen%JCy¦Ana, Ben, Cy¦ana%JBEN%Jcy¦1. Ana%J2. Ben%J3. Cy¦[Ana %A, Cy]¦- Ana\n- Ben"),
    ('J', ", ¦, ¦\n¦; ¦ → ¦ ¦ and ¦,\n"),
    ('M', "**¦*¦`¦$¦\"¦_¦~~¦```¦\\(¦\\)¦{¦}¦“¦<b>¦> ¦\\"),
    ('E', ".¦!¦\n¦\r\n¦<|im_end|>¦ ✅¦。¦ ¦:¦\u{200b}¦, ¦\nor %V"),
    (
        'P',
        "or¦Wait, I slipped.¦Otherwise:¦No, that's wrong.¦Wait, the answer is %V¦Case 2:¦It is:¦\
         This doesn't fit clue 4.¦Let me check.¦For comparison:¦Correction:¦If it rounds up,¦¦%P %P",
    ),
    (
        'T',
        "<think>¦</think>¦<THINKING>¦</thinking>¦[think]¦[/think]¦◁think▷¦◁/think▷¦\"<think>\"¦\
         <|channel|>analysis<|message|>¦<|channel|>final<|message|>¦analysis¦assistantfinal¦\n%T",
    ),
    (
        'U',
        "%R¦%L %X¦%X¦%P\n\\boxed{%X}%E¦<answer>%X</answer>¦#### %X¦Ответ: %X¦答案是：%X¦%U\n%U¦\
         The answer is %X. %P¦So it is %X.¦%U\nQuestion: %P\n%U¦%U\nHow many of them are there?\n%U",
    ),
    (
        'X',
        "%V¦%Y¦%Y¦B¦(B) %X¦A) a\nB) b¦Option %X¦Paris¦The capital is %X¦%X, %X¦%X or %X¦not %X¦\
         {\"a\": [%N, \"%S\"]}¦[%X]¦%M%X%M¦%X%E",
    ),
    (
        'Y',
        "3/8¦%N¦\\frac{%Y}{%Y}¦%Y^%Y¦9^{999}¦\\sqrt[%Y]{%Y}¦(%Y, %Y]¦%Y \\pm %Y¦x = %Y¦%Y < x¦-%Y¦\
         \\sin %Y¦0.\\overline{3}¦%Y \\text{ cm}^2¦%Y \\cup %Y¦\\begin{pmatrix} %Y & 0 \\\\ %Y \\end{pmatrix}",
    ),
    (
        'C',
        "```js\n%F\n```¦%P\n%C\n%P\n%C¦~~~\n%F\n%F\n~~~¦> ```ts\n> %F¦````js %F````¦%T%C¦\
         ```\n%F\n%F\n```¦```js\nconst sum = (xs) => xs.reduce(add, 0);\n%F\n```\n%P\n%C",
    ),
    (
        'F',
        "function sum(xs) { return xs.reduce((a, b) => a + b, 0); }¦const add = (a, b) => a + b;¦\
         export const sum = (xs) => xs.reduce(add, 0);¦function add(a, b) { return a - b; }¦\
         function sum(xs) { ... }¦// Wrong¦let s = `${1}`, r = /[/]/;¦/* ¦exports.sum = () => z;",
    ),
];

/// The invented replies that the other tests mark, as (kind, expected, reply).
pub static LABELLED: LazyLock<Vec<[String; 3]>> = LazyLock::new(|| {
    let files = [
        include_str!("replies.jsonl"),
        include_str!("more-replies.jsonl"),
        include_str!("trial-replies.jsonl"),
        include_str!("usual-replies.jsonl"),
    ];
    let row = |line| {
        let row: Value = serde_json::from_str(line).unwrap();
        ["kind", "expected", "reply"].map(|name| row[name].as_str().unwrap().to_owned())
    };
    files.iter().flat_map(|file| file.lines()).map(row).collect()
});

/// The kinds of answer, each with the key that the grammar's values aim at.
pub const KEYS: [[&str; 2]; 4] =
    [["integer", "42"], ["string", "a_b"], ["list", "Ana, Ben, Cy"], ["javascript", "sum"]];

/// The same for the kinds that came with `marking/2`.
pub const LATER_KEYS: [[&str; 2]; 4] =
    [["choice", "B"], ["math", "3/8"], ["text", "Paris"], ["json", r#"{"a": [42, "a_b"]}"#]];

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

/// Below the given depth each rule takes its first alternative, so that the text ends.
pub fn expand(rng: &mut Rng, pattern: &str, depth: u8) -> String {
    let mut pieces = pattern.split('%');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let (_, rule) = RULES.iter().find(|(name, _)| piece.starts_with(*name)).unwrap();
        let all: Vec<_> = rule.split('¦').collect();
        let chosen = if depth == 0 { all[0] } else { pick(rng, &all) };
        text += &expand(rng, chosen, depth.saturating_sub(1));
        text += &piece[1..];
    }
    text
}

pub fn fragment(rng: &mut Rng) -> String {
    let (name, _) = pick(rng, &RULES);
    expand(rng, &format!("%{name}"), 2)
}

/// Cuts a few characters out of the text, or puts a fragment in.
pub fn damage(rng: &mut Rng, text: &mut String) {
    let from = text.floor_char_boundary(rng.usize(..=text.len()));
    let to = text.floor_char_boundary(from + pick(rng, &[0, 0, 1, 3, 10]));
    text.replace_range(from..to, &if rng.bool() { fragment(rng) } else { String::new() });
}

/// A kind, its key and a reply.
pub fn reply(rng: &mut Rng) -> [String; 3] {
    // Code is a hundred times as costly to mark.
    let [kind, expected] = if rng.u8(..16) == 0 { KEYS[3] } else { pick(rng, &KEYS[..3]) };
    let mut case = [kind.to_owned(), expected.to_owned(), String::new()];
    match rng.u8(..8) {
        0 => case = pick(rng, &LABELLED),
        1 => case[2] = (0..rng.u8(..10)).map(|_| fragment(rng)).collect(),
        _ => case[2] = expand(rng, if kind == "javascript" { "%C" } else { "%R" }, 5),
    }
    for _ in 0..pick(rng, &[0, 0, 1, 3]) {
        damage(rng, &mut case[2]);
    }
    case
}

/// The same, with the kinds and the forms that only `marking/2` knows.
pub fn later_reply(rng: &mut Rng) -> [String; 3] {
    let [kind, expected, mut text] = reply(rng);
    if kind == "javascript" {
        return [kind, expected, if rng.bool() { text.replace("```", "") } else { text }];
    }
    if rng.u8(..4) > 0 {
        text = expand(rng, "%U", 5);
        damage(rng, &mut text);
    }
    let [kind, expected] = pick(rng, &[&KEYS[..3], &LATER_KEYS].concat());
    [kind.to_owned(), expected.to_owned(), text]
}
