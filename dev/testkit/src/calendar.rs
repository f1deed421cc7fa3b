//! A stand-in for an OpenTimestamps calendar.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};

use crate::http::{Server, reply};

/// Append "hi", hash, and the tag of a pending attestation.
const PROMISE: &[u8] = b"\xf0\x02hi\x08\x00\x83\xdf\xe3\x0d\x2e\xf9\x0c\x8e";
/// Hash, and an attestation that names Bitcoin's block 300.
const ATTESTATION: &[u8] = b"\x08\x00\x05\x88\x96\x0d\x73\xd7\x19\x01\x02\xac\x02";

/// While `status` is 404 it only promises, at 200 it also attests, and any other is its error.
pub fn serve(status: Arc<AtomicU16>) -> Server {
    Server::start(move |request| {
        let address = format!("http://{}", request.headers()["host"].to_str().unwrap());
        let length = address.len() as u8;
        std::future::ready(match (request.uri().path(), status.load(Ordering::SeqCst)) {
            ("/digest", 200 | 404) => {
                reply(200, [PROMISE, &[length + 1, length], address.as_bytes()].concat())
            }
            (_, 200) => reply(200, ATTESTATION),
            (_, status) => reply(status, "no"),
        })
    })
}
