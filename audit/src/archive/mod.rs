//! Folders in a `.zip` or a `.tar.gz`, read where they lie.

mod limits;
mod names;
mod reader;
mod tar;
mod zip;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};

use exam_format::Digest;
use flate2::read::MultiGzDecoder;
use sha2::{Digest as _, Sha256};

use self::limits::Limits;
pub use self::names::Packing;
pub(crate) use self::names::is_archive;
use self::reader::ArchiveReader;
pub(crate) use self::reader::ArchiveSource;
use crate::finder::Finder;

/// The largest request and its proof fit.
const FIRST_BYTES: u64 = 10 << 20;

pub(crate) fn find(packing: Packing, content: ArchiveSource, finder: &Finder) {
    let limits = || Limits::new(content.length(), finder.options.is_bounded);
    let reader = ArchiveReader { content: content.clone(), position: 0 };
    let searched = match packing {
        Packing::Zip => zip::find(reader, limits(), finder),
        Packing::Tar if reader.is_gzip() => {
            tar::find(|| (MultiGzDecoder::new(reader.clone()), limits()), finder)
        }
        Packing::Tar => tar::find(|| (io::BufReader::new(reader.clone()), limits()), finder),
    };
    match searched {
        Ok(()) => {}
        Err(error) if error.kind() == io::ErrorKind::QuotaExceeded => finder.failure("", error),
        Err(error) => finder.failure("", format!("the archive is damaged or cut short: {error}")),
    }
}

/// The first two files of a `.tar.gz` by their paths within their folder, if they are small.
pub(crate) fn first_files(content: ArchiveSource) -> io::Result<BTreeMap<String, Vec<u8>>> {
    let start = MultiGzDecoder::new(ArchiveReader { content, position: 0 }).take(FIRST_BYTES);
    let mut files = BTreeMap::new();
    for entry in ::tar::Archive::new(start).entries()?.take(2) {
        let (entry, mut bytes) = (entry?, Vec::new());
        let name = names::split(&String::from_utf8_lossy(&entry.path_bytes()));
        entry.take(FIRST_BYTES).read_to_end(&mut bytes)?;
        files.extend(name.map(|(_, path)| (path, bytes)));
    }
    Ok(files)
}

/// By folder, and then by the path of each file that could be evidence.
pub(crate) type FolderDigests = HashMap<String, HashMap<String, Digest>>;

/// Of a `.tar.gz`.
pub(crate) fn digests(content: ArchiveSource, is_bounded: bool) -> io::Result<FolderDigests> {
    let limits = Limits::new(content.length(), is_bounded);
    tar::digests(MultiGzDecoder::new(ArchiveReader { content, position: 0 }), &limits)
}

pub(crate) fn digest_of(entry: &mut impl Read) -> io::Result<Digest> {
    let (mut hash, mut piece) = (Sha256::new(), [0; 8192]);
    loop {
        match entry.read(&mut piece)? {
            0 => return Ok(Digest(hash.finalize().into())),
            count => hash.update(&piece[..count]),
        }
    }
}
