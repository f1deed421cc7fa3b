//! Each API's bodies as its vendor writes them. Nothing is shared with the code that reads them.

use bytes::Bytes;
use exam_format::Api;
use hyper::Request;
use serde_json::{Value, json};

use super::call::Call;

#[derive(Clone, Copy)]
pub enum Stop {
    Finished,
    CutOff,
    Refused,
}

pub fn parse(request: Request<Bytes>) -> Option<Call> {
    let (head, body) = request.into_parts();
    let body: Value = serde_json::from_slice(&body).ok()?;
    let path = head.uri.path();
    let (mut model, mut stream) = (body["model"].as_str(), body["stream"] == true);
    let (api, prompt) = if path.ends_with("/chat/completions") {
        (Api::OpenaiChat, &body["messages"].as_array()?.last()?["content"])
    } else if path.ends_with("/messages") {
        (Api::Anthropic, &body["messages"][0]["content"])
    } else if path.ends_with("/responses") {
        (Api::OpenaiResponses, &body["input"])
    } else if path.ends_with("awPredict") {
        model = Some(path.split_once("/models/")?.1.rsplit_once(':')?.0);
        (Api::Anthropic, &body["messages"][0]["content"])
    } else {
        let (id, method) = path.split_once("/models/")?.1.rsplit_once(':')?;
        (model, stream) = (Some(id), method == "streamGenerateContent");
        (Api::Google, &body["contents"][0]["parts"][0]["text"])
    };
    let (model, prompt) = (model?.to_owned(), prompt.as_str()?.to_owned());
    let (target, headers) = (head.uri.to_string(), head.headers);
    Some(Call { api, model, prompt, stream, repeat: 0, number: 0, target, headers, body })
}

pub fn api_of_lookup(request: &Request<Bytes>) -> Api {
    if request.headers().contains_key("anthropic-version") {
        Api::Anthropic
    } else if request.uri().path().contains("/v1beta/") {
        Api::Google
    } else {
        Api::OpenaiChat
    }
}

pub fn list<'a>(api: Api, ids: impl Iterator<Item = &'a String>) -> String {
    let list = if api == Api::Google {
        json!({ "models": Value::from_iter(ids.map(|id| json!({ "name": format!("models/{id}") }))) })
    } else {
        json!({ "data": Value::from_iter(ids.map(|id| json!({ "id": id }))) })
    };
    list.to_string()
}

pub fn limit_headers(api: Api) -> [&'static str; 2] {
    if api == Api::Anthropic {
        ["anthropic-ratelimit-requests-limit", "anthropic-ratelimit-requests-remaining"]
    } else {
        ["x-ratelimit-limit-requests", "x-ratelimit-remaining-requests"]
    }
}

/// The message names an account, as real ones can.
pub fn error(api: Api, status: u16) -> (u16, Value) {
    let message = "The request of org-stand-in failed.";
    let (anthropic, openai, google) = match status {
        401 => ("authentication_error", "invalid_api_key", "INVALID_ARGUMENT"),
        404 => ("not_found_error", "model_not_found", "NOT_FOUND"),
        429 => ("rate_limit_error", "rate_limit_exceeded", "RESOURCE_EXHAUSTED"),
        500.. => ("api_error", "server_error", "INTERNAL"),
        _ => ("invalid_request_error", "invalid_request_error", "INVALID_ARGUMENT"),
    };
    match api {
        Api::Anthropic => {
            (status, json!({ "type": "error", "error": { "type": anthropic, "message": message } }))
        }
        Api::Google => {
            let details =
                if status == 401 { json!([{ "reason": "API_KEY_INVALID" }]) } else { json!([]) };
            let status = if status == 401 { 400 } else { status };
            let error =
                json!({ "code": status, "message": message, "status": google, "details": details });
            (status, json!({ "error": error }))
        }
        _ => (status, json!({ "error": { "message": message, "param": null, "code": openai } })),
    }
}

pub fn error_in_200(call: &Call) -> String {
    let error = error(call.api, 500).1;
    if call.stream { events(vec![error]) } else { error.to_string() }
}

pub fn reply(call: &Call, text: &str, stop: Stop) -> String {
    let tokens = [call.prompt.len(), text.len()].map(|bytes| bytes.div_ceil(4));
    match call.api {
        Api::Anthropic => anthropic(call, text, stop, tokens),
        Api::OpenaiResponses => responses(call, text, stop, tokens),
        Api::Google => google(call, text, stop, tokens),
        Api::OpenaiChat | Api::Control => chat(call, text, stop, tokens),
    }
}

