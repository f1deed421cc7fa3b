//! Whose word a board's replies are on.

use exam_verifier::Proctored;

use crate::board::{Board, BoardRow};
use crate::series::group;
use crate::show;

impl<'a> Board<'a> {
    fn models(&self) -> impl Iterator<Item = &BoardRow<'a>> {
        self.rows.iter().filter(|row| row.rank.is_some())
    }

    /// For a row. Where no row has a proctor, the sentences below the board are enough.
    pub fn origin(&self, row: &BoardRow) -> Option<&'static str> {
        let word = if row.entry.proctor.is_some() { "proctored" } else { "not proctored" };
        (self.has_proctor && row.rank.is_some()).then_some(word)
    }

    /// A label that two rows share gets what the table puts beside it.
    fn named(&self, row: &BoardRow) -> String {
        let label = &row.entry.model.label;
        let is_shared = self.namesakes.contains(&**label);
        let asides = self.asides(row).filter(|_| is_shared).map(|it| format!(" ({it})"));
        label.clone() + &asides.collect::<String>()
    }

    pub(crate) fn origins(&self) -> Vec<String> {
        let voucher =
            |row: &BoardRow| row.entry.proctor.as_ref().map(|it| (it.who(), it.vendors_own));
        let groups = group(self.models(), voucher);
        let sentence = |rows: &Vec<&BoardRow>| {
            let labels = Vec::from_iter(rows.iter().map(|row| self.named(row)));
            let of =
                if groups.len() > 1 { format!(" of {}", show::few(&labels)) } else { "".into() };
            match voucher(rows[0]) {
                None => format!("Where the replies{of} came from is the operator's word."),
                Some((who, true)) => format!("The replies{of} came from the vendor, says {who}."),
                Some((who, false)) => format!(
                    "The replies{of} came from the endpoint named, whatever model is behind it, says {who}."
                ),
            }
        };
        groups.iter().map(sentence).collect()
    }

    pub(crate) fn origin_cautions(&self) -> impl Iterator<Item = String> {
        let labels = |is_one: fn(&Option<Proctored>) -> bool| {
            let rows = self.models().filter(|row| is_one(&row.entry.proctor));
            let labels = Vec::from_iter(rows.map(|row| self.named(row)));
            (self.has_proctor && !labels.is_empty()).then(|| show::few(&labels))
        };
        let mixed = labels(Option::is_none).map(|labels| {
            format!("This board mixes origins: no proctor vouches for {labels}, whose replies the operator could have written.")
        });
        let repeated = labels(|it| it.as_ref().is_some_and(|it| it.earlier > 0)).map(|labels| {
            format!("The proctor counted other tries of this bank by {labels}, and the best of several flatters a model.")
        });
        mixed.into_iter().chain(repeated)
    }
}
