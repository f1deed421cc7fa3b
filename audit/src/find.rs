//! Finds the folders in whatever the user names.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use exam_format::layout;
use exam_transport::Store;
use futures::StreamExt;
use futures::channel::mpsc;
use futures::stream::{self, BoxStream};

use crate::archive::{self, ArchiveSource, Packing};
use crate::finder::{
    Counts, Finder, FolderSource, FoundFolder, FoundPack, Options, Selection, contained,
};
use crate::{Pack, disk, pack, remote};

/// The places are searched one after another, each in a fixed order.
pub(crate) fn find(
    places: &[String],
    selection: Selection,
    options: Options,
    counts: Arc<Counts>,
) -> BoxStream<'static, FoundFolder> {
    let search = move |place: String| {
        let (sender, receiver) = mpsc::unbounded();
        let (options, counts) = (options.clone(), counts.clone());
        let finder = Finder { place: shown(&place), selection, options, counts, sender };
        tokio::spawn(search(place, finder));
        receiver
    };
    stream::iter(places.to_vec()).flat_map(search).boxed()
}

pub fn is_url(place: &str) -> bool {
    place.contains("://")
}

pub(crate) fn shown(place: &str) -> String {
    let shown = match is_url(place).then(|| Store::open(place)) {
        None => place.to_owned(),
        Some(Ok(store)) => store.locate(""),
        // It could hold a password.
        Some(Err(_)) => "an address".to_owned(),
    };
    if shown.len() > 1 { shown.trim_end_matches('/').to_owned() } else { shown }
}

async fn search(place: String, finder: Finder) {
    if let Some((file, folder)) = pack::folder_at(&place)
        && let Some(pack) = Pack::at(file)
    {
        let found =
            FoundPack { pack, is_named: true, may_be_loose: false, only: Some(folder.into()) };
        return Finder { place: shown(file), ..finder }.send("", FolderSource::Packed(found));
    }
    if let Some(pack) = Pack::at(&place).filter(|_| is_url(&place) || Path::new(&place).is_file()) {
        return finder.pack("", pack, true);
    }
    let packing = Packing::of(&place);
    if !is_url(&place) {
        return search_disk(place.into(), packing, finder);
    }
    if let Some(packing) = packing {
        return match remote::download(&place).await {
            Ok(bytes) => search_archive(ArchiveSource::Bytes(bytes), packing, finder),
            Err(cause) => finder.failure("", cause),
        };
    }
    match Store::open(&place) {
        Ok(store) => match store.directory() {
            Some(directory) => search_disk(directory.into(), None, finder),
            None => remote::find(&store, &finder).await,
        },
        Err(error) => finder.failure("", error),
    }
}

pub(crate) fn search_archive(content: ArchiveSource, packing: Packing, finder: Finder) {
    in_background(finder, move |it| archive::find(packing, content, it));
}

fn search_disk(path: PathBuf, packing: Option<Packing>, finder: Finder) {
    in_background(finder, move |finder| {
        match (Path::metadata(&path), packing) {
        (Ok(found), _) if found.is_dir() => disk::find(&path, finder),
        (Ok(found), Some(packing)) if found.is_file() => match ArchiveSource::open(&path) {
            Ok(content) => archive::find(packing, content, finder),
            Err(error) => finder.failure("", error),
        },
        (Ok(_), _) => {
            finder.failure("", "it is neither a directory nor a .zip, .tar, .tar.gz or .tgz file: name the .exam folder itself")
        }
        (Err(error), _) if error.kind() == ErrorKind::NotFound => {
            let folder = format!("{}{}", path.display(), layout::FOLDER_SUFFIX);
            let advice = match Path::new(&folder).is_dir() {
                true => format!("did you mean {folder}?"),
                false => "name a .exam folder, or a directory or archive that holds some".into(),
            };
            finder.failure("", format!("it does not exist: {advice}"))
        }
        (Err(error), _) => finder.failure("", error),
    }
    });
}

/// A search that panics on a stranger's archive must not pass for one that has ended.
fn in_background(finder: Finder, search: impl FnOnce(&Finder) + Send + 'static) {
    tokio::task::spawn_blocking(move || {
        if let Err(cause) = contained(|| search(&finder)) {
            finder.failure("", cause);
        }
    });
}
