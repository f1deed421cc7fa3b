use exam_proof::Trust;
use exam_testkit::enclave::Enclave;
use serde_json::json;

use crate::{NOW_MS, REQUEST, checker, edited, trusting};

#[test]
fn a_file_works_however_it_was_saved() {
    let enclave = Enclave::new();
    let text = String::from_utf8(enclave.trust_file()).unwrap();
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let pem = edited(text.as_bytes(), |file| {
        let root = file["enclaveRoots"][0].as_str().unwrap();
        file["enclaveRoots"][0] = format!(
            "subject=x\r\n-----BEGIN CERTIFICATE-----\r\n{root}\r\n-----END CERTIFICATE-----\r\n"
        )
        .into();
        file["enclaveImages"][0]["pcr0"] = "7E".repeat(48).into();
    });
    let joined = [Enclave::new().trust_file(), text.into()].concat();
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [windows.into(), utf16, pem, joined] {
        assert_eq!(checker(&file).examine(&enclave.bind(REQUEST), None).unwrap().unknown, None);
    }
}

#[test]
fn a_bad_file_gets_its_cause_and_adds_nothing() {
    for (file, words) in [
        ("".into(), "it is empty"),
        ("-----BEGIN CERTIFICATE-----".into(), "bare certificate"),
        ("{".into(), "line 1"),
        (json!({ "later": [], "version": "exam.trust/3" }).to_string(), "this release reads"),
        (json!({ "localKey": [] }).to_string(), "unknown field `localKey`"),
        (json!({ "localKeys": ["AAAA"] }).to_string(), "32 bytes"),
        (json!({ "logKeys": ["name"] }).to_string(), "verifier key"),
        (json!({ "ceilingWriters": ["0x12"] }).to_string(), "40 hex digits"),
        (json!({ "epochEnd": "soon" }).to_string(), "time of day"),
        (
            json!({ "epochEnd": "never", "timestampRoots": ["AAAA"] }).to_string(),
            "timestampRoots[0]",
        ),
    ] {
        let mut trust = Trust::built_in();
        let error = trust.add(file.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(words), "{file}: {error}");
        assert_eq!(trust.epoch_end(), Trust::built_in().epoch_end());
    }
}

#[test]
fn epochs_end_at_one_minute_to_midnight_unless_a_file_says_otherwise() {
    let (schedule, day) = (Trust::built_in().epoch_end(), 86_400_000);
    let end = NOW_MS + day - 60_000;
    assert_eq!([NOW_MS, end - 1, end].map(|ms| schedule.after(ms).unwrap()), [end, end, end + day]);
    assert_eq!(
        trusting(&[br#"{"epochEnd":"00:00:05"}"#, b"{}"]).epoch_end().after(NOW_MS),
        Some(NOW_MS + 5000)
    );
    assert_eq!(trusting(&[br#"{"epochEnd":"never"}"#]).epoch_end().after(NOW_MS), None);
}
