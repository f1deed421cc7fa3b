//! The entries of an evaluation that another tool runs.

use std::collections::BTreeMap;

use exam_proof::log::{Registered, Submitted, Suite};

use crate::Rows;

/// Why results do not fit their registration.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SubmissionError {
    /// Its message follows the name of the file.
    #[error(
        "does not hold the registered prompts: give the file as it was registered, or register it under another --suite"
    )]
    OtherPrompts,
    /// The model is not one of these, or none was named and there are several.
    #[error("--model must be one of those registered: {}", .registered.join(", "))]
    UnknownModel { registered: Vec<String> },
    #[error("two of the --metric options have one name")]
    RepeatedMetric,
}

impl Rows {
    /// Freezes these rows as the prompts of one run of a suite.
    pub fn suite(self, name: String, run: String) -> Suite {
        Suite { k: self.count, name, prompts: self.root, run }
    }

    /// Seals these rows as one model's results. `prompts`, if given, must be those registered.
    pub fn submission(
        self,
        Registered { models, suite, .. }: Registered,
        prompts: Option<Rows>,
        model: Option<String>,
        given_metrics: &[(String, String)],
    ) -> Result<Submitted, SubmissionError> {
        if prompts.is_some_and(|prompts| prompts.root != suite.prompts) {
            return Err(SubmissionError::OtherPrompts);
        }
        let model = match (model, &models[..]) {
            (Some(model), _) if models.contains(&model) => model,
            (None, [only]) => only.clone(),
            _ => return Err(SubmissionError::UnknownModel { registered: models }),
        };
        let metrics = BTreeMap::from_iter(given_metrics.iter().cloned());
        if metrics.len() < given_metrics.len() {
            return Err(SubmissionError::RepeatedMetric);
        }
        let Self { count: answers, root: results, correct } = self;
        Ok(Submitted { answers, correct, metrics, model, results, suite })
    }
}
