use std::path::Path;

use exam_binder::{BindError, Binder, BinderOptions, LocalKey};
use exam_format::BinderKind;
use tempfile::TempDir;

use crate::{SHEET, bind};

fn binder(home: &Path) -> Binder {
    crate::binder(
        BinderKind::Local,
        BinderOptions { home: home.into(), ..BinderOptions::default() },
        &[],
    )
}

#[test]
fn racing_processes_get_one_private_key() {
    let folder = TempDir::new().unwrap();
    let home = folder.path().join("new/home");
    let keys = std::thread::scope(|scope| {
        let racers =
            [(); 8].map(|()| scope.spawn(|| LocalKey::load_or_create(&home).unwrap().public_key()));
        racers.map(|racer| racer.join().unwrap())
    });
    assert_eq!(keys, [keys[0]; 8]);
    assert_eq!(std::fs::read_dir(&home).unwrap().count(), 1);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&home.join("local.key").metadata().unwrap()) & 0o777,
        0o600
    );
}

#[test]
fn a_key_that_is_there_is_only_read() {
    let home = TempDir::new().unwrap();
    let path = home.path().join("local.key");
    std::fs::write(&path, format!("\u{feff}{SHEET}\r\n")).unwrap();
    let written = || home.path().metadata().unwrap().modified().unwrap();
    let before = written();
    assert_eq!(LocalKey::load_or_create(&home).unwrap().signing_key().to_bytes(), SHEET.0);
    assert_eq!(written(), before);

    std::fs::write(&path, "damaged secret").unwrap();
    let error = LocalKey::load_or_create(&home).err().unwrap().to_string();
    assert!(error.contains("Restore it") && !error.contains("secret"), "{error}");
    assert_eq!(std::fs::read(&path).unwrap(), b"damaged secret");
}

#[tokio::test]
async fn each_bind_has_a_new_nonce_and_only_its_own_key_can_seal_it() {
    let (home, other) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let own = binder(home.path());
    let a = bind(&own).await.unwrap().binding;
    assert_ne!(a.nonce, bind(&own).await.unwrap().binding.nonce);
    assert_eq!(binder(home.path()).bind_sheet(&a, SHEET).await.unwrap().binding.digest, SHEET);
    assert!(matches!(
        binder(other.path()).bind_sheet(&a, SHEET).await,
        Err(BindError::OtherKey(_))
    ));
}
