//! Ways to write a list that version 1 does not read.

use super::integer;
use crate::marking::v1::label::LINE_BYTES;
use crate::marking::v1::peel;
use crate::marking::v1::words::doubts;

const ASKING_BYTES: usize = 600;

/// Without the braces of a set in LaTeX, and with equations that stand one to a line joined by commas.
pub fn on_one_line(line: &str, more: &str) -> String {
    let set = peel::bare(line);
    let inside = set.strip_prefix("\\{").and_then(|rest| rest.strip_suffix("\\}"));
    let mut list = inside.unwrap_or(line).to_owned();
    let is_step = |line: &&str| {
        line.contains('=') && !line.contains(',') && line.starts_with(char::is_alphabetic)
    };
    if is_step(&line) {
        let more = more[..more.floor_char_boundary(LINE_BYTES)].lines().map(str::trim);
        more.take_while(is_step).for_each(|step| list.extend([", ", step]));
    }
    list
}

/// The items without their names, units and leading zeros, as in `A=05, B: 7, row 9, 4 jars`.
/// If one has a name then all must, in the order of the alphabet or of the prompt.
pub fn figures(items: &[String], prompt: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut figure = |item: &'_ String| {
        let named = item
            .split_once([' ', ':', '='])
            .filter(|(name, _)| !name.is_empty() && name.chars().all(char::is_alphabetic));
        names.extend(named.map(|(name, _)| name.to_lowercase()));
        let value = named.map_or(&**item, |(_, value)| value.trim_start_matches([' ', ':', '=']));
        let is_code = value.starts_with(char::is_alphabetic) && !value.contains(' ');
        if is_code { Some(value.to_owned()) } else { integer::read(value) }
    };
    let figures = items.iter().map(|item| figure(item).filter(|_| !doubts(item))).collect();
    if !names.is_empty() && names.len() < items.len() {
        return None;
    } else if names.iter().all(|name| name.len() == 1) {
        return names.is_sorted_by(|a, b| a < b).then_some(figures)?;
    }
    // The last paragraphs say what is to be listed.
    let asked = prompt[prompt.floor_char_boundary(prompt.len().saturating_sub(ASKING_BYTES))..]
        .to_lowercase();
    let places: Option<Vec<_>> = names.iter().map(|name| asked.rfind(name)).collect();
    places?.is_sorted_by(|a, b| a < b).then_some(figures)?
}
