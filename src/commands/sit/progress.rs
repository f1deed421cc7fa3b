//! A sitting's progress on standard error: bars on a terminal, plain lines elsewhere.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use exam_coordinator::Event;
use exam_plan::Brief;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::common::note;

const LINE_EVERY: Duration = Duration::from_secs(10);
const BAR: &str = "{prefix} {bar:28.cyan/dim} {pos:>6}/{len} {wide_msg}";

pub struct Progress {
    name: String,
    k: u32,
    labels: Vec<String>,
    terminal: Option<MultiProgress>,
    seats: Mutex<Vec<SeatProgress>>,
}

struct SeatProgress {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub fn new(brief: &Brief) -> Self {
        let has_bars = std::io::stderr().is_terminal() && !is_logging();
        Self {
            name: brief.name.clone(),
            k: brief.k(),
            labels: brief.seats.iter().map(|seat| seat.model.label.clone()).collect(),
            terminal: has_bars.then(MultiProgress::new),
            seats: Mutex::new(
                brief
                    .seats
                    .iter()
                    .map(|_| SeatProgress { bar: None, last_line: Instant::now() })
                    .collect(),
            ),
        }
    }

    pub fn show(&self, event: Event) {
        let mut seats = self.seats.lock().expect("no holder panics");
        match event {
            Event::Note(text) => self.note(&text),
            Event::Marked { seat, marked } => match &self.terminal {
                Some(terminal) => {
                    let bar = seats[seat].bar.get_or_insert_with(|| terminal.add(self.bar(seat)));
                    bar.set_position(marked.into());
                    if marked == self.k {
                        bar.set_message("marked");
                    }
                }
                None if marked > 0 && seats[seat].last_line.elapsed() >= LINE_EVERY => {
                    seats[seat].last_line = Instant::now();
                    self.tell(seat, &format!("{marked} of {} marked", self.k));
                }
                None => {}
            },
            Event::Sealed { seat } => {
                // A finished bar makes room for the others of a large panel.
                seats[seat].bar.take().inspect(|bar| bar.finish_and_clear());
                self.tell(seat, "sealed");
            }
            Event::Stopped { seat, cause } => {
                seats[seat].bar.iter().for_each(|bar| bar.set_message("stopped"));
                self.tell(seat, &format!("stopped: {cause}"));
            }
        }
    }

    pub fn note(&self, text: &str) {
        match &self.terminal {
            Some(terminal) => terminal.suspend(|| note(text)),
            None if is_logging() => tracing::info!(sitting = self.name, "{text}"),
            None => note(text),
        }
    }

    pub fn finish(&self) {
        let mut seats = self.seats.lock().expect("no holder panics");
        seats.iter_mut().filter_map(|seat| seat.bar.take()).for_each(|bar| bar.finish_and_clear());
    }

    fn tell(&self, seat: usize, text: &str) {
        let model = &self.labels[seat];
        if is_logging() {
            tracing::info!(sitting = self.name, model, "{text}");
        } else {
            self.note(&format!("{model}: {text}"));
        }
    }

    fn bar(&self, seat: usize) -> ProgressBar {
        let width = self.labels.iter().map(String::len).max().unwrap_or(0);
        let style =
            ProgressStyle::with_template(BAR).expect("the template is valid").progress_chars("━╸─");
        ProgressBar::new(self.k.into())
            .with_style(style)
            .with_prefix(format!("{:width$}", self.labels[seat]))
    }
}

fn is_logging() -> bool {
    tracing::enabled!(tracing::Level::INFO)
}
