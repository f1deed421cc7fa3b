//! `logic`, version 1: a seating puzzle with one solution and no clue to spare. Frozen.
//!
//! People are numbered by their true seats, from 0, and get their names last. What is drawn depends
//! on whether clues have a solution, never on how the solver finds that out.

use std::fmt::Write;
use std::sync::OnceLock;

use exam_format::Key;

use crate::draw::v1::{NAMES, Rng, roll_call};

/// Seats, how many clues offer two statements, and whether statements may be direct and indirect.
pub(super) const LEVELS: [(usize, usize, bool, bool); 5] = [
    (8, 3, true, false),
    (8, 4, true, true),
    (9, 4, false, true),
    (11, 5, false, true),
    (14, 7, false, true),
];

pub fn generate(rng: &mut Rng, level: u8) -> (String, Key) {
    let (seats, _, _, indirect) = LEVELS[usize::from(level) - 1];
    let clues = loop {
        let plain = plain_clues(rng, level);
        if let Some(clues) = add_decoys(rng, level, plain) {
            break clues;
        }
    };
    let names = rng.sample(&NAMES, seats);
    let between = "\"Between\" two people does not say which of the two is on the left. ";
    let mut text = format!(
        "These {seats} people sit in a row of {seats} seats, one in each seat: {}. The seats are \
         numbered 1 to {seats} from left to right, so \"left\" always means a lower seat number. \
         {}Exactly one seating fits all of these clues.\n",
        roll_call(&names),
        if indirect { between } else { "" }
    );
    for (index, clue) in clues.iter().enumerate() {
        let said = clue.truth.describe(&names, seats);
        let _ = match clue.decoy.map(|decoy| decoy.describe(&names, seats)) {
            None => write!(text, "\n{}. {said}.", index + 1),
            // In alphabetical order, which does not tell the true one.
            Some(decoy) => {
                let (a, b) = ((&said).min(&decoy), (&said).max(&decoy));
                write!(text, "\n{}. At least one of these is true: (a) {a}. (b) {b}.", index + 1)
            }
        };
    }
    let _ = write!(text, "\n\nList all {seats} people, starting with seat 1 at the left end.");
    (text, Key::List(names.into_iter().map(str::to_owned).collect()))
}

/// True statements that fit one seating, and would not with any one left out.
pub(super) fn plain_clues(rng: &mut Rng, level: u8) -> Vec<Clue> {
    let seats = LEVELS[usize::from(level) - 1].0;
    let (truths, _) = statements(level);
    let everyone = (1 << seats) - 1;

    // Add true statements until no other seating fits.
    let mut clues: Vec<Clue> = Vec::new();
    let mut rival = other_seating(&clues, seats, everyone);
    while let Some(mut seating) = rival {
        let truth = rng.pick(truths);
        clues.push(Clue::new(truth, None));
        if truth.narrow(&mut seating).is_none() {
            rival = other_seating(&clues, seats, everyone);
        }
    }

    // Drop each one that the rest make needless. A new seating must move someone that it names.
    for at in (0..clues.len()).rev() {
        let clue = clues.remove(at);
        if other_seating(&clues, seats, clue.people).is_some() {
            clues.insert(at, clue);
        }
    }
    clues
}

/// Weakens clues to "this or a decoy", each if the others rule the decoy out. Fails if too few can.
pub(super) fn add_decoys(rng: &mut Rng, level: u8, mut clues: Vec<Clue>) -> Option<Vec<Clue>> {
    let (seats, mut decoys, ..) = LEVELS[usize::from(level) - 1];
    let (_, falsehoods) = statements(level);
    for at in 0..clues.len() {
        let (clue, decoy) = (clues[at], rng.pick(falsehoods));
        clues[at] = Clue::new(decoy, None);
        if search(&clues, seats, anywhere(seats), Bits::MAX).is_some() {
            clues[at] = clue;
            continue;
        }
        clues[at] = Clue::new(clue.truth, Some(decoy));
        decoys -= 1;
        if decoys == 0 {
            rng.shuffle(&mut clues);
            return Some(clues);
        }
    }
    None
}

/// A set of seats or of people, one bit each.
type Bits = u16;
/// The seats still possible for each person.
type Seating = [Bits; 16];

