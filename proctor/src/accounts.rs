//! What each token has spent. A call is charged the most that it can cost before it is made, so
//! neither calls in flight together nor a crash can pass a budget.

use std::sync::LazyLock;

use exam_format::{Digest, Model, Price, Usage};
use exam_messages::{Bill, TRIAL_PROMPT};
use serde::{Deserialize, Serialize};

use crate::ledger::{Book, Key, Kind, Step};
use crate::metrics;
use crate::proctor::Caller;
use crate::refusal::{Refusal, Result};

/// Tells this process's holds from those of one that has ended.
static PROCESS: LazyLock<u64> = LazyLock::new(|| fastrand::u64(..));

#[derive(Default, Serialize, Deserialize)]
struct Account {
    spent: f64,
    /// For the calls in flight, and how many they are.
    held: f64,
    holds: u32,
    process: u64,
    /// Checks and trials too.
    calls: u64,
}

impl Account {
    /// What was held when a process ended counts as spent.
    fn brought_forward(self) -> Self {
        let (spent, calls) = (self.spent + self.held, self.calls);
        match self.process == *PROCESS {
            true => self,
            false => Self { spent, calls, process: *PROCESS, ..Self::default() },
        }
    }
}

/// One call's claim on a token's account.
#[derive(Clone)]
pub struct Tab {
    token: Digest,
    name: String,
    budget: Option<f64>,
    price: Option<Price>,
    dearest: Usage,
    /// The dearest trial, if the claim covers one.
    spare: Usage,
    /// The bills of the trials that it has covered. Only the last can be `Some`.
    pub trials: Vec<Option<Bill>>,
}

impl Tab {
    pub fn new(caller: &Caller, model: &Model, prompt_bytes: usize) -> Result<Self> {
        Ok(Self {
            token: caller.digest,
            name: caller.token.name.clone(),
            budget: caller.token.budget,
            price: caller.token.admit(model)?,
            dearest: exam_plan::dearest_usage(model, prompt_bytes as u64),
            spare: Usage::default(),
            trials: Vec::new(),
        })
    }

    /// A refusal can be judged only by a trial made at once, so the money for that must be there.
    pub fn for_question(caller: &Caller, model: &Model, prompt_bytes: usize) -> Result<Self> {
        let spare = exam_plan::dearest_usage(model, TRIAL_PROMPT.len() as u64);
        Ok(Self { spare, ..Self::new(caller, model, prompt_bytes)? })
    }

    fn most(&self) -> f64 {
        self.cost(self.dearest) + self.cost(self.spare)
    }

    /// Where the accounts of all the tokens of this name lie.
    fn name_key(&self) -> Key {
        Kind::Account.of(Digest::of(&self.name))
    }

    fn key(&self) -> Key {
        self.name_key().and(self.token.0)
    }

    fn cost(&self, usage: Usage) -> f64 {
        self.price.map_or(0.0, |price| price.cost(usage))
    }

    fn account(&self, book: &Book) -> Step<Account> {
        Ok(book.get::<Account>(&self.key())?.unwrap_or_default().brought_forward())
    }

    pub fn hold(&self, book: &mut Book) -> Step<()> {
        let (mut account, most) = (self.account(book)?, self.most());
        match self.budget {
            Some(budget) if account.spent + most > budget => {
                return Err(Refusal::OverBudget { budget, spent: account.spent }.into());
            }
            Some(budget) if account.spent + account.held + most > budget => {
                return Err(
                    Refusal::Busy("the rest of the budget is held for calls in flight").into()
                );
            }
            _ => {}
        }
        account.held += most;
        account.holds += 1;
        account.calls += 1;
        book.put(&self.key(), &account)
    }

    /// Replaces the hold with what was billed.
    pub fn settle(&self, book: &mut Book, bills: impl IntoIterator<Item = Bill>) -> Step<()> {
        let mut account = self.account(book)?;
        account.holds = account.holds.saturating_sub(1);
        // Or rounding would leave a little held for ever.
        account.held = if account.holds == 0 { 0.0 } else { account.held - self.most() };
        let costs = bills.into_iter().map(|bill| self.cost(bill.usage().unwrap_or(self.dearest)));
        account.spent += costs.sum::<f64>();
        for bill in self.trials.iter().flatten() {
            account.spent += self.cost(bill.usage().unwrap_or(self.spare));
        }
        account.calls += self.trials.len() as u64;
        book.put(&self.key(), &account)?;
        let (mut spent, mut calls) = (0.0, 0);
        book.each_under(&self.name_key(), |account: Account| {
            let account = account.brought_forward();
            (spent, calls) = (spent + account.spent, calls + account.calls);
        })?;
        metrics::account(&self.name, spent, calls);
        Ok(())
    }
}
