//! Folders of the original tool, in both of its forms.

use std::path::Path;
use std::sync::LazyLock;

use exam_fixtures::{
    Enclave, Files, Notary, Original, OriginalDraft, Sitting, bank, model, read_folder,
};
use exam_format::{Digest, Freshness, Outcome, layout};
use exam_proof::{Trust, Unverified};
use exam_testkit::enclave::resign;
use exam_verifier::Disagreed::{Answers, Bank, Order, Paper};
use exam_verifier::{
    CheckState, Contradiction, Detail, Lack, OriginalForm, Verification, Verifier,
};
use serde_json::{Value, json};

use crate::{accepted, contradiction, lack, verifier};

const FUSED_PAPER: &str = "paper/new-file/paper.fused.json";
const V10: &str = "5a947cc66095adcceefa9e5ece5d1416dfe08c3470df1bcaa5b2bc5267b0480e6cdc172fe077cd06b0afb07614307973";

static ENCLAVE: LazyLock<Enclave> = LazyLock::new(Enclave::new);

fn verify(folder: &Files) -> Verification {
    static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| verifier(ENCLAVE.trust()));
    VERIFIER.verify(folder, Detail::Texts).unwrap()
}

fn forms() -> [Original; 2] {
    [true, false].map(Original::new)
}

fn sealed(original: &Original, change: impl FnOnce(&mut OriginalDraft)) -> Files {
    let mut draft = original.sit(&ENCLAVE);
    change(&mut draft);
    draft.seal(&ENCLAVE)
}

/// It scores 5 of 6.
fn honest(original: &Original) -> Files {
    sealed(original, |it| it.answer(it.first_of("sum"), "7"))
}

fn replaced(folder: &Files, path: &str, old: &str, new: &str) -> Files {
    let at = folder[path].windows(old.len()).position(|it| it == old.as_bytes()).expect(old);
    let mut folder = folder.clone();
    folder.get_mut(path).unwrap().splice(at..at + old.len(), new.bytes());
    folder
}

