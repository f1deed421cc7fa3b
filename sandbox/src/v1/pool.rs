//! The compiled engine, and the slots that its instances live in.

use std::num::NonZero;
use std::sync::{Condvar, Mutex, PoisonError};

use wasmtime::component::{Component, InstancePre};
use wasmtime::{Enabled, Engine, PoolingAllocationConfig};

use super::guest::{self, Guest};
use super::link;

static COMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/engine.cwasm"));

const MOST_SLOTS: usize = 32;
/// What the host's own functions may use on top of the engine's native stack.
const HOST_STACK_BYTES: usize = 2 << 20;

pub struct Pool {
    pub started: InstancePre<Guest>,
    free: Mutex<usize>,
    freed: Condvar,
}

/// Holds one of the pool's slots until it is dropped.
pub struct InstancePermit<'a>(&'a Pool);

impl Pool {
    pub fn slot_per_core() -> usize {
        std::thread::available_parallelism().map_or(1, NonZero::get).min(MOST_SLOTS)
    }

    /// Instances run on stacks of the pool's own, so the caller's stack can be of any size.
    pub fn new(slots: usize, native_stack_bytes: usize) -> wasmtime::Result<Self> {
        let count = u32::try_from(slots)?;
        let mut pool = PoolingAllocationConfig::new();
        pool.total_component_instances(count).total_memories(count).total_stacks(count);
        pool.total_tables(4 * count).total_core_instances(32 * count);
        pool.max_memory_size(link::RESERVED_BYTES).table_elements(4096);
        // Copying back the few pages that an answer wrote is cheaper than faulting them in again.
        pool.pagemap_scan(Enabled::Auto).linear_memory_keep_resident(1 << 20);
        pool.table_keep_resident(1 << 16).async_stack_keep_resident(1 << 16);

        let mut config = link::config();
        config.allocation_strategy(pool).async_stack_zeroing(true);
        config.max_wasm_stack(native_stack_bytes);
        config.async_stack_size(native_stack_bytes + HOST_STACK_BYTES);
        let engine = Engine::new(&config)?;
        // SAFETY: the build script made these bytes with `Engine::precompile_component`.
        #[allow(unsafe_code)]
        let component = unsafe { Component::deserialize(&engine, COMPILED) }?;
        let started = guest::linker(&component)?.instantiate_pre(&component)?;
        Ok(Self { started, free: Mutex::new(slots), freed: Condvar::new() })
    }

    pub fn wait_for_slot(&self) -> InstancePermit<'_> {
        let free = self.free.lock().unwrap_or_else(PoisonError::into_inner);
        let free = self.freed.wait_while(free, |free| *free == 0);
        *free.unwrap_or_else(PoisonError::into_inner) -= 1;
        InstancePermit(self)
    }
}

impl Drop for InstancePermit<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.0.freed.notify_one();
    }
}
