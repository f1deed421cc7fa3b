//! A cache of drawn papers: a whole panel sits one, and each of its folders needs it again.

use std::convert::Infallible;
use std::sync::Arc;

use exam_format::Digest;
use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::{Bank, Paper};

const CAPACITY_BYTES: u64 = 64 << 20;
/// About what a question and its answer take at a high level.
const QUESTION_BYTES: u64 = 4 << 10;

/// By the bank's digest and the nonce.
#[derive(Clone)]
pub struct Papers(Arc<Cache<(Digest, Digest), Arc<Paper>, BySize>>);

#[derive(Clone)]
struct BySize;

impl<K> Weighter<K, Arc<Paper>> for BySize {
    fn weight(&self, _: &K, paper: &Arc<Paper>) -> u64 {
        let bytes = u64::from(paper.k()) * QUESTION_BYTES + paper.bank().tar().len() as u64;
        // The largest papers cost most to draw again, so a few must always fit.
        bytes.min(CAPACITY_BYTES / 4)
    }
}

impl Papers {
    pub fn new() -> Self {
        // Shards would divide the capacity, and a paper could outweigh its shard.
        let options = OptionsBuilder::new()
            .shards(1)
            .estimated_items_capacity(64)
            .weight_capacity(CAPACITY_BYTES)
            .build()
            .expect("both capacities are given");
        Self(Cache::with_options(options, BySize, Default::default(), Default::default()).into())
    }

    pub fn get(&self, bank: &Arc<Bank>, nonce: Digest) -> Arc<Paper> {
        let new = || Ok::<_, Infallible>(Arc::new(Paper::new(bank.clone(), nonce)));
        let Ok(paper) = self.0.get_or_insert_with(&(bank.digest(), nonce), new);
        paper
    }
}

impl Default for Papers {
    fn default() -> Self {
        Self::new()
    }
}
