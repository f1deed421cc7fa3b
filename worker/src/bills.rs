//! Keeps one question's bills in the store, where they outlive this process.

use exam_messages::{Assignment, Bill, BillFile, QuestionId, StopCause};

use crate::question::History;
use crate::worker::Worker;

/// A receipt's count is another party's word, and must not size a file.
const MOST_UNHEARD: u32 = 1000;

pub struct BillKeeper<'a> {
    worker: &'a Worker,
    directory: &'a str,
    question: QuestionId,
    /// How many of the bills the coordinator had counted when it made the task.
    counted: usize,
    /// Noting a call takes two more uses of the store, so a first call is noted only where money is at
    /// stake, or a process has ended already.
    pub notes_calls: bool,
    /// Whether `file` is as in the store. It then stays so, since no other task has the question meanwhile.
    is_known: bool,
    file: BillFile,
}

impl<'a> BillKeeper<'a> {
    pub fn new(
        worker: &'a Worker,
        assignment: &'a Assignment,
        question: QuestionId,
        counted: u32,
        history: History,
    ) -> Self {
        Self {
            worker,
            directory: &assignment.bills,
            question,
            counted: counted as usize,
            notes_calls: assignment.notes_every_call || history == History::Repeated,
            is_known: history == History::New,
            file: BillFile::default(),
        }
    }

    /// All the bills, if the coordinator has yet to count some. Until it has, no call may be made.
    pub fn news(&self) -> Option<&[Bill]> {
        (self.file.bills.len() > self.counted).then_some(&self.file.bills)
    }

    pub fn rejections(&self) -> u32 {
        self.file.bills.iter().filter(|bill| matches!(bill, Bill::Rejected(_))).count() as u32
    }

    /// With a proctor: whether an earlier try may have left a reply there. Known once a call has begun.
    pub fn is_awaiting(&self) -> bool {
        self.file.bills.iter().rfind(|bill| !bill.is_trial()).is_some_and(|bill| bill.is_wait())
    }

    /// How many of the calls that a proctor has lost have a bill.
    pub fn lost_at_proctor(&self) -> u32 {
        self.file.bills.iter().filter(|bill| bill.is_waste() && !bill.is_wait()).count() as u32
    }

    /// Bills those of a receipt's `lost` calls that no worker heard of.
    pub async fn catch_up(&mut self, lost: u32) -> Result<(), StopCause> {
        self.read().await?;
        let unheard = lost.saturating_sub(self.lost_at_proctor()).min(MOST_UNHEARD);
        self.file.bills.extend((0..unheard).map(|_| Bill::Uncollected(None)));
        self.write().await
    }

    /// Comes before a call, when no other worker has one for this question. False if there is news.
    pub async fn begin_call(&mut self) -> Result<bool, StopCause> {
        if self.notes_calls {
            self.read().await?;
            self.file.is_calling = self.news().is_none();
            self.write().await?;
        }
        Ok(self.news().is_none())
    }

    /// For a call in flight that may be dropped, so that a later budget counts it.
    pub async fn note_call(&mut self) -> Result<(), StopCause> {
        if self.file.is_calling {
            return Ok(());
        }
        self.read().await?;
        self.file.is_calling = true;
        self.write().await
    }

    /// Comes once the call's reply is stored, or with its bill if it has one.
    pub async fn end_call(&mut self, bill: Option<Bill>) -> Result<(), StopCause> {
        if !std::mem::take(&mut self.file.is_calling) {
            if bill.is_none() {
                return Ok(());
            }
            self.read().await?;
        }
        self.file.bills.extend(bill);
        self.write().await
    }

    fn path(&self) -> String {
        format!("{}/{}", self.directory, BillFile::name(self.question))
    }

    async fn read(&mut self) -> Result<(), StopCause> {
        if self.is_known {
            return Ok(());
        }
        let (worker, path) = (self.worker, self.path());
        let stored = worker.storing(|| worker.store.get(&path)).await?;
        let stored = stored.and_then(|bytes| serde_json::from_slice::<BillFile>(&bytes).ok());
        let mut bills = stored.unwrap_or_default().into_settled();
        // The coordinator may have taken a call for lost that was not, and its count never falls.
        bills.resize(bills.len().max(self.counted), Bill::Lost);
        (self.file, self.is_known) = (BillFile { bills, is_calling: false }, true);
        Ok(())
    }

    async fn write(&self) -> Result<(), StopCause> {
        let (worker, path) = (self.worker, self.path());
        if self.file == BillFile::default() {
            return worker.storing(|| worker.store.delete(&path)).await;
        }
        let bytes = serde_json::to_vec(&self.file).expect("bills are plain data");
        worker.storing(|| worker.store.put(&path, bytes.clone().into())).await
    }
}
