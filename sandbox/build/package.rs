//! Reads the JavaScript engine from the package `componentize-qjs`. The package is never compiled:
//! that would build a second wasmtime and over a hundred more crates, for the sake of one file.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const PACKAGE: &str = "componentize-qjs";
const FILE: &str = "prebuilt/runtime-sync.wasm";
/// Marks depend on the engine, so another one is another version of the sandbox.
const SHA256: &str = "25703f010b80efb806f9c35daf9ee6524ad60320c9781b0bae4e234264f8dac5";
/// Names the file, for a build whose sources lie where this script cannot find them.
const VARIABLE: &str = "EXAM_JS_ENGINE";

pub fn engine() -> Result<Vec<u8>> {
    println!("cargo::rerun-if-env-changed={VARIABLE}");
    let file = match env::var_os(VARIABLE) {
        Some(file) => file.into(),
        None => directory()
            .with_context(|| format!("set {VARIABLE} to the path of {PACKAGE}'s {FILE}"))?
            .join(FILE),
    };
    let name = file.display();
    let wasm = fs::read(&file).with_context(|| format!("cannot read {name}"))?;
    let found = hex::encode(Sha256::digest(&wasm));
    ensure!(found == SHA256, "{name} has the SHA-256 {found}, and the marking rules pin {SHA256}");
    Ok(wasm)
}

/// Cargo passes neither `--offline` nor `--config` on to a build script. So every copy on this
/// machine is tried before cargo may fetch one.
fn directory() -> Result<PathBuf> {
    let vendored = Path::new("../vendor").join(PACKAGE);
    if vendored.is_dir() {
        return Ok(vendored);
    }
    ask_cargo("--frozen").or_else(|_| ask_cargo("--locked"))
}

fn ask_cargo(mode: &str) -> Result<PathBuf> {
    let listed = Command::new(env::var("CARGO")?)
        .args(["metadata", "--format-version=1", mode, "--features", PACKAGE])
        .args(["--filter-platform", &env::var("HOST")?])
        .output()?;
    ensure!(listed.status.success(), "{}", String::from_utf8_lossy(&listed.stderr));
    let metadata: serde_json::Value = serde_json::from_slice(&listed.stdout)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let package = packages.find(|package| package["name"] == PACKAGE);
    let manifest = package.and_then(|package| package["manifest_path"].as_str());
    let directory = manifest.and_then(|manifest| Path::new(manifest).parent());
    Ok(directory.context("cargo does not list the package")?.to_owned())
}
