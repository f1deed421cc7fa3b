use exam_registry::anchor::{Archive, PublicAddress, Snapshot, SnapshotStatus, snapshot};
use exam_testkit::archive::{self, Conduct, KEY};
use exam_testkit::http::{Server, serve_files};

use super::*;

struct Published {
    place: TestStore,
    site: Server,
    archive: archive::Archive,
}

impl Published {
    async fn with(entries: u32) -> Self {
        let place = TestStore::new();
        place.fill(0..entries).await;
        let top = place.0.path().to_owned();
        Self { place, site: serve_files(top.clone()), archive: archive::Archive::start(top) }
    }

    async fn archive(&self, address: &str, key: Option<&str>) -> Vec<Snapshot> {
        let url = self.archive.server.url().parse().unwrap();
        self.shown(address, &Archive::new(url, key.map(Into::into)).unwrap()).await
    }

    async fn shown(&self, address: &str, archive: &Archive) -> Vec<Snapshot> {
        let (mut log, mut shown) = (self.place.reader().await, Vec::new());
        let address = PublicAddress::new(address).unwrap();
        snapshot(&mut log, &address, archive, |it| shown.push(it.clone())).await.unwrap();
        shown
    }

    async fn kept(&self) -> Vec<String> {
        let all = self.archive(self.site.url(), Some(KEY)).await;
        assert!(all.iter().all(|it| it.status == SnapshotStatus::Kept), "{all:?}");
        all.into_iter().map(|it| it.file).collect()
    }

    fn record(&self, name: &str) -> Snapshot {
        let file = fs::read(self.place.file(&format!("snapshots/{name}.json"))).unwrap();
        serde_json::from_slice(&file).unwrap()
    }
}

#[tokio::test]
async fn the_checkpoint_and_each_finished_bundle_are_saved_once() {
    let log = Published::with(260).await;
    let files = ["checkpoint", "bundles/000000000000.jsonl"];
    assert_eq!(log.kept().await, files);
    let digest = Digest::of(fs::read(log.place.file(files[1])).unwrap()).to_hex();
    let url = format!("{}/exam-registry/{}?sha256={digest}", log.site.url(), files[1]);
    assert_eq!(log.record("bundle-000000000000").url, Some(url));

    // Without its records, it finds the copies in the Archive's index.
    fs::remove_dir_all(log.place.file("snapshots")).unwrap();
    assert_eq!(log.kept().await, files);
    log.place.fill(260..261).await;
    assert_eq!(log.kept().await, files);
    assert_eq!(log.archive.state().saves.len(), 3);
    log.archive.state().conduct = Conduct::Down;
    assert_eq!(log.kept().await, files);
    assert_eq!(log.place.intact_entries().await, 261);
}

#[tokio::test]
async fn a_failure_is_recorded_with_its_cause_and_tried_again() {
    let log = Published::with(1).await;
    let elsewhere = format!("{}/elsewhere", log.site.url());
    for (conduct, address, key, cause) in [
        (Conduct::Faithful, &*elsewhere, Some(KEY), "there is no log at"),
        (Conduct::Faithful, log.site.url(), None, "EXAM_ARCHIVE_KEY"),
        (Conduct::Down, log.site.url(), Some(KEY), "503"),
        (Conduct::Failing, log.site.url(), Some(KEY), "\"[key]:[key] is over its limit\""),
        (Conduct::Stale, log.site.url(), Some(KEY), "another digest"),
    ] {
        log.archive.state().conduct = conduct;
        let shown = log.archive(address, key).await;
        let record = log.record("checkpoint-000000000001");
        assert_eq!((record.status, &record.timestamp), (SnapshotStatus::Failed, &None));
        assert!(record.failure.as_ref().unwrap().contains(cause), "{record:?}");
        assert_eq!(shown, [record]);
    }
    log.archive.state().conduct = Conduct::Faithful;
    assert_eq!(log.kept().await, ["checkpoint"]);
}

#[tokio::test]
async fn only_a_checkpoint_that_this_log_begins_with_is_kept() {
    let log = Published::with(2).await;
    for entries in [0..3, 5..6, 5..7] {
        let other = TestStore::new();
        other.fill(entries.clone()).await;
        let top = other.0.path().to_owned();
        let (site, stand_in) = (serve_files(top.clone()), archive::Archive::start(top));
        let archive = Archive::new(stand_in.server.url().parse().unwrap(), Some(KEY.into()));
        let shown = log.shown(site.url(), &archive.unwrap()).await;
        assert_eq!(shown[0].status, SnapshotStatus::Failed, "{entries:?}");
        assert!(stand_in.state().saves.is_empty());
    }
    assert!(log.record("checkpoint-000000000002").failure.unwrap().contains("another log"));

    let older = fs::read(log.place.file("checkpoint")).unwrap();
    log.place.fill(2..3).await;
    fs::write(log.place.file("checkpoint"), older).unwrap();
    assert_eq!(log.kept().await, ["checkpoint"]);
}

#[tokio::test]
async fn a_stall_is_recorded_as_a_failure_and_ends_the_run() {
    let log = Published::with(256).await;
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("http://{}", silent.local_addr().unwrap());
    let mut archive = Archive::new(silent.parse().unwrap(), None).unwrap();
    archive.patience = std::time::Duration::from_millis(500);
    for address in [log.site.url(), &silent] {
        let shown = log.shown(address, &archive).await;
        assert_eq!(shown, [log.record("checkpoint-000000000256")]);
        assert!(shown[0].failure.as_ref().unwrap().contains("within 500ms"), "{shown:?}");
    }
}

#[test]
fn an_address_that_is_not_public_is_refused() {
    for address in ["exams", "s3://b/exams", "http://u:p@127.0.0.1/", "http://127.0.0.1/?sig=1"] {
        assert!(PublicAddress::new(address).is_err(), "{address}");
    }
}
