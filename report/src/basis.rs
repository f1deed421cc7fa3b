//! What a score rests on, in the words that every surface shows beside it.

use std::collections::BTreeSet;

use exam_format::{BinderKind, Freshness, Source};
use exam_verifier::{Accepted, OriginalForm};

use crate::board::Board;
use crate::collect::Report;
use crate::series::group;
use crate::show;
use crate::sitting::{ReportedSitting, Sat};

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Basis {
    /// Where the questions came from.
    pub bank: String,
    /// Who vouches for the order of events, and whether the questions are new.
    pub rests_on: String,
}

/// A sitting's claim in two lines.
pub struct ShortClaim {
    pub proved: String,
    pub not_proved: String,
}

fn unfixed(form: OriginalForm) -> &'static str {
    match form {
        OriginalForm::Fused => "neither the bank nor the model",
        OriginalForm::Requested => "no model",
    }
}

impl Basis {
    pub fn of(accepted: &Accepted) -> Self {
        let origins = [
            (Source::BuiltIn, "built-in families"),
            (Source::Script, "the operator's own scripts"),
            (Source::Set, "a hand-written set"),
        ];
        let origins = origins.into_iter().filter_map(|(source, words)| {
            let own = accepted.families().iter().filter(|it| it.source == source);
            let names = Vec::from_iter(BTreeSet::from_iter(own.map(|it| &it.id)));
            (!names.is_empty()).then(|| format!("{words} ({})", show::few(&names)))
        });
        let voucher = match accepted.request().binder.kind() {
            BinderKind::Bitgraph => "BitGraph's enclave",
            BinderKind::Beacon => "drand and a time-stamping authority",
            BinderKind::Local => "the operator's word (self-attested)",
        };
        let novelty = match accepted.freshness() {
            Freshness::Proven if accepted.is_self_attested() => {
                "only that says the questions are new"
            }
            Freshness::Proven if accepted.original().is_some() => {
                "the paper is proved new, though a model may have seen a question of the family spec"
            }
            Freshness::Proven => "the questions are proved new",
            Freshness::Derived
                if accepted.families().iter().any(|it| it.source == Source::Script) =>
            {
                "whether the questions are new or fairly marked is unchecked"
            }
            Freshness::Derived => {
                "the harmless prompts are reworded for each sitting, on topics that are not new"
            }
            Freshness::None => "a model may have seen the questions",
        };
        let rests_on = format!("{voucher}; {novelty}");
        let Some(form) = accepted.original() else {
            return Self { bank: Vec::from_iter(origins).join(" and "), rests_on };
        };
        let is_published = accepted.freshness() == Freshness::Proven;
        let which = if is_published { "the published" } else { "an unknown" };
        Self {
            bank: format!("{which} sealed-exam generator, whose own rules marked them"),
            rests_on: format!("{rests_on}; {form} fixed {} beforehand", unfixed(form)),
        }
    }

    pub fn sentences(&self) -> String {
        format!("The questions come from {}. The record rests on {}.", self.bank, self.rests_on)
    }
}

impl Board<'_> {
    /// What the rows rest on. There is more than one only if they sat under different binders.
    pub fn basis(&self) -> Vec<String> {
        let sittings = group(&self.rows, |row| &row.sitting.basis.rests_on);
        let said = sittings.iter().map(|rows| {
            let sentences = rows[0].sitting.basis.sentences();
            let labels = Vec::from_iter(rows.iter().map(|row| &row.entry.model.label));
            match sittings.len() {
                1 => sentences,
                _ => format!("For {}: {sentences}", show::few(&labels)),
            }
        });
        said.chain(self.origins()).collect()
    }

    /// The best of several tries flatters a model.
    fn twins(&self) -> impl Iterator<Item = String> {
        let models = self.rows.iter().filter(|row| row.rank.is_some()).map(|row| row.sat());
        let alike = group(models, |sat: Sat| (sat.sitting.key, sat.series_id()));
        alike.into_iter().filter(|sats| sats.len() > 1).map(|sats| {
            let mean = sats.iter().map(|sat| sat.entry.score.value()).sum::<f64>() / sats.len() as f64;
            format!(
                "{} sat one paper under {} labels with the same settings, so go by their mean, {}, and not by the best.",
                show::id(&sats[0].entry.model),
                sats.len(),
                show::percent(mean)
            )
        })
    }
}

impl Report {
    /// What would mislead a reader who went by this board's ranks alone.
    pub(crate) fn cautions(&self, board: &Board) -> Vec<String> {
        let on_board =
            |it: &&ReportedSitting| board.rows.iter().any(|row| row.sitting.key == it.key);
        let alike = group(self.sittings.values(), |sitting| sitting.nonce).into_iter();
        let reused = alike.filter(|it| it.len() > 1 && it.iter().any(on_board)).map(|sittings| {
            format!(
                "{} sittings share the nonce of that of {}, so its questions could be known before the later ones.",
                sittings.len(),
                sittings[0].time()
            )
        });
        board.origin_cautions().chain(board.twins()).chain(reused).collect()
    }

    /// That of the newest sitting, for all its folders together.
    pub fn short_claim(&self) -> Option<ShortClaim> {
        let sitting = self.sittings.values().next_back()?;
        let scores = "each score follows from the stored replies";
        let original = sitting.outline.original;
        let proved = match (sitting.self_attested, sitting.freshness) {
            (_, Freshness::Proven) if original.is_some() => {
                format!("the paper could not be known before its nonce, and {scores}")
            }
            _ if original.is_some() => scores.into(),
            (true, _) => {
                "each score follows from the replies that the operator's key sealed".into()
            }
            (_, Freshness::Proven) => {
                format!("the questions did not exist before {}, and {scores}", sitting.time())
            }
            _ => {
                format!("the models and rules were fixed before the paper was drawn, and {scores}")
            }
        };
        let mut asked = sitting.results().filter(|sat| !sat.entry.model.is_control()).peekable();
        let is_proctored = asked.peek().is_some() && asked.all(|sat| sat.entry.proctor.is_some());
        let (origin, unknown) = match is_proctored {
            true => (
                "; if you trust the proctor, each is the first that its endpoint gave",
                "what ran behind that endpoint",
            ),
            false => ("", "who replied, or with what help"),
        };
        let proved = proved + origin;
        let models = || sitting.results().map(|sat| &sat.entry.model);
        let helped = models().filter(|model| model.settings.input_bytes() > 0);
        let helped = Vec::from_iter(helped.map(|model| &model.label));
        let is_new = !sitting.self_attested && sitting.freshness == Freshness::Proven;
        let limits = [
            models()
                .all(|it| it.is_control())
                .then(|| "anything about a model, as only controls sat".into()),
            (!is_new).then(|| "that the questions are new".into()),
            sitting.outline.is_reworded.then(|| "that the topics are new".into()),
            original.map(|_| "that the model was chosen before the paper was seen".into()),
            Some(unknown.into()),
            (!helped.is_empty()).then(|| {
                format!(
                    "that no hint or tool was in the system prompt or extra settings of {}",
                    show::few(&helped)
                )
            }),
            Some("that this was the only try".into()),
        ];
        let not_proved = Vec::<String>::from_iter(limits.into_iter().flatten()).join("; ");
        Some(ShortClaim { proved, not_proved })
    }
}