fn pieces(text: &str) -> Vec<String> {
    text.chars().collect::<Vec<_>>().chunks(24).map(String::from_iter).collect()
}

fn events(events: Vec<Value>) -> String {
    let event = |data: Value| match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    events.into_iter().map(event).collect()
}

fn chat(call: &Call, text: &str, stop: Stop, [input, output]: [usize; 2]) -> String {
    let reason = ["stop", "length", "content_filter"][stop as usize];
    let usage = json!({ "prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output });
    let body = |object: &str, choices: Value, usage: &Value| json!({ "id": "chatcmpl-1", "object": object, "created": 0, "model": call.model, "choices": choices, "usage": usage });
    if !call.stream {
        let message = json!({ "role": "assistant", "content": text, "refusal": null });
        let choices = json!([{ "index": 0, "message": message, "finish_reason": reason }]);
        return body("chat.completion", choices, &usage).to_string();
    }
    let chunk = |delta: Value, reason: Option<&str>| {
        let choices = json!([{ "index": 0, "delta": delta, "finish_reason": reason }]);
        body("chat.completion.chunk", choices, &Value::Null)
    };
    let mut chunks = vec![chunk(json!({ "role": "assistant" }), None)];
    chunks.extend(pieces(text).iter().map(|piece| chunk(json!({ "content": piece }), None)));
    chunks
        .extend([chunk(json!({}), Some(reason)), body("chat.completion.chunk", json!([]), &usage)]);
    events(chunks) + "data: [DONE]\n\n"
}

fn anthropic(call: &Call, text: &str, stop: Stop, [input, output]: [usize; 2]) -> String {
    let reason = ["end_turn", "max_tokens", "refusal"][stop as usize];
    let message = |content: Value, reason: Option<&str>, output: usize| {
        json!({
            "id": "msg_1", "type": "message", "role": "assistant", "model": call.model, "content": content,
            "stop_reason": reason, "usage": { "input_tokens": input, "output_tokens": output },
        })
    };
    if !call.stream {
        return message(json!([{ "type": "text", "text": text }]), Some(reason), output)
            .to_string();
    }
    let mut all = vec![
        json!({ "type": "message_start", "message": message(json!([]), None, 1) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": { "type": "text", "text": "" } }),
        json!({ "type": "ping" }),
    ];
    all.extend(pieces(text).iter().map(|piece| {
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "text_delta", "text": piece } })
    }));
    all.extend([
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": reason }, "usage": { "output_tokens": output } }),
        json!({ "type": "message_stop" }),
    ]);
    events(all)
}

fn responses(call: &Call, text: &str, stop: Stop, [input, output]: [usize; 2]) -> String {
    let reason = [None, Some("max_output_tokens"), Some("content_filter")][stop as usize];
    let status = if reason.is_some() { "incomplete" } else { "completed" };
    let response = json!({
        "id": "resp_1", "object": "response", "model": call.model, "status": status, "error": null,
        "incomplete_details": reason.map(|reason| json!({ "reason": reason })),
        "output": [
            { "type": "reasoning", "summary": [] },
            { "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] },
        ],
        "usage": { "input_tokens": input, "output_tokens": output, "total_tokens": input + output },
    });
    if !call.stream {
        return response.to_string();
    }
    let mut all =
        vec![json!({ "type": "response.created", "response": { "status": "in_progress" } })];
    all.extend(
        pieces(text).iter().map(|it| json!({ "type": "response.output_text.delta", "delta": it })),
    );
    all.push(json!({ "type": format!("response.{status}"), "response": response }));
    events(all)
}

fn google(call: &Call, text: &str, stop: Stop, [input, output]: [usize; 2]) -> String {
    let reason = ["STOP", "MAX_TOKENS", "SAFETY"][stop as usize];
    let body = |text: &str, reason: Option<&str>| {
        json!({
            "candidates": [{ "content": { "role": "model", "parts": [{ "text": text }] }, "finishReason": reason }],
            "usageMetadata": { "promptTokenCount": input, "candidatesTokenCount": output },
            "modelVersion": call.model,
        })
    };
    if !call.stream {
        return body(text, Some(reason)).to_string();
    }
    events(
        pieces(text)
            .iter()
            .map(|piece| body(piece, None))
            .chain([body("", Some(reason))])
            .collect(),
    )
}
