//! Links QuickJS into a component, starts it with the prelude, and compiles a snapshot of the
//! started engine. An answer then begins from a copy-on-write image of that snapshot.

use std::path::Path;
use std::{env, fs};

use anyhow::{Context, Result, anyhow};
use wasi_preview1_component_adapter_provider::WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER;
use wasmtime::component::{Component, Instance, Lift, WasmList};
use wasmtime::{Engine, OptLevel, RegallocAlgorithm, Store};
use wasmtime_wizer::{ComponentInstanceState, Wizer};

#[path = "build/engine.rs"]
mod engine;
#[path = "src/v1/link.rs"]
mod link;
#[path = "build/package.rs"]
mod package;

const JS: &str = "src/v1/js";
const WORLD: &str = "src/v1/world.wit";

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed={JS}");
    println!("cargo::rerun-if-changed={WORLD}");
    let out = env::var_os("OUT_DIR").context("cargo sets OUT_DIR")?;

    let started = snapshot(&component()?).map_err(|error| anyhow!("{error:?}"))?;
    let native = compile(&started, &env::var("TARGET")?).map_err(|error| anyhow!("{error:?}"))?;
    fs::write(Path::new(&out).join("engine.cwasm"), native)?;
    Ok(())
}

fn component() -> Result<Vec<u8>> {
    let mut resolve = wit_parser::Resolve::default();
    let package = resolve.push_file(WORLD)?;
    let world = resolve.select_world(&[package], None)?;
    let (mut bindings, _) = wit_dylib::create_with_metadata(&resolve, world, None);
    let utf8 = wit_component::StringEncoding::UTF8;
    wit_component::embed_component_metadata(&mut bindings, &resolve, world, utf8)?;

    let mut linker = wit_component::Linker::default();
    linker.stack_size(link::STACK_BYTES);
    linker.library("engine.wasm", &engine::patched(package::engine()?)?, false)?;
    linker.library("bindings.wasm", &bindings, false)?;
    linker.encoder().adapter("wasi_snapshot_preview1", WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?;
    linker.encode()
}

fn snapshot(component: &[u8]) -> wasmtime::Result<Vec<u8>> {
    let wizer = Wizer::new();
    let (context, instrumented) = wizer.instrument_component(component)?;

    // This copy runs for a few milliseconds, so it is compiled as quickly as can be.
    let mut config = link::config();
    config.consume_fuel(false).cranelift_opt_level(OptLevel::None);
    config.cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    config.cranelift_nan_canonicalization(true).max_wasm_stack(2 << 20);
    let engine = Engine::new(&config)?;
    let component = Component::new(&engine, instrumented)?;

    let mut store = Store::new(&engine, Prelude);
    let instance = link::linker(&component)?.instantiate(&mut store, &component)?;
    let start = ("", r#"import "./main.js";"#, Some("exam:start"), false);
    link::init(instance, &mut store)?.call(&mut store, start)?.0.map_err(wasmtime::Error::msg)?;
    futures::executor::block_on(
        wizer.snapshot_component(&context, &mut Started { store, instance }),
    )
}

fn compile(component: &[u8], target: &str) -> wasmtime::Result<Vec<u8>> {
    let mut config = link::config();
    config.target(target)?.cranelift_nan_canonicalization(true);
    Engine::new(&config)?.precompile_component(component)
}

/// Serves the prelude's modules, under names that no script can import.
struct Prelude;

impl link::ModuleLoader for Prelude {
    fn resolve(&mut self, _: &str, specifier: &str) -> Result<String, String> {
        Ok(specifier.replace("./", "exam:"))
    }

    fn load(&mut self, path: &str) -> Result<String, String> {
        let file = Path::new(JS).join(path.trim_start_matches("exam:"));
        fs::read_to_string(file).map_err(|error| error.to_string())
    }
}

/// Lets Wizer read the memory and globals of the started engine.
struct Started {
    store: Store<Prelude>,
    instance: Instance,
}

impl Started {
    fn read<T: Lift + 'static>(&mut self, interface: &str, name: &str) -> T {
        let Self { store, instance } = self;
        let interface = instance.get_export_index(&mut *store, None, interface);
        let export = instance.get_export_index(&mut *store, interface.as_ref(), name);
        let export = export.expect("Wizer added this export");
        let getter = instance.get_typed_func::<(), (T,)>(&mut *store, export);
        getter.and_then(|getter| getter.call(store, ())).expect("Wizer's getters cannot fail").0
    }
}

impl ComponentInstanceState for Started {
    async fn call_func_ret_list_u8(
        &mut self,
        interface: &str,
        name: &str,
        contents: impl FnOnce(&[u8]) + Send,
    ) {
        contents(self.read::<WasmList<u8>>(interface, name).as_le_slice(&self.store));
    }

    async fn call_func_ret_s32(&mut self, interface: &str, name: &str) -> i32 {
        self.read(interface, name)
    }

    async fn call_func_ret_s64(&mut self, interface: &str, name: &str) -> i64 {
        self.read(interface, name)
    }

    async fn call_func_ret_f32(&mut self, interface: &str, name: &str) -> u32 {
        self.read::<f32>(interface, name).to_bits()
    }

    async fn call_func_ret_f64(&mut self, interface: &str, name: &str) -> u64 {
        self.read::<f64>(interface, name).to_bits()
    }
}
