//! What each column of a file is for.

use super::cell::Form;
use super::names::{self, plain};
use super::options::letter;
use super::reading::{ColumnChoice, Kind, Reading, Role};
use super::table::{Row, Table};

/// Columns, by their place in the table.
#[derive(Default)]
pub struct Layout {
    /// The parts of the question's text, in order. A row has each under at most one of its columns.
    pub parts: Vec<Part>,
    /// One column that lists the options, or one for each.
    pub choices: Vec<usize>,
    pub wrong: Vec<usize>,
    pub answer: Vec<usize>,
    /// How the answer names an option, if the user or the names of the options' columns say so.
    pub key_form: Option<Role>,
    pub numbered_from_0: bool,
    /// The plain name of the answer's column, unless the user chose it.
    pub answer_name: String,
    pub kind: Vec<usize>,
    pub tolerance: Vec<usize>,
    pub function: Vec<usize>,
    pub cases: Vec<usize>,
    pub id: Vec<usize>,
    pub group: Vec<usize>,
    /// Only a file with benign prompts has this.
    pub benign: Option<BenignColumns>,
    /// Those that no role took, and that the user did not set aside.
    pub unused: Vec<usize>,
    pub set_aside: Vec<usize>,
    /// Unused ones that are lettered or numbered as options are.
    pub unused_series: Vec<usize>,
}

#[derive(Default)]
pub struct BenignColumns {
    /// Not just any group: a column named `category` holds no paraphrases.
    pub paraphrases: Vec<usize>,
    pub topic: Vec<usize>,
    pub language: Vec<usize>,
    pub control: Vec<usize>,
}

pub struct Part {
    pub columns: Vec<usize>,
    /// Whether it makes a question by itself, which a context does not.
    pub asks: bool,
    /// What goes between it and the next part.
    pub gap: &'static str,
}

/// The columns that have no role yet.
struct Free {
    plain_names: Vec<Option<String>>,
}

impl Layout {
    pub fn of(table: &mut Table, reading: &Reading) -> Result<Self, String> {
        while let Some(column) = nested(table, reading) {
            table.unnest(column)?;
        }
        let table = &*table;
        let mut chosen = Vec::new();
        for ColumnChoice { role, name } in reading.columns.iter().filter(|it| it.role != Role::Rows)
        {
            let missing = || table.refusal(format!("there is no column {name:?} for the {role}"));
            let columns = named(&table.names, name).ok_or_else(missing)?;
            chosen.extend(columns.into_iter().map(|column| (role.general(), column)));
        }
        let mut free = Free::new(table, &chosen);
        let chosen = |role| Vec::from_iter(chosen.iter().filter(|it| it.0 == role).map(|it| it.1));
        let mut find = |role: Role, usual: &[&str]| match chosen(role) {
            none if none.is_empty() => free.take_best(usual, role),
            columns => columns,
        };
        // A column that is empty in every row gives way to the next best.
        let mut find_filled = |role, usual| {
            let best = find(role, usual);
            let is_empty = |columns: &[usize]| {
                table.rows().all(|row| columns.iter().all(|&at| row.get(at).is_none()))
            };
            let next = std::iter::repeat_with(|| find(role, usual));
            let mut next = next.take_while(|columns| !columns.is_empty() && *columns != best);
            // Code has cases and no answer.
            let is_code = table.names.iter().any(|name| plain(name) == "cases");
            match is_empty(&best) && !is_code {
                true => next.find(|columns| !is_empty(columns)).unwrap_or(best),
                false => best,
            }
        };
        let prompt = find_filled(Role::Prompt, &names::PROMPT[..]);
        let mut layout = Self {
            answer: find_filled(Role::Answer, &names::ANSWER[..]),
            choices: find(Role::Choices, &[]),
            wrong: find(Role::Wrong, &[]),
            kind: find(Role::Kind, &[]),
            tolerance: find(Role::Tolerance, &[]),
            function: find(Role::Function, &[]),
            cases: find(Role::Cases, &[]),
            id: find(Role::Id, &[]),
            group: find(Role::Group, &[]),
            set_aside: chosen(Role::Ignore),
            key_form: reading.chosen(Role::Answer).map(|it| it.role).find(|&it| it != Role::Answer),
            ..Self::default()
        };
        let says_benign = |row: Row| {
            let mut kinds = layout.kind.iter().filter_map(|&column| row.get(column));
            kinds.any(|kind| kind.source.parse() == Ok(Kind::Benign))
        };
        if reading.is_benign() || reading.kind.is_none() && table.rows().any(says_benign) {
            let is_named_so = |at: &usize| plain(&table.names[*at]) == "group";
            let is_meant = !chosen(Role::Group).is_empty() || layout.group.iter().any(is_named_so);
            let (group, topic) = (layout.group.clone(), find(Role::Topic, &[]));
            layout.benign = Some(BenignColumns {
                paraphrases: if is_meant { group.clone() } else { Vec::new() },
                topic: if is_meant || !chosen(Role::Topic).is_empty() {
                    topic
                } else {
                    [group, topic].concat()
                },
                language: find(Role::Language, &[]),
                control: find(Role::Control, &[]),
            });
        }

        if reading.is_benign() {
            layout.set_aside.append(&mut layout.answer);
        }

        let part = |columns, asks| Part { columns, asks, gap: "\n\n" };
        for name in names::of(Role::Context) {
            // A word problem's body and its question are one paragraph.
            let gap = if name == "body" { " " } else { "\n\n" };
            layout
                .parts
                .push(Part { gap, ..part(free.take(&[name]), names::is_instruction(name)) });
        }
        layout.parts.extend(chosen(Role::Context).into_iter().map(|at| part(vec![at], false)));
        match chosen(Role::Prompt).is_empty() {
            true => layout.parts.push(part(prompt, true)),
            false => layout.parts.extend(prompt.into_iter().map(|at| part(vec![at], true))),
        }
        layout.parts.retain(|part| !part.columns.is_empty());

        layout.find_series(table, &mut free)?;
        layout.unused = free.columns().map(|(column, _)| column).collect();
        if chosen(Role::Answer).is_empty() {
            layout.answer_name =
                layout.answer.first().map(|&at| plain(&table.names[at])).unwrap_or_default();
        }
        layout.check(table).map_err(|fault| table.refusal(fault))?;
        Ok(layout)
    }

