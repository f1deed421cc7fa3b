use exam_format::Api;
use hyper::HeaderMap;
use serde_json::Value;

/// One call to a model.
#[derive(Debug, Clone)]
pub struct Call {
    pub api: Api,
    pub model: String,
    pub prompt: String,
    pub stream: bool,
    /// How many calls with this model and prompt came before.
    pub repeat: u32,
    /// How many calls of any kind came before.
    pub number: u64,
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Call {
    /// Whether it only tries the model, before A or after a rejection.
    pub fn is_trial(&self) -> bool {
        self.prompt.starts_with("Reply with the word OK.")
    }
}
