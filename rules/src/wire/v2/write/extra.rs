//! What `extra` may add to a body. Names are compared as [`plain`] spells them, since Google takes
//! two spellings of each and some servers ignore case.

use exam_format::Settings;
use exam_format::text::{excerpt, printable};
use serde_json::Value;

use super::Body;

/// Objects whose members are settings too. What is inside any other, such as a schema, is free.
const GROUPS: &str = "generationconfig thinkingconfig chattemplatekwargs outputconfig reasoning \
                      thinking options extrabody samplingparams";

/// Names that are never allowed, each list with the reason.
const RESERVED: [(&str, &str); 5] = [
    ("model models fallbacks preset lorapath", "it could replace the model"),
    (
        "messages input inputids prompt promptembeds contents chattemplate conversation \
         previousresponseid cachedcontent continuationtoken",
        "it could replace the prompt",
    ),
    ("system systemprompt systeminstruction instructions", "give a system prompt with `system`"),
    (
        "n bestof candidatecount background stream streamoptions",
        "a call gives one reply, as `stream` says",
    ),
    ("apikey authorization", "a request is public, so keys and headers come from variables"),
];

/// These let a server shorten the prompt, so they may only turn that off.
const CUTTING: &str = "truncateprompttokens truncate truncation truncationside truncationstrategy \
                       prompttruncatelen prompttruncation maxprompttokens maxinputtokens \
                       transforms contextmanagement numctx";

fn is_off(value: &Value) -> bool {
    value.is_null() || *value == false || value == "disabled" || *value == Value::Array(Vec::new())
}

/// Each setting, and the names that servers know it by.
fn spellings(settings: &Settings) -> [(&'static str, bool, &'static str); 7] {
    let limits = "maxtokens maxcompletiontokens maxoutputtokens maxnewtokens npredict numpredict";
    let switches = "thinking think enablethinking thinkingbudget budgettokens enabled type";
    [
        ("max_tokens", settings.max_tokens.is_some(), limits),
        ("temperature", settings.temperature.is_some(), "temperature"),
        ("top_p", settings.top_p.is_some(), "topp"),
        ("seed", settings.seed.is_some(), "seed randomseed"),
        ("stop", settings.stop.is_some(), "stop stopsequences"),
        ("effort", settings.effort.is_some(), "effort reasoningeffort thinkinglevel"),
        ("thinking", settings.thinking.is_some(), switches),
    ]
}

pub fn complaint(settings: &Settings, members: &Body) -> Option<String> {
    members.iter().find_map(|(name, value)| {
        let plain = plain(name);
        let is_among = |names: &str| names.split_whitespace().any(|it| it == plain);
        if let Some(group) = value.as_object().filter(|_| is_among(GROUPS)) {
            return complaint(settings, group);
        }
        let cutting = (!is_off(value)).then_some(&(CUTTING, "it could cut the question away"));
        let reserved = RESERVED.iter().chain(cutting).find(|(names, _)| is_among(names));
        let reason = reserved.map(|(_, reason)| reason.to_string()).or_else(|| {
            let mut spellings = spellings(settings).into_iter();
            let (setting, ..) = spellings.find(|&(_, is_set, names)| is_set && is_among(names))?;
            Some(format!("the setting {setting} decides that"))
        })?;
        Some(format!("extra cannot hold {}: {reason}", shown(name)))
    })
}

/// Adds the members, and joins two objects of the same name. The error is a name that both have
/// in any other way.
pub fn merge(body: &mut Body, members: &Body) -> Result<(), String> {
    let taken: Vec<_> = body.keys().map(|name| plain(name)).collect();
    for (name, value) in members {
        match (body.get_mut(name), value) {
            (Some(Value::Object(ours)), Value::Object(theirs)) => merge(ours, theirs)?,
            _ if taken.contains(&plain(name)) => return Err(shown(name)),
            _ => _ = body.insert(name.clone(), value.clone()),
        }
    }
    Ok(())
}

/// In lower case and without `_` or `-`. Go's parser takes two letters from outside ASCII
/// for `s` and `k`.
fn plain(name: &str) -> String {
    let fold = |c: char| match c {
        'ſ' => 's',
        '\u{212a}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    name.chars().filter(|c| !"_-".contains(*c)).map(fold).collect()
}

fn shown(name: &str) -> String {
    format!("`{}`", printable(&excerpt(name, 64)))
}
