//! What may follow what. The writer and the verifier apply these same rules.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};

use exam_format::{BinderKind, Digest};
use exam_proof::log::{
    Declared, LogEvent, Opened, Registered, Sealed, SittingTerms, Submitted, Suite,
};

use crate::{Breach, layout};

/// Names something that an entry settles, such as "the sheet of this model for this request".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct IndexKey([u8; 16]);

impl IndexKey {
    fn new(kind: &str, within: &[u8], name: &str) -> Self {
        let digest = Digest::of_parts(&[kind.as_bytes(), &[0], within, name.as_bytes()]);
        Self(*digest.0.first_chunk().expect("a digest is longer than a key"))
    }

    pub fn request(request: Digest) -> Self {
        Self::new("request", &request.0, "")
    }

    fn sitting(plan: &SittingTerms) -> Self {
        Self::new("sitting", &[], &plan.sitting_id)
    }

    pub fn a(plan: &SittingTerms) -> Self {
        Self::new("a", &[], &plan.sitting_id)
    }

    pub fn sheet(request: Digest, label: &str) -> Self {
        Self::new("sheet", &request.0, label)
    }

    pub fn run(suite: &Suite) -> Self {
        Self::named_run(&suite.name, &suite.run)
    }

    pub fn named_run(suite: &str, run: &str) -> Self {
        Self::new("run", &Digest::of(suite).0, run)
    }

    fn suite(suite: &Suite) -> [Self; 2] {
        [Self::new("suite", &[], &suite.name), Self::new("prompts", &suite.prompts.0, "")]
    }

    /// A member of the panel of the registration with this key.
    fn seat(self, name: &str) -> Self {
        Self::new("seat", &self.0, name)
    }

    /// The key that no other entry may have.
    pub fn of(event: &LogEvent) -> Self {
        match event {
            LogEvent::Declared(it) => Self::request(it.plan.request),
            LogEvent::Opened(it) => Self::a(&it.plan),
            LogEvent::Sealed(it) => Self::sheet(it.plan.request, &it.label),
            LogEvent::Registered(it) => Self::run(&it.suite),
            LogEvent::Submitted(it) => Self::new("results", &Self::run(&it.suite).0, &it.model),
        }
    }

    /// The keys by which a writer finds this entry.
    pub fn indexed(event: &LogEvent) -> impl Iterator<Item = Self> + use<> {
        let shared = match event {
            LogEvent::Declared(it) => vec![Self::sitting(&it.plan)],
            LogEvent::Registered(it) => Self::suite(&it.suite).into(),
            _ => Vec::new(),
        };
        shared.into_iter().chain([Self::of(event)])
    }

    /// The keys of all the entries that decide whether this one may be appended.
    pub fn consulted(event: &LogEvent) -> impl Iterator<Item = Self> + use<> {
        let needed = match event {
            LogEvent::Opened(it) => vec![Self::request(it.plan.request)],
            LogEvent::Sealed(it) => vec![Self::request(it.plan.request), Self::a(&it.plan)],
            LogEvent::Submitted(it) => vec![Self::run(&it.suite)],
            _ => Vec::new(),
        };
        needed.into_iter().chain(Self::indexed(event))
    }

    pub fn path(self) -> String {
        format!("{}/{}", layout::INDEX, hex::encode(self.0))
    }
}

/// What the entries so far have settled. Each value is kept as a hash under a key that is secret
/// to this process, so a long log takes little memory and its author cannot choose a collision.
#[derive(Default)]
pub struct SequenceRules {
    settled: HashMap<IndexKey, u64>,
    secret: RandomState,
}

