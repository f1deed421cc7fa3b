use exam_format::merkle;
use exam_proof::log::{Consistency, Inclusion, LogEntry};
use exam_registry::{Breach, Error, LogDamage, LoggedState};

use super::*;

#[tokio::test]
async fn resuming_adds_no_duplicates() {
    let (place, request) = (TestStore::new(), request(1, &["x", "y"]));
    sit(&place.log(), &request, &["x"]).await;
    assert_eq!(place.read().await.sittings[0].state, LoggedState::PartlySealed);
    place.fill(0..40).await;
    for _ in 0..2 {
        sit(&place.log(), &request, &["x", "y", "y"]).await;
    }
    place.log().declare("moved", &request, digest(&request), K).await.unwrap();
    assert_eq!(place.intact_entries().await, 44);
    assert_eq!(place.read().await.sittings[0].state, LoggedState::Sealed);
}

#[tokio::test]
async fn the_writer_refuses_what_would_break_the_log() {
    let (place, request) = (TestStore::new(), request(1, &["x", "y"]));
    sit(&place.log(), &request, &["x"]).await;
    let (log, digest, other) = (place.log(), digest(&request), Digest::of("other"));
    let rival = Request { bank_digest: other, ..request.clone() };
    let one_more = Outcomes { error: 1, ..OUTCOMES };
    for (refused, breach) in [
        (log.opened(digest, other).await, Breach::SecondA),
        (log.sealed(digest, "x", other, other, OUTCOMES).await, Breach::SecondSheet),
        (log.sealed(digest, "stranger", other, other, OUTCOMES).await, Breach::UndeclaredModel),
        (
            log.sealed(digest, "y", other, other, one_more).await,
            Breach::TooManyAnswers { answers: 21, k: K },
        ),
        (log.declare("again", &rival, other, K).await, Breach::ChangedSitting),
    ] {
        assert_eq!(refused, Err(Error::Refused(breach)));
    }
    assert_eq!(place.intact_entries().await, 3);
}

#[tokio::test]
async fn a_beacon_sitting_may_be_declared_again_but_has_one_a() {
    let place = TestStore::new();
    place.log().declare("night", &beacon(1), digest(&beacon(1)), K).await.unwrap();
    sit(&place.log(), &beacon(2), &["m"]).await;
    assert!(place.log().opened(digest(&beacon(1)), Digest::of("a")).await.is_err());
    assert_eq!(place.intact_entries().await, 4);
    let [sitting] = &place.read().await.sittings[..] else { panic!("not one sitting") };
    assert_eq!((sitting.attempts, sitting.repeats, sitting.state), (2, 0, LoggedState::Sealed));
    assert_eq!(sitting.request, Some(digest(&beacon(2))));
}

