//! Folders in a `.zip` or a `.tar.gz`, read where they lie.

mod names;
mod reader;
mod tar;
mod zip;

use std::io;

use flate2::read::MultiGzDecoder;

pub use self::names::Packing;
pub(crate) use self::names::is_archive;
use self::reader::ArchiveReader;
pub(crate) use self::reader::ArchiveSource;
use crate::finder::Finder;

pub(crate) fn find(packing: Packing, content: ArchiveSource, finder: &Finder) {
    let reader = ArchiveReader { content, position: 0 };
    let searched = match packing {
        Packing::Zip => zip::find(reader, finder),
        Packing::Tar if reader.is_gzip() => {
            tar::find(|| MultiGzDecoder::new(reader.clone()), finder)
        }
        Packing::Tar => tar::find(|| io::BufReader::new(reader.clone()), finder),
    };
    if let Err(error) = searched {
        finder.failure("", format!("the archive is damaged or cut short: {error}"));
    }
}