impl SequenceRules {
    pub fn check(&self, event: &LogEvent) -> Vec<Breach> {
        use Breach::*;

        let mut found = Vec::new();
        let mut refuse = |breached: bool, breach| found.extend(breached.then_some(breach));
        let second = self.settled.contains_key(&IndexKey::of(event));
        match event {
            LogEvent::Declared(declared) => {
                refuse(second, SecondDeclaration);
                refuse(declared.plan.k == 0 || declared.panel.is_empty(), NoQuestions);
                let sitting = IndexKey::sitting(&declared.plan);
                refuse(self.differs(sitting, terms(declared)), ChangedSitting);
            }
            LogEvent::Opened(Opened { plan, .. }) => {
                let request = IndexKey::request(plan.request);
                refuse(self.lacks(request), UndeclaredA);
                refuse(self.differs(request, plan), ChangedTerms);
                refuse(second, SecondA);
            }
            LogEvent::Sealed(Sealed { plan, label, outcomes, .. }) => {
                let (request, a) = (IndexKey::request(plan.request), IndexKey::a(plan));
                refuse(self.lacks(request.seat(label)), UndeclaredModel);
                refuse(self.differs(request, plan), ChangedTerms);
                refuse(self.lacks(a) || self.differs(a, plan.request), SheetWithoutA);
                refuse(second, SecondSheet);
                let (total, k) = (outcomes.total(), plan.k);
                refuse(total > k.into(), TooManyAnswers { answers: total, k });
                refuse(total < k.into(), TooFewOutcomes { outcomes: total, k });
            }
            LogEvent::Registered(Registered { suite, models, .. }) => {
                refuse(second, SecondRegistration);
                refuse(suite.k == 0 || models.is_empty(), NoPrompts);
                let is_changed = |key| self.differs(key, frozen(suite));
                refuse(IndexKey::suite(suite).into_iter().any(is_changed), ChangedPrompts);
            }
            LogEvent::Submitted(Submitted { suite, model, answers, correct, .. }) => {
                let run = IndexKey::run(suite);
                refuse(self.lacks(run.seat(model)), UndeclaredModel);
                refuse(self.differs(run, suite), ChangedTerms);
                refuse(second, SecondResult);
                let (answers, correct, k) = (*answers, correct.unwrap_or(0), suite.k);
                refuse(answers > k, TooManyAnswers { answers: answers.into(), k });
                refuse(correct > answers, TooManyCorrect { correct, answers });
            }
        }
        found
    }

    /// The first entry to settle something stands, even if it broke a rule.
    pub fn record(&mut self, event: &LogEvent) {
        let key = IndexKey::of(event);
        match event {
            LogEvent::Declared(declared) => {
                self.settle(key, &declared.plan);
                self.settle(IndexKey::sitting(&declared.plan), terms(declared));
                declared.panel.iter().for_each(|member| self.settle(key.seat(&member.label), ()));
            }
            LogEvent::Opened(opened) => self.settle(key, opened.plan.request),
            LogEvent::Registered(Registered { suite, models, .. }) => {
                self.settle(key, suite);
                IndexKey::suite(suite).into_iter().for_each(|key| self.settle(key, frozen(suite)));
                models.iter().for_each(|model| self.settle(key.seat(model), ()));
            }
            LogEvent::Sealed(_) | LogEvent::Submitted(_) => self.settle(key, ()),
        }
    }

    fn settle(&mut self, key: IndexKey, value: impl Hash) {
        self.settled.entry(key).or_insert(self.secret.hash_one(value));
    }

    fn lacks(&self, key: IndexKey) -> bool {
        !self.settled.contains_key(&key)
    }

    fn differs(&self, key: IndexKey, value: impl Hash) -> bool {
        self.settled.get(&key).is_some_and(|settled| *settled != self.secret.hash_one(value))
    }
}

/// What every declaration of a sitting shares. Only a beacon's new attempt has another request.
fn terms(Declared { binder, marking, panel, plan, .. }: &Declared) -> impl Hash {
    let request = (binder.kind() != BinderKind::Beacon).then_some(plan.request);
    (plan.bank, plan.k, marking, panel, request)
}

fn frozen(suite: &Suite) -> impl Hash {
    (&suite.name, suite.prompts, suite.k)
}
