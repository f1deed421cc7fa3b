//! What each token has spent. A call is charged the most that it can cost before it is made, so
//! neither calls in flight together nor a crash can pass a budget.

use std::sync::LazyLock;

use exam_format::{Digest, Model, Price, Usage};
use exam_messages::Bill;
use serde::{Deserialize, Serialize};

use crate::ledger::{Book, Kind, Step};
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

/// One call's claim on a token's account.
#[derive(Clone)]
pub struct Tab {
    token: Digest,
    name: String,
    budget: Option<f64>,
    price: Option<Price>,
    dearest: Usage,
}

impl Tab {
    pub fn new(caller: &Caller, model: &Model, prompt_bytes: usize) -> Result<Self> {
        Ok(Self {
            token: caller.digest,
            name: caller.token.name.clone(),
            budget: caller.token.budget,
            price: caller.token.admit(model)?,
            dearest: exam_plan::dearest_usage(model, prompt_bytes as u64),
        })
    }

    fn cost(&self, usage: Usage) -> f64 {
        self.price.map_or(0.0, |price| price.cost(usage))
    }

    fn account(&self, book: &Book) -> Step<Account> {
        let account: Account = book.get(&Kind::Account.of(self.token))?.unwrap_or_default();
        let (spent, calls) = (account.spent + account.held, account.calls);
        Ok(match account.process == *PROCESS {
            true => account,
            false => Account { spent, calls, process: *PROCESS, ..Account::default() },
        })
    }

    pub fn hold(&self, book: &mut Book) -> Step<()> {
        let (mut account, most) = (self.account(book)?, self.cost(self.dearest));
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
        book.put(&Kind::Account.of(self.token), &account)
    }

    /// Replaces the hold with what was billed.
    pub fn settle(&self, book: &mut Book, bills: impl IntoIterator<Item = Bill>) -> Step<()> {
        let mut account = self.account(book)?;
        account.holds = account.holds.saturating_sub(1);
        // Or rounding would leave a little held for ever.
        account.held =
            if account.holds == 0 { 0.0 } else { account.held - self.cost(self.dearest) };
        let costs = bills.into_iter().map(|bill| self.cost(bill.usage().unwrap_or(self.dearest)));
        account.spent += costs.sum::<f64>();
        metrics::account(&self.name, account.spent, account.calls);
        book.put(&Kind::Account.of(self.token), &account)
    }
}