const ODD_SEATS: Bits = 0x5555;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Statement {
    /// A person sits in one of these seats.
    Among(u8, Bits),
    /// The first sits somewhere to the left of the second.
    Left(u8, u8),
    /// The first sits this many seats to the left of the second.
    Offset(u8, u8, u8),
    /// Their seat numbers differ by this much.
    Distance(u8, u8, u8),
    NotNext(u8, u8),
    /// The first sits somewhere between the other two.
    Between(u8, u8, u8),
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Clue {
    pub truth: Statement,
    decoy: Option<Statement>,
    people: Bits,
}

/// Every statement that a level allows: those true of the real seating, and those false of it.
pub(super) fn statements(level: u8) -> &'static (Vec<Statement>, Vec<Statement>) {
    static LISTS: [OnceLock<(Vec<Statement>, Vec<Statement>)>; 5] = [const { OnceLock::new() }; 5];
    LISTS[usize::from(level) - 1].get_or_init(|| {
        let (seats, _, direct, indirect) = LEVELS[usize::from(level) - 1];
        let n = seats as u8;
        let mut all = Vec::new();
        for a in 0..n {
            all.push(Statement::Among(a, 1 | 1 << (n - 1)));
            if direct {
                all.extend((0..n).map(|seat| Statement::Among(a, 1 << seat)));
            } else {
                all.extend([Statement::Among(a, ODD_SEATS), Statement::Among(a, !ODD_SEATS)]);
            }
            for b in (0..n).filter(|&b| b != a) {
                all.push(Statement::Left(a, b));
                if direct {
                    all.extend((1..n).map(|by| Statement::Offset(a, b, by)));
                }
                if indirect && a < b {
                    all.push(Statement::NotNext(a, b));
                    all.extend((1..n).map(|by| Statement::Distance(a, b, by)));
                    let others = (0..n).filter(|&middle| middle != a && middle != b);
                    all.extend(others.map(|middle| Statement::Between(middle, a, b)));
                }
            }
        }
        let real: Seating = std::array::from_fn(|person| 1 << person);
        all.into_iter().partition(|statement| statement.narrow(&mut { real }).is_some())
    })
}

impl Statement {
    fn people(self) -> Bits {
        match self {
            Self::Among(a, _) => 1 << a,
            Self::Left(a, b) | Self::NotNext(a, b) => 1 << a | 1 << b,
            Self::Offset(a, b, _) | Self::Distance(a, b, _) => 1 << a | 1 << b,
            Self::Between(a, b, c) => 1 << a | 1 << b | 1 << c,
        }
    }

    /// Two people are named in alphabetical order, which does not tell who is on the left.
    fn describe(self, names: &[&str], seats: usize) -> String {
        let name = |person: u8| names[usize::from(person)];
        let pair = |a, b| (name(a).min(name(b)), name(a).max(name(b)));
        let side = |a, b| if name(a) < name(b) { "left" } else { "right" };
        match self {
            Self::Among(a, ODD_SEATS) => format!("{} sits in an odd-numbered seat", name(a)),
            Self::Among(a, among) => match among.count_ones() {
                1 => format!("{} sits in seat {}", name(a), among.trailing_zeros() + 1),
                2 => format!("{} sits in either seat 1 or seat {seats}", name(a)),
                _ => format!("{} sits in an even-numbered seat", name(a)),
            },
            Self::Left(a, b) => {
                let (x, y) = pair(a, b);
                format!("{x} sits somewhere to the {} of {y}", side(a, b))
            }
            Self::Offset(a, b, by) => match (pair(a, b), by, side(a, b)) {
                ((x, y), 1, side) => format!("{x} sits immediately to the {side} of {y}"),
                ((x, y), _, "left") => format!("{x} has a seat number exactly {by} lower than {y}"),
                ((x, y), ..) => format!("{x} has a seat number exactly {by} higher than {y}"),
            },
            Self::Distance(a, b, by) => match (pair(a, b), by) {
                ((x, y), 1) => format!("{x} and {y} sit immediately next to each other"),
                ((x, y), 2) => format!("{x} and {y} have exactly 1 person between them"),
                ((x, y), _) => format!("{x} and {y} have exactly {} people between them", by - 1),
            },
            Self::NotNext(a, b) => {
                let (x, y) = pair(a, b);
                format!("{x} and {y} do not sit immediately next to each other")
            }
            Self::Between(a, b, c) => {
                let (x, y) = pair(b, c);
                format!("{} sits somewhere between {x} and {y}", name(a))
            }
        }
    }

