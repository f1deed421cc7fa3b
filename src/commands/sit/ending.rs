//! The last lines of a run, which must leave its board on the screen.

use std::ops::RangeInclusive;

use exam_bank::{Bank, Family, Levels};
use exam_format::text::{excerpt, printable};
use exam_report::{Leaderboard, Report, Table};

use crate::common::{lay_out, note, print, terminal_width};

/// A common terminal has 24, and the prompt takes one.
const ROWS: usize = 23;

/// What is left out if the ending would not fit, in this order.
#[derive(Clone, Copy, PartialEq)]
pub enum Spare {
    Quotes,
    Blank,
    Commands,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A board's title or one of its rows.
    Row,
    Prose,
    Warning,
}

struct Line {
    text: String,
    kind: Kind,
    spare: Option<Spare>,
}

#[derive(Default)]
pub struct Ending(Vec<Line>);

impl Ending {
    pub fn say(&mut self, text: impl AsRef<str>) {
        self.add(text.as_ref(), Kind::Prose, None);
    }

    pub fn say_if_room(&mut self, spare: Spare, text: impl AsRef<str>) {
        self.add(text.as_ref(), Kind::Prose, Some(spare));
    }

    fn add(&mut self, text: &str, kind: Kind, spare: Option<Spare>) {
        self.0.push(Line { text: printable(text), kind, spare });
    }

    pub fn boards(&mut self, report: &Report, bank: &Bank) {
        let width = terminal_width().map(usize::from);
        for board in report.leaderboards(width) {
            let Leaderboard { standings, differences, cautions, basis, worth_asking, .. } = board;
            let Table { title, header, rows, key } = standings;
            self.add(&title, Kind::Row, None);
            lay_out(&header, rows).lines().for_each(|line| self.add(line, Kind::Row, None));
            let next = worth_asking.map(|levels| suggestion(levels, bank));
            let setup = [key].into_iter().filter(|key| !key.is_empty()).chain(basis).collect();
            let findings = differences.into_iter().chain(cautions).chain(next).collect();
            let paragraphs: [Vec<String>; 2] = [findings, setup];
            for sentences in paragraphs.into_iter().filter(|it| !it.is_empty()) {
                match width {
                    Some(_) => self.say(sentences.join(" ")),
                    None => sentences.into_iter().for_each(|it| self.say(it)),
                }
            }
        }
    }

    /// One cause in full, and the names of the other models. Each cause is followed by a quotation.
    pub fn unmarked(&mut self, unmarked: &[(String, Vec<String>)]) {
        let Some(((_, lines), others)) = unmarked.split_first() else { return };
        let causes =
            lines.as_chunks().0.iter().take(if others.is_empty() { usize::MAX } else { 1 });
        for [cause, quotation] in causes {
            self.add(&format!("warning: {cause}"), Kind::Warning, None);
            self.add(quotation, Kind::Warning, Some(Spare::Quotes));
        }
        if !others.is_empty() {
            let labels = Vec::from_iter(others.iter().map(|(label, _)| label.as_str())).join(", ");
            let labels = excerpt(&labels, 200);
            self.add(
                &format!("Many replies of {labels} had no answer to mark either."),
                Kind::Warning,
                None,
            );
        }
    }

    /// `reserved` rows are kept for what is printed next.
    pub fn print(mut self, reserved: usize) {
        if let Some(width) = terminal_width() {
            let rows = |line: &Line| line.text.chars().count().div_ceil(width.into()).max(1);
            let overflows =
                |lines: &[Line]| lines.iter().map(rows).sum::<usize>() + reserved > ROWS;
            for spare in [Spare::Quotes, Spare::Blank, Spare::Commands] {
                if overflows(&self.0) {
                    self.0.retain(|line| line.spare != Some(spare));
                }
            }
            // All the rest must be said, so it can only be run together.
            if overflows(&self.0) {
                self.0.dedup_by(|next, last| {
                    let joins = next.kind == last.kind && next.kind != Kind::Row;
                    if joins {
                        last.text += &format!(" {}", next.text);
                    }
                    joins
                });
            }
        }
        for Line { text, kind, .. } in self.0 {
            if kind == Kind::Warning { note(text) } else { print(text) }
        }
    }
}

fn suggestion(levels: RangeInclusive<u8>, bank: &Bank) -> String {
    let ((low, high), families) = (levels.into_inner(), &bank.doc().families);
    let stops_short = |file: &str| Family::in_file(file).is_some_and(|it| it.levels < high);
    let advice = if families.iter().all(|entry| stops_short(&entry.file)) {
        ", of families that go that high (leave out --family)"
    } else if Levels::spanning(families).is_some_and(|asked| asked.each() == (low..=high)) {
        " again; more --questions narrow the intervals"
    } else {
        ""
    };
    format!("The range worth asking next is --level {low}-{high}{advice}.")
}
