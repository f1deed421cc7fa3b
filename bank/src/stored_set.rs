//! A set's rows, left as `generator.tar` has them. Parsed, they would take several times the room.

use bytes::Bytes;
use exam_generators::set::{SetForm, SetRow};

pub(crate) struct StoredSet {
    form: &'static SetForm,
    content: Bytes,
    /// Where each row starts, and where the last ends.
    starts: Vec<usize>,
}

impl StoredSet {
    /// Checks every row. `content` ends with a line feed.
    pub fn open(form: &'static SetForm, content: Bytes) -> Result<Self, String> {
        let ends = memchr::memchr_iter(b'\n', &content).map(|end| end + 1);
        let starts = [0].into_iter().chain(ends).collect();
        let set = Self { form, content, starts };
        if (0..set.starts.len() - 1).any(|ordinal| set.read(ordinal).is_err()) {
            // Only this gives the fault with its row's number.
            (form.read)(&set.content)?;
        }
        Ok(set)
    }

    pub fn row(&self, ordinal: usize) -> SetRow {
        self.read(ordinal).expect("every row was checked").remove(0)
    }

    fn read(&self, ordinal: usize) -> Result<Vec<SetRow>, String> {
        (self.form.read)(&self.content[self.starts[ordinal]..self.starts[ordinal + 1]])
    }
}
