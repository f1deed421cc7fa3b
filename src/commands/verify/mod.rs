//! `exam verify`.

mod args;
mod many;
mod one;
mod out;

pub use self::args::Args;
use self::args::names_a_folder;
pub use self::one::{print_claim, write_pages};
pub use self::out::json_line;
use crate::exit::UsageError;
use crate::role;

pub async fn run(mut args: Args) -> anyhow::Result<u8> {
    if args.places.is_empty() {
        // As in `exam verify --registry archive`, where the flag has taken the path.
        let place = args.registry.replace(None).flatten();
        args.places.push(place.ok_or_else(|| UsageError("give a PATH or URL to verify".into()))?);
    }
    args.places = exam_audit::with_packs(&args.places).await;
    args.job.serve(None).await?;
    // These flags concern an archive as a whole.
    let is_plain = args.shard.is_none() && args.registry.is_none() && !args.allow_unsealed;
    let verifying = async {
        match args.places.as_slice() {
            [place] if names_a_folder(place) && is_plain => one::verify(&args).await,
            _ => many::verify(&args).await,
        }
    };
    // As a container's first process, it would otherwise ignore SIGTERM.
    let code = tokio::select! {
        code = verifying => code,
        () = role::signal()? => anyhow::bail!("interrupted"),
    };
    args.job.linger().await?;
    code
}
