//! `exam pack`: a finished sitting as one file.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, anyhow, bail, ensure};
use exam_audit::{Audit, AuditSummary, Audited, Conclusion, Pack, PackContents, Packing, Removal};
use exam_coordinator::{ModelState, SittingPaths, SittingStatus, StoredOpening};
use exam_format::Digest;
use exam_proof::{TrustFile, TrustedProctor};
use exam_transport::Store;
use exam_verifier::{Detail, Verifier};
use futures::StreamExt;
use futures::stream::BoxStream;
use indicatif::DecimalBytes;

use super::folders::own_verifier;
use super::record;
use crate::common::{StoreArgs, TrustArgs, note, print, verifier};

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
    let own = own_verifier(&args.trust)?.unbounded();
    let mut conclusion = Conclusion::Accept;
    for name in &args.names {
        let paths = SittingPaths::find(&store, name, false).await?;
        let packed = pack(&store, &paths, &own).await.unwrap_or_else(|error| {
            note(format_args!("error: cannot pack {}: {error:#}", paths.name));
            Conclusion::Error
        });
        conclusion = conclusion.max(packed);
    }
    Ok(conclusion.exit_code())
}

async fn pack(store: &Store, paths: &SittingPaths, own: &Verifier) -> Result<Conclusion> {
    let _lock = store.try_lock(&paths.root()).await?.context("another command is at work on it")?;
    let pack = Pack::of(store, &paths.name);
    let mut is_first = false;
    if !pack.counts().await? {
        let labels = sealed_labels(store, paths).await?;
        let packed = pack.build(&labels, paths.is_single()).await?;
        is_first = pack.size().await?.is_none();
        // An earlier pack may be all that is left of something, so only its equal replaces it.
        if !is_first {
            let place = pack.locate();
            let earlier = contents(&pack).await.map_err(|error| {
                anyhow!(
                    "{error:#}. The loose files are still there: move the pack away, and pack again"
                )
            })?;
            let later = pack.contents_of(&packed)?;
            ensure!(
                earlier.opening == later.opening,
                "{place} holds another sitting of that name: move one of them away"
            );
            let panel = PackedPanel::of(&pack, &later, own)?;
            let audit = Audit::new(panel.verifier.clone(), Detail::Summary);
            match check(audit.packed(&place, Packing::Tar, packed.clone()), panel).await {
                Conclusion::Accept => {}
                other => return Ok(other),
            }
            if let Some(file) = earlier.lost_in(&later) {
                bail!(
                    "{place} holds a {file:?} that the loose files lack or differ in: unpack that file, or move the pack away"
                );
            }
        }
        pack.write(packed).await?;
    }

    let contents = contents(&pack).await?;
    let panel = PackedPanel::of(&pack, &contents, own)?;
    let record = record::within(store, "", &panel.verifier);
    let audit = Audit::new(panel.verifier.clone(), Detail::Summary).with_record(record.clone());
    let conclusion = check(audit.stored(&pack), panel).await;
    if conclusion != Conclusion::Accept {
        if is_first {
            pack.delete().await?;
        }
        return Ok(conclusion);
    }
    record::save(&record).await;
    let Removal { removed, kept } = pack.remove_loose(&contents).await?;
    for place in kept {
        note(format_args!("warning: {place} is kept, as the pack does not hold the same"));
    }
    let size = DecimalBytes(pack.size().await?.unwrap_or_default());
    print(format_args!("{} ({size}) is verified. Loose files removed: {removed}.", pack.locate()));
    Ok(Conclusion::Accept)
}

/// The members of a packed sitting, each of which needs an accepted folder of its own.
pub struct PackedPanel {
    /// It trusts the proctor that the operator chose, as their run did.
    pub verifier: Verifier,
    size: usize,
    /// The labels that no such folder has been seen for.
    pub lacking: BTreeSet<String>,
    /// By label, the names of the folders that hold this sitting's request and sealed sheets.
    folders: HashMap<String, String>,
}

impl PackedPanel {
    pub fn of(pack: &Pack, contents: &PackContents, own: &Verifier) -> Result<Self> {
        let StoredOpening { request, request_json, .. } = StoredOpening::parse(&contents.opening)?;
        let verifier = match &request.proctor {
            Some(terms) => {
                let proctors = vec![TrustedProctor { public_key: terms.public_key, name: None }];
                let mut trust = own.checker().trust().clone();
                trust.add(&TrustFile { proctors, ..TrustFile::default() }.to_bytes())?;
                verifier(trust).unbounded()
            }
            None => own.clone(),
        };
        let lacking = BTreeSet::from_iter(request.panel.into_iter().map(|model| model.label));
        let (place, request) = (pack.locate(), Digest::of(&request_json));
        let folder = |label: &String| {
            Some((label.clone(), format!("{place}/{}", contents.sealed_folder(label, request)?)))
        };
        let folders = lacking.iter().filter_map(folder).collect();
        Ok(Self { verifier, size: lacking.len(), lacking, folders })
    }

    pub fn add(&mut self, audited: &Audited) {
        if let Some(label) = audited.accepted().map(|it| &it.model().label)
            && self.folders.get(label) == Some(&audited.folder)
        {
            self.lacking.remove(label);
        }
    }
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
async fn check(mut folders: BoxStream<'_, Audited>, mut panel: PackedPanel) -> Conclusion {
    let mut summary = AuditSummary::default();
    while let Some(audited) = folders.next().await {
        summary.add(&audited);
        panel.add(&audited);
        if let (None, Some(row)) = (audited.accepted(), summary.rows().last()) {
            note(format_args!("{} ({}): {}", row.folder, row.headline, row.detail));
        }
    }
    let lacking =
        if panel.lacking.is_empty() { Conclusion::Accept } else { Conclusion::NoEvidence };
    let conclusion = summary.conclusion().max(lacking);
    if conclusion != Conclusion::Accept {
        for label in &panel.lacking {
            note(format_args!("{label} has no accepted folder with its own sealed sheet."));
        }
        let (accepted, panel) = (panel.size - panel.lacking.len(), panel.size);
        note(format_args!(
            "Nothing is removed, as {accepted} of the panel's {panel} folders verify in the pack."
        ));
    }
    conclusion
}
