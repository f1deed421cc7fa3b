//! Reads the facts about the jam makers, and follows all of them from day to day.

use itertools::Itertools;

use super::{small, step_count};
use crate::text::{between, read};

/// No story of the family has more, and each costs a pass over the prompt.
const MOST_PEOPLE: usize = 48;

/// The numbers of one day, by person.
struct Day {
    stocks: Vec<i64>,
    filled: Vec<i64>,
}

type Amount = Box<dyn Fn(&Day) -> i64>;

pub fn solve(prompt: &str) -> Option<String> {
    let all = |pattern| prompt.lines().filter_map(move |line| read::<2>(line, pattern));
    let (names, stocks): (Vec<_>, Vec<_>) =
        all("{} starts day 1 with {} jars.").map(|[name, jars]| (name, small(jars))).unzip();
    let person = |name: &str| names.iter().position(|&known| known == name);
    if names.len() > MOST_PEOPLE {
        return None;
    }
    let mut people = Vec::new();
    for &name in &names {
        let [_, size] = all("A box of {}'s holds {} jars.").find(|[owner, _]| *owner == name)?;
        let about = || prompt.lines().filter(|line| line.contains(name));
        let fills = about().find_map(|line| filling(line, name, person))?;
        let buys = about().find_map(|line| buying(line.strip_prefix(name)?, person))?;
        people.push((fills, buys, small(size).filter(|&size| size > 0)?));
    }
    let question = between(prompt, "How many jars do ", "?")?;
    let [a, b, c, days] = read(question, "{}, {} and {} each have left after packing on day {}")?;

    let mut day = Day { stocks: stocks.into_iter().collect::<Option<_>>()?, filled: Vec::new() };
    for _ in 0..step_count(days)? {
        day.filled = people.iter().map(|(fills, ..)| fills(&day)).collect();
        day.stocks = itertools::izip!(&people, &day.stocks, &day.filled)
            .map(|((_, buys, size), stock, filled)| (stock + filled + buys(&day)) % size)
            .collect();
    }
    Some([person(a)?, person(b)?, person(c)?].iter().map(|&at| day.stocks[at]).join(", "))
}

fn filling(line: &str, name: &str, person: impl Fn(&str) -> Option<usize>) -> Option<Amount> {
    let (who, factor, whose, more) = if let Some([who, more, twice, whose]) = read(
        &line.replace("three times", "thrice"),
        "{} fills {} more jars than {} {}'s morning stock.",
    ) {
        let factor = [("twice", 2), ("thrice", 3)].into_iter().find(|(word, _)| *word == twice)?.1;
        (person(who), factor, person(whose)?, small(more)?)
    } else if let Some([whose, less, who]) =
        read(line, "{}'s morning stock is {} less than the number of jars that {} fills.")
    {
        (person(who), 1, person(whose)?, small(less)?)
    } else {
        let [who, whose, sum] =
            read(line, "The number of jars that {} fills and {}'s morning stock add up to {}.")?;
        (person(who), -1, person(whose)?, small(sum)?)
    };
    (who == person(name)).then(|| Box::new(move |day: &Day| factor * day.stocks[whose] + more) as _)
}

fn buying(rest: &str, person: impl Fn(&str) -> Option<usize>) -> Option<Amount> {
    let bought = rest.strip_prefix(" buys ")?;
    Some(
        if let Some([how, a, b]) = read(
            bought,
            "as many jars as the {}'s morning stock and the number of jars that {} fills.",
        )
        .and_then(|[start, b]| start.rsplit_once(' ').map(|(how, a)| [how, a, b]))
        {
            let (a, b) = (person(a)?, person(b)?);
            match how {
                "smaller of" => Box::new(move |day| day.stocks[a].min(day.filled[b])),
                "absolute difference between" => {
                    Box::new(move |day| (day.stocks[a] - day.filled[b]).abs())
                }
                _ => return None,
            }
        } else if let Some([jars, b]) =
            read(bought, "{} jars plus half of the number of jars that {} fills, rounded down.")
        {
            let (jars, b) = (small(jars)?, person(b)?);
            Box::new(move |day| jars + day.filled[b] / 2)
        } else {
            let [even, a, odd] =
                read(bought, "{} jars if {}'s morning stock is even, and otherwise {}.")?;
            let (even, a, odd) = (small(even)?, person(a)?, small(odd)?);
            Box::new(move |day| if day.stocks[a] % 2 == 0 { even } else { odd })
        },
    )
}
