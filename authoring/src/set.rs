//! What an author should know about a set before any model is asked it.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use exam_bank::set::{Reading, SetFile, SetRow, read_file};
use exam_format::text::{excerpt, printable};
use exam_format::{Key, Outcome, Question};
use exam_rules::{Marker, Rules};
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct SetReport {
    pub questions: usize,
    /// How the file was read, and its first row.
    pub reading: Vec<String>,
    /// These would stop a sitting or mark it wrongly.
    pub problems: Vec<String>,
    pub warnings: Vec<String>,
}

pub fn check_set(path: &Path, reading: &Reading) -> SetReport {
    let SetFile { rows, summary, .. } = match read_file(path, reading, can_be_marked_right) {
        Ok(set) => set,
        Err(fault) => return SetReport { problems: vec![fault], ..SetReport::default() },
    };
    let (mut problems, mut warnings) = (Vec::new(), summary.warnings);
    let first_string = |is_doubtful: fn(&str) -> bool| {
        let at = rows
            .iter()
            .position(|row| matches!(&row.key, Key::String(text) if is_doubtful(text)))?;
        Some(format!(
            "the answer to question {} is {}",
            at + 1,
            excerpt(&rows[at].key.display(), 60)
        ))
    };
    warnings.extend(first_string(is_long_number).map(|first| {
        first + ", as a string, so a reply with thousands separators is wrong: set the kind to integer"
    }));
    warnings.extend(first_string(|text| matches!(text, "TRUE" | "FALSE")).map(|first| {
        first + ", as spreadsheets write it, and letter case counts: ask for capitals in the prompt"
    }));
    let mut firsts = HashMap::new();
    for (id, SetRow { text, key, .. }) in (1..).zip(&rows) {
        let (options, right) = match key {
            Key::Choice { options, right } => (&options[..], options.get(usize::from(*right))),
            _ => (&[][..], None),
        };
        let (first, its_key) = *firsts.entry((text, options)).or_insert((id, key));
        if its_key != key {
            problems.push(format!("question {id} repeats question {first} with another answer"));
        } else if first != id {
            warnings.push(format!("question {id} repeats question {first}"));
        }
        if options.iter().filter(|option| Some(*option) == right).count() > 1 {
            warnings.push(format!("question {id} has its right option twice, and only one counts"));
        }
    }
    let reading = [summary.lines, summary.first].concat();
    SetReport { questions: rows.len(), reading, problems, warnings }
}

/// Some text, such as a label of its own, does not survive being extracted from a reply.
pub(crate) fn can_be_marked_right(key: &Key) -> bool {
    is_plain(key) || passes(key)
}

/// Whether it has nothing that marking looks for. Marking every key would take longer than reading
/// the file does.
fn is_plain(key: &Key) -> bool {
    let (text, marks) = match key {
        Key::Integer(_) | Key::Javascript { .. } | Key::Choice { .. } => return true,
        Key::Text(accepted) => (&accepted[0], " -/'"),
        Key::String(text) => (text, " "),
        Key::Math { value, .. } => (value, " +-/.,^\\{}()[]"),
        _ => return false,
    };
    let lower = text.to_ascii_lowercase();
    text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '\\')
        && text.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '}')
        && text.matches('{').count() == text.matches('}').count()
        && !["answer", "box", "text", "  "].iter().any(|word| lower.contains(word))
}

fn passes(key: &Key) -> bool {
    let question = Question::new(0, String::new(), String::new(), key.clone());
    let reply = format!("ANSWER: {}", key.display());
    let mark = Marker::uncached().mark_text(Rules::newest(), &question, &reply);
    mark.is_ok_and(|mark| mark.outcome == Outcome::Correct)
}

fn is_long_number(text: &str) -> bool {
    text.len() > 3 && !text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl fmt::Display for SetReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.problems[..] {
            [] => write!(
                f,
                "ok: {} question{}. A folder will publish them with their answers, and say `freshness: none`.",
                self.questions,
                if self.questions == 1 { "" } else { "s" }
            )?,
            _ => f.write_str("FAILED")?,
        }
        self.reading.iter().try_for_each(|line| write!(f, "\n  {}", printable(line)))?;
        for (kind, texts) in [("problem", &self.problems), ("warning", &self.warnings)] {
            texts.iter().try_for_each(|text| write!(f, "\n  {kind}: {}", printable(text)))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use exam_bank::{BankSpec, PartSource};
    use exam_format::Key;

    #[test]
    fn every_plain_key_is_marked_right() {
        let words =
            ["the", "or", "not", "no", "is", "Antwort", "2.5", "x^2", r"\frac{1}{2}", "-", "(1,"];
        let pairs = words.iter().flat_map(|a| words.map(|b| format!("{a} {b}")));
        let triples = pairs.clone().flat_map(|pair| words.map(|c| format!("{pair} {c}")));
        let keys =
            words.map(String::from).into_iter().chain(pairs).chain(triples).flat_map(|text| {
                let math = Key::Math { value: text.clone(), tolerance: None };
                [math, Key::Text(vec![text.clone()]), Key::String(text)]
            });
        let plain = Vec::from_iter(keys.filter(super::is_plain));
        assert!(plain.len() > 1000);
        assert_eq!(Vec::from_iter(plain.iter().filter(|key| !super::passes(key))), [&plain[0]; 0]);
    }

    #[test]
    fn an_answer_that_marking_would_misread_is_refused_with_its_line() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.csv");
        std::fs::write(&path, "prompt,kind,answer\na,string,ANSWER: 3\n").unwrap();
        let fault = "line 2: a reply that gives the answer \"ANSWER: 3\" would be read as something else: reword it";
        assert_eq!(super::check_set(&path, &Default::default()).problems, [fault]);
        let spec = BankSpec { parts: vec![PartSource::Path(path).into()], ..BankSpec::default() };
        assert!(crate::compose(&spec).unwrap_err().to_string().ends_with(fault));
    }
}
