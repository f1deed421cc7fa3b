//! The source, as spaces are written over it.

use oxc_span::Span;

use crate::Stripped;

pub struct Blanks<'s> {
    /// It has no comments and no text in quotes, so a search in it finds only code.
    pub masked: &'s str,
    code: Vec<u8>,
}

impl<'s> Blanks<'s> {
    pub fn new(source: &str, masked: &'s str) -> Self {
        Self { masked, code: source.into() }
    }

    pub fn blank(&mut self, span: Span) {
        let bytes = self.code[span.start as usize..span.end as usize].iter_mut();
        bytes.filter(|it| !matches!(it, b'\n' | b'\r')).for_each(|it| *it = b' ');
    }

    pub fn put(&mut self, at: u32, byte: u8) {
        self.code[at as usize] = byte;
    }

    /// Blanks the next of these marks.
    pub fn blank_mark(&mut self, from: u32, marks: &[char]) {
        if let Some(distance) = self.masked[from as usize..].find(marks) {
            self.put(from + distance as u32, b' ');
        }
    }

    /// Blanks an item of a list, and any comma after it.
    pub fn blank_item(&mut self, span: Span) {
        self.blank(span);
        if self.masked[span.end as usize..].trim_start().starts_with(',') {
            self.blank_mark(span.end, &[',']);
        }
    }

    /// Blanks each of these words within the span.
    pub fn blank_words(&mut self, span: Span, words: &[&str]) {
        let mut at = span.start;
        for word in span.source_text(self.masked).split(|c: char| !c.is_ascii_alphabetic()) {
            if words.contains(&word) {
                self.blank(Span::sized(at, word.len() as u32));
            }
            at += word.len() as u32 + 1;
        }
    }

    /// Puts `;` at a byte of code that was blanked, so that the code on its two sides stays apart.
    pub fn separate(&mut self, at: u32) {
        if self.code[at as usize] == b' ' {
            self.put(at, b';');
        }
    }

    /// Moves a parenthesis across a type that holds a line end, where JavaScript allows none.
    pub fn move_across_lines(&mut self, from: u32, to: u32) {
        let between = &self.code[from.min(to) as usize..from.max(to) as usize];
        if between.iter().any(|it| matches!(it, b'\n' | b'\r')) {
            self.code.swap(from as usize, to as usize);
        }
    }

    pub fn finish(self) -> Stripped {
        let mut bytes = self.code.iter().zip(self.masked.bytes());
        let is_empty = bytes.all(|(code, masked)| b" ;\r\n".contains(code) || masked <= b' ');
        let code = String::from_utf8(self.code).expect("only whole characters are blanked");
        Stripped { code, is_empty }
    }
}
