//! One raw file, held against the sheet and the paper.

use exam_format::text::excerpt;
use exam_format::{Api, Digest, Extra, Settings, layout, limits};
use exam_rules::{Reading, Rules};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::paper::StatedQuestion;
use super::parse;
use super::sheet::{Answer, Sheet};
use crate::file::{EvidenceFile, OrFinding};
use crate::finding::require;
use crate::{Contradiction, Finding, Folder};

/// Many times the longest reply that the original tool asks for, and within what the sandbox holds.
const RAW_BYTES: usize = 4 << 20;
/// The digest of the one system text that the original tool sends.
const USUAL_SYSTEM: &str = "fo7/vYzsTo/yqlGWajotr1330cp5J60uB445P6AIcOI=";

pub struct Reply {
    /// As the original tool reads it, which this tool's rules do not.
    pub text: String,
    /// Serves for how it ended, its version and its tokens.
    pub reading: Reading,
    /// A system text is there only if it is not the usual one. Having none counts as an empty one.
    pub settings: Settings,
}

#[derive(Deserialize)]
struct RawDoc {
    id: Option<u32>,
    family: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    request: Map<String, Value>,
    response: Value,
}

pub fn read(
    folder: &dyn Folder,
    sheet: &Sheet,
    answer: &Answer,
    question: Option<&StatedQuestion>,
) -> OrFinding<Reply> {
    let file = EvidenceFile::read(folder, &layout::raw(answer.id), RAW_BYTES)?;
    Ok(file.and_then(|file| {
        file.must_be(answer.raw_digest.unwrap_or(Digest([0; 32])), "the sheet")?;
        check(parse(&file, &["exam-raw/1", "exam-raw/2"])?, sheet, answer.id, question)
    }))
}

fn check(
    raw: RawDoc,
    Sheet { model, .. }: &Sheet,
    id: u32,
    question: Option<&StatedQuestion>,
) -> Result<Reply, Finding> {
    let found = raw.id.unwrap_or(id);
    require(found == id, || Contradiction::ReplyToOtherQuestion { id, found })?;
    let rules = Rules::named("marking/1").expect("released rules stay");
    let reading = rules.read_reply(model, &raw.response.to_string());
    let provider = raw.provider.unwrap_or_else(|| model.provider.clone());
    let named = raw.model.unwrap_or_else(|| model.id.clone());
    let is_named = named == model.id || Some(&named) == reading.reported_version.as_ref();
    require(provider == model.provider && is_named, || Contradiction::ReplyOfOtherModel {
        id,
        label: format!("{provider}/{named}"),
    })?;

    let is_of_model = raw.request.get("model").is_none_or(|asked| *asked == *model.id);
    let asked = split_request(model.api, raw.request).filter(|(prompt, _)| {
        let is_of_family =
            |it: &StatedQuestion| raw.family.is_none_or(|family| family == it.family);
        is_of_model && question.is_none_or(|it| it.prompt == *prompt && is_of_family(it))
    });
    let (_, settings) = asked.ok_or(Contradiction::OtherRequestBody { id })?;
    Ok(Reply { text: text_of(model.api, &raw.response), reading, settings })
}

