//! How a run ends: it verifies what is sealed, writes the pages, and says what is still open.

use anyhow::Result;
use exam_audit::{Audit, AuditSummary, Audited, Conclusion};
use exam_coordinator::{Coordinator, ModelState, ModelStatus, Reported, SittingStatus, Step};
use exam_format::{BinderKind, layout};
use exam_report::{Report, ShortClaim, why_unmarked};
use exam_verifier::{Detail, Verifier};
use futures::{StreamExt, stream};

use super::ending::{Ending, Spare};
use super::flags::Args;
use super::resume;
use crate::commands::gates::Judge;
use crate::commands::{record, status, verify};
use crate::common::{note, notes_may_quote, print, print_json};
use crate::role::job;

/// The rows of a terminal that are kept for what the gates say.
const GATE_ROWS: usize = 2;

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
    let Verified { report, unmarked, conclusion } =
        verify_sealed(coordinator, &sealed, verifier.clone(), args.json).await?;
    let parent = paths.parent();
    let mut ending = Ending::default();
    if !args.json {
        ending.boards(&report, &coordinator.resolved.bank);
    }
    ending.unmarked(&unmarked);
    if !args.json && !sealed.is_empty() {
        ending.say_if_room(Spare::Blank, "");
        if conclusion == Conclusion::Accept {
            let caution = if report.is_self_attested() { " (self-attested)" } else { "" };
            let (sealed, all) = (sealed.len(), status.models.len());
            ending.say(format!(
                "The evidence is ACCEPT{caution} in {sealed} of {all} folders, whatever the scores."
            ));
        }
        if let Some(ShortClaim { proved, not_proved }) = report.short_claim() {
            ending.say(format!("Proved: {proved}."));
            ending.say(format!("Not proved: {not_proved}."));
        }
        say_where_next(&mut ending, coordinator, &sealed[0], parent)?;
    }
    ending.print(if judge.gates.is_empty() { 0 } else { GATE_ROWS });
    if !unfinished.is_empty() {
        if !args.json {
            print("");
        }
        status::show(store, status, unfinished.iter().copied(), args.json);
        explain(coordinator, &unfinished);
    }
    // One model's outage must not hide another's fall, so the sealed ones are judged in any case.
    let gated = if judge.gates.is_empty() || sealed.is_empty() {
        Conclusion::Accept
    } else if *step != Step::Export && Reported::read(store, paths).await?.is_some() {
        nothing_new(&paths.name)
    } else if judge.gates.needs_history(&report) {
        judge.judge(&report, &judge.history(&report, verifier, store, parent).await?)
    } else {
        judge.judge(&report, &report)
    };
    let conclusion = match conclusion {
        _ if !unfinished.is_empty() => conclusion.max(Conclusion::Error),
        Conclusion::Accept => gated,
        _ => conclusion,
    };
    Ok(conclusion.exit_code())
}

pub fn nothing_new(name: &str) -> Conclusion {
    note(format_args!(
        "the gates have nothing new to judge: an earlier command finished and reported {name:?}, so no model was asked.\n  \
         Give each run its own name, such as one with {{time}} in it. To judge the old scores, use `exam report`."
    ));
    Conclusion::GateFailed
}

fn say_where_next(
    ending: &mut Ending,
    coordinator: &Coordinator,
    first_folder: &str,
    parent: &str,
) -> Result<()> {
    let Coordinator { store, resolved, paths, .. } = coordinator;
    let page = paths.index().unwrap_or_else(|| format!("{first_folder}/{}", layout::REPORT));
    let verb = if store.directory().is_some() { "Open" } else { "Download and open" };
    ending.say(format!(
        "{verb} {} for the replies, and all that is and is not proved.",
        store.locate(&page)
    ));
    let [sitting, history] = [&paths.root(), parent].map(|path| store.locate(path));
    let trust = if resolved.binder == BinderKind::Local { " --trust <(exam key)" } else { "" };
    let proctors = coordinator.proctor_terms().map_or("", |_| " --trust PROCTOR.json");
    let [sitting, history] = [shlex::try_quote(&sitting)?, shlex::try_quote(&history)?];
    ending.say_if_room(
        Spare::Commands,
        format!("Mistakes: exam show {sitting} --failures{proctors}"),
    );
    ending.say_if_room(
        Spare::Commands,
        format!("Drift and exports: exam report {history}{trust}{proctors}"),
    );
    if resolved.bank.doc().private.is_some() {
        ending.say(format!(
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
                        let lines =
                            why_unmarked(it, !it.outline().is_private || notes_may_quote(false));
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
