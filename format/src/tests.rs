//! Each document survives its round trip, and has exactly one spelling.

use std::fmt::Debug;

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::*;

fn text() -> impl Strategy<Value = String> {
    vec(prop_oneof![any::<char>(), (0..128u8).prop_map(char::from)], 0..12)
        .prop_map(String::from_iter)
}

fn digest() -> impl Strategy<Value = Digest> {
    any::<[u8; 32]>().prop_map(Digest)
}

fn answers() -> impl Strategy<Value = Vec<Answer>> {
    let answer = (text(), any::<u32>(), 0..6usize, digest());
    vec(
        answer.prop_map(|(answer, id, at, raw_digest)| Answer {
            answer,
            id,
            outcome: Outcome::ALL[at],
            raw_digest,
        }),
        1..4,
    )
}

fn request() -> impl Strategy<Value = Request> {
    let thinking = prop_oneof![
        any::<bool>().prop_map(Thinking::Switch),
        any::<u32>().prop_map(Thinking::Budget)
    ];
    let model =
        (text(), any::<Option<u32>>(), option::of(0.0..2.0), option::of(thinking), any::<bool>())
            .prop_map(|(id, max_tokens, temperature, thinking, stream)| Model {
                label: "label".into(),
                provider: "lab".into(),
                api: Api::OpenaiChat,
                id,
                settings: Settings {
                    max_tokens,
                    temperature,
                    thinking,
                    stream,
                    ..Settings::default()
                },
            });
    let binder = prop_oneof![
        Just(BinderTerms::Bitgraph),
        digest().prop_map(|public_key| BinderTerms::Local { public_key }),
        (text(), 0..1u64 << 53, any::<u32>()).prop_map(|(chain_hash, round, attempt)| {
            BinderTerms::Beacon { chain_hash, round, attempt }
        }),
    ];
    (text(), digest(), text(), binder, vec(model, 0..3)).prop_map(
        |(sitting_id, bank_digest, marking, binder, panel)| Request {
            version: Request::VERSION.into(),
            sitting_id,
            bank_digest,
            marking,
            binder,
            panel,
            proctor: None,
        },
    )
}

#[track_caller]
fn round_trip<T: Document + PartialEq + Debug>(document: T) {
    let bytes = document.to_bytes();
    assert_eq!(bytes, json::canonical(&document), "members must be declared in sorted order");
    assert_eq!(T::parse(&bytes), Ok(document));
    for other in [[&bytes[..], b"\n"].concat(), [br#"{"":0,"#, &bytes[1..]].concat()] {
        assert_eq!(T::parse(&other), Err(ParseError::NotCanonical));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn a_request_and_its_provenance(request in request(), answers in answers(), hash in digest(), commit in text()) {
        let runner = Runner { version: "1".into(), commit, lockfile: hash, adapter: hash, judge: hash, system_prompt: hash, template: hash };
        round_trip(Run::new(&request, hash, &[hash; 3], &answers, runner));
        round_trip(request);
    }

    #[test]
    fn a_bank_and_its_paper(words in text(), number in any::<u32>(), level in any::<u8>(), hash in digest()) {
        let entry = BankEntry { id: words.clone(), source: Source::Script, file: words.clone(), level, count: number };
        round_trip(BankDoc { version: BankDoc::VERSION.into(), draw: words.clone(), k: number, families: vec![entry], generator_digest: hash, samples: None, examples: None, private: None });
        let question = PaperQuestion { family: words.clone().into(), id: number, prompt: words.into() };
        round_trip(PaperDoc { version: PaperDoc::VERSION.into(), bank_digest: hash, k: number, nonce: hash, questions: vec![question], salt: Some(hash) });
    }

    #[test]
    fn a_raw_file(words in text(), code in option::of(text()), status in any::<u16>(), id in any::<u32>(), paper_digest in digest()) {
        for reply in [Reply::Body(words.clone()), Reply::Declined { code, status }, Reply::TooLong, Reply::GivenUp] {
            round_trip(Raw { version: Raw::VERSION.into(), id, label: words.clone(), latency_ms: id, paper_digest, receipt: None, reply, request: words.clone() });
        }
    }

    #[test]
    fn prices(input in 0.0..1e6, output in 0.0..1e-6, cached in option::of(0.0..1.0)) {
        let price = Price { input, output, cached, written: cached, fallback: cached.map(|it| [it; 2]) };
        assert_eq!(serde_json::from_slice::<Price>(&json::canonical(&price)).unwrap(), price);
    }

    #[test]
    fn a_sheet(answers in answers(), words in text(), reported_version in option::of(text()), hash in digest()) {
        let model = SheetModel { id: words.clone(), label: words.clone(), provider: words, reported_version };
        round_trip(Sheet { version: Sheet::VERSION.into(), a: SheetA { proof_hash: hash }, answers, closing_digest: None, model, paper_digest: hash, provenance_digest: hash });
    }
}

#[test]
fn version_1_of_a_request_cannot_hold_later_settings() {
    for later in [r#""extra":{"top_k":1}"#, r#""stop":["x"]"#, r#""system":"x""#] {
        let text = format!(
            r#"{{"label":"m","provider":"p","api":"google","id":"m","settings":{{{later},"stream":false}}}}"#
        );
        let parsed = |version: &str| {
            let request = Request {
                version: version.into(),
                sitting_id: String::new(),
                bank_digest: Digest::of(""),
                marking: String::new(),
                binder: BinderTerms::Bitgraph,
                panel: vec![serde_json::from_str(&text).unwrap()],
                proctor: None,
            };
            Request::parse(&request.to_bytes())
        };
        assert!(parsed("exam.request/2").is_ok() && parsed("exam.request/1").is_err(), "{later}");
    }
}

#[test]
fn frozen_limits_keep_their_values() {
    assert_eq!([1, 2048, 2049, 100_000].map(limits::answer_bytes), [16_384, 16_384, 16_376, 335]);
}

#[test]
fn json_values_sort_their_members_and_round_their_numbers() {
    let text = r#"{"b":1.10,"a":123456789012345678901234567890}"#;
    let value: serde_json::Value = serde_json::from_str(text).unwrap();
    assert_eq!(value.to_string(), r#"{"a":1.2345678901234568e+29,"b":1.1}"#);
}
