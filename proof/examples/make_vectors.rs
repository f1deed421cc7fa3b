//! Writes the proofs that `exam selftest` checks: `cargo run -p exam-proof --example make_vectors`.
//! The keys are new each time, so the beacon vector in `src/vectors/mod.rs` and SPEC.md changes too.

use exam_format::Digest;
use exam_testkit::beacon::{self, Authority, Relay};
use exam_testkit::enclave::Enclave;

const NOW_MS: i64 = 1_798_761_600_000;

fn main() -> std::io::Result<()> {
    let write = |name: &str, bytes: &[u8]| {
        std::fs::write(format!("{}/src/vectors/{name}.json", env!("CARGO_MANIFEST_DIR")), bytes)
    };
    let (enclave, relay, authority) = (Enclave::new(), Relay::generate(), Authority::generate());
    enclave.set_clock(NOW_MS);
    let (digest, round) = (Digest::of("abc"), relay.round_at(NOW_MS));
    let proof = enclave.bind(digest);
    write("bitgraph", &proof)?;
    write("ceiling", &enclave.ceiling(&proof))?;
    write(
        "beacon",
        &beacon::proof_a(
            &authority.stamp(digest, NOW_MS - 4500),
            &relay,
            round,
            &relay.signature(round),
        ),
    )?;
    write("enclave-trust", &enclave.trust_file())?;
    write("beacon-trust", &beacon::trust_file(&relay, &[authority.root()]))
}
