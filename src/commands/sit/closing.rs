//! How a run ends: it verifies what is sealed, writes the pages, and says what is still open.

use std::io::IsTerminal;
use std::ops::RangeInclusive;

use anyhow::Result;
use exam_audit::{Audit, AuditSummary, Audited, Conclusion};
use exam_bank::{Bank, Family, Levels};
use exam_coordinator::{Coordinator, ModelState, ModelStatus, Reported, SittingStatus, Step};
use exam_format::text::excerpt;
use exam_format::{BinderKind, layout};
use exam_report::{Leaderboard, Report, ShortClaim, Table, why_unmarked};
use exam_verifier::{Detail, Verifier};
use futures::{StreamExt, stream};

use super::flags::Args;
use super::resume;
use crate::commands::gates::Judge;
use crate::commands::{record, status, verify};
use crate::common::{note, print, print_json, print_lines, print_table};
use crate::role::job;

pub async fn close(
    coordinator: &Coordinator,
    status: &SittingStatus,
    verifier: Verifier,
    args: &Args,
    judge: &Judge,
) -> Result<u8> {
    let Coordinator { store, paths, step, .. } = coordinator;
    let is_done = |model: &&ModelStatus| match (model.state, step) {
        (ModelState::Sealed, _) | (ModelState::Open, Step::Paper) => true,
        (ModelState::Open, Step::Ask) => model.replies == status.k,
        _ => false,
    };
    let unfinished: Vec<_> = status.models.iter().filter(|model| !is_done(model)).collect();
    if !step.seals() {
        status::show(store, status, status.models.iter(), args.json);
        if !unfinished.is_empty() {
            explain(coordinator, &unfinished);
            return Ok(Conclusion::Error.exit_code());
        }
        let next = if *step == Step::Paper { "ask" } else { "grade" };
        note(format_args!("Next:\n  {}", resume::command(paths, Some(next))));
        return Ok(0);
    }

    job::record_ending(&unfinished.iter().map(|model| &*model.model.label).collect::<Vec<_>>())?;
    let sealed: Vec<_> =
        status.models.iter().filter(is_done).map(|model| model.folder.clone()).collect();
    let Verified { report, unmarked, mut conclusion } =
        verify_sealed(coordinator, &sealed, verifier.clone(), args.json).await?;
    let parent = paths.name.rsplit_once('/').map_or("", |(parent, _)| parent);
    if !args.json {
        report
            .leaderboards()
            .into_iter()
            .for_each(|it| print_board(it, &coordinator.resolved.bank));
    }
    print_unmarked(&unmarked);
    if !unfinished.is_empty() {
        if !args.json {
            print("");
        }
        status::show(store, status, unfinished.iter().copied(), args.json);
    }
    if !args.json && !sealed.is_empty() {
        print("");
        if conclusion == Conclusion::Accept {
            let caution = if report.is_self_attested() { " (self-attested)" } else { "" };
            let (sealed, all) = (sealed.len(), status.models.len());
            print(format_args!(
                "The evidence is ACCEPT{caution}: {sealed} of {all} folders check out, whatever their scores."
            ));
        }
        if let Some(ShortClaim { proved, not_proved }) = report.short_claim() {
            print_lines([format!("Proved: {proved}."), format!("Not proved: {not_proved}.")]);
        }
        print_where_next(coordinator, &sealed[0], parent)?;
    }
    if !unfinished.is_empty() {
        explain(coordinator, &unfinished);
        conclusion = conclusion.max(Conclusion::Error);
    }
    if conclusion != Conclusion::Accept || judge.gates.is_empty() {
        return Ok(conclusion.exit_code());
    }
    if *step != Step::Export && Reported::read(store, paths).await?.is_some() {
        return Ok(nothing_new(&paths.name).exit_code());
    }
    let history = match judge.gates.needs_history(&report) {
        true => &judge.history(&report, verifier, store, parent).await?,
        false => &report,
    };
    Ok(judge.judge(&report, history).exit_code())
}

pub fn nothing_new(name: &str) -> Conclusion {
    note(format_args!(
        "the gates have nothing new to judge: an earlier command finished and reported {name:?}, so no model was asked.\n  \
         Give each run its own name, such as one with {{time}} in it. To judge the old scores, use `exam report`."
    ));
    Conclusion::GateFailed
}

pub fn print_board(board: Leaderboard, bank: &Bank) {
    print_standings(board.standings);
    let next = board.worth_asking.map(|levels| suggestion(levels, bank));
    let lines = [board.differences, board.cautions, board.basis].concat().into_iter().chain(next);
    lines.for_each(|line| print_lines([line]));
}

