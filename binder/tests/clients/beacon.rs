use std::time::Duration;

use exam_binder::{BindError, Binder, BinderOptions, Bound};
use exam_format::{BinderKind, BinderTerms};
use exam_proof::{ProofChecker, Trust};
use exam_testkit::beacon::{Authority, Relay, trust_file};
use exam_testkit::http::Server;
use serde_json::json;

use crate::{REQUEST, SHEET, always, bind, request};

fn client(relays: &[&Server], authorities: &[&Server], trust: &[u8], lead: Duration) -> Binder {
    let relays = relays.iter().map(|server| format!("relay={}", server.url()));
    let urls = relays
        .chain(authorities.iter().map(|server| format!("authority={}", server.url())))
        .collect();
    crate::binder(
        BinderKind::Beacon,
        BinderOptions { urls, lead: Some(lead), ..BinderOptions::default() },
        &[trust],
    )
}

/// As a coordinator does, so that a slow machine only costs time.
async fn bind_in_attempts(binder: &Binder) -> Result<Bound, BindError> {
    for attempt in 1..5 {
        match binder.bind_request(&request(binder, attempt), REQUEST).await {
            Err(BindError::TooLate) => {}
            other => return other,
        }
    }
    Err(BindError::TooLate)
}

#[tokio::test]
async fn it_moves_past_hosts_that_fail_or_lie() {
    let (relay, authority) = (Relay::generate(), Authority::generate());
    let mut fast = authority.clone();
    fast.skew_ms = 3_600_000;
    let trust = trust_file(&relay, &[authority.root()]);
    let (down, untrusted, fast) = (always(500, ""), Authority::generate().serve(), fast.serve());
    let token = authority.stamp(REQUEST, jiff::Timestamp::now().as_millisecond());
    let length = u16::try_from(token.len() + 5).unwrap().to_be_bytes();
    let replay = always(200, [&[0x30, 0x82][..], &length, &[0x30, 3, 2, 1, 0], &token].concat());
    let old_round = always(200, json!({ "round": 1, "signature": relay.signature(1) }).to_string());
    let signature = relay.signature(1);
    let forger = Server::start(move |request| {
        let round: u64 = request.uri().path().rsplit('/').next().unwrap().parse().unwrap();
        std::future::ready(exam_testkit::http::reply(
            200,
            json!({ "round": round, "signature": signature }).to_string(),
        ))
    });
    let (relay, authority) = (relay.serve(), authority.serve());
    let lead = Duration::from_secs(2);

    let error = bind_in_attempts(&client(&[&relay], &[&untrusted, &replay], &trust, lead))
        .await
        .unwrap_err()
        .to_string();
    assert!(
        ["trusted root", "another query", "--binder local"]
            .iter()
            .all(|words| error.contains(words)),
        "{error}"
    );
    let relays = [&down, &old_round, &forger, &relay];
    let binder = client(&relays, &[&down, &untrusted, &replay, &fast, &authority], &trust, lead);
    let a = bind_in_attempts(&binder).await.unwrap().binding;
    assert!(binder.bind_sheet(&a, SHEET).await.unwrap().binding.time_ms > a.time_ms);
}

#[tokio::test]
async fn b_waits_until_it_is_surely_later_than_the_round() {
    let (relay, mut authority) = (Relay::generate(), Authority::generate());
    let trust = trust_file(&relay, &[authority.root()]);
    (authority.skew_ms, authority.accuracy_ms) = (-2000, Some(1000));
    let (relay, authority) = (relay.serve(), authority.serve());
    let binder = client(&[&relay], &[&authority], &trust, Duration::from_secs(2));
    let a = bind_in_attempts(&binder).await.unwrap().binding;
    assert!(binder.bind_sheet(&a, SHEET).await.unwrap().binding.time_ms - 1000 >= a.time_ms);
}

#[tokio::test]
async fn a_late_stamp_asks_for_a_new_attempt_with_a_longer_lead() {
    let (relay, mut authority) = (Relay::generate(), Authority::generate());
    authority.skew_ms = 7_200_000;
    let (never_asked, fast) = (always(403, ""), authority.serve());
    let binder = client(
        &[&never_asked],
        &[&fast],
        &trust_file(&relay, &[authority.root()]),
        Duration::from_hours(1),
    );
    assert_eq!(bind(&binder).await.unwrap_err(), BindError::TooLate);

    let now = relay.round_at(jiff::Timestamp::now().as_millisecond());
    for (number, least_lead) in [(1, 3600), (2, 3606), (4, 3642)] {
        let BinderTerms::Beacon { chain_hash, round, attempt } = binder.terms(number) else {
            panic!()
        };
        assert_eq!((chain_hash, attempt), (relay.chain_hash(), number));
        assert!(round >= now + least_lead);
    }
}

#[test]
fn addresses_replace_every_default_host_so_both_kinds_are_needed() {
    let refusal = |url: &str| {
        let options = BinderOptions { urls: vec![url.into()], ..BinderOptions::default() };
        Binder::new(BinderKind::Beacon, options, ProofChecker::new(Trust::built_in()))
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal("relay=http://127.0.0.1:1").contains("--binder-url authority=URL"));
    assert!(refusal("localhost:1").contains("http://"));
}

#[tokio::test]
async fn a_long_lead_says_when_it_ends() {
    let (relay, authority) = (Relay::generate(), Authority::generate());
    let trust = trust_file(&relay, &[authority.root()]);
    let (relay, authority) = (relay.serve(), authority.serve());
    let (sender, mut notes) = tokio::sync::mpsc::unbounded_channel();
    let binder = client(&[&relay], &[&authority], &trust, Duration::from_hours(1))
        .with_notes(move |note| sender.send(note.to_owned()).unwrap());
    tokio::select! {
        bound = bind(&binder) => panic!("it did not wait: {bound:?}"),
        note = notes.recv() => assert!(note.unwrap().contains("its round is due at 2")),
    }
}
