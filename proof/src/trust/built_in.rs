//! What is trusted without being asked.
//!
//! Stored folders rest on these, so an entry is never replaced or removed: its successor goes beside
//! it. Each is judged as of a proof's own time, so one that has expired still serves. An image is
//! retired by a last day that is no earlier than its last use.

use jiff::civil::{date, time};

use super::file::{EpochEnd, Image, TrustFile};
use super::images::{V12, V13};
use crate::drand::Chain;

pub(super) fn file() -> TrustFile {
    TrustFile {
        enclave_roots: vec![include_str!("roots/aws-nitro-root-g1.pem").into()],
        enclave_images: vec![
            Image {
                name: "v12".into(),
                pcr0: V12.into(),
                accepted_through: Some(date(2026, 10, 26)),
            },
            Image { name: "v13".into(), pcr0: V13.into(), accepted_through: None },
        ],
        ceiling_writers: vec!["0xf3972408d853c975f86351c311f4310220bbf2a3".into()],
        epoch_end: Some(EpochEnd::Daily(time(23, 59, 0, 0))),
        drand_chains: vec![Chain::quicknet()],
        timestamp_roots: vec![
            include_str!("roots/sigstore-root.pem").into(),
            include_str!("roots/freetsa-root.pem").into(),
            include_str!("roots/digicert-trusted-root-g4.pem").into(),
        ],
        timestamp_certificates: vec![include_str!("roots/sigstore-signer.pem").into()],
        ..TrustFile::default()
    }
}

#[cfg(test)]
mod tests {
    use exam_format::Digest;

    use crate::Trust;

    #[test]
    fn the_roots_have_their_published_fingerprints() {
        let trust = Trust::built_in();
        let roots = trust.enclave_roots.iter().chain(&trust.timestamp_roots);
        assert_eq!(
            roots.map(|der| Digest::of(der).to_hex()).collect::<Vec<_>>(),
            [
                "641a0321a3e244efe456463195d606317ed7cdcc3c1756e09893f3c68f79bb5b",
                "2aca8fea5d3ce48b01cc77076293c280e6c23ffe44034757ee7833ca9f45d633",
                "a6379e7cecc05faa3cbf076013d745e327bbbaa38c0b9af22469d4701d18aabc",
                "552f7bdcf1a7af9e6ce672017f4f12abf77240c78e761ac203d1d9d20ac89988",
            ]
        );
    }

    #[test]
    fn what_a_release_has_trusted_stays_trusted() {
        let trust = Trust::built_in();
        for (pcr0, day) in [("cf1ca497e1c3", "2026-10-26"), ("adaad0bef622", "2027-01-02")] {
            let ms = format!("{day}T23:59Z").parse::<jiff::Timestamp>().unwrap().as_millisecond();
            let mut images = trust.enclave_images.iter();
            assert!(images.any(|it| it.pcr0.starts_with(pcr0) && it.is_accepted_at(ms)), "{pcr0}");
        }
        assert_eq!(trust.ceiling_writers[0], "0xf3972408d853c975f86351c311f4310220bbf2a3");
        assert!(trust.drand_chains()[0].hash().starts_with("52db9ba70e0c"));
        assert!(Digest::of(&trust.timestamp_certificates[0]).to_hex().starts_with("85f927bc07ab"));
    }
}