/// The prompt and all the rest. `None` unless there is one prompt, and at most one system text.
fn split_request(api: Api, mut request: Map<String, Value>) -> Option<(String, Settings)> {
    let (prompt, system) = match api {
        Api::Google => {
            let text = |turn: &Value, roles: &[&str]| {
                let part = only(content(turn, "parts", roles)?)?;
                content(part, "text", &[]).cloned()
            };
            let system = request.remove("systemInstruction");
            let system = system.map(|it| text(&it, &["system", "user"]).unwrap_or(it));
            (text(only(&request.remove("contents")?)?, &["user"])?, system)
        }
        _ => {
            let messages = request.remove("messages")?;
            let (user, system) = match (api, messages.as_array()?.as_slice()) {
                (Api::Anthropic, [user]) => (user, request.remove("system")),
                (_, [user]) => (user, None),
                (Api::OpenaiChat, [system, user]) => {
                    (user, Some(content(system, "content", &["system", "developer"])?.clone()))
                }
                _ => return None,
            };
            (content(user, "content", &["user"])?.clone(), system)
        }
    };
    let system = system.map(|it| it.as_str().map_or_else(|| it.to_string(), String::from));
    let system = Some(system.unwrap_or_default());
    let system = system.filter(|it| Digest::of(it).to_string() != USUAL_SYSTEM);

    request.remove("model");
    // Members of one name at both levels must not hide one another.
    if let Some(Value::Object(config)) = request.get("generationConfig").cloned()
        && config.keys().all(|name| !request.contains_key(name))
    {
        request.remove("generationConfig");
        request.extend(config);
    }
    // A setting that is no number, or a second limit, stays among the extra members.
    let limits = ["max_tokens", "max_completion_tokens", "maxOutputTokens"];
    let count = |it: &Value| it.as_u64()?.try_into().ok();
    let settings = Settings {
        max_tokens: limits.into_iter().find_map(|name| take(&mut request, name, count)),
        temperature: take(&mut request, "temperature", Value::as_f64),
        system: system.map(|it| excerpt(&it, limits::SYSTEM_BYTES).into()),
        extra: if request.is_empty() { None } else { Some(Extra::new(request).ok()?) },
        ..Settings::default()
    };
    Some((prompt.as_str()?.to_owned(), settings))
}

/// Removes a member only if it can be read.
fn take<T>(
    request: &mut Map<String, Value>,
    name: &str,
    read: impl Fn(&Value) -> Option<T>,
) -> Option<T> {
    read(request.get(name)?).inspect(|_| _ = request.remove(name))
}

/// One member of a message. `None` if it has any other, but for one of these roles.
fn content<'a>(message: &'a Value, member: &str, roles: &[&str]) -> Option<&'a Value> {
    let is_known = |(name, value): (&String, &Value)| {
        name == member || (name == "role" && roles.iter().any(|role| value == role))
    };
    message.get(member).filter(|_| message.as_object().is_some_and(|it| it.iter().all(is_known)))
}

fn only(list: &Value) -> Option<&Value> {
    if let [item] = list.as_array()?.as_slice() { Some(item) } else { None }
}

fn text_of(api: Api, response: &Value) -> String {
    let join = |parts: &Value, is_text: fn(&&Value) -> bool, between| {
        let parts = parts.as_array().into_iter().flatten().filter(is_text);
        Vec::from_iter(parts.filter_map(|part| part["text"].as_str())).join(between)
    };
    match api {
        Api::Anthropic => join(&response["content"], |block| block["type"] == "text", "\n"),
        Api::Google => join(&response["candidates"][0]["content"]["parts"], |_| true, ""),
        _ => response["choices"][0]["message"]["content"].as_str().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs EXAM_INTEROP"]
    fn interop_real_requests_of_each_api_hold_nothing_unusual() {
        let place =
            std::env::var("EXAM_INTEROP").expect("EXAM_INTEROP names the outside test data");
        for (path, api, ending) in [
            ("gpt-6-luna/raw/q01", Api::OpenaiChat, "OXqV964O8"),
            ("claude-haiku-4-5/raw/q01", Api::Anthropic, "```"),
            ("gemini-3.1-pro-preview/raw/q03", Api::Google, "Cedar, Hazel"),
        ] {
            let file = std::fs::read(format!("{place}/sealed-exam/{path}.json")).unwrap();
            let raw: RawDoc = serde_json::from_slice(&file).unwrap();
            let (_, settings) = split_request(api, raw.request).unwrap();
            assert_eq!((settings.system, settings.extra), (None, None), "{path}");
            assert!(text_of(api, &raw.response).trim_end().ends_with(ending), "{path}");
        }
    }
}
