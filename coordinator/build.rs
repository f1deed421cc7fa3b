//! Finds the commit that `run.json` declares.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

fn main() {
    println!("cargo::rerun-if-env-changed=EXAM_COMMIT");
    // A build without the repository, as in a container, is told its commit.
    let commit = std::env::var("EXAM_COMMIT").ok().or_else(|| {
        let moves_with_head = git(&["rev-parse", "--git-path", "logs/HEAD"])?;
        println!("cargo::rerun-if-changed={moves_with_head}");
        git(&["rev-parse", "HEAD"])
    });
    println!("cargo::rustc-env=EXAM_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}
