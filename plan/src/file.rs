//! A sitting as its operator describes it, in a file or by flags. Nothing here has a default yet.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use exam_bank::Levels;
use exam_bank::set::{ColumnChoice, Kind, Reading};
use exam_format::text::likely_meant;
use exam_format::{BinderKind, Extra};
use serde::{Deserialize, Deserializer, de};

use crate::endpoint::Endpoint;
use crate::error::BadPlan;
use crate::model::{ModelPlan, extra_in_plan, stop_in_plan};
use crate::values::{Count, Day, Level, Samples, Share, Span};

const PLAN_BYTES: u64 = 8 << 20;

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Plan {
    /// Whether this is a whole description. Flags alone leave what they omit to a stored sitting.
    #[serde(skip)]
    pub from_file: bool,
    pub name: Option<String>,
    pub questions: Option<Count>,
    #[serde(deserialize_with = "crate::values::levels")]
    pub level: Option<Levels>,
    /// Built-in families that need no count or level of their own.
    #[serde(deserialize_with = "one_or_many")]
    pub family: Vec<String>,
    pub samples: Option<Samples>,
    pub examples: Option<u32>,
    pub bank: Option<PathBuf>,
    pub kind: Option<Kind>,
    #[serde(default, alias = "column", deserialize_with = "crate::reading::columns")]
    pub columns: Vec<ColumnChoice>,
    pub shuffle: Option<bool>,
    pub families: Vec<FamilyPlan>,
    pub private: bool,
    pub keep_spent: bool,
    /// For a private sitting that has not begun.
    #[serde(skip)]
    pub owner: Option<crate::Owner>,
    pub binder: Option<BinderKind>,
    #[serde(deserialize_with = "one_or_many")]
    pub binder_url: Vec<String>,
    pub lead: Option<Span>,
    /// Its address.
    pub proctor: Option<String>,
    pub concurrency: Option<NonZeroU32>,
    pub rpm: Option<NonZeroU32>,
    pub tpm: Option<NonZeroU32>,
    pub max_tokens: Option<NonZeroU32>,
    pub system: Option<Arc<str>>,
    #[serde(deserialize_with = "stop_in_plan")]
    pub stop: Option<Vec<String>>,
    #[serde(deserialize_with = "extra_in_plan")]
    pub extra: Option<Extra>,
    pub timeout: Option<Span>,
    pub patience: Option<Span>,
    pub tries: Option<NonZeroU32>,
    pub deadline: Option<Span>,
    pub budget: Option<f64>,
    /// LiteLLM's price table.
    pub prices: Option<PathBuf>,
    #[serde(deserialize_with = "one_or_many")]
    pub allow_errors: Vec<String>,
    #[serde(skip)]
    pub allow_errors_by_flag: Vec<String>,
    pub fail_under: Option<Share>,
    pub fail_on_drift: bool,
    pub fail_on_refusals: Option<Share>,
    pub baseline: Option<String>,
    pub margin: Option<Share>,
    pub since: Option<Day>,
    pub allow_unlogged: bool,
    pub endpoints: BTreeMap<String, Endpoint>,
    pub models: Vec<ModelPlan>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FamilyPlan {
    /// A built-in family.
    pub family: Option<String>,
    /// A script, a directory of scripts or a hand-written set.
    pub path: Option<PathBuf>,
    pub count: Option<Count>,
    pub level: Option<Level>,
    pub kind: Option<Kind>,
    #[serde(default, alias = "column", deserialize_with = "crate::reading::columns")]
    pub columns: Vec<ColumnChoice>,
    pub shuffle: Option<bool>,
}

impl Plan {
    pub fn read(path: &Path) -> Result<Self, BadPlan> {
        let shown = path.display();
        let unreadable = |error| BadPlan(format!("cannot read the plan {shown}: {error}"));
        if std::fs::metadata(path).map_err(unreadable)?.len() > PLAN_BYTES {
            return Err(BadPlan(format!(
                "{shown} is larger than a plan may be, {} MiB",
                PLAN_BYTES >> 20
            )));
        }
        let text = String::from_utf8(std::fs::read(path).map_err(unreadable)?)
            .map_err(|_| BadPlan(format!("{shown} is not text in UTF-8: save it as that")))?;
        let mut plan: Self =
            text.parse().map_err(|problem| BadPlan(format!("{shown}, {problem}")))?;
        let paths = plan.families.iter_mut().filter_map(|family| family.path.as_mut());
        let token_files = plan.endpoints.values_mut().filter_map(|it| it.token_file.as_mut());
        for relative in paths.chain(&mut plan.bank).chain(&mut plan.prices).chain(token_files) {
            *relative = path.with_file_name("").join(&relative);
        }
        Ok(plan)
    }

    /// How its sets are read, where a set's own entry does not say.
    pub fn reading(&self) -> Reading {
        Reading { kind: self.kind, columns: self.columns.clone(), shuffle: self.shuffle }
    }
}

impl FromStr for Plan {
    type Err = BadPlan;

    fn from_str(text: &str) -> Result<Self, BadPlan> {
        let plan = toml::from_str(text).map_err(|error: toml::de::Error| {
            // The line itself is not quoted: a key pasted there by mistake would reach the logs.
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
            let hint = pasting_hint(text.lines().nth(line - 1).unwrap_or_default());
            BadPlan(format!("line {line}: {}{hint}", with_suggestion(error.message())))
        })?;
        Ok(Self { from_file: true, ..plan })
    }
}

/// What a web page or a word processor puts in a line, and the eye does not see.
fn pasting_hint(line: &str) -> &'static str {
    if line.starts_with("```") {
        "\nThe line is a Markdown fence: delete it"
    } else if line.contains(['“', '”', '‘', '’']) {
        "\nThe line has curly quotes: type straight ones"
    } else if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) {
        "\nThe line has a no-break or other special space: type a plain one"
    } else if line.trim() == "[[family]]" {
        "\nDid you mean [[families]]?"
    } else if line.starts_with("level") && line.contains('-') && !line.contains(['"', '\'']) {
        "\nA range of levels goes in quotes"
    } else {
        ""
    }
}