#[test]
fn each_form_gets_its_score_and_its_own_claim() {
    let expected = [
        (OriginalForm::Fused, Freshness::None, "exam/1 fixed none of them"),
        (OriginalForm::Requested, Freshness::Derived, "exam/2 fixed only the bank"),
    ];
    for (original, (form, freshness, limit)) in forms().into_iter().zip(expected) {
        for provider in ["openai", "openrouter", "anthropic", "google"] {
            let mut folder = honest(&Original { provider, ..original.clone() });
            folder.insert(layout::GRADE.into(), br#"{"correct":6}"#.into());
            let it = accepted(&verify(&folder));
            assert_eq!((it.outcomes().correct, it.outcomes().wrong, it.k()), (5, 1, 6));
            assert_eq!((it.original(), it.freshness()), (Some(form), freshness));
            assert_eq!(
                (it.model_name(), &*it.request().marking),
                (format!("{provider}/m"), "sealed-exam")
            );
            assert!(it.claim().sentence.contains("by sealed-exam's marking rules"));
            let limits = it.claim().does_not_prove.join("\n");
            assert!(limits.contains(limit) && limits.contains("system prompt is not"), "{limits}");
        }
    }
}

#[test]
fn an_edit_to_any_file_is_rejected() {
    for original in forms() {
        let folder = honest(&original);
        let own = if original.is_fused {
            (FUSED_PAPER, "Add", Paper)
        } else {
            (layout::REQUEST, "test", Bank)
        };
        for (path, old, disagreed) in [
            own,
            (layout::BANK, "mirror", Bank),
            (layout::GENERATOR, "999_000", Bank),
            (layout::PAPER, "Add", Paper),
            ("raw/q02.json", "stop", Answers),
            (layout::SHEET, "carried", Answers),
        ] {
            let edited = replaced(&folder, path, old, &"x".repeat(old.len()));
            contradiction(&verify(&edited), disagreed);
        }
    }
}

#[test]
fn an_absent_file_is_no_evidence_and_hides_no_edit() {
    for original in forms() {
        let folder = honest(&original);
        let edited = replaced(&folder, "raw/q06.json", "stop", "stoq");
        for path in folder.keys() {
            let without = |folder: &Files| {
                let mut folder = folder.clone();
                folder.remove(path);
                verify(&folder)
            };
            assert_eq!(lack(&without(&folder)), Lack::Absent { path: path.clone() });
            if ![layout::SHEET, "raw/q06.json"].contains(&path.as_str()) {
                contradiction(&without(&edited), Answers);
            }
        }
    }
}

#[test]
fn another_nonce_an_early_sheet_and_a_forged_proof_are_rejected() {
    for original in forms() {
        let other = Original { other_nonce: Some(Digest::of("")), ..original.clone() };
        let found = contradiction(&verify(&honest(&other)), Paper);
        assert_eq!(found, Contradiction::OtherQuestion { id: 1 });

        let mut folder = honest(&original);
        let forged = resign(&folder[layout::PROOF_B]);
        let early = |proof: &mut Value| proof["commit"]["counter"] = json!("2");
        let early = ENCLAVE.bind_edited(Digest::of(&folder[layout::SHEET]), early, |_| ());
        for (proof, disagreed) in [(forged, Answers), (early, Order)] {
            folder.insert(layout::PROOF_B.into(), proof);
            contradiction(&verify(&folder), disagreed);
        }
    }
}

#[test]
fn a_ceiling_must_be_that_of_b() {
    for original in forms() {
        let mut folder = honest(&original);
        folder.insert(layout::CEILING.into(), ENCLAVE.ceiling(&folder[layout::PROOF_B]));
        assert!(accepted(&verify(&folder)).claim().proves.concat().contains("Base block"));
        folder.insert(layout::CEILING.into(), ENCLAVE.ceiling(&ENCLAVE.bind(Digest::of(""))));
        contradiction(&verify(&folder), Answers);
    }
}

#[test]
fn a_fused_paper_needs_a_signed_floor_and_no_wrong_header_or_ceiling() {
    let without = honest(&Original { floor: None, ..Original::new(true) });
    assert_eq!(lack(&verify(&without)), Lack::NoFloor);
    contradiction(&verify(&replaced(&without, "raw/q06.json", "stop", "stoq")), Answers);

    let other_ceiling = ENCLAVE.ceiling(&ENCLAVE.bind(Digest::of("")));
    let block = serde_json::from_slice::<Value>(&other_ceiling).unwrap()["anchor"].take();
    let (number, hash) = (&block["blockNumber"], &block["blockHash"]);
    let base = json!({
        "chain": "base", "evmChainId": 8453, "blockNumber": number, "blockHash": hash,
        "blockTimestamp": block["blockTimestamp"],
    });
    let ethereum = json!({ "counter": "1", "blockNumber": number, "blockHash": hash });
    for (name, signed, path, member) in [
        ("slotFloor", base, "paper/base-floor/floor-header.json", "header"),
        (
            "slotAnchor",
            ethereum,
            "paper/ethereum-anchors/anchor-before-witness.json",
            "headerRlpHex",
        ),
    ] {
        let with = |signed: &Value, file: &Value| {
            let floor = Some((name, signed.clone()));
            let mut folder = honest(&Original { floor, ..Original::new(true) });
            folder.insert(path.into(), file.to_string().into());
            verify(&folder)
        };
        let header = json!({ member: block["blockHeader"] });
        for (file, state) in [(&header, CheckState::Pass), (&json!({}), CheckState::Unchecked)] {
            let found = with(&signed, file);
            accepted(&found);
            assert_eq!(found.checks.iter().find(|it| it.name == "floor").unwrap().state, state);
        }
        let other_hash = json!(format!("0x{}", "0".repeat(64)));
        for (changed, value) in [("blockHash", other_hash), ("blockNumber", json!(1))] {
            let mut signed = signed.clone();
            signed[changed] = value;
            let found = contradiction(&with(&signed, &header), Paper);
            assert_eq!(found, Contradiction::OtherFloor { path: path.into() });
        }
    }

    let (mut folder, path) = (honest(&Original::new(true)), "paper/base-ceiling/ceiling.json");
    folder.insert(path.into(), ENCLAVE.ceiling(&folder["paper/proof.json"]));
    accepted(&verify(&folder));
    folder.insert(path.into(), other_ceiling);
    contradiction(&verify(&folder), Paper);
}

#[test]
fn a_temperature_may_be_dropped() {
    let change = |it: &mut OriginalDraft| it.raws[1]["request"]["temperature"] = json!(0);
    accepted(&verify(&sealed(&Original::new(true), change)));
}

#[test]
fn half_a_surrogate_pair_is_marked_like_any_text() {
    let mut at = 0;
    let folder = sealed(&Original::new(false), |it| {
        at = it.first_of("sum");
        it.answer(at, "HALF");
    });
    let (path, halves) = (layout::raw(at as u32 + 1), r"\ud83d \\ud83d \ud83d\ude00\ude00");
    let edited = replaced(&folder, &path, "HALF", halves);
    let [old, new] = [&folder, &edited].map(|it| Digest::of(&it[&path]).to_string());
    let edited = replaced(&edited, layout::SHEET, &old, &new);
    let mut edited = replaced(&edited, layout::SHEET, "HALF", halves);
    edited.insert(layout::PROOF_B.into(), ENCLAVE.bind(Digest::of(&edited[layout::SHEET])));
    assert_eq!(accepted(&verify(&edited)).each_outcome()[at], Outcome::Wrong);
}

#[test]
fn a_family_that_is_not_drawn_must_be_the_archives_too() {
    let rename = "\nFAMILIES[2].id = 'other';";
    let mut original = Original { k: 1, ..Original::new(false) };
    original.archive.get_mut("src/families.ts").unwrap().extend(rename.bytes());
    let mut drafts = std::iter::repeat_with(|| original.sit(&ENCLAVE));
    let folder = drafts.find(|it| it.families == ["sum"]).unwrap().seal(&ENCLAVE);
    assert!(matches!(contradiction(&verify(&folder), Paper), Contradiction::BadBank(_)));
}

#[test]
fn the_paper_alone_shows_whose_folder_it_is() {
    let mut folder = honest(&Original::new(true));
    folder.retain(|path, _| ![layout::BANK, layout::SHEET].contains(&path.as_str()));
    assert_eq!(lack(&verify(&folder)), Lack::Absent { path: layout::BANK.into() });
}

#[test]
fn what_was_sealed_must_agree_with_itself() {
    type Change = fn(&mut OriginalDraft);
    let changes: [(Change, &str); 16] = [
        (|it| it.raws[1]["request"]["messages"][1]["role"] = json!("assistant"), "raw/q02.json"),
        (|it| it.raws[1]["request"]["messages"][1]["name"] = json!("seven"), "raw/q02.json"),
        (|it| it.raws[1]["request"]["messages"][0]["name"] = json!("seven"), "raw/q02.json"),
        (|it| it.raws[1]["request"]["temperature"] = json!("It is 7."), "raw/q02.json"),
        (|it| it.raws[1]["request"]["max_tokens"] = json!(5), "raw/q02.json"),
        (
            |it| (0..2).for_each(|at| it.raws[at]["request"]["temperature"] = json!(at)),
            "raw/q02.json",
        ),
        (
            |it| _ = it.raws[1]["request"]["messages"].as_array_mut().unwrap().remove(0),
            "raw/q02.json",
        ),
        (|it| it.sheet["answers"][1]["answer"] = json!("other"), "the sheet answers question 2"),
        (|it| it.sheet["answers"][1]["id"] = json!(1), "each once"),
        (|it| it.sheet["paperDigestB64"] = json!(Digest::of("")), "another paper"),
        (|it| it.sheet["model"]["id"] = json!("better"), "not the sheet's model"),
        (|it| it.sheet["model"]["reportedVersion"] = json!("m-2"), "the model's version"),
        (|it| it.raws[1]["request"]["messages"][1]["content"] = json!("Say 7."), "raw/q02.json"),
        (|it| it.raws[1]["request"]["messages"][0]["content"] = json!("It is 7."), "raw/q02.json"),
        (|it| it.raws[1]["request"]["tools"] = json!(["calculator"]), "raw/q02.json"),
        (
            |it| it.raws[1]["request"]["messages"].as_array_mut().unwrap().push(json!({})),
            "raw/q02.json",
        ),
    ];
    for original in forms() {
        for (change, words) in changes {
            let found = contradiction(&verify(&sealed(&original, change)), Answers).to_string();
            assert!(found.contains(words), "{words}: {found}");
        }
    }
}

#[test]
fn a_held_slot_and_an_early_image_serve_only_the_fused_form() {
    let early = Enclave::new();
    let byte = |at: usize| u8::from_str_radix(&V10[2 * at..][..2], 16).unwrap();
    early.set_image(std::array::from_fn(byte));
    early.set_clock(1_791_341_395_000);
    let verifier = verifier(early.trust());
    let verify = |folder: Files| verifier.verify(&folder, Detail::Summary).unwrap();
    let [fused, requested] = forms();
    accepted(&verify(fused.sit(&early).seal(&early)));
    let too_old = Lack::Untrusted(Unverified::EarlyImage("v10".into()));
    assert_eq!(lack(&verify(requested.sit(&early).seal(&early))), too_old);
    let ours = Sitting::open("ours", &early, &bank(5), vec![model("m")]);
    assert_eq!(lack(&verify(ours.folder(&early, 0))), too_old);

    early.set_clock(1_793_000_000_000);
    let retired = Lack::Untrusted(Unverified::RetiredImage("v10".into()));
    assert_eq!(lack(&verify(fused.sit(&early).seal(&early))), retired);

    // A proof that has just passed as a fused folder's B does not pass as any other.
    let folder = honest(&fused);
    let verifier = crate::verifier(ENCLAVE.trust());
    accepted(&verifier.verify(&folder, Detail::Summary).unwrap());
    assert!(verifier.checker().examine(&folder[layout::PROOF_B], None).is_err());
}

#[test]
fn a_function_runs_as_a_plain_script_apart_from_the_generator() {
    let original = Original::new(false).prepend("src/rng.ts", "globalThis.secret = 1;\n");
    for (code, outcome) in [
        ("function f(xs) { return g(xs) }", Outcome::Correct),
        (
            "'use strict'; var f = (xs) => typeof secret === 'undefined' ? g(xs) : 0 // end",
            Outcome::Correct,
        ),
        ("function f(xs) { return `${g(xs)}` }", Outcome::Wrong),
        ("function f(xs) { if (xs.length > 3) throw 1; return g(xs) }", Outcome::Wrong),
        ("export function f(xs) { return g(xs) }", Outcome::Wrong),
        ("function f(xs) { return new Array(1e8).fill(1) }", Outcome::Wrong),
        ("function f(xs) { return f(xs) }", Outcome::Wrong),
    ] {
        let mut draft = original.sit(&ENCLAVE);
        let at = draft.first_of("scale");
        let right =
            draft.sheet["answers"][at]["answer"].as_str().unwrap().replace("const f", "const g");
        draft.answer(at, &format!("{code}\n{right}"));
        assert_eq!(accepted(&verify(&draft.seal(&ENCLAVE))).each_outcome()[at], outcome, "{code}");
    }
}

#[test]
fn an_incomplete_reply_is_marked_on_its_text() {
    let folder = sealed(&Original::new(true), |it| {
        for (at, reason) in ["length", "length", "content_filter", "stop"].into_iter().enumerate() {
            if at > 0 {
                it.answer(at, "");
            }
            it.raws[at]["response"]["choices"][0]["finish_reason"] = json!(reason);
        }
        it.raws[2]["response"]["choices"][0]["message"]["content"] = Value::Null;
    });
    let expected = [Outcome::Correct, Outcome::Truncated, Outcome::Refused, Outcome::Unanswered];
    assert_eq!(accepted(&verify(&folder)).each_outcome()[..4], expected);
}

#[test]
fn a_generator_that_cannot_run_here_is_no_evidence() {
    let many = (0..300).fold(Original::new(true), |it, at| {
        it.prepend(&format!("src/{at}.ts"), &format!("import './{}.js';", (at + 1) % 300))
    });
    let calls = "import { runSandboxed as run } from './sandbox.js'; import { FAMILIES as ALL } from './families.js';
        ALL[0].check = async () => { for (let at = 0; at < 9; at++) await run('', [[at]]) };";
    let with = |code| Original::new(true).prepend("src/extract.ts", code);
    for (original, words) in [
        (with("\n\nenum E {}"), "src/extract.ts:3: an enum"),
        (with("\nthrow new Error('no');"), "src/extract.ts:2: Error: no"),
        (with("import './index.js';"), "src/index.ts, which is absent or is never loaded"),
        (with("import 'node:fs';"), "node:fs"),
        (with("new Array(1e8).fill(1);"), "64 MiB"),
        (with("for (;;);"), "fuel"),
        (with("await new Promise(() => {});"), "never settles"),
        (with(calls), "over 8 scripts"),
        (many.prepend("src/extract.ts", "import './0.js';"), "over 256 files"),
    ] {
        let found = lack(&verify(&honest(&original))).to_string();
        assert!(found.contains("cannot be run here") && found.contains(words), "{words}: {found}");
    }
}

#[test]
fn a_stranger_gets_only_so_much_work() {
    let folder = honest(&Original::new(true).prepend("src/families.ts", "for (;;);"));
    let error = verifier(Trust::built_in()).verify(&folder, Detail::Summary).unwrap_err();
    assert!(error.0.contains("drawing its paper takes more work"), "{error}");
}

#[test]
#[ignore = "needs EXAM_INTEROP"]
fn interop_a_real_folder_lacks_only_its_generator() {
    let place =
        std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP names the folder of outside test data");
    let folder = read_folder(&Path::new(&place).join("sealed-exam-folder/gpt-6-luna.exam"));
    let verifier = verifier(Trust::built_in());
    let verify = |folder: &Files| verifier.verify(folder, Detail::Texts).unwrap();
    let found = verify(&folder);
    assert_eq!(lack(&found), Lack::Absent { path: layout::GENERATOR.into() });
    let named = |state| {
        let checks = found.checks.iter().filter(move |check| check.state == state);
        Vec::from_iter(checks.map(|check| &*check.name))
    };
    let passed =
        ["form", "bank", "proof A", "paper", "proof B", "sheet", "raw files", "model version"];
    assert_eq!(
        (named(CheckState::Pass), named(CheckState::NoEvidence)),
        (passed.into(), vec!["generator"])
    );
    let seed = "seed 542c31fc662b1ee6f02cd259dc9e4cb8cdb3ffd852691025e16cc710ed61ff0c";
    assert!(found.checks.iter().any(|check| check.detail.ends_with(seed)), "{:#?}", found.checks);

    for (path, old, disagreed) in [
        (layout::BANK, "Seating", Bank),
        (layout::PAPER, "Reverse", Paper),
        (FUSED_PAPER, "Reverse", Paper),
        ("paper/proof.json", "trailer", Paper),
        (layout::SHEET, "Juniper", Answers),
        ("raw/q20.json", "default", Answers),
    ] {
        contradiction(&verify(&replaced(&folder, path, old, "changed")), disagreed);
    }
}