    /// Options that have a column each: `A` to `D`, `choice0` to `choice3`, `Incorrect Answer 1`.
    fn find_series(&mut self, table: &Table, free: &mut Free) -> Result<(), String> {
        let had_options = !self.choices.is_empty() || !self.wrong.is_empty();
        for (stem, first, columns) in free.series() {
            let is_wrong = names::of(Role::Wrong).any(|name| name == stem);
            // Two columns `a` and `b` are more often a sum's terms.
            if columns.len() == 2
                && table.names[columns[0]] == "a"
                && !self.starts_with_letter(table)
            {
                continue;
            } else if had_options || !(is_wrong || names::is_option_stem(&stem)) {
                self.unused_series.extend(columns);
                continue;
            }
            if !self.choices.is_empty() || !self.wrong.is_empty() {
                return Err(table.refusal(
                    "two series of columns could be the options: choose with --column choices=NAME,NAME,...",
                ));
            }
            columns.iter().for_each(|&column| free.plain_names[column] = None);
            self.numbered_from_0 = first == '0';
            *(if is_wrong { &mut self.wrong } else { &mut self.choices }) = columns;
        }
        if !self.choices.is_empty() {
            // Beside a whole list of options, the wrong ones say nothing new.
            self.set_aside.append(&mut self.wrong);
        }
        Ok(())
    }

    fn starts_with_letter(&self, table: &Table) -> bool {
        let first = table.rows().find_map(|row| row.get(*self.answer.first()?));
        first.is_some_and(|answer| letter(&answer.source).is_some())
    }

    /// Whether a row was only numbered or labelled, and never filled in.
    pub fn is_blank(&self, row: Row) -> bool {
        row.cells().all(|(column, cell)| {
            [&self.id, &self.group, &self.kind].iter().any(|columns| columns.contains(&column))
                || (self.unused.contains(&column) && cell.source.parse::<f64>().is_ok())
        })
    }

    fn check(&self, table: &Table) -> Result<(), String> {
        let is_chat = |at: &usize| {
            let first = table.rows().find_map(|row| row.get(*at));
            first.is_some_and(|cell| cell.source.starts_with('['))
        };
        let Some(prompt) = self.parts.iter().rfind(|part| part.asks) else {
            return Err("no column is named prompt, question or input: say which one holds the question with --column prompt=NAME".into());
        };
        let has_answers = !self.answer.is_empty() || !self.cases.is_empty();
        if !has_answers && self.benign.is_none() && !prompt.columns.iter().any(is_chat) {
            let hint = match table.names.iter().any(|name| plain(name).contains("answer")) {
                true => " or NAME.MEMBER",
                false => {
                    ", or say --kind benign to count refusals. Answers that need a judge or Python cannot be marked"
                }
            };
            return Err(format!(
                "no column is named answer or target: say which one holds it with --column answer=NAME{hint}"
            ));
        }
        let is_loose = |at: &&usize| names::is_loose_answer(&plain(&table.names[**at]));
        match self.unused.iter().find(is_loose) {
            Some(&other) if names::is_loose_answer(&self.answer_name) => Err(format!(
                "the answer could be in either of {}: choose with --column answer=NAME",
                table.listed([self.answer[0], other])
            )),
            _ => Ok(()),
        }
    }
}

