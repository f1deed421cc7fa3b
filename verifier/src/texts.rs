//! The texts of a folder's questions. Past a few megabytes they wait in an unnamed temporary file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// Enough for a few thousand usual questions.
const HELD_BYTES: usize = 4 << 20;

/// What a page shows of a question. A long reply keeps its two ends.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texts {
    pub prompt: String,
    pub expected: String,
    pub reply: String,
    /// Why a function failed, or why there is no answer.
    pub note: Option<String>,
}

#[derive(Debug, Clone)]
pub(crate) enum KeptTexts {
    None,
    Held(Arc<Texts>),
    OnDisk { file: Arc<File>, start: u64, bytes: u32 },
}

impl KeptTexts {
    pub fn get(&self) -> io::Result<Option<Arc<Texts>>> {
        Ok(match self {
            Self::None => None,
            Self::Held(texts) => Some(texts.clone()),
            Self::OnDisk { file, start, bytes } => {
                let mut json = vec![0; *bytes as usize];
                file.read_exact_at(&mut json, *start)?;
                Some(serde_json::from_slice(&json)?)
            }
        })
    }
}

/// Where they lie depends on the order in which threads came, and makes no difference.
impl PartialEq for KeptTexts {
    fn eq(&self, other: &Self) -> bool {
        self.get().ok() == other.get().ok()
    }
}

/// One for each folder.
#[derive(Default)]
pub(crate) struct TextKeeper {
    offered: AtomicUsize,
    file: OnceLock<Option<Arc<File>>>,
    file_bytes: AtomicU64,
}

impl TextKeeper {
    /// With no disk to write on, they stay in memory.
    pub fn keep(&self, texts: Texts) -> KeptTexts {
        let Texts { prompt, expected, reply, .. } = &texts;
        let bytes = size_of::<Texts>() + prompt.len() + expected.len() + reply.len();
        let has_room = self.offered.fetch_add(bytes, Relaxed) + bytes <= HELD_BYTES;
        let written = if has_room { None } else { self.write(&texts) };
        written.unwrap_or_else(|| KeptTexts::Held(texts.into()))
    }

    fn write(&self, texts: &Texts) -> Option<KeptTexts> {
        let file = self.file.get_or_init(|| tempfile::tempfile().ok().map(Arc::new)).clone()?;
        let json = serde_json::to_vec(texts).ok()?;
        let start = self.file_bytes.fetch_add(json.len() as u64, Relaxed);
        file.write_all_at(&json, start).ok()?;
        Some(KeptTexts::OnDisk { file, start, bytes: json.len().try_into().ok()? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_past_the_budget_go_to_the_disk_and_come_back_exactly() {
        let texts = |number: u8| Texts {
            prompt: "p".repeat(HELD_BYTES / 2),
            expected: number.to_string(),
            reply: "\"\u{0}é\n".into(),
            note: None,
        };
        let keeper = TextKeeper::default();
        let kept = [0, 1, 2].map(|number| keeper.keep(texts(number)));
        assert!(matches!(
            kept,
            [KeptTexts::Held(_), KeptTexts::OnDisk { .. }, KeptTexts::OnDisk { .. }]
        ));
        assert!(
            (0..).zip(kept).all(|(number, kept)| *kept.get().unwrap().unwrap() == texts(number))
        );
    }
}
