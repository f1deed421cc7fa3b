//! The claim boundary of a whole sitting, from those of its folders.

use exam_verifier::{Accepted, AcceptedClaim};

use crate::show;

pub struct Boundary {
    /// The first folder's, cut down to what every folder proves.
    pub claim: AcceptedClaim,
    /// What any folder does not prove, with the labels of those that say so.
    limits: Vec<(String, Vec<String>)>,
    folders: usize,
}

impl Boundary {
    pub fn new(claim: &AcceptedClaim) -> Self {
        Self { claim: claim.clone(), limits: Vec::new(), folders: 0 }
    }

    pub fn add(&mut self, accepted: &Accepted) {
        let (claim, model) = (accepted.claim(), accepted.model());
        self.folders += 1;
        self.claim.proves.retain(|line| claim.proves.contains(line));
        for line in &claim.does_not_prove {
            match self.limits.iter_mut().find(|(known, _)| known == line) {
                Some((_, labels)) => labels.push(model.label.clone()),
                None => self.limits.push((line.clone(), vec![model.label.clone()])),
            }
        }
    }

    /// Those of all the folders first.
    pub fn does_not_prove(&self) -> Vec<String> {
        let of_all = self.limits.iter().filter(|(_, labels)| labels.len() == self.folders);
        let of_some = self.limits.iter().filter(|(_, labels)| labels.len() < self.folders);
        let named = of_some.map(|(line, labels)| format!("for {}, {line}", show::few(labels)));
        of_all.map(|(line, _)| line.clone()).chain(named).collect()
    }
}
