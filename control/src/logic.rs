//! Seats people by trial, and answers only if exactly one seating fits.

use crate::text::{names, numbers, read, steps};

/// Past these, a prompt is not one of the built-in family's, and trial could take for ever.
const MOST_PEOPLE: usize = 16;
const MOST_TRIALS: u32 = 20_000_000;

/// Each person's seat number, or 0 for none yet.
type Seats = [i32; MOST_PEOPLE];

/// Whether a statement holds, given the seats of the people that it names and its number.
type Test = fn([i32; 3], i32) -> bool;

/// `{}` stands for up to three people, and `#` for a number.
const STATEMENTS: [(&str, Test); 14] = [
    ("sits somewhere between {} and {}", |[a, b, c], _| (b < a) == (a < c)),
    ("sits somewhere to the left of {}", |[a, b, _], _| a < b),
    ("sits somewhere to the right of {}", |[a, b, _], _| a > b),
    ("sits immediately to the left of {}", |[a, b, _], _| a + 1 == b),
    ("sits immediately to the right of {}", |[a, b, _], _| a - 1 == b),
    ("sits in seat #", |[a, ..], n| a == n),
    ("sits in either seat 1 or seat #", |[a, ..], n| a == 1 || a == n),
    ("sits in an odd-numbered seat", |[a, ..], _| a % 2 == 1),
    ("sits in an even-numbered seat", |[a, ..], _| a % 2 == 0),
    ("has a seat number exactly # lower than {}", |[a, b, _], n| b - a == n),
    ("has a seat number exactly # higher than {}", |[a, b, _], n| a - b == n),
    ("and {} sit immediately next to each other", |[a, b, _], _| (a - b).abs() == 1),
    ("and {} do not sit immediately next to each other", |[a, b, _], _| (a - b).abs() != 1),
    ("and {} have exactly # people between them", |[a, b, _], n| (a - b).abs() - 1 == n),
];

struct Statement {
    people: Vec<usize>,
    number: i32,
    test: Test,
}

/// Statements of which at least one is true.
type Clue = Vec<Statement>;

pub fn solve(prompt: &str) -> Option<String> {
    let mut people = names(prompt).filter(|people| people.len() <= MOST_PEOPLE)?;
    prompt.contains("starting with seat 1 at the left end").then_some(())?;
    let clue = |line: &str| match read(line, "At least one of these is true: (a) {}. (b) {}.") {
        Some([a, b]) => Some(vec![statement(a, &people)?, statement(b, &people)?]),
        None => Some(vec![statement(line.strip_suffix('.')?, &people)?]),
    };
    let clues: Vec<Clue> = steps(prompt).map(clue).collect::<Option<_>>()?;

    let mentions =
        |person| clues.iter().filter(move |clue| clue.iter().any(|s| s.people.contains(&person)));
    let about = (0..people.len()).map(|person| mentions(person).collect()).collect();
    let mut trial = Trial { about, found: Vec::new(), left: MOST_TRIALS };
    trial.seat_next([0; MOST_PEOPLE])?;
    let [seats] = trial.found[..] else { return None };
    let listed = people.clone();
    people.sort_by_key(|name| listed.iter().position(|other| other == name).map(|at| seats[at]));
    Some(people.join(", "))
}

fn statement(sentence: &str, names: &[&str]) -> Option<Statement> {
    let (mut people, mut number, mut shape) = (Vec::new(), 0, Vec::new());
    for word in sentence.split(' ') {
        shape.push(if let Some(person) = names.iter().position(|&name| name == word) {
            people.push(person);
            "{}"
        } else if let Some([n]) =
            numbers(word, "{}").filter(|_| !shape.ends_with(&["either", "seat"]))
        {
            number = n;
            "#"
        } else if word == "person" {
            "people"
        } else {
            word
        });
    }
    let shape = shape.strip_prefix(&["{}"])?.join(" ");
    let &(_, test) = STATEMENTS.iter().find(|(known, _)| *known == shape)?;
    Some(Statement { people, number, test })
}

impl Statement {
    fn may_hold(&self, seats: &Seats) -> bool {
        let mut named = [0; 3];
        for (seat, &person) in named.iter_mut().zip(&self.people) {
            *seat = seats[person];
            if *seat == 0 {
                return true;
            }
        }
        (self.test)(named, self.number)
    }
}

struct Trial<'a> {
    /// The clues that name each person.
    about: Vec<Vec<&'a Clue>>,
    found: Vec<Seats>,
    left: u32,
}

impl Trial<'_> {
    /// Tries every seat for whoever has the fewest to choose from. `None` is giving up.
    fn seat_next(&mut self, mut seats: Seats) -> Option<()> {
        self.left = self.left.checked_sub(1).filter(|_| self.found.len() < 2)?;
        let taken = seats.iter().fold(0_u32, |taken, seat| taken | 1 << seat);
        let free = || (1..=self.about.len() as i32).filter(|seat| taken >> seat & 1 == 0);
        let mut best: Option<(usize, u32)> = None;
        for (person, clues) in self.about.iter().enumerate() {
            if seats[person] != 0 {
                continue;
            }
            let mut choices = 0_u32;
            for seat in free() {
                seats[person] = seat;
                let fits = clues.iter().all(|clue| clue.iter().any(|s| s.may_hold(&seats)));
                choices |= u32::from(fits) << seat;
            }
            seats[person] = 0;
            if choices == 0 {
                return Some(());
            }
            let rank = |person: usize, choices: u32| {
                (choices.count_ones(), usize::MAX - self.about[person].len())
            };
            if best.is_none_or(|(other, theirs)| rank(person, choices) < rank(other, theirs)) {
                best = Some((person, choices));
            }
        }
        let Some((person, choices)) = best else {
            self.found.push(seats);
            return Some(());
        };
        for seat in (1..=MOST_PEOPLE as i32).filter(|seat| choices >> seat & 1 == 1) {
            seats[person] = seat;
            self.seat_next(seats)?;
        }
        Some(())
    }
}
