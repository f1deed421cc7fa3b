//! A run whose sitting has been packed: there is nothing to ask, and nothing is written.

use anyhow::{Result, ensure};
use exam_audit::{Audit, AuditSummary, Conclusion, Pack};
use exam_coordinator::Step;
use exam_plan::ResolvedPlan;
use exam_report::Report;
use exam_verifier::Detail;
use futures::StreamExt;

use super::closing::nothing_new;
use super::ending::Ending;
use super::flags::Args;
use crate::commands::folders::own_verifier;
use crate::commands::gates::Judge;
use crate::commands::pack::{PackedPanel, contents};
use crate::commands::verify;
use crate::common::{note, print_json};

pub async fn close(
    pack: &Pack,
    resolved: &ResolvedPlan,
    step: Step,
    args: &Args,
    judge: &Judge,
) -> Result<u8> {
    let place = pack.locate();
    ensure!(
        step != Step::Export,
        "the sitting is packed. To complete its folders, first unpack {place} where it lies, with `tar -xzf`. For pages alone, use `exam report`"
    );
    note(format_args!("The sitting is finished and packed in {place}, so no model is asked."));
    if args.dry_run || !step.seals() {
        return Ok(0);
    }
    let (mut report, mut summary) = (Report::default(), AuditSummary::default());
    let own = own_verifier(&args.trust)?.unbounded();
    let mut panel = PackedPanel::of(pack, &contents(pack).await?, &own)?;
    let audit = Audit::new(panel.verifier.clone(), Detail::Questions);
    let mut folders = audit.stored(pack);
    while let Some(audited) = folders.next().await {
        if args.json {
            print_json(verify::json_line(&audited));
        }
        summary.add(&audited);
        panel.add(&audited);
        report.add(&audited.folder, audited.result);
    }
    if !args.json {
        let mut ending = Ending::default();
        ending.boards(&report, &resolved.bank);
        ending.print(0);
    }
    for folder in report.unranked() {
        note(format_args!("{}: {}: {}", folder.folder, folder.state, folder.reason));
    }
    if let Some(label) = panel.lacking.first() {
        ensure!(
            summary.conclusion() != Conclusion::Accept,
            "{place} lacks a folder of the panel: none holds the sheet that was sealed for {label}"
        );
    }
    Ok(match summary.conclusion() {
        Conclusion::Accept if !judge.gates.is_empty() => nothing_new(&resolved.name),
        conclusion => conclusion,
    }
    .exit_code())
}
