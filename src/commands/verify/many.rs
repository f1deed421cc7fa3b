//! Many folders: a line for each, and a closing table.

use anyhow::{Context, bail};
use exam_audit::{
    Across, Audit, AuditSummary, Audited, Conclusion, ExpectedSheets, Note, NoteKind,
};
use exam_format::text::printable;
use exam_registry::Registry;
use exam_transport::Store;
use exam_verifier::{BOUNDARY, Detail};
use futures::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};

use super::args::{Args, names_a_folder};
use super::out::{OutDirectory, json_line};
use crate::commands::folders::{Advice, none_found, once_each};
use crate::common::{note, print, print_json, print_table};

/// Of each kind, on a terminal. `--out` gets them all.
const NOTES_SHOWN: usize = 20;

pub async fn verify(args: &Args) -> anyhow::Result<u8> {
    let verifier = args.bound.apply(args.trust.verifier()?);
    // One shard compares all the folders, so that nothing is missed or reported twice.
    let compares = args.shard.is_none_or(|shard| shard.index == 0);
    let (log, log_problems) = match &args.registry {
        Some(place) if compares => {
            read_log(place.as_deref(), &args.places[0], verifier.checker().trust()).await?
        }
        _ => Default::default(),
    };
    let each_named = args.json && args.places.iter().all(|place| names_a_folder(place));
    let audit = Audit::new(verifier, if each_named { Detail::Questions } else { Detail::Summary });
    let mut out = OutDirectory::create(args)?;
    let (mut summary, mut across) = (AuditSummary::default(), Across::default());

    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} folders, {eta} left")?;
    let bar = ProgressBar::new(0).with_style(style);
    let mut advice = Advice::default();
    let mut results = once_each(&args.places, audit.run(&args.places, args.shard));
    while let Some(audited) = results.next().await {
        out.iter_mut().try_for_each(|out| out.add(&audited))?;
        bar.suspend(|| match args.json {
            true => print_json(json_line(&audited)),
            false => print(folder_line(&audited)),
        });
        advice.consider(&audited);
        summary.add(&audited);
        crate::role::job::count_folder(&audited);
        match &audited.result {
            Ok(it) => across.add(&audited.folder, it.identity.as_ref()),
            Err(_) => across.add_unread(&audited.folder),
        }
        bar.set_length(audit.expected());
        bar.inc(1);
    }
    bar.finish_and_clear();

    if let Some(shard) = args.shard.filter(|shard| compares && shard.count > 1) {
        let mut others = audit.survey(&args.places, shard);
        while let Some((folder, identity)) = others.next().await {
            match identity {
                Ok(identity) => across.add(&folder, identity.as_ref()),
                Err(_) => across.add_unread(&folder),
            }
        }
    }
    if compares {
        summary.notes = across.notes(&log);
        summary.notes.extend(audit.unsearched());
        if args.registry.is_some() && log_problems.is_empty() {
            summary.notes.extend(across.not_in(&log));
        }
        summary.notes.sort();
    }
    let failure = if audit.seen() == 0 && summary.errors == 0 {
        Some(none_found(&args.places))
    } else if !log_problems.is_empty() {
        let problems = log_problems.join("\n");
        Some(format!("the log is broken, so it cannot show what is gone:\n{problems}"))
    } else {
        None
    };
    // A dashboard that reads only the files must not show such an audit as passed.
    let failed = failure.clone().map(|detail| Note { kind: NoteKind::AuditFailed, detail });
    summary.notes.extend(failed);
    if let Some(out) = out {
        out.finish(&summary).await?;
    }
    print_summary(&summary, args.json);
    advice.give();

    let conclusion =
        if args.allow_unsealed { summary.conclusion_of_sealed() } else { summary.conclusion() };
    match failure {
        Some(failure) if conclusion == Conclusion::Error => bail!(failure),
        failure => failure.into_iter().for_each(note),
    }
    Ok(conclusion.exit_code())
}

/// The log's sittings, and what is wrong with it.
async fn read_log(
    place: Option<&str>,
    near: &str,
    trust: &exam_proof::Trust,
) -> anyhow::Result<(Vec<ExpectedSheets>, Vec<String>)> {
    let registry = match place {
        Some(place) => Registry::read(&Store::open(place)?, trust, &[]).await?,
        None => Registry::find(near, trust).await?.context(
            "there is no log beside these folders (one within a zip or tar must be unpacked): \
             give its place with --registry PATH|URL",
        )?,
    };
    let problems = registry.problems();
    let ours = registry.sittings.into_iter().filter(|sitting| sitting.request.is_some());
    let sittings = ours.map(|sitting| ExpectedSheets {
        name: sitting.name,
        seats: sitting.seats.into_iter().map(|seat| (seat.label, seat.sheet)).collect(),
    });
    Ok((sittings.collect(), problems))
}

fn folder_line(Audited { folder, result }: &Audited) -> String {
    let (verdict, detail) = match result.as_ref().map(|it| (it, it.accepted())) {
        Ok((_, Some(it))) => {
            let (correct, k, score) = (it.outcomes().correct, it.k(), exam_report::score_line(it));
            let (model, settings) = (it.model_name(), exam_report::settings_text(it.model()));
            let rules = it.original().map_or("", |_| " by sealed-exam's rules");
            (it.headline(), format!("{model} scored {correct}/{k}{rules}, {score}; {settings}"))
        }
        Ok((it, None)) if let Some(shown) = it.published() => (it.headline(), shown.summary()),
        Ok((it, None)) => (it.headline(), it.reason().unwrap_or_default().into()),
        Err(cause) => ("error", cause.clone()),
    };
    printable(&format!("{verdict:<11}  {folder}: {detail}"))
}

fn print_summary(summary: &AuditSummary, json: bool) {
    let say = |line: &str| if json { note(line) } else { print(printable(line)) };
    // Of one folder that has its own line above, a table would only repeat that.
    if !json && (summary.total() > 1 || summary.accepted > 0) {
        say("");
        let rows = summary
            .groups()
            .map(|it| vec![it.verdict.into(), it.folders.to_string(), it.reason.clone()]);
        print_table(&["verdict", "folders", "reason"], rows);
        say("");
    }
    let AuditSummary { accepted, rejected, no_evidence, errors, .. } = summary;
    say(&format!(
        "Of {}: {accepted} accepted, {rejected} rejected, {no_evidence} with no evidence, {errors} failed.",
        summary.total()
    ));
    // The audit's own failure is said last, as the command's error.
    let by_kind = summary.notes.chunk_by(|a, b| a.kind == b.kind);
    for notes in by_kind.filter(|notes| notes[0].kind != NoteKind::AuditFailed) {
        say(&format!("Across folders, {}: {}", notes[0].kind, notes.len()));
        for note in notes.iter().take(NOTES_SHOWN) {
            say(&printable(&format!("  - {}", note.detail)));
        }
        if notes.len() > NOTES_SHOWN {
            say("  - and more, which --out DIR lists");
        }
    }
    if !json && summary.accepted > 0 {
        print(format_args!("\n{BOUNDARY}"));
    }
}
