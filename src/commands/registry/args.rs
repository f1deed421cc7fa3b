//! The arguments that several subcommands share.

use exam_registry::Cosignatures;
use exam_transport::Store;

use crate::common::StoreArgs;

#[derive(clap::Args)]
pub struct PlaceArgs {
    /// A store or its exam-registry directory, on disk or at a URL [default: the store]
    #[arg(value_name = "PATH|URL")]
    path: Option<String>,
    #[command(flatten)]
    store: StoreArgs,
}

impl PlaceArgs {
    pub fn name(&self) -> &str {
        self.path.as_ref().unwrap_or(&self.store.place)
    }

    pub fn open(&self) -> anyhow::Result<Store> {
        Ok(Store::open(self.name())?)
    }
}

#[derive(clap::Args)]
pub struct WitnessArgs {
    /// Use the cosignatures that a witness publishes here, its --state (repeatable)
    #[arg(long = "witness", value_name = "DIR|URL")]
    pub places: Vec<String>,
}

impl WitnessArgs {
    pub async fn open(&self) -> anyhow::Result<Vec<Cosignatures>> {
        let mut witnesses = Vec::new();
        for place in &self.places {
            witnesses.push(Cosignatures::open(Store::open(place)?).await?);
        }
        Ok(witnesses)
    }
}
