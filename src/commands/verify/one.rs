//! One folder: every check, the verdict and its boundary.

use std::io::Write;

use anyhow::{Context, anyhow};
use exam_audit::{Audit, AuditSummary, is_url};
use exam_format::layout;
use exam_transport::{BlobWriter, Store};
use exam_verifier::{AcceptedClaim, CheckStep, Detail, Verification};
use futures::StreamExt;

use super::args::Args;
use super::out::{OutDirectory, json_line};
use crate::commands::folders::{Advice, none_found};
use crate::common::{note, print_json, print_lines, print_titled};

/// The original tool's verdict quotes the paper and the sheet.
const ORIGINAL_VERDICT_BYTES: usize = 16 << 20;

pub async fn verify(args: &Args) -> anyhow::Result<u8> {
    let audit = Audit::new(args.bound.apply(args.trust.verifier()?), Detail::Texts);
    let out = OutDirectory::create(args)?;
    let audited =
        audit.run(&args.places, None).next().await.with_context(|| none_found(&args.places))?;
    crate::role::job::count_folder(&audited);
    if args.json {
        print_json(json_line(&audited));
    }
    if let Some(mut out) = out {
        let mut summary = AuditSummary::default();
        summary.add(&audited);
        out.add(&audited)?;
        out.finish(&summary).await?;
    }
    let mut advice = Advice::default();
    advice.consider(&audited);
    let folder = &audited.folder;
    let verification =
        audited.result.map_err(|cause| anyhow!("cannot verify {folder}: {cause}"))?;
    if !args.json {
        print_verification(folder, &verification);
    }
    advice.give();
    match &args.out {
        Some(out) => write_pages(&Store::open(out)?, folder, &verification).await?,
        None if is_url(&args.places[0]) || exam_audit::is_in_pack(&args.places[0]) => {}
        None => {
            let store = Store::open(&args.places[0])?;
            if holds_original_verdict(&store).await {
                note(format_args!(
                    "sealed-exam's own verdict and report are kept; --out DIR writes this tool's"
                ));
            } else if let Err(error) = write_pages(&store, folder, &verification).await {
                note(format_args!("warning: no report was written (try --out DIR): {error}"));
            }
        }
    }
    Ok(verification.verdict().exit_code())
}

async fn holds_original_verdict(folder: &Store) -> bool {
    let verdict = folder.get_at_most(layout::VERDICT, ORIGINAL_VERDICT_BYTES).await;
    let version = verdict.ok().flatten().and_then(|it| exam_format::json::version_of(&it));
    version.is_some_and(|it| it.starts_with("exam-verdict/"))
}

/// Each file is renamed into place, so a link under its name is replaced and never followed.
pub async fn write_pages(
    to: &Store,
    folder: &str,
    verification: &Verification,
) -> anyhow::Result<()> {
    let mut verdict = BlobWriter::default();
    serde_json::to_writer_pretty(&mut verdict, &verification.to_json(folder))?;
    writeln!(verdict)?;
    to.put_blob(layout::VERDICT, verdict.finish()?).await?;
    Ok(to.put(layout::REPORT, exam_report::folder_page(folder, verification).into()).await?)
}

fn print_verification(folder: &str, verification: &Verification) {
    let mut lines = vec![folder.to_owned()];
    for step in CheckStep::ALL {
        lines.extend([String::new(), format!("{}. {step}", step as u8)]);
        let checks = verification.checks.iter().filter(|check| check.step == step);
        let rows: Vec<_> = checks
            .map(|it| format!("  {:<11}  {:<13}  {}", it.state, it.name, it.detail))
            .collect();
        lines.extend(if rows.is_empty() { vec!["  not checked".into()] } else { rows });
    }
    lines.push(String::new());
    let (headline, reason) = (verification.headline(), verification.reason().unwrap_or_default());
    lines.push(match (verification.accepted(), verification.disagreed()) {
        (Some(it), _) => format!(
            "{headline}: {} scored {}/{} ({}); freshness: {}",
            it.model_name(),
            it.outcomes().correct,
            it.k(),
            exam_verifier::counts(it.outcomes()),
            it.freshness_name()
        ),
        _ if let Some(it) = verification.published() => format!("{headline}: {}", it.summary()),
        (None, Some(disagreed)) => format!("{headline} ({disagreed}): {reason}"),
        (None, None) => format!("{headline}: {reason}"),
    });
    let model = verification.accepted().map(|it| it.model()).filter(|model| !model.is_control());
    lines.extend(model.map(|model| format!("Settings: {}", exam_report::settings_text(model))));
    print_lines(lines);
    if let Some(accepted) = verification.accepted() {
        let score = format!("That is {}.", exam_report::score_line(accepted));
        print_lines([score, exam_report::Basis::of(accepted).sentences()]);
        exam_report::folder_tables(accepted).into_iter().for_each(print_titled);
        print_claim(accepted.claim());
    } else if let Some(published) = verification.published() {
        print_claim(&published.claim);
    }
}

/// Prints what ACCEPT says and does not say, after an empty line.
pub fn print_claim(claim: &AcceptedClaim) {
    let item = |text: &String| format!("  - {text}");
    let mut lines =
        vec![String::new(), claim.sentence.clone(), format!("You are trusting {}.", claim.trusts)];
    lines.push("This proves:".into());
    lines.extend(claim.proves.iter().map(item));
    lines.push("It does not prove:".into());
    lines.extend(claim.does_not_prove.iter().map(item));
    print_lines(lines);
}
