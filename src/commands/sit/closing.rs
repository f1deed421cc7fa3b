//! How a run ends: it verifies what is sealed, writes the pages, and says what is still open.

use std::io::IsTerminal;
use std::ops::RangeInclusive;

use anyhow::Result;
use exam_audit::{Audit, AuditSummary, Audited, Conclusion};
use exam_bank::{Bank, Family, Levels};
use exam_coordinator::{Coordinator, ModelState, ModelStatus, SittingStatus, Step};
use exam_format::{BinderKind, layout};
use exam_plan::AllowErrors;
use exam_report::{Leaderboard, Report, Table, why_unmarked};
use exam_verifier::{AcceptedClaim, Detail, Verifier};
use futures::{StreamExt, stream};

use super::flags::Args;
use super::resume;
use crate::commands::{status, verify};
use crate::common::{note, print, print_table, print_titled};
use crate::role::job;

/// In a large panel, only this many models have their unmarked replies explained.
const MOST_EXPLAINED: usize = 3;

pub async fn close(
    coordinator: &Coordinator,
    status: &SittingStatus,
    verifier: Verifier,
    args: &Args,
) -> Result<u8> {
    let Coordinator { store, resolved, paths, step, .. } = coordinator;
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
    let Verified { report, claim, unmarked, mut conclusion } =
        verify_sealed(coordinator, &sealed, verifier.clone(), args.json).await?;
    let history = store.locate(paths.name.rsplit_once('/').map_or("", |(parent, _)| parent));
    if !args.json && !sealed.is_empty() {
        for Leaderboard { standings, breakdown, worth_asking } in report.leaderboards() {
            print_standings(standings);
            breakdown.into_iter().for_each(print_titled);
            worth_asking.into_iter().for_each(|levels| suggest(levels, &resolved.bank));
        }
        let page = paths.index().unwrap_or_else(|| format!("{}/{}", sealed[0], layout::REPORT));
        let verb = if store.directory().is_some() { "Open" } else { "Download and open" };
        print(format_args!("\n{verb} {}", store.locate(&page)));
        let all = shlex::try_quote(&history)?;
        let trust = if resolved.binder == BinderKind::Local { " --trust <(exam key)" } else { "" };
        print(format_args!("For drift, the log and exports: exam report {all}{trust}"));
    }
    print_unmarked(&unmarked);
    if !unfinished.is_empty() {
        if !args.json {
            print("");
        }
        status::show(store, status, unfinished.iter().copied(), args.json);
    }
    if let Some((headline, claim)) = claim.filter(|_| !args.json) {
        if conclusion == Conclusion::Accept {
            let (sealed, all) = (sealed.len(), status.models.len());
            print(format_args!("\n{headline}: {sealed} of {all} folders"));
        }
        verify::print_claim(&claim);
    }
    if !unfinished.is_empty() {
        explain(coordinator, &unfinished);
        conclusion = conclusion.max(Conclusion::Error);
    }
    if conclusion == Conclusion::Accept {
        conclusion = args.gates.judge_run(&report, verifier, history).await;
    }
    Ok(conclusion.exit_code())
}

struct Verified {
    report: Report,
    /// The headline and the claim of the first accepted folder.
    claim: Option<(String, AcceptedClaim)>,
    /// For each model with many replies that held no answer, the lines that say why.
    unmarked: Vec<Vec<String>>,
    conclusion: Conclusion,
}

async fn verify_sealed(
    coordinator: &Coordinator,
    folders: &[String],
    verifier: Verifier,
    as_json: bool,
) -> Result<Verified> {
    let Coordinator { store, paths, .. } = coordinator;
    let (mut report, mut summary, mut claim) = (Report::default(), AuditSummary::default(), None);
    report.links = true;
    let mut unmarked = Vec::new();
    let audit = Audit::new(verifier, Detail::Texts);
    let mut results = audit.folders(store, folders).zip(stream::iter(folders));
    while let Some((audited, path)) = results.next().await {
        job::count_folder(&audited);
        if as_json {
            print(verify::json_line(&audited));
        }
        summary.add(&audited);
        let Audited { folder, result } = audited;
        match &result {
            Ok(verification) => {
                verify::write_pages(&store.within(path), &folder, verification).await?;
                let (headline, reason) = (verification.headline(), verification.reason());
                match verification.accepted() {
                    Some(it) => {
                        unmarked.extend(Some(why_unmarked(it)).filter(|lines| !lines.is_empty()));
                        claim = claim.or_else(|| Some((headline.to_string(), it.claim().clone())))
                    }
                    None => note(format!("{folder}: {headline}: {}", reason.unwrap_or_default())),
                }
            }
            Err(cause) => note(format_args!("error: cannot verify {folder}: {cause}")),
        }
        report.add(&folder, result);
    }
    if paths.index().is_some() && !folders.is_empty() {
        let root = store.within(&paths.root());
        for (path, page) in report.pages() {
            root.put(&path, page.into()).await?;
        }
    }
    Ok(Verified { report, claim, unmarked, conclusion: summary.conclusion() })
}

/// The whole table is wider than a terminal, so there the columns that hold nothing are left out.
fn print_standings(Table { title, header, rows, .. }: Table) {
    print(format_args!("\n{title}"));
    let holds_something =
        |column: usize| rows.iter().any(|row| !["", "0", "-"].contains(&&*row[column]));
    let is_narrow = std::io::stdout().is_terminal();
    let shown: Vec<_> =
        (0..header.len()).filter(|&column| !is_narrow || holds_something(column)).collect();
    let cells = |row: &Vec<String>| Vec::from_iter(shown.iter().map(|&column| row[column].clone()));
    print_table(&cells(&header), rows.iter().map(cells));
}

fn suggest(levels: RangeInclusive<u8>, bank: &Bank) {
    let ((low, high), families) = (levels.into_inner(), &bank.doc().families);
    let stops_short = |file: &str| Family::in_file(file).is_some_and(|it| it.levels < high);
    let advice = if families.iter().all(|entry| stops_short(&entry.file)) {
        ", of families that go that high (leave out --family)"
    } else if Levels::spanning(families).is_some_and(|asked| asked.each() == (low..=high)) {
        " again; more --questions narrow the intervals"
    } else {
        ""
    };
    print(format_args!("\nThe range worth asking next is --level {low}-{high}{advice}."));
}

fn print_unmarked(unmarked: &[Vec<String>]) {
    for lines in unmarked.iter().take(MOST_EXPLAINED) {
        note(format_args!("\nwarning: {}", lines.join("\n")));
    }
    if let more @ 1.. = unmarked.len().saturating_sub(MOST_EXPLAINED) {
        note(format_args!("The like holds for {more} more; each folder's page has the replies."));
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
        let way_out = match coordinator
            .resolved
            .members
            .iter()
            .all(|it| it.allow_errors != AllowErrors::ByFlag)
        {
            true => format!(
                " If its provider or the deadline stopped a model, --allow-errors {} seals it without its missing replies.",
                first.model.label
            ),
            false => String::new(),
        };
        let step = (!step.asks()).then_some("run");
        note(format_args!(
            "\n{who} still open, and every stored reply is kept.{way_out} A corrected model id or setting needs a new --name.\nTo resume, once any cause above is mended:\n  {}",
            resume::command(paths, step)
        ));
    }
}