fn print_where_next(coordinator: &Coordinator, first_folder: &str, parent: &str) -> Result<()> {
    let Coordinator { store, resolved, paths, .. } = coordinator;
    let page = paths.index().unwrap_or_else(|| format!("{first_folder}/{}", layout::REPORT));
    let verb = if store.directory().is_some() { "Open" } else { "Download and open" };
    print(format_args!(
        "{verb} {} for the replies, and all that is and is not proved.",
        store.locate(&page)
    ));
    let [sitting, history] = [&paths.root(), parent].map(|path| store.locate(path));
    let trust = if resolved.binder == BinderKind::Local { " --trust <(exam key)" } else { "" };
    let proctors = coordinator.proctor_terms().map_or("", |_| " --trust PROCTOR.json");
    print(format_args!(
        "Mistakes: exam show {} --failures{proctors}    Drift and exports: exam report {}{trust}{proctors}",
        shlex::try_quote(&sitting)?,
        shlex::try_quote(&history)?
    ));
    if resolved.bank.doc().private.is_some() {
        print(format_args!(
            "These folders and pages hold the private set. For one to share: exam publish {} --out PUBLIC.exam",
            shlex::try_quote(&store.locate(first_folder))?
        ));
    }
    Ok(())
}

struct Verified {
    report: Report,
    /// For each model with many replies that held no answer, the lines that say why.
    unmarked: Vec<(String, Vec<String>)>,
    conclusion: Conclusion,
}

async fn verify_sealed(
    coordinator: &Coordinator,
    folders: &[String],
    verifier: Verifier,
    as_json: bool,
) -> Result<Verified> {
    let Coordinator { store, paths, .. } = coordinator;
    let (mut report, mut summary) = (Report::default(), AuditSummary::default());
    report.links = true;
    // These pages lie beside the folders, which hold every text.
    report.shows_sets = true;
    let mut unmarked = Vec::new();
    let record = record::within(store, "", &verifier);
    let audit = Audit::new(verifier, Detail::Texts).with_record(record.clone());
    let mut results = audit.folders(store, folders).zip(stream::iter(folders));
    while let Some((audited, path)) = results.next().await {
        job::count_folder(&audited);
        if as_json {
            print_json(verify::json_line(&audited));
        }
        summary.add(&audited);
        let Audited { folder, result } = audited;
        match &result {
            Ok(verification) => {
                verify::write_pages(&store.within(path), &folder, verification).await?;
                let (headline, reason) = (verification.headline(), verification.reason());
                match verification.accepted() {
                    Some(it) => {
                        let lines = why_unmarked(it);
                        unmarked
                            .extend((!lines.is_empty()).then(|| (it.model().label.clone(), lines)));
                    }
                    None => note(format!("{folder}: {headline}: {}", reason.unwrap_or_default())),
                }
            }
            Err(cause) => note(format_args!("error: cannot verify {folder}: {cause}")),
        }
        report.add(&folder, result);
    }
    record::save(&record).await;
    if paths.index().is_some() && !folders.is_empty() {
        let root = store.within(&paths.root());
        for (path, page) in report.pages() {
            root.put(&path, page.into()).await?;
        }
    }
    Ok(Verified { report, unmarked, conclusion: summary.conclusion() })
}

/// The whole table is wider than a terminal, so there the columns that hold nothing are left out.
fn print_standings(Table { title, header, rows, key }: Table) {
    print(title);
    let holds_something =
        |column: usize| rows.iter().any(|row| !["", "0", "-"].contains(&&*row[column]));
    let is_narrow = std::io::stdout().is_terminal();
    let shown: Vec<_> =
        (0..header.len()).filter(|&column| !is_narrow || holds_something(column)).collect();
    let cells = |row: &Vec<String>| Vec::from_iter(shown.iter().map(|&column| row[column].clone()));
    print_table(&cells(&header), rows.iter().map(cells));
    if !key.is_empty() {
        print(key);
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

/// One cause in full, and the names of the other models, so that the board stays on the screen.
fn print_unmarked(unmarked: &[(String, Vec<String>)]) {
    let Some(((_, lines), others)) = unmarked.split_first() else { return };
    let lines = if others.is_empty() { lines } else { &lines[..2] };
    note(format_args!("warning: {}", lines.join("\n")));
    if !others.is_empty() {
        let labels = Vec::from_iter(others.iter().map(|(label, _)| label.as_str())).join(", ");
        note(format_args!(
            "Many replies of {} had no answer to mark either.",
            excerpt(&labels, 200)
        ));
    }
}

fn explain(coordinator: &Coordinator, unfinished: &[&ModelStatus]) {
    let Coordinator { paths, step, .. } = coordinator;
    let first = &unfinished[0];
    let who = match unfinished.len() {
        1 => format!("{} is", first.model.label),
        count => format!("{count} models are"),
    };
    if first.state == ModelState::Expired {
        let cause = first.cause.as_deref().unwrap_or_default();
        note(format_args!(
            "\n{who} expired: {cause}.\nThe replies are kept, but nothing more is asked or bound. For a new sitting:\n  {}",
            resume::afresh()
        ));
    } else {
        let way_out = coordinator.excusable().map_or(String::new(), |label| {
            format!(" --allow-errors {label} seals that model without its missing replies.")
        });
        let step = (!step.asks()).then_some("run");
        note(format_args!(
            "\n{who} still open, and every stored reply is kept.{way_out} A corrected model id or setting needs a new --name.\nTo resume, once any cause above is mended:\n  {}",
            resume::command(paths, step)
        ));
    }
}
