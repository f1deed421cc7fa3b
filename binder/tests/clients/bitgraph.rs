use std::time::Duration;

use exam_binder::{BindError, Binder, BinderOptions};
use exam_format::BinderKind;
use exam_testkit::enclave::{Ceilings, Enclave, resign};
use exam_testkit::http::Server;

use crate::{REQUEST, SHEET, always, bind};

fn client(urls: &[&str], trust_files: &[&[u8]]) -> Binder {
    let urls = urls.iter().map(ToString::to_string).collect();
    crate::binder(
        BinderKind::Bitgraph,
        BinderOptions { urls, ..BinderOptions::default() },
        trust_files,
    )
}

fn start() -> (Enclave, Server, Binder) {
    let enclave = Enclave::new();
    let server = enclave.serve();
    let binder = client(&[server.url()], &[&enclave.trust_file()]);
    (enclave, server, binder)
}

#[tokio::test]
async fn it_rides_out_rate_limits_and_restarts() {
    let (enclave, _server, binder) = start();
    enclave.fail_next([429, 503, 200, 503, 500]);
    let a = bind(&binder).await.unwrap().binding;
    assert_eq!(binder.bind_sheet(&a, SHEET).await.unwrap().binding.digest, SHEET);
    assert_eq!(enclave.served(), 2);
    let metrics = prometheus::TextEncoder::new().encode_to_string(&prometheus::gather()).unwrap();
    assert!(
        metrics.contains(r#"exam_bind_seconds_count{binder="bitgraph",proof="b"}"#),
        "{metrics}"
    );
}

#[tokio::test]
async fn a_service_that_stays_away_ends_in_advice_with_no_password() {
    let server = always(503, "restarting \x1b[2J");
    let binder = client(&[&server.url().replace("//", "//user:hunter2@")], &[])
        .with_patience(Duration::from_millis(300));
    let error = bind(&binder).await.unwrap_err().to_string();
    assert!(
        ["HTTP 503", "--binder local", "self-attested"].iter().all(|words| error.contains(words)),
        "{error}"
    );
    assert!(!error.contains("hunter2") && !error.contains('\x1b'), "{error}");
}

#[tokio::test]
async fn a_proof_is_checked_before_it_is_used() {
    let (enclave, honest, _) = start();
    let (trust, proof) = (enclave.trust_file(), enclave.bind(REQUEST));
    for (reply, words) in [
        (resign(&proof), "check 7"),
        (enclave.bind(SHEET), "check 11"),
        (Enclave::new().bind(REQUEST), "--trust"),
        (b"<html>".into(), "not JSON"),
        (vec![b' '; 2 << 20], "too long"),
    ] {
        let liar = always(200, reply);
        let error = bind(&client(&[liar.url()], &[&trust])).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert!(
            bind(&client(&[liar.url(), &format!("{}/api/commit/", honest.url())], &[&trust]))
                .await
                .is_ok()
        );
    }
    let bare = always(200, proof.clone());
    assert_eq!(bind(&client(&[bare.url()], &[&trust])).await.unwrap().proof, proof);
}

#[tokio::test]
async fn an_unplanned_restart_ends_the_epoch() {
    let (enclave, _server, binder) = start();
    let a = bind(&binder).await.unwrap().binding;
    enclave.restart();
    assert_eq!(binder.bind_sheet(&a, SHEET).await.unwrap_err(), BindError::EpochEnded);
}

#[tokio::test]
async fn past_the_scheduled_end_nothing_is_bound() {
    let (enclave, server, unscheduled) = start();
    enclave.set_clock(jiff::Timestamp::now().as_millisecond() - 2 * 86_400_000);
    let binder = client(&[server.url()], &[&enclave.trust_file(), br#"{"epochEnd":"23:59"}"#]);
    let a = bind(&binder).await.unwrap().binding;
    assert!(binder.epoch_has_ended(&a).await && !unscheduled.epoch_has_ended(&a).await);
    assert_eq!(binder.bind_sheet(&a, SHEET).await.unwrap_err(), BindError::EpochEnded);
    assert_eq!(enclave.served(), 1);
}

#[tokio::test]
async fn a_ceiling_of_either_form_is_kept_only_once_it_verifies() {
    let (enclave, _server, binder) = start();
    let b = bind(&binder).await.unwrap().binding;
    for (ceilings, is_kept) in [
        (Ceilings::Included, true),
        (Ceilings::Hourly, true),
        (Ceilings::Absent, false),
        (Ceilings::Pending, false),
    ] {
        enclave.set_ceilings(ceilings);
        assert_eq!(binder.ceiling(&b, Duration::ZERO).await.is_some(), is_kept, "{ceilings:?}");
    }
    let include_later = async {
        tokio::time::sleep(Duration::from_millis(300)).await;
        enclave.set_ceilings(Ceilings::Included);
    };
    assert!(tokio::join!(binder.ceiling(&b, Duration::from_mins(1)), include_later).0.is_some());
}

#[tokio::test]
async fn a_long_wait_is_reported_once_however_many_are_waiting() {
    let (server, (sender, notes)) = (always(429, "slow down"), std::sync::mpsc::channel());
    let binder = client(&[server.url()], &[])
        .with_patience(Duration::from_secs(8))
        .with_notes(move |note| sender.send(note.to_owned()).unwrap());
    let (first, second) = tokio::join!(bind(&binder), bind(&binder));
    assert!(first.is_err() && second.is_err());
    let notes: Vec<_> = notes.try_iter().collect();
    assert!(matches!(&notes[..], [note] if note.contains("HTTP 429 slow down")), "{notes:?}");
}
