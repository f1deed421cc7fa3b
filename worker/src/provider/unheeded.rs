//! What a server does against a request without a word, as far as the check before A can find out.

use exam_format::{Api, Reply};
use exam_messages::{FailureKind, ProviderFault, Setting};
use serde_json::Value;

use super::check::{id_in, is_same};
use super::client::{Answered, Server};

impl Server {
    /// Ollama can stand behind any provider's name.
    pub(super) fn is_ollama(&self, description: &Value, trial: Option<&Answered>) -> bool {
        self.model.provider == "ollama"
            || description["owned_by"] == "library"
            || trial.and_then(body_of).is_some_and(|body| body.contains("\"fp_ollama\""))
    }

    /// Only Ollama's own API tells the context, and only of a model that a call has loaded.
    pub(super) async fn ollama_context(&self) -> Option<u32> {
        let loaded = self.get(self.route.beside("api/ps")).await.ok()?;
        let is_it = |it: &&Value| id_in(it).is_some_and(|id| is_same(id, &self.model.id));
        let context =
            loaded["models"].as_array()?.iter().find(is_it)?["context_length"].as_u64()?;
        context.try_into().ok().filter(|context| *context > 0)
    }

    /// On Chat Completions, a chat template or a server is free to drop the switch.
    pub(super) fn refuse_unheeded_switch(&self, trial: &Answered) -> Result<(), ProviderFault> {
        let model = &self.model;
        let has_reasoned = |body| {
            let reading = self.rules.read_reply(model, body);
            let inline = reading.text.split_once("</think>").map(|(thought, _)| thought);
            reading.has_reasoned || inline.is_some_and(|it| !["", "<think>"].contains(&it.trim()))
        };
        let is_off = model.settings.thinking_switch() == Some(false);
        if !(model.api == Api::OpenaiChat && is_off && body_of(trial).is_some_and(has_reasoned)) {
            return Ok(());
        }
        Err(ProviderFault {
            kind: FailureKind::Setting(Setting::Thinking),
            status: None,
            advice: format!(
                "{} reasons in spite of thinking = false, so that cannot be declared: leave it out, \
                 and set effort or give the server's own switch in extra",
                model.id
            ),
            server_text: None,
        })
    }
}

pub(super) fn body_of(answered: &Answered) -> Option<&str> {
    if let Reply::Body(body) = &answered.reply { Some(body) } else { None }
}
