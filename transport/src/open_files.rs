//! How the process's limit on open files is shared out. An eighth is left for everything else.

use rustix::process::{Resource, getrlimit};

/// A call has a socket and, for a long reply, a file. As many sockets again may lie idle.
pub fn calls() -> usize {
    part(4)
}

pub fn bucket_requests() -> usize {
    part(16)
}

/// A seal has a folder open, or a socket to the binder.
pub fn seals() -> usize {
    part(16)
}

fn part(divisor: u64) -> usize {
    const AMPLE: u64 = 1 << 20;
    let limit = getrlimit(Resource::Nofile).current.map_or(AMPLE, |limit| limit.min(AMPLE));
    (limit / divisor).max(1) as usize
}
