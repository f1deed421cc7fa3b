//! `exam pack`: a finished sitting as one file.

use anyhow::{Context, Result, bail, ensure};
use exam_audit::{Audit, AuditSummary, Audited, Conclusion, Pack, PackContents, Packing};
use exam_coordinator::{ModelState, SittingPaths, SittingStatus};
use exam_transport::Store;
use exam_verifier::{Detail, Verifier};
use futures::StreamExt;
use futures::stream::BoxStream;
use indicatif::DecimalBytes;

use super::folders::own_verifier;
use super::record;
use crate::common::{StoreArgs, TrustArgs, note, print};

const EXAMPLES: &str = "\
Examples:
  exam pack nightly/2027-01-02
  exam pack nightly/2027-01-02 nightly/2027-01-03 --store s3://exams

NAME becomes NAME.sitting.tar.gz, which verify, report, show, list and the gates read in place.
The loose files are removed once the pack has verified. If it is stopped, run it again.
`tar -xzf` unpacks it, and `exam export` then writes the pages again.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A sitting whose models are all sealed
    #[arg(value_name = "NAME", required = true)]
    names: Vec<String>,
    #[command(flatten)]
    store: StoreArgs,
    #[command(flatten)]
    trust: TrustArgs,
}

pub async fn run(args: Args) -> Result<u8> {
    let store = args.store.open()?;
    let verifier = own_verifier(&args.trust)?.unbounded();
    let mut conclusion = Conclusion::Accept;
    for name in &args.names {
        let paths = SittingPaths::find(&store, name, false).await?;
        let packed = pack(&store, &paths, &verifier).await.unwrap_or_else(|error| {
            note(format_args!("error: cannot pack {}: {error:#}", paths.name));
            Conclusion::Error
        });
        conclusion = conclusion.max(packed);
    }
    Ok(conclusion.exit_code())
}

async fn pack(store: &Store, paths: &SittingPaths, verifier: &Verifier) -> Result<Conclusion> {
    let _lock = store.try_lock(&paths.root()).await?.context("another command is at work on it")?;
    let pack = Pack::of(store, &paths.name);
    let audit = || Audit::new(verifier.clone(), Detail::Summary);
    let mut is_first = false;
    if !pack.counts().await? {
        let labels = sealed_labels(store, paths).await?;
        let packed = pack.build(&labels, paths.is_single()).await?;
        is_first = pack.size().await?.is_none();
        // An earlier pack may be all that is left of something, so only its equal replaces it.
        if !is_first {
            let opening = store.get(&paths.opening()).await?.unwrap_or_default();
            ensure!(
                contents(&pack).await?.opening == opening,
                "{} holds another sitting of that name: move one of them away",
                pack.locate()
            );
            let unstored = audit().packed(&pack.locate(), Packing::Tar, packed.clone());
            match check(unstored, labels.len()).await {
                Conclusion::Accept => {}
                other => return Ok(other),
            }
        }
        pack.write(packed).await?;
    }

    let contents = contents(&pack).await?;
    let panel = SittingStatus::of_packed(&contents.opening, paths)?.models.len();
    let record = record::within(store, "", verifier);
    let conclusion = check(audit().with_record(record.clone()).stored(&pack), panel).await;
    if conclusion != Conclusion::Accept {
        if is_first {
            pack.delete().await?;
        }
        return Ok(conclusion);
    }
    record::save(&record).await;
    let removed = pack.remove_loose(&contents).await?;
    let size = DecimalBytes(pack.size().await?.unwrap_or_default());
    print(format_args!("{} ({size}) is verified. Loose files removed: {removed}.", pack.locate()));
    Ok(Conclusion::Accept)
}

pub async fn contents(pack: &Pack) -> Result<PackContents> {
    let read = pack.contents().await.map_err(anyhow::Error::from);
    read.and_then(|it| it.context("it has gone"))
        .with_context(|| format!("cannot use {}", pack.locate()))
}

async fn sealed_labels(store: &Store, paths: &SittingPaths) -> Result<Vec<String>> {
    let models = SittingStatus::read(store, paths).await?.models;
    if let Some(open) = models.iter().find(|model| model.state != ModelState::Sealed) {
        bail!(
            "{} is {}, and only a finished sitting is packed. `exam status {}` says why",
            open.model.label,
            open.state,
            paths.name
        );
    }
    Ok(models.into_iter().map(|it| it.model.label).collect())
}

/// Accepts a pack that has an accepted folder for each member of the panel.
async fn check(mut folders: BoxStream<'_, Audited>, panel: usize) -> Conclusion {
    let mut summary = AuditSummary::default();
    while let Some(audited) = folders.next().await {
        summary.add(&audited);
        if let (None, Some(row)) = (audited.accepted(), summary.rows().last()) {
            note(format_args!("{} ({}): {}", row.folder, row.headline, row.detail));
        }
    }
    let lacking =
        if summary.accepted < panel { Conclusion::NoEvidence } else { Conclusion::Accept };
    let conclusion = summary.conclusion().max(lacking);
    if conclusion != Conclusion::Accept {
        let accepted = summary.accepted;
        note(format_args!(
            "Nothing is removed, as {accepted} of the panel's {panel} folders verify in the pack."
        ));
    }
    conclusion
}
