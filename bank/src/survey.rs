//! One pass over a whole paper, which writes its file and keeps a few bytes of each question.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::ops::Range;

use exam_format::{Digest, Hashing, Key, PaperDoc, PaperQuestion, Question, Source, limits};
use exam_sandbox::Allowance;

use crate::{DrawError, Paper};

/// Fewer generated questions than this are drawn sooner than threads are started.
const WORTH_THREADS: u32 = 256;
/// How many questions a thread draws before they are written.
const RUN: u32 = 128;

pub struct Survey {
    /// Of `paper.json`.
    pub digest: Digest,
    pub bytes: u64,
    /// The digest of each prompt, in order.
    pub prompts: Vec<Digest>,
    pub longest_prompt: u64,
    pub(crate) units: Vec<u32>,
}

impl Survey {
    pub(crate) fn writing(paper: &Paper, to: &mut dyn Write) -> Result<Self, DrawError> {
        let k = paper.k() as usize;
        let [head, tail] = PaperDoc::frame(
            paper.bank().digest(),
            paper.k(),
            paper.nonce(),
            paper.bank().paper_salt(),
        );
        let mut file = BufWriter::new(Hashing::new(to));
        let (mut prompts, mut units) = (Vec::with_capacity(k), Vec::with_capacity(k));
        let (mut firsts, mut longest_prompt) = (HashMap::with_capacity(k), 0);
        file.write_all(&head)?;
        each_question(paper, |question| {
            let &Question { id, ref family, ref prompt, .. } = question;
            file.write_all(if id == 1 { b"" } else { b"," })?;
            let stated = PaperQuestion { family: family.into(), id, prompt: prompt.into() };
            serde_json::to_writer(&mut file, &stated).map_err(io::Error::from)?;
            let digest = Digest::of(prompt);
            prompts.push(digest);
            units.push(*firsts.entry(gist(question, digest)).or_insert(id));
            longest_prompt = longest_prompt.max(prompt.len() as u64);
            check_size(file.get_ref().bytes)
        })?;
        file.write_all(&tail)?;
        file.flush()?;
        let (digest, bytes) = (file.get_ref().digest(), file.get_ref().bytes);
        check_size(bytes).map(|()| Self { digest, bytes, prompts, longest_prompt, units })
    }
}

/// In order, up to the first error. The threads are its own: one of rayon's, while it waited, could
/// take up another folder that needs this very survey.
fn each_question(
    paper: &Paper,
    mut take: impl FnMut(&Question) -> Result<(), DrawError>,
) -> Result<(), DrawError> {
    let generated = paper.bank().doc().families.iter().filter(|it| it.source != Source::Set);
    if generated.map(|entry| entry.count).sum::<u32>() < WORTH_THREADS {
        return (1..=paper.k()).try_for_each(|id| take(&*paper.question(id)?));
    }
    let allowance = Allowance::current().unwrap_or_else(|| Allowance::new(u64::MAX));
    let draw = |ids: Range<u32>| allowance.pay_for(|| ids.map(|id| paper.question(id)).collect());
    let (end, threads) = (paper.k() + 1, rayon::current_num_threads());
    let runs = Vec::from_iter((1..end).step_by(RUN as usize).map(|id| id..end.min(id + RUN)));
    runs.chunks(threads).try_for_each(|runs| {
        std::thread::scope(|scope| {
            let threads = Vec::from_iter(runs.iter().map(|run| scope.spawn(|| draw(run.clone()))));
            threads.into_iter().try_for_each(|thread| {
                let drawn: Result<Vec<Cow<Question>>, _> =
                    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
                drawn?.iter().try_for_each(|question| take(question))
            })
        })
    })
}

/// What a question asks, whatever the order of its options. `whole` is its prompt's digest.
fn gist(Question { prompt, key, tags, .. }: &Question, whole: Digest) -> Digest {
    let (text, mut parts) = match (key, &tags.group) {
        (Key::Benign, Some(group)) => ("", vec![group]),
        (Key::Choice { options, .. }, _) if !options.is_empty() => {
            let listed = prompt.rfind(&format!("\n\nA) {}", options[0]));
            (&prompt[..listed.unwrap_or(prompt.len())], Vec::from_iter(options))
        }
        _ => return whole,
    };
    parts.sort();
    // The first byte is in no text, so this is no prompt's digest.
    Digest::of_parts(&[&[0xff], &serde_json::to_vec(&(text, parts)).expect("they are strings")])
}

fn check_size(bytes: u64) -> Result<(), DrawError> {
    if bytes <= limits::PAPER_BYTES as u64 {
        return Ok(());
    }
    let most = limits::PAPER_BYTES >> 20;
    Err(DrawError::of_bank(format!("the paper is larger than {most} MiB: ask fewer questions")))
}
