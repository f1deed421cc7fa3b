//! `exam publish`

mod sample;
mod whole;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use exam_audit::is_url;
use exam_format::{Digest, layout};
use exam_private::count::Subject;
use exam_private::{OwnedSet, default_open, lower_bound};
use exam_transport::Store;
use exam_verifier::Detail;

use self::whole::Whole;
use super::verify;
use crate::common::{TrustArgs, note, print, print_json, print_lines};
use crate::exit::UsageError;

const EXAMPLES: &str = "\
Examples:
  exam publish held-out.exam --out public.exam --open 30     # a lower bound, from 30 opened answers
  exam publish proctored.exam --out public.exam              # the exact score, with no row opened";

const README: &str = include_str!("readme.txt");

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// One model's folder of a sitting that was run with --private
    #[arg(value_name = "FOLDER")]
    folder: String,
    /// Where to write the public folder
    #[arg(long, value_name = "DIR.exam")]
    out: PathBuf,
    /// Open this many of the right answers, with their rows, for good [default: none behind a proctor; else a tenth of the rows, from 30 to 100 and at most a fifth, but at least 1]
    #[arg(long, value_name = "M", value_parser = clap::value_parser!(u32).range(1..))]
    open: Option<u32>,
    /// Say what score would be shown; bind, open and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the public folder's verdict as JSON
    #[arg(long, conflicts_with = "dry_run")]
    json: bool,
    /// The binder's service, in place of all its default hosts (repeatable)
    #[arg(
        long,
        env = "EXAM_BINDER_URL",
        hide_env_values = true,
        value_delimiter = ',',
        value_name = "URL"
    )]
    binder_url: Vec<String>,
    #[command(flatten)]
    trust: TrustArgs,
}

/// The public folder. Each file is put in by name, so nothing else of the owner's can reach it.
type Files = BTreeMap<String, Vec<u8>>;

pub async fn run(args: Args) -> Result<u8> {
    let whole = Whole::read(&args.folder, args.trust.load()?).await?;
    require_free(&args.out, &whole)?;
    let (set, sheet, doc) = (OwnedSet::of(&whole.bank)?, whole.sheet(), whole.bank.doc());
    let (k, claimed) = (doc.k, whole.accepted.outcomes().correct);
    if let Some(open) = args.open.filter(|open| *open > k) {
        bail!(UsageError(format!("--open is {open}, and the paper has only {k} questions")));
    }
    let default = default_open(k / doc.samples.unwrap_or(1));
    let open = args.open.or(whole.salts.tally.is_none().then_some(default));
    let stored = sample::stored(&whole, args.open).await?;
    let open = open.map(|open| stored.as_ref().map_or(open, |(_, request)| request.open));
    if args.dry_run {
        let opened = open.map_or(0, |open| open.min(claimed));
        let least = lower_bound(claimed, opened, 1);
        let score = if whole.salts.tally.is_some() {
            format!("exactly {claimed}")
        } else {
            format!("at least {least}")
        };
        print(format_args!(
            "Opening {opened} of the {claimed} right answers would show a score of {score}/{k}."
        ));
        return Ok(0);
    }

    let mut files = whole.public_files().await?;
    files.insert(layout::LEAVES.into(), set.leaves_file.into());
    files.insert(layout::README.into(), README.into());
    if let Some(salts) = &whole.salts.tally {
        let proof = whole.statement(Subject::Score).prove(&sheet.differences(&set, salts)?);
        files.insert(layout::SCORE_PROOF.into(), proof);
    }
    let mut spent = Vec::new();
    if let Some(open) = open {
        let (record, request) = match stored {
            Some(stored) => stored,
            None => sample::draw(&whole, open, args.binder_url).await?,
        };
        // The other sample's openings would stay there, and a verifier refuses those.
        ensure!(
            std::fs::read(args.out.join(layout::PROOF_N))
                .ok()
                .is_none_or(|it| it == record.proof.as_bytes()),
            UsageError(format!(
                "{} holds another sample of this sheet: choose another --out",
                args.out.display()
            ))
        );
        let n = whole.verifier.checker().examine(record.proof.as_bytes(), None)?.binding;
        let (picks, opened) =
            sheet.open(&set, whole.statement(Subject::Claimed), n.nonce, request.open);
        files.extend(opened);
        files.insert(layout::SAMPLE.into(), record.request.into());
        files.insert(layout::PROOF_N.into(), record.proof.into());
        for id in picks {
            files.insert(layout::raw(id), whole.file(&layout::raw(id)).await?);
            spent.push(set.spent_digest(id));
        }
    }

    let verification = whole.verifier.verify(&files, Detail::Texts)?;
    let published = verification.published().with_context(|| {
        format!(
            "nothing is written, as the public folder would not verify: {}",
            verification.reason().unwrap_or_default()
        )
    })?;
    if !spent.is_empty() {
        whole.records.note_spent(published.sheet_digest, spent).await?;
    }
    let (out, shown) = (Store::open(&args.out.to_string_lossy())?, args.out.display().to_string());
    // The sheet comes first, so that a folder which is cut short can be written again.
    for (path, bytes) in files.remove_entry(layout::SHEET).into_iter().chain(files) {
        out.put(&path, bytes.into()).await?;
    }
    // The verdict goes out with the folder, so it must not say where the owner keeps it.
    let name = args.out.file_name().unwrap_or_default().to_string_lossy();
    verify::write_pages(&out, &name, &verification).await?;
    if args.json {
        print_json(verification.to_json(&shown));
    } else {
        print_lines([format!("{}: {}", verification.headline(), published.summary())]);
        verify::print_claim(&published.claim);
    }
    note(format_args!("wrote {shown}"));
    if !published.opened().is_empty() {
        note(match whole.is_in_its_store {
            true => "Its opened rows are spent: later sittings in this store leave them out.",
            false => {
                "warning: its opened rows are spent, and the store that ran the sitting will ask them again. To tell it, merge the .exam-private directory beside the copied folder into the one at the top of that store."
            }
        });
    }
    Ok(0)
}

/// Only an earlier publication of the same sheet is written over.
fn require_free(out: &Path, whole: &Whole) -> Result<()> {
    let shown = out.display();
    ensure!(
        !is_url(&out.to_string_lossy()),
        UsageError("--out takes a directory, not an address".into())
    );
    let absolute = std::path::absolute(out)?;
    let nearest = absolute.ancestors().find_map(|it| it.canonicalize().ok());
    let is_owners = |it: &Path| {
        [layout::GENERATOR, layout::WHOLE_SHEET].iter().any(|file| it.join(file).exists())
    };
    ensure!(
        !nearest.is_some_and(|it| it.ancestors().any(is_owners)),
        UsageError(format!(
            "{shown} is, or lies within, a folder that holds questions: choose another --out"
        ))
    );
    let is_empty =
        std::fs::read_dir(out).map_or(!out.exists(), |mut entries| entries.next().is_none());
    let sheet = std::fs::read(out.join(layout::SHEET)).map(Digest::of);
    ensure!(
        is_empty || sheet.is_ok_and(|it| it == whole.accepted.sheet_digest()),
        UsageError(format!("{shown} holds something else: choose another --out"))
    );
    Ok(())
}
