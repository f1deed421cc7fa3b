use exam_proof::log::{KeyRole, VerifierKey};
use exam_registry::{Cosignatures, Defect, Witness};

use super::*;

async fn alarms(witness: &mut Witness, place: &TestStore) -> Vec<Break> {
    let seen = witness.look(&place.store(), false).await.unwrap();
    seen.iter().flat_map(|it| &it.alarms).map(|alarm| alarm.defect.kind()).collect()
}

/// Once with a witness that keeps running, and once with one that is started anew.
async fn alarms_after(change: impl AsyncFn(&TestStore)) -> Vec<Break> {
    let (place, state) = (TestStore::with(&["a", "b", "c"]).await, TestStore::new());
    let mut witness = Witness::open(state.store(), key(WITNESS)).await.unwrap();
    assert_eq!(alarms(&mut witness, &place).await, []);
    change(&place).await;
    let found = alarms(&mut witness, &place).await;
    drop(witness);
    let mut witness = Witness::open(state.store(), key(WITNESS)).await.unwrap();
    assert_eq!(alarms(&mut witness, &place).await, found);
    assert_eq!(state.0.path().join("alarms").exists(), !found.is_empty());
    found
}

fn cut_to_two(place: &TestStore) {
    fs::remove_file(place.commit(2)).unwrap();
    fs::remove_file(place.file("checkpoint")).unwrap();
    fs::remove_dir_all(place.file("index")).unwrap();
}

#[tokio::test]
async fn growth_raises_no_alarm() {
    assert_eq!(alarms_after(async |place| place.fill(0..40).await).await, []);
}

#[tokio::test]
async fn a_cut_tail_raises_the_alarm() {
    let cut = async |place: &TestStore| {
        cut_to_two(place);
        place.append(&["a"]).await;
        assert_eq!(place.intact_entries().await, 2);
    };
    assert_eq!(alarms_after(cut).await, [Break::CutTail]);
    let emptied = async |place: &TestStore| {
        fs::remove_dir_all(place.file("commits")).unwrap();
        fs::remove_file(place.file("checkpoint")).unwrap();
    };
    assert_eq!(alarms_after(emptied).await, [Break::CutTail]);
}

#[tokio::test]
async fn a_fork_raises_the_alarm_at_the_same_size_and_at_a_larger_one() {
    for names in [&["x"][..], &["x", "y"]] {
        let fork = async |place: &TestStore| {
            cut_to_two(place);
            place.append(names).await;
        };
        assert_eq!(alarms_after(fork).await, [Break::Fork]);
    }
}

#[tokio::test]
async fn a_log_that_is_removed_or_swapped_for_another_keys_raises_the_alarm() {
    assert_eq!(alarms_after(async |place| place.clear()).await, [Break::Fork]);
    let swap = async |place: &TestStore| {
        place.clear();
        Log::open(place.store(), key(2)).append(registered("a")).await.unwrap();
    };
    assert_eq!(alarms_after(swap).await, [Break::Fork]);
}

#[tokio::test]
async fn a_reader_can_hold_the_log_to_what_a_witness_saw() {
    let (place, state) = (TestStore::with(&["a", "b", "c"]).await, TestStore::new());
    let mut witness = Witness::open(state.store(), key(WITNESS)).await.unwrap();
    witness.look(&place.store(), false).await.unwrap();
    let seen = [Cosignatures::open(state.store()).await.unwrap()];
    let verify =
        async |trust| Registry::verify(&place.store(), &trust, &seen).await.unwrap().logs.remove(0);
    assert_eq!(verify(trusting(OPERATOR, WITNESS)).await.witnessed[0].size, 3);
    assert_eq!(verify(trusting(OPERATOR, 7)).await.witnessed, []);

    cut_to_two(&place);
    place.append(&["a"]).await;
    let who = VerifierKey::own(KeyRole::Witness, key(WITNESS).verifying_key()).name().into();
    assert_eq!(
        verify(Trust::built_in()).await.problems[0].defect,
        Defect::CutTail { who, saw: 3, now: 2 }
    );
}

#[tokio::test]
async fn a_running_witness_goes_on_from_the_middle_of_a_bundle() {
    let grown = async |place: &TestStore| {
        place.fill(0..255).await;
        (0..256).for_each(|start| drop(fs::remove_file(place.commit(start))));
    };
    assert_eq!(alarms_after(grown).await, []);
}

#[tokio::test]
async fn a_reader_is_told_when_the_log_that_a_witness_saw_is_not_here() {
    let (place, state) = (TestStore::with(&["a"]).await, TestStore::new());
    let second = async |place: &TestStore| {
        Log::open(place.store(), key(2)).append(registered("a")).await.unwrap()
    };
    second(&place).await;
    let mut witness = Witness::open(state.store(), key(WITNESS)).await.unwrap();
    witness.look(&place.store(), false).await.unwrap();
    let seen = [Cosignatures::open(state.store()).await.unwrap()];
    let verify =
        async |place: &TestStore| Registry::verify(&place.store(), &Trust::built_in(), &seen).await;

    fs::remove_dir_all(place.file("2")).unwrap();
    assert_eq!(verify(&place).await.unwrap().logs[0].problems[0].defect.kind(), Break::Fork);
    let elsewhere = TestStore::new();
    Log::open(elsewhere.store(), key(3)).append(registered("a")).await.unwrap();
    assert!(verify(&elsewhere).await.unwrap_err().to_string().contains("cosigned none"));
}
