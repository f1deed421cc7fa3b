use std::collections::BTreeMap;

use exam_format::BankEntry;

use super::built_in;
use crate::{Bank, BankSpec, Family, Levels, Part, PartSource, family_name};

const FIRST: &str = "arith logic strings spec order";

fn compose(parts: Vec<Part>, levels: &str, questions: Option<u32>) -> Result<Bank, String> {
    let spec = BankSpec { questions, parts, ..BankSpec::default() }.at(levels.parse()?);
    spec.and_then(|spec| Bank::compose(&spec)).map_err(|error| error.to_string())
}

fn ladder(families: &str, levels: &str, questions: Option<u32>) -> Result<Bank, String> {
    compose(families.split_whitespace().map(built_in).collect(), levels, questions)
}

/// How many questions each key has, in the order of the keys.
fn totals<'a, K: Ord>(bank: &'a Bank, key: impl Fn(&'a BankEntry) -> K) -> Vec<(K, u32)> {
    let mut totals = BTreeMap::new();
    bank.doc().families.iter().for_each(|it| *totals.entry(key(it)).or_default() += it.count);
    totals.into_iter().collect()
}

#[test]
fn any_length_is_even_over_levels_and_families_and_spans_the_range() {
    for questions in 2..=60 {
        let bank = ladder(FIRST, "1-5", Some(questions)).unwrap();
        let even = [questions / 5, questions.div_ceil(5)];
        assert_eq!(bank.doc().k, questions);
        assert_eq!(Levels::spanning(&bank.doc().families), "1-5".parse().ok());
        assert!(totals(&bank, |it| it.level).iter().all(|(_, count)| even.contains(count)));
        assert!(totals(&bank, family_name).iter().all(|(_, count)| even.contains(count)));
        assert!(bank.doc().families.iter().all(|cell| cell.count <= questions.div_ceil(25)));
    }
}

#[test]
fn by_default_every_family_is_asked_alike_at_every_level() {
    let bank = ladder("logic arith spec", "2-4", None).unwrap();
    assert_eq!(Vec::from_iter(bank.doc().families.iter().map(|it| it.count)), [4; 9]);
    assert_eq!(bank.digest(), ladder("spec logic arith logic", "2-4", None).unwrap().digest());
}

#[test]
fn one_level_up_to_five_gives_the_released_paper() {
    for level in 1..=5 {
        let released = Bank::compose(&BankSpec { level, ..BankSpec::default() }).unwrap();
        assert_eq!(ladder("", &level.to_string(), None).unwrap().digest(), released.digest());
    }
}

#[test]
fn a_level_that_a_named_family_lacks_is_an_error() {
    for (levels, lacking) in [("6", 6), ("1-12", 12), ("7-9", 7)] {
        let error = ladder("logic", levels, None).unwrap_err();
        assert!(error.contains(&format!("logic has levels from 1 to 5, and no level {lacking}")));
    }
    assert!(ladder("logik", "1-3", None).unwrap_err().contains("did you mean logic?"));
    assert!(ladder(FIRST, "1-3", Some(0)).unwrap_err().contains("not 0"));
    assert!(ladder("", "5-2", None).unwrap_err().contains("2-5"));
    for levels in ["0", "13", "1-13", "-3", "3-", "1-2-3", "easy"] {
        assert!(ladder("", levels, None).unwrap_err().contains("from 1 to 12"), "{levels}");
    }
}

#[test]
fn scripts_climb_beside_a_family_that_stops_short_and_a_set_stays_whole() {
    let directory = tempfile::tempdir().unwrap();
    let echo = "export const generate = (rng) => ({ prompt: `Say ${rng.u32()}.`, answer: 1 });";
    let files = [("a.js", echo), ("b-level5.js", echo), ("set.csv", "prompt,answer\nx,1\ny,2\n")];
    files
        .iter()
        .for_each(|(name, text)| std::fs::write(directory.path().join(name), text).unwrap());
    let part = |name: &str| Part::from(PartSource::Path(directory.path().join(name)));

    let bank = compose(vec![built_in("arith"), part("")], "4-7", Some(24)).unwrap();
    assert_eq!(totals(&bank, |it| it.level), [(4, 6), (5, 6), (6, 6), (7, 6)]);
    assert_eq!(totals(&bank, family_name), [("a", 10), ("arith", 4), ("b-level5", 10)]);

    let counted = Part { count: Some(3), ..built_in("arith") };
    let bank = compose(vec![counted, part("a.js"), part("set.csv")], "1-3", None).unwrap();
    assert_eq!(totals(&bank, family_name), [("a", 30), ("arith", 3), ("set", 2)]);
    let bank = compose(vec![part("b-level5.js")], "5", None).unwrap();
    assert_eq!(totals(&bank, family_name), [("b-level5", 20)]);
}

#[test]
fn a_range_or_a_high_level_asks_the_twelve_level_families_and_all_asks_any_that_has_the_level() {
    let tall = Family::all().filter(|family| family.levels == 12).count();
    for (families, levels, asked) in
        [("", "1-3", tall), ("", "6", tall), ("all", "6", tall), ("all", "5", tall + 6)]
    {
        let bank = ladder(families, levels, None).unwrap();
        assert_eq!(totals(&bank, family_name).len(), asked, "{families} at {levels}");
    }
    let bank = ladder("all", "1-12", Some(360)).unwrap();
    assert_eq!(totals(&bank, |it| it.level), Vec::from_iter((1..=12).map(|level| (level, 30))));
    assert_eq!(totals(&bank, family_name).len(), tall + 6);
}