#[tokio::test]
async fn a_repeat_shows_whatever_else_is_on_the_panel() {
    let place = TestStore::new();
    sit(&place.log(), &request(1, &["x"]), &[]).await;
    sit(&place.log(), &request(2, &["y"]), &["y"]).await;
    sit(&place.log(), &request(3, &["z", "x"]), &["z", "x"]).await;
    let seen: Vec<_> =
        place.read().await.sittings.iter().map(|it| (it.state, it.repeats)).collect();
    assert_eq!(
        seen,
        [(LoggedState::Opened, 0), (LoggedState::Sealed, 0), (LoggedState::Sealed, 1)]
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_writers_lose_nothing_and_repeat_nothing() {
    let place = TestStore::new();
    let writers = (0..8).map(|writer| {
        let log = place.log();
        tokio::spawn(async move {
            sit(&log, &request(100, &["shared"]), &["shared"]).await;
            sit(&log, &request(writer, &["x"]), &["x"]).await;
        })
    });
    try_join_all(writers).await.unwrap();
    assert_eq!(place.intact_entries().await, 27);
}

#[tokio::test]
async fn the_next_writer_finishes_a_commit_whose_writer_died() {
    let place = TestStore::with(&["a"]).await;
    let checkpoint = fs::read(place.file("checkpoint")).unwrap();
    let index = || fs::read_dir(place.file("index")).unwrap().map(|it| it.unwrap().path());
    let before: Vec<_> = index().collect();
    place.append(&["b"]).await;
    let finished = fs::read(place.file("checkpoint")).unwrap();
    fs::write(place.file("checkpoint"), checkpoint).unwrap();
    index().filter(|it| !before.contains(it)).for_each(|it| fs::write(it, "").unwrap());

    assert_eq!(place.intact_entries().await, 2);
    assert_eq!(place.log().append(registered("b")).await, Ok(1));
    assert_eq!(fs::read(place.file("checkpoint")).unwrap(), finished);
}

#[tokio::test]
async fn a_log_whose_first_writer_died_at_once_is_empty_and_not_broken() {
    let place = TestStore::new();
    assert!(place.log().opened(Digest::of("undeclared"), Digest::of("a")).await.is_err());
    fs::remove_file(place.file("checkpoint")).unwrap();
    assert_eq!(place.intact_entries().await, 0);
    place.append(&["a"]).await;
    assert_eq!(place.intact_entries().await, 1);
}

#[tokio::test]
async fn a_copy_without_its_index_gets_no_duplicates() {
    let place = TestStore::with(&["a", "b"]).await;
    fs::remove_dir_all(place.file("index")).unwrap();
    assert_eq!(place.log().append(registered("a")).await, Ok(0));
    assert_eq!(place.intact_entries().await, 2);
}

#[tokio::test]
async fn nothing_is_appended_to_a_log_whose_tail_is_gone() {
    let place = TestStore::with(&["a", "b"]).await;
    fs::remove_file(place.commit(1)).unwrap();
    assert!(matches!(
        place.log().append(registered("c")).await,
        Err(Error::Broken { problem: LogDamage::MissingEntry(1), .. })
    ));
    assert!(!place.commit(1).exists());
}

#[tokio::test]
async fn a_second_key_keeps_its_own_log_and_can_finish_the_first_ones_sitting() {
    let (place, request) = (TestStore::new(), request(1, &["x", "y"]));
    let (first, second) = (place.log(), Log::open(place.store(), key(2)));
    sit(&first, &request, &["x"]).await;
    sit(&second, &request, &["x", "y"]).await;
    assert_eq!(first.notice().await, None);
    assert!(second.notice().await.unwrap().contains("exam-registry/2"));

    let registry = place.read().await;
    let logs: Vec<_> = registry.logs.iter().map(|log| (log.entries, log.trusted)).collect();
    assert_eq!((logs, registry.is_valid()), (vec![(3, true), (4, false)], true));
    let [sitting] = &registry.sittings[..] else { panic!("not one sitting") };
    assert_eq!((sitting.state, sitting.attempts), (LoggedState::Sealed, 1));
}

#[tokio::test]
async fn proofs_hold_across_commits_and_bundles() {
    let place = TestStore::new();
    let mut checkpoints = Vec::new();
    for entries in [0..1, 1..2, 2..7, 7..64, 64..256, 256..257, 257..530] {
        place.fill(entries).await;
        checkpoints.push(place.reader().await.head().await.unwrap());
    }
    // Bundles alone serve a reader.
    (0..512).for_each(|start| drop(fs::remove_file(place.commit(start))));
    assert_eq!(place.intact_entries().await, 530);

    let mut reader = place.reader().await;
    let head = reader.head().await.unwrap();
    let mut leaves = Vec::new();
    for seq in 0..530 {
        let proof: Inclusion = reader.prove(seq, &head).await.unwrap().to_string().parse().unwrap();
        let line = proof.extra.clone().unwrap();
        assert!(proof.holds_for(&line) && !proof.holds_for(&line[1..]), "{seq}");
        assert_eq!(LogEntry::parse(&line).unwrap().seq, seq);
        leaves.push(merkle::leaf(&line));
    }
    assert_eq!(merkle::root(&leaves), head.root());
    for old in &checkpoints {
        for new in &checkpoints {
            let text = reader.consistency(old, new).await.unwrap().to_string();
            assert_eq!(text.parse::<Consistency>().unwrap().holds(), old.size() <= new.size());
        }
    }
}

#[tokio::test]
async fn nothing_relies_on_a_commit_that_is_bundled() {
    let place = TestStore::new();
    for entries in [0..1, 1..2, 2..256, 256..258] {
        place.fill(entries).await;
    }
    for start in (0..256).filter(|start| place.commit(*start).exists()) {
        fs::write(place.commit(start), "edited").unwrap();
    }
    let mut reader = place.reader().await;
    reader.head().await.unwrap();
    assert_eq!(reader.checkpoint_at(256).await.unwrap().size(), 256);
    assert!(matches!(reader.checkpoint_at(2).await, Err(Error::Absent(_))));

    fs::remove_dir_all(place.file("index")).unwrap();
    assert_eq!(place.log().append(registered(1)).await, Ok(1));
    fs::remove_file(place.file("checkpoint")).unwrap();
    assert_eq!(place.log().append(registered("new")).await, Ok(258));
    assert_eq!(place.intact_entries().await, 259);

    // With only a bundle left, it is still not an empty log.
    fs::remove_dir_all(place.file("commits")).unwrap();
    fs::remove_file(place.file("checkpoint")).unwrap();
    assert_eq!(place.breaks().await, [Break::Edit]);
    fs::remove_file(place.file("log.json")).unwrap();
    assert_eq!(place.breaks().await, [Break::Malformed]);
}
