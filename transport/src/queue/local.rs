//! Queues between the tasks of one process, with the same rules as the broker's.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, mpsc};

use super::{DELIVERY_LIMIT, Depth, QueueError};

#[derive(Default)]
pub struct Local {
    queues: Mutex<HashMap<String, Arc<Line>>>,
    topics: Mutex<HashMap<String, Vec<mpsc::UnboundedSender<Bytes>>>>,
}

#[derive(Default)]
struct Line {
    state: Mutex<State>,
    changed: Notify,
    dead_letters: Option<String>,
}

#[derive(Default)]
struct State {
    ready: VecDeque<Entry>,
    consumers: u32,
    deleted: bool,
}

pub struct Entry {
    pub body: Bytes,
    pub failures: u32,
    pub is_copy: bool,
}

impl Line {
    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock());
        self.changed.notify_waiters();
    }
}

impl Local {
    fn line(&self, name: &str) -> Option<Arc<Line>> {
        self.queues.lock().get(name).cloned()
    }

    pub fn declare(&self, name: &str, dead_letters: Option<&str>) {
        let line = Line { dead_letters: dead_letters.map(str::to_owned), ..Line::default() };
        self.queues.lock().entry(name.to_owned()).or_insert(Arc::new(line));
    }

    pub fn delete(&self, name: &str) {
        if let Some(line) = self.queues.lock().remove(name) {
            line.update(|state| state.deleted = true);
        }
    }

    pub fn publish(&self, name: &str, bodies: Vec<Bytes>) -> Result<(), QueueError> {
        let line = self.line(name).ok_or_else(|| QueueError::Gone(name.to_owned()))?;
        line.update(|state| {
            state.ready.extend(bodies.into_iter().map(|body| Entry {
                body,
                failures: 0,
                is_copy: false,
            }))
        });
        Ok(())
    }

    pub fn consume(self: &Arc<Self>, name: &str, prefetch: u16) -> LocalConsumer {
        let line = self.line(name).inspect(|line| line.state.lock().consumers += 1);
        LocalConsumer { local: self.clone(), line, room: Arc::new(Semaphore::new(prefetch.into())) }
    }

    pub fn depth(&self, name: &str) -> Option<Depth> {
        let line = self.line(name)?;
        let state = line.state.lock();
        Some(Depth { ready: state.ready.len() as u32, consumers: state.consumers })
    }

    pub fn broadcast(&self, topic: &str, body: Bytes) {
        if let Some(subscribers) = self.topics.lock().get_mut(topic) {
            subscribers.retain(|subscriber| subscriber.send(body.clone()).is_ok());
        }
    }

    pub fn subscribe(&self, topic: &str) -> mpsc::UnboundedReceiver<Bytes> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.topics.lock().entry(topic.to_owned()).or_default().push(sender);
        receiver
    }
}

pub struct LocalConsumer {
    local: Arc<Local>,
    line: Option<Arc<Line>>,
    room: Arc<Semaphore>,
}

impl LocalConsumer {
    pub async fn next(&mut self) -> Option<LocalReceipt> {
        let line = self.line.as_ref()?;
        let mut room = None;
        loop {
            let changed = line.changed.notified();
            {
                let mut state = line.state.lock();
                if state.deleted {
                    return None;
                }
                if room.is_some()
                    && let Some(entry) = state.ready.pop_front()
                {
                    return Some(LocalReceipt {
                        local: self.local.clone(),
                        line: line.clone(),
                        entry,
                        _room: room?,
                    });
                }
            }
            tokio::select! {
                biased;
                permit = self.room.clone().acquire_owned(), if room.is_none() => room = permit.ok(),
                () = changed => {}
            }
        }
    }
}

impl Drop for LocalConsumer {
    fn drop(&mut self) {
        if let Some(line) = &self.line {
            line.state.lock().consumers -= 1;
        }
    }
}

/// Dropping it acknowledges the message.
pub struct LocalReceipt {
    local: Arc<Local>,
    line: Arc<Line>,
    pub entry: Entry,
    _room: OwnedSemaphorePermit,
}

impl LocalReceipt {
    pub fn is_stale(&self) -> bool {
        self.line.state.lock().deleted
    }

    pub fn hand_back(self) {
        self.line.update(|state| state.ready.push_back(Entry { is_copy: true, ..self.entry }));
    }

    pub fn fail(self) {
        let failures = self.entry.failures + 1;
        if failures > DELIVERY_LIMIT {
            return self.reject();
        }
        self.line.update(|state| state.ready.push_front(Entry { failures, ..self.entry }));
    }

    pub fn reject(self) {
        if let Some(dead_letters) = &self.line.dead_letters {
            let _ = self.local.publish(dead_letters, vec![self.entry.body]);
        }
    }
}