/// Whether tables of this kind have such a key.
fn has_key<T: de::DeserializeOwned>(key: &str) -> bool {
    let parsed = toml::from_str::<T>(&format!("{key:?} = 1"));
    parsed.err().is_none_or(|error| !error.message().starts_with("unknown field"))
}

/// Rewords serde's "unknown field `a`, expected one of `b`, `c`".
fn with_suggestion(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let what = match message.split(" `").next() {
        Some("unknown field") => "key",
        Some("unknown variant") => "value",
        _ if message.contains("expected a sequence") || message.contains("expected struct") => {
            return "write each model as [[models]] and each family as [[families]], with its keys on the \
                    lines below, and each endpoint as [endpoints.NAME]"
                .into();
        }
        _ if message.starts_with("invalid type: string") => {
            return "write a number, true or false here, without quotes".into();
        }
        _ => return message.trim().to_owned(),
    };
    let typed = quoted.next().unwrap_or_default();
    let misplaced = match typed {
        _ if what != "key" => None,
        _ if has_key::<Plan>(typed) => {
            Some("is for the whole sitting: move it above the first [table]")
        }
        _ if typed != "model" && has_key::<ModelPlan>(typed) => {
            Some("is for one model: move it under each [[models]] that it concerns")
        }
        "key" | "api_key" => Some(
            "never goes in a plan: keep it in a variable, and name that with `key_env` in [endpoints.NAME]",
        ),
        "store" | "queue" => Some("is not part of a plan: give it as a flag"),
        "headers" => Some(
            "never go in a plan: name each value's variable, as in `headers_env = { x-team = \"TEAM_ID\" }` in [endpoints.NAME]",
        ),
        _ => None,
    };
    if let Some(advice) = misplaced {
        return format!("`{typed}` {advice}");
    }
    let valid: Vec<_> = quoted.collect();
    let meant = likely_meant(typed, valid.iter().copied());
    let guess = meant.map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default();
    format!("unknown {what} `{typed}`.{guess}\nThe {what}s here are: {}", valid.join(", "))
}

