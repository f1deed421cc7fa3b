//! What the caller says in variables.

use std::path::PathBuf;

/// The `exam` to time.
pub fn binary() -> PathBuf {
    std::env::var_os("EXAM_BINARY").expect("run this through scripts/bench").into()
}

/// An input's usual size, times `EXAM_TIMES`.
pub fn sized(usual: u32) -> u32 {
    let times = std::env::var("EXAM_TIMES")
        .map_or(1.0, |times| times.parse().expect("EXAM_TIMES is a number"));
    (f64::from(usual) * times).ceil() as u32
}

/// Where a peer is. If it is not there, says that `what` is left out.
pub fn peer_path(variable: &str, what: &str) -> Option<PathBuf> {
    let path = std::env::var_os(variable).and_then(|path| std::path::absolute(path).ok());
    let path = path.filter(|path| path.exists());
    if path.is_none() {
        println!("Left out, since {variable} names nothing that exists: {what}.\n");
    }
    path
}