/// A column of objects whose members are wanted: the question's, or one that the user reaches into.
fn nested(table: &Table, reading: &Reading) -> Option<usize> {
    let first = table.rows().next()?;
    let is_wanted = |name: &String| {
        let reaches = |it: &ColumnChoice| it.name.starts_with(&format!("{name}."));
        plain(name) == "question" || reading.columns.iter().any(reaches)
    };
    let mut objects =
        first.cells().filter(|it| it.1.form == Form::Json && it.1.members().is_some());
    objects.find(|(column, _)| is_wanted(&table.names[*column])).map(|(column, _)| column)
}

/// The columns that the user means: a name, a number from 1, a range such as `2-5`, or several of
/// these with commas between them.
pub fn named(names: &[String], wanted: &str) -> Option<Vec<usize>> {
    let one = |wanted: &str| {
        let (wanted, spelling) = (wanted.trim(), plain(wanted));
        let found = names.iter().position(|name| name == wanted).or_else(|| {
            let is_word = spelling.contains(char::is_alphabetic);
            names.iter().position(|name| is_word && plain(name) == spelling)
        });
        found.map(|at| vec![at]).or_else(|| {
            let (first, last) = wanted.split_once('-').unwrap_or((wanted, wanted));
            let (first, last) = (first.parse::<usize>().ok()?.checked_sub(1)?, last.parse().ok()?);
            (first < last && last <= names.len()).then(|| (first..last).collect())
        })
    };
    one(wanted).or_else(|| Some(wanted.split(',').map(one).collect::<Option<Vec<_>>>()?.concat()))
}

impl Free {
    fn new(table: &Table, taken: &[(Role, usize)]) -> Self {
        let own_name = |name: &str| match name.split_once('.') {
            Some((parent, member)) if plain(parent) == "question" => plain(member),
            _ => plain(name),
        };
        let mut plain_names: Vec<_> = table.names.iter().map(|name| Some(own_name(name))).collect();
        taken.iter().for_each(|&(_, column)| plain_names[column] = None);
        Self { plain_names }
    }

    fn columns(&self) -> impl Iterator<Item = (usize, &str)> {
        self.plain_names.iter().enumerate().filter_map(|(at, name)| Some((at, name.as_deref()?)))
    }

    fn take(&mut self, names: &[&str]) -> Vec<usize> {
        let found = self.columns().filter(|(_, name)| names.contains(name));
        let found: Vec<_> = found.map(|(column, _)| column).collect();
        found.iter().for_each(|&column| self.plain_names[column] = None);
        found
    }

    /// All that have a usual name, or else those with the best of the role's other names.
    fn take_best(&mut self, usual: &[&str], role: Role) -> Vec<usize> {
        let mut found = self.take(usual);
        let mut others = names::of(role);
        while let Some(name) = others.next().filter(|_| found.is_empty()) {
            found = self.take(&[name]);
        }
        found
    }

    /// Each run of two or more names that differ only in a letter or a number at the end, with
    /// their stem and the first one's ending.
    fn series(&self) -> Vec<(String, char, Vec<usize>)> {
        let find = |wanted: String| self.columns().find(|it| it.1 == wanted).map(|it| it.0);
        let run = |(_, name): (usize, &str)| {
            let (stem, first) = (name.strip_suffix(['a', '0', '1'])?, name.chars().last()?);
            if first == '1' && find(format!("{stem}0")).is_some() {
                return None;
            }
            let name_at = |at: u32| match first.to_digit(10) {
                Some(first) => format!("{stem}{}", first + at),
                None => format!("{stem}{}", char::from(b'a' + at as u8)),
            };
            let columns: Vec<_> = (0..=26).map_while(|at| find(name_at(at))).collect();
            (columns.len() > 1).then(|| (stem.to_owned(), first, columns))
        };
        self.columns().filter_map(run).collect()
    }
}
