//! Reads the bills that workers keep for the calls that left no reply.

use std::collections::BTreeMap;

use anyhow::Result;
use exam_messages::{BillFile, QuestionId};
use futures::{StreamExt, TryStreamExt, stream};

use crate::coordinator::Coordinator;
use crate::records;

const READS_AT_ONCE: usize = 8;

impl Coordinator {
    pub(crate) async fn read_bills(&self, label: &str) -> Result<BTreeMap<QuestionId, BillFile>> {
        let directory = &self.paths.bills(label);
        let names = self.store.list(directory).await?;
        let questions: Vec<_> = names.iter().filter_map(|name| BillFile::question(name)).collect();
        let read = |question| async move {
            let path = format!("{directory}/{}", BillFile::name(question));
            Ok((question, records::read(&self.store, &path).await?.unwrap_or_default()))
        };
        stream::iter(questions).map(read).buffered(READS_AT_ONCE).try_collect().await
    }
}
