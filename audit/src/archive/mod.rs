//! Folders in a `.zip` or a `.tar.gz`, read where they lie.

mod limits;
mod names;
mod reader;
mod tar;
mod zip;

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::read::MultiGzDecoder;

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
