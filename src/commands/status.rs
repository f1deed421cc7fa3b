//! `exam status`: how far a sitting has come.

use anyhow::Result;
use exam_audit::Pack;
use exam_coordinator::{ModelStatus, SittingPaths, SittingStatus};
use exam_transport::Store;
use serde_json::{Value, json};

use crate::common::{StoreArgs, print, print_table};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  exam status nightly/2027-01-02 --store s3://exams")]
pub struct Args {
    /// The sitting's name
    name: String,
    #[command(flatten)]
    store: StoreArgs,
    /// Print one JSON object for each model
    #[arg(long)]
    json: bool,
}

pub async fn run(args: Args) -> Result<u8> {
    let store = args.store.open()?;
    let paths = SittingPaths::find(&store, &args.name, false).await?;
    let pack = Pack::of(&store, &paths.name);
    let status = match pack.counts().await? {
        true => SittingStatus::of_packed(&super::pack::contents(&pack).await?.opening, &paths)?,
        false => SittingStatus::read(&store, &paths).await?,
    };
    show(&store, &status, status.models.iter(), args.json);
    Ok(0)
}

/// Scores are left to `verify`, which recomputes them.
pub fn show<'a>(
    store: &Store,
    status: &SittingStatus,
    models: impl Iterator<Item = &'a ModelStatus>,
    as_json: bool,
) {
    if as_json {
        return models.for_each(|model| print(to_json(store, status, model)));
    }
    let rows = models.map(|ModelStatus { model, state, replies, folder, cause, .. }| {
        let cause = cause.as_deref().and_then(|cause| cause.lines().next()).unwrap_or_default();
        let replies = format!("{replies}/{}", status.k);
        vec![model.label.clone(), state.to_string(), replies, store.locate(folder), cause.into()]
    });
    print_table(&["model", "state", "replies", "folder", ""], rows);
}

fn to_json(store: &Store, status: &SittingStatus, model: &ModelStatus) -> Value {
    json!({
        "folder": store.locate(&model.folder),
        "label": model.model.label,
        "state": model.state,
        "replies": model.replies,
        "k": status.k,
        "binder": status.binder,
        "reason": model.cause,
    })
}