    /// Removes seats that the statement rules out. Gives the people who lost one, or `None` if it
    /// cannot hold, which is exact once everyone that it names has one seat.
    #[inline(always)]
    fn narrow(self, seating: &mut Seating) -> Option<Bits> {
        let before = *seating;
        let of = |person: u8| before[usize::from(person & 15)];
        let mut keep = |person: u8, seats: Bits| {
            let left = of(person) & seats;
            seating[usize::from(person & 15)] = left;
            (left != 0).then_some(Bits::from(left != of(person)) << person)
        };
        Some(match self {
            Self::Among(a, seats) => keep(a, seats)?,
            Self::Left(a, b) => keep(a, below(of(b)))? | keep(b, above(of(a)))?,
            Self::Offset(a, b, by) => keep(a, of(b) >> by)? | keep(b, of(a) << by)?,
            Self::Distance(a, b, by) => {
                keep(a, of(b) >> by | of(b) << by)? | keep(b, of(a) >> by | of(a) << by)?
            }
            Self::NotNext(a, b) => {
                let far = |seats: Bits| above(seats << 1) | below(seats >> 1);
                keep(a, far(of(b)))? | keep(b, far(of(a)))?
            }
            Self::Between(a, b, c) => {
                let rising = of(a) & above(of(b)) & below(of(c));
                let falling = of(a) & above(of(c)) & below(of(b));
                keep(a, rising | falling)?
                    | keep(b, below(rising) | above(falling))?
                    | keep(c, above(rising) | below(falling))?
            }
        })
    }
}

/// The seats to the right of the leftmost of these.
fn above(seats: Bits) -> Bits {
    seats ^ seats.wrapping_neg()
}

/// The seats to the left of the rightmost of these.
fn below(seats: Bits) -> Bits {
    (0x7fff_u32 >> (seats | 1).leading_zeros()) as Bits
}

impl Clue {
    fn new(truth: Statement, decoy: Option<Statement>) -> Self {
        Self { truth, decoy, people: truth.people() | decoy.map_or(0, Statement::people) }
    }

    fn narrow(&self, seating: &mut Seating) -> Option<Bits> {
        let Some(decoy) = self.decoy else { return self.truth.narrow(seating) };
        let (mut first, mut second) = (*seating, *seating);
        let changed = match (self.truth.narrow(&mut first), decoy.narrow(&mut second)) {
            (Some(_), Some(_)) => return Some(0),
            (None, changed) => (changed?, second),
            (Some(changed), None) => (changed, first),
        };
        *seating = changed.1;
        Some(changed.0)
    }
}

fn members(mut bits: Bits) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

fn anywhere(seats: usize) -> Seating {
    std::array::from_fn(|person| if person < seats { (1 << seats) - 1 } else { 0 })
}

/// A seating that fits the clues and has at least one of `movers` out of their true seat.
fn other_seating(clues: &[Clue], seats: usize, movers: Bits) -> Option<Seating> {
    let mut seating = anywhere(seats);
    let mut changed = Bits::MAX;
    for person in members(movers) {
        propagate(clues, seats, &mut seating, changed)?;
        changed = 1 << person;
        if seating[person] != changed {
            let mut moved = seating;
            moved[person] &= !changed;
            if let Some(found) = search(clues, seats, moved, changed) {
                return Some(found);
            }
            seating[person] = changed;
        }
    }
    None
}

/// A complete search for a seating that fits the clues.
fn search(clues: &[Clue], seats: usize, mut seating: Seating, changed: Bits) -> Option<Seating> {
    propagate(clues, seats, &mut seating, changed)?;
    let undecided = (0..seats).filter(|&person| !seating[person].is_power_of_two());
    let Some(person) = undecided.min_by_key(|&person| seating[person].count_ones()) else {
        return Some(seating);
    };
    // Other solutions tend to lie near the true one.
    let own = seating[person] & 1 << person;
    members(own).chain(members(seating[person] ^ own)).find_map(|seat| {
        let mut tried = seating;
        tried[person] = 1 << seat;
        search(clues, seats, tried, 1 << person)
    })
}

/// Narrows the seating until nothing more follows from the people who have `changed`.
fn propagate(clues: &[Clue], seats: usize, seating: &mut Seating, mut changed: Bits) -> Option<()> {
    while changed != 0 {
        let (mut taken, mut wanted, mut contested) = (0, 0, 0);
        for &possible in &seating[..seats] {
            let fixed = if possible.is_power_of_two() { possible } else { 0 };
            if taken & fixed != 0 {
                return None;
            }
            taken |= fixed;
            contested |= wanted & possible;
            wanted |= possible;
        }
        if wanted != (1 << seats) - 1 {
            return None;
        }
        let mut next = 0;
        for (person, possible) in seating[..seats].iter_mut().enumerate() {
            if !possible.is_power_of_two() {
                // A seat that nobody else can fill is this person's.
                let (free, only) = (*possible & !taken, *possible & !contested);
                let left = if only == 0 { free } else { only };
                if left == 0 || only & only.wrapping_sub(1) != 0 {
                    return None;
                }
                next |= Bits::from(left != *possible) << person;
                *possible = left;
            }
        }
        for clue in clues {
            if clue.people & (changed | next) != 0 {
                next |= clue.narrow(seating)?;
            }
        }
        changed = next;
    }
    Some(())
}
