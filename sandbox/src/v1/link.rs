//! What the build script and the runtime share: compiler settings, and the engine's imports.

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{
    Component, ComponentType, Instance, Linker, Lower, ResourceType, TypedFunc,
};
use wasmtime::{Config, Store, StoreContextMut};

/// The stack that the engine keeps at the bottom of its memory, so that overflow traps.
pub const STACK_BYTES: u32 = 8 << 20;

/// Serves the modules that the engine imports.
pub trait ModuleLoader: Send + 'static {
    fn resolve(&mut self, referrer: &str, specifier: &str) -> Result<String, String>;
    fn load(&mut self, path: &str) -> Result<String, String>;
}

/// The engine called an import that it does not have. It asks for standard error when it panics.
#[derive(Debug, thiserror::Error)]
#[error("the engine called an import that it does not have")]
pub struct Forbidden;

/// Evaluates two modules, then runs promise jobs until the second one's top-level `await` settles.
/// The arguments are the two sources, the second's name, and whether to turn collection off.
pub type Init<'a> = TypedFunc<(&'a str, &'a str, Option<&'a str>, bool), (Result<(), String>,)>;

pub fn init<'a, H>(instance: Instance, store: &mut Store<H>) -> wasmtime::Result<Init<'a>> {
    instance.get_typed_func(store, "init")
}

/// The address space of one instance: above its memory limit and its stack together.
pub const RESERVED_BYTES: usize = 128 << 20;

/// Settings that must be the same when the engine is compiled and when it is loaded.
pub fn config() -> Config {
    let mut config = Config::new();
    config.consume_fuel(true).generate_address_map(false).wasm_backtrace_max_frames(None);
    config.gc_support(false).concurrency_support(false);
    // Bounds checks cost less than the usual 4 GiB an instance, which fails under `ulimit -v`.
    config.memory_reservation(RESERVED_BYTES as u64).memory_guard_size(1 << 16);
    config.memory_may_move(false).memory_reservation_for_growth(0);
    config
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

/// Clocks and seeds are constants, which fixes `Date`, `performance` and `Math.random`. Every import
/// that is not named here traps.
pub fn linker<H: ModuleLoader>(component: &Component) -> wasmtime::Result<Linker<H>> {
    type Cx<'a, H> = StoreContextMut<'a, H>;
    let engine = component.engine();
    let mut linker = Linker::new(engine);
    for (interface, import) in component.component_type().imports(engine) {
        let ComponentItem::ComponentInstance(items) = import.ty else { continue };
        let mut to = linker.instance(interface)?;
        let unversioned = interface.split('@').next().unwrap_or(interface);
        for (name, item) in items.exports(engine) {
            match (item.ty, unversioned, name) {
                (ComponentItem::Resource(_), ..) => {
                    to.resource(name, ResourceType::host::<()>(), |_, _| Ok(()))
                }
                (_, "local:init/module-loader", "resolve") => {
                    to.func_wrap(name, |mut cx: Cx<H>, (referrer, specifier): (String, String)| {
                        Ok((cx.data_mut().resolve(&referrer, &specifier),))
                    })
                }
                (_, "local:init/module-loader", "load") => to
                    .func_wrap(name, |mut cx: Cx<H>, (path,): (String,)| {
                        Ok((cx.data_mut().load(&path),))
                    }),
                (_, "wasi:clocks/wall-clock", "now") => to.func_wrap(name, |_, (): ()| {
                    Ok((Datetime { seconds: 1_000_000_000, nanoseconds: 0 },))
                }),
                (_, "wasi:clocks/monotonic-clock", "now") => {
                    to.func_wrap(name, |_, (): ()| Ok((0u64,)))
                }
                (_, "wasi:random/insecure-seed", "insecure-seed") => {
                    to.func_wrap(name, |_, (): ()| Ok(((1u64, 2u64),)))
                }
                (_, "wasi:cli/environment", "get-environment") => {
                    to.func_wrap(name, |_, (): ()| Ok((Vec::<(String, String)>::new(),)))
                }
                (ComponentItem::ComponentFunc(_), ..) => {
                    to.func_new(name, |_, _, _, _| Err(Forbidden.into()))
                }
                _ => Ok(()),
            }?;
        }
    }
    Ok(linker)
}
