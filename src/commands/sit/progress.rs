//! A sitting's progress on standard error: bars on a terminal, plain lines elsewhere.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use exam_coordinator::ProgressEvent;
use exam_messages::MemberId;
use exam_plan::ResolvedPlan;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::destinations;
use crate::common::note;

const LINE_EVERY: Duration = Duration::from_secs(10);
const BAR: &str = "{prefix} {bar:28.cyan/dim} {pos:>6}/{len} {wide_msg}";

pub struct Progress {
    name: String,
    k: u32,
    labels: Vec<String>,
    labels_by_provider: BTreeMap<String, String>,
    terminal: Option<MultiProgress>,
    members: Mutex<Vec<MemberProgress>>,
}

struct MemberProgress {
    bar: Option<ProgressBar>,
    last_line: Instant,
}

impl Progress {
    pub fn new(resolved: &ResolvedPlan) -> Self {
        let has_bars = std::io::stderr().is_terminal() && !is_logging();
        Self {
            name: resolved.name.clone(),
            k: resolved.k(),
            labels: resolved.members.iter().map(|member| member.model.label.clone()).collect(),
            labels_by_provider: destinations::by_provider(resolved),
            terminal: has_bars.then(MultiProgress::new),
            members: Mutex::new(
                resolved
                    .members
                    .iter()
                    .map(|_| MemberProgress { bar: None, last_line: Instant::now() })
                    .collect(),
            ),
        }
    }

    pub fn show(&self, event: ProgressEvent) {
        let mut members = self.members.lock().expect("no holder panics");
        match event {
            ProgressEvent::Note(text) => self.note(&text),
            ProgressEvent::Destination(provider, to) => {
                if let Some(labels) = self.labels_by_provider.get(&provider) {
                    let to = destinations::shown(to);
                    self.note(&format!("A worker sends the prompts for {labels} to {to}"));
                }
            }
            ProgressEvent::Marked(member, marked) => match &self.terminal {
                Some(terminal) => {
                    let bar = members[member.index()]
                        .bar
                        .get_or_insert_with(|| terminal.add(self.bar(member)));
                    bar.set_position(marked.into());
                    if marked == self.k {
                        bar.set_message("marked");
                    }
                }
                None if marked > 0 && members[member.index()].last_line.elapsed() >= LINE_EVERY => {
                    members[member.index()].last_line = Instant::now();
                    self.tell(member, &format!("{marked} of {} marked", self.k));
                }
                None => {}
            },
            ProgressEvent::Waiting(None, cause) => self.note(&cause.to_string()),
            ProgressEvent::Waiting(Some(member), cause) => self.tell(member, &cause.for_terminal()),
            ProgressEvent::Draining(member, cause, calls) => {
                self.tell(member, &format!("{cause}\nWaiting for its calls in flight ({calls})"))
            }
            ProgressEvent::GivingUp(member, cause) => self.tell(
                member,
                &format!(
                    "{}\nIts questions that have no reply are sealed as errors",
                    cause.for_terminal()
                ),
            ),
            ProgressEvent::Sealed(member) => {
                // A finished bar makes room for the others of a large panel.
                members[member.index()].bar.take().inspect(|bar| bar.finish_and_clear());
                self.tell(member, "sealed");
            }
            ProgressEvent::Stopped(member, cause) => {
                members[member.index()].bar.iter().for_each(|bar| bar.set_message("stopped"));
                self.tell(member, &format!("stopped: {}", cause.for_terminal()));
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
        let mut members = self.members.lock().expect("no holder panics");
        members
            .iter_mut()
            .filter_map(|member| member.bar.take())
            .for_each(|bar| bar.finish_and_clear());
    }

    fn tell(&self, member: MemberId, text: &str) {
        let model = &self.labels[member.index()];
        if is_logging() {
            tracing::info!(sitting = self.name, model, "{text}");
        } else {
            self.note(&format!("{model}: {text}"));
        }
    }

    fn bar(&self, member: MemberId) -> ProgressBar {
        let width = self.labels.iter().map(String::len).max().unwrap_or(0);
        let style =
            ProgressStyle::with_template(BAR).expect("the template is valid").progress_chars("━╸─");
        ProgressBar::new(self.k.into())
            .with_style(style)
            .with_prefix(format!("{:width$}", self.labels[member.index()]))
    }
}

pub fn is_logging() -> bool {
    tracing::enabled!(tracing::Level::INFO)
}
