//! Folders in a `.zip` or a `.tar.gz`, read where they lie.

mod names;
mod reader;
mod tar;
mod zip;

use std::io;

pub use self::names::Packing;
pub(crate) use self::names::is_archive;
use self::reader::ArchiveReader;
pub(crate) use self::reader::ArchiveSource;
use crate::finder::Finder;

pub(crate) fn find(packing: Packing, content: ArchiveSource, finder: &Finder) {
    let reader = ArchiveReader::new(content);
    let searched = match packing {
        Packing::Zip => zip::find(reader, finder),
        // A download is often unzipped on its way and keeps its name.
        Packing::Tar | Packing::TarGz if reader.is_gzip() => {
            tar::find(|| flate2::read::MultiGzDecoder::new(reader.clone()), finder)
        }
        Packing::Tar | Packing::TarGz => tar::find(|| io::BufReader::new(reader.clone()), finder),
    };
    if let Err(error) = searched {
        finder.failure("", format!("the archive is damaged or cut short: {error}"));
    }
}
