//! Known answers, which show that this build draws what every other one does.

use std::sync::Arc;

use exam_format::Digest;
use exam_format::json::canonical;

use crate::draw::v1::{Rng, paper_seed};
use crate::{Bank, BankSpec, Paper};

/// The digests of `paper.json` and of the right answers, for the default bank at each level and the
/// nonce `00 01 … 1f`.
#[rustfmt::skip]
const PAPERS: [[&str; 2]; 5] = [
    ["T9k74BtQ0fZU8WD2syC/AjFoY9K/0yUJEEEcpCYfDms=", "i6H/IWllMdVSCwqeZp5scYEY8kUBrmEqGD7HbJe1KB0="],
    ["TkGHwbAuPxAqTyzRfx+58mOoppLJXgUUFSjqmmLFPQs=", "SOKdu5BeMNqixmWZXunFug4ZgDyvjAlji/pD4mzNXyU="],
    ["Nx888/5BlA3/N91gsV7+HmGFmObKU31cDsdDz/Buw/8=", "mz9JbOK7yTRA09iScLIVFBZp2ZURLlSvYJztE+J7xBI="],
    ["bNSWVKl9gmAlzzo+6E/hFFByKFAPrvhdh7rvn+PF0DY=", "B6rObv7Szjgka87LtAWuEAxiFIbJIMQ/EupKk1/PLzQ="],
    ["Fsy+gfU/oXGWO3NjqxxF1KsaeNu1hcDh+I8aD2chkHA=", "gcuJwyh0WqEI/Rwa+3fhWgl91yEdUnQjcH7hB650rJo="],
];

/// Each vector's name, and whether this build reproduces it.
pub fn vectors() -> Vec<(String, bool)> {
    let counting: [u8; 32] = std::array::from_fn(|i| i as u8);
    let mut rng = Rng::new(&counting);
    let generated =
        [&rng.generate::<32>()[..], &rng.generate::<4>(), &rng.generate::<48>()].map(hex::encode);
    let drbg = generated
        == [
            "3226437dd9f98b17591aad731383303213439f64d029a5764e84e36256ddeb79",
            "68ddf0df",
            "8a3ac94197d7576989f911850eadca78d9f2542fbfd6d73f340260e38435315a86f2ed71db4a739f6c86a7c3ea4c9128",
        ];
    let bytes = |base64: &str| base64.parse::<Digest>().expect("a digest").0;
    let seed = paper_seed(
        &bytes("Z32Kie3hMQJcCKyF9yf0Fle9uzqR6biU2M2tQt0MjfE="),
        &bytes("/VEJoBwdHB4yZlPWNOg1IPVAMJiTAO8l7qoUmGIdBpg="),
    );
    let seeded = hex::encode(seed)
        == "ac1d188c92029886296f85c8e977ce58519f7143e19d69dd49a1df6d3a8dcd7b"
        && Rng::new(&seed).u32() == 0xd177_2f74;

    let mut vectors = vec![("HMAC-DRBG".to_owned(), drbg), ("paper seed".to_owned(), seeded)];
    for (level, expected) in (1..).zip(PAPERS) {
        let passed = digests(level, Digest(counting))
            .is_some_and(|found| found == expected.map(|text| Digest(bytes(text))));
        vectors.push((format!("paper at level {level}"), passed));
    }
    vectors
}

fn digests(level: u8, nonce: Digest) -> Option<[Digest; 2]> {
    let spec = BankSpec { level, ..BankSpec::default() };
    let bank = Bank::compose(&spec).ok()?;
    let paper = Paper::new(Arc::new(bank), nonce);
    let answers: Vec<_> = paper.questions().ok()?.iter().map(|question| &question.key).collect();
    Some([paper.to_json().ok()?, canonical(&answers)].map(Digest::of))
}
