//! A cap on the fuel of many jobs together.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

thread_local! {
    // Released sources call the sandbox, and cannot be given another argument.
    static CURRENT: RefCell<Option<Arc<Allowance>>> = const { RefCell::new(None) };
}

/// A job that it cuts short fails as if the machine had failed, so it never changes a result.
pub struct Allowance {
    fuel: u64,
    used: AtomicU64,
    has_cut: AtomicBool,
}

impl Allowance {
    pub fn new(fuel: u64) -> Arc<Self> {
        Arc::new(Self { fuel, used: 0.into(), has_cut: false.into() })
    }

    /// Pays for the jobs that `work` runs on this thread.
    pub fn pay_for<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Arc<Allowance>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0.take());
            }
        }
        let _restore = Restore(CURRENT.replace(Some(self.clone())));
        work()
    }

    pub fn has_cut_a_job(&self) -> bool {
        self.has_cut.load(Relaxed)
    }

    /// The one that pays on this thread.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub(crate) fn left(&self) -> u64 {
        self.fuel.saturating_sub(self.used.load(Relaxed))
    }

    pub(crate) fn charge(&self, fuel: u64, was_cut: bool) {
        self.used.fetch_add(fuel, Relaxed);
        self.has_cut.fetch_or(was_cut, Relaxed);
    }
}
