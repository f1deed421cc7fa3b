//! Node as the peer of the sandbox.

use std::process::Command;

use crate::meter::{median, time};
use crate::setting::peer_path;

/// The CPU time of one start under `--permission` that runs nothing, if Node is there.
pub fn start_ms() -> Option<f64> {
    let mut node = Command::new(peer_path("EXAM_NODE", "Node")?);
    node.args(["--permission", "--max-old-space-size=64", "-e", "0"]);
    Some(median((0..25).map(|_| time(&node))).cpu_s * 1e3)
}