pub(crate) fn one_or_many<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum OneOrMany {
        One(String),
        Many(Vec<String>),
    }
    Ok(match OneOrMany::deserialize(deserializer)? {
        OneOrMany::One(one) => vec![one],
        OneOrMany::Many(many) => many,
    })
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::values::UpTo;

    fn problem(text: &str) -> String {
        text.parse::<Plan>().unwrap_err().0
    }

    #[test]
    fn a_typo_names_its_line_and_the_nearest_key() {
        assert!(
            problem("level = 2\nqestions = 5")
                .starts_with("line 2: unknown key `qestions`. Did you mean `questions`?")
        );
        let nested = problem("[[models]]\nmodel = 'a/b'\n\nmax-tokens = 5");
        assert!(
            nested.starts_with("line 4: unknown key `max-tokens`. Did you mean `max_tokens`?"),
            "{nested}"
        );
        assert!(problem("[[model]]\nmodel = 'a/b'").contains("Did you mean `models`?"));
        assert!(problem("[endpoints.lab]\nkeyenv = 'K'").contains("Did you mean `key_env`?"));
        assert!(problem("binder = 'locl'").contains("unknown value `locl`. Did you mean `local`?"));
    }

    #[test]
    fn a_key_or_table_in_the_wrong_shape_says_how_to_write_it() {
        assert!(problem("[[models]]\nmodel = 'a/b'\nquestions = 5").contains("move it above"));
        for plan in ["models = ['control/guess']", "[models]\nmodel = 'control/guess'"] {
            assert!(problem(plan).contains("[[models]]"), "{plan}");
        }
    }

    #[test]
    fn a_key_that_is_no_typo_gets_no_wild_guess() {
        assert!(problem("temperature = 0").contains("move it under each [[models]]"));
        assert!(problem("[endpoints.lab]\napi_key = 'k'").contains("`key_env`"));
        assert!(problem("store = 's3://b'").contains("give it as a flag"));
        assert!(problem("zone = 'b'").starts_with("line 1: unknown key `zone`.\nThe keys"));
    }

    #[test]
    fn text_pasted_from_a_page_is_named_as_such() {
        for (plan, advice) in [
            ("```toml\nlevel = 2", "Markdown fence"),
            ("level = 2\nname = “a”", "curly quotes"),
            ("level\u{a0}= 2", "no-break"),
            ("budget = '5'", "without quotes"),
            ("level = 1-12", "goes in quotes"),
            ("[[family]]\nfamily = 'logic'", "[[families]]"),
        ] {
            assert!(problem(plan).contains(advice), "{}", problem(plan));
        }
    }

    #[test]
    fn a_value_out_of_range_names_its_line() {
        assert!(problem("\nlevel = 13").starts_with("line 2: expected a level from 1 to 12"));
        assert_eq!(problem("questions = 0"), "line 1: expected a whole number from 1 to 100000");
        assert!(problem("timeout = 'soon'").starts_with("line 1: expected a time"));
    }

    #[test]
    fn a_pasted_key_is_not_repeated() {
        assert!(!problem("[endpoints.lab]\napi_key = 'sk-secret'").contains("sk-secret"));
    }

    #[test]
    fn a_plan_saved_on_windows_reads_the_same() {
        let plan: Plan =
            "\u{feff}questions = 7\r\ntimeout = 90\r\npatience = '1h 30m'\r\n".parse().unwrap();
        assert_eq!(plan.questions, Some(UpTo(7)));
        assert_eq!(plan.timeout, Some(Span(Duration::from_secs(90))));
        assert_eq!(plan.patience, Some(Span(Duration::from_secs(5400))));
    }
}
