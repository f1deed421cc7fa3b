//! Inspect AI's `.eval` log: a ZIP of a header, a file for each sample, and their summaries.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};

use exam_format::{Digest, Outcome, Usage};
use exam_stats::Marks;
use exam_verifier::{Accepted, Marked, Texts};
use serde_json::{Value, json};
use zip::CompressionMethod;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::basis::Basis;
use crate::metering::{Metering, is_unmetered};
use crate::show;

const TASK: &str = "exam";
/// A summary holds the start of a text, as Inspect's own do.
const SUMMARY_BYTES: usize = 1024;

/// The log's file name: no two sheets share one, and Inspect reads the time and task from it.
pub fn inspect_name(accepted: &Accepted) -> String {
    let time = show::timestamp(accepted.a().time_ms).strftime("%Y-%m-%dT%H-%M-%S+00-00");
    let label = accepted.model().label.replace('_', "-");
    format!("{time}_{TASK}_{label}-{}.eval", id(accepted.sheet_digest()))
}

fn id(digest: Digest) -> String {
    digest.to_hex()[..22].to_owned()
}

pub fn inspect_log(out: impl Write + Seek, folder: &str, accepted: &Accepted) -> io::Result<()> {
    let mut zip = ZipWriter::new(out);
    let mut add = |name: String, bytes: &[u8]| {
        // Starting a compressor costs more than a short sample takes to draw, mark and write.
        let options = match bytes.len() {
            ..8192 => SimpleFileOptions::default().compression_method(CompressionMethod::Stored),
            _ => SimpleFileOptions::default().compression_level(Some(1)),
        };
        let mut file = zip::write::ZipFileBuilder::new(name, options)?;
        file.write_all(bytes)?;
        zip.add_prepared_file(file.finish()?).map_err(io::Error::from)
    };
    add("header.json".into(), &serde_json::to_vec(&header(folder, accepted))?)?;
    for question in accepted.questions() {
        let sample = sample(accepted, question, question.texts()?.as_deref());
        add(format!("samples/{}_epoch_1.json", question.id), &serde_json::to_vec(&sample)?)?;
    }
    zip.start_file("summaries.json", SimpleFileOptions::default().compression_level(Some(1)))?;
    let mut summaries = BufWriter::new(&mut zip);
    summaries.write_all(b"[")?;
    for (place, question) in accepted.questions().iter().enumerate() {
        summaries.write_all(if place == 0 { b"" } else { b"," })?;
        let summary = summary(accepted, question, question.texts()?.as_deref(), SUMMARY_BYTES);
        serde_json::to_writer(&mut summaries, &summary)?;
    }
    summaries.write_all(b"]")?;
    summaries.into_inner()?;
    zip.finish()?.flush()
}

fn model(accepted: &Accepted) -> String {
    show::id(accepted.model())
}

fn usage(usage: Usage) -> Value {
    // Inspect counts cached tokens apart from input.
    json!({
        "input_tokens": usage.input.saturating_sub(usage.cached),
        "input_tokens_cache_read": usage.cached,
        "output_tokens": usage.output,
        "reasoning_tokens": usage.reasoning,
        "total_tokens": usage.input.saturating_add(usage.output),
    })
}

/// Empty for what was not reported, since Inspect would show 0 as a count.
fn model_usage(accepted: &Accepted, used: Option<Usage>) -> Value {
    used.map_or(json!({}), |used| json!({ model(accepted): usage(used) }))
}

fn reported(accepted: &Accepted, question: &Marked) -> Option<Usage> {
    (!is_unmetered(accepted.model(), question)).then_some(question.usage)
}

/// Inspect's metrics are numbers, so one that has none is left out.
fn metrics(marks: &Marks) -> Value {
    let (score, reach) = (marks.score(), marks.reach().unwrap_or_default());
    let (low, high) = score.interval();
    let metrics = [
        ("accuracy", Some(score.value())),
        ("wilson_low", Some(low)),
        ("wilson_high", Some(high)),
        ("pass_at_n", score.pass_at.map(|(_, share)| share)),
        ("reach", reach.level.on_paper()),
        ("reach_low", reach.low),
        ("reach_high", reach.high),
    ];
    let metric = |(name, value): (&'static str, Option<f64>)| {
        Some((name, json!({ "name": name, "value": value? })))
    };
    metrics.into_iter().filter_map(metric).collect()
}

fn header(folder: &str, accepted: &Accepted) -> Value {
    let [began, ended] =
        [accepted.a(), accepted.b()].map(|it| show::timestamp(it.time_ms).to_string());
    let (outline, marks) = (accepted.outline(), accepted.marks());
    let families = outline.by_family(&marks).into_iter();
    let reaches = families.filter_map(|(name, marks)| Some((name, marks.reach()?)));
    let settings = &accepted.model().settings;
    json!({
        "version": 2,
        "status": "success",
        "eval": {
            "eval_id": id(accepted.sheet_digest()),
            "run_id": id(accepted.paper_digest()),
            "task_id": id(accepted.sheet_digest()),
            "created": began,
            "task": TASK,
            "dataset": { "name": show::paper(outline, accepted.families()), "samples": accepted.k() },
            "model": model(accepted),
            "model_generate_config": {
                "max_tokens": settings.max_tokens,
                "temperature": settings.temperature,
                "top_p": settings.top_p,
                "seed": settings.seed,
                "system_message": settings.system,
                "stop_seqs": settings.stop,
                "extra_body": settings.extra,
            },
            "config": { "epochs": 1 },
            "metadata": {
                "folder": folder,
                "label": accepted.model().label,
                "control": accepted.model().is_control(),
                "settings": settings,
                "verdict": accepted.headline(),
                "freshness": accepted.freshness(),
                "origin": accepted.origin(),
                "outcomes": accepted.outcomes(),
                "claim": accepted.claim(),
                "basis": Basis::of(accepted),
                "samples": outline.samples,
                "examples": outline.examples,
                "reach": marks.reach(),
                "reachByFamily": BTreeMap::from_iter(reaches),
            },
        },
        "plan": {},
        "results": {
            "total_samples": accepted.k(),
            "completed_samples": accepted.k(),
            "scores": [{
                "name": TASK,
                "scorer": TASK,
                "scored_samples": accepted.k(),
                "metrics": metrics(&marks),
            }],
        },
        "stats": {
            "started_at": began,
            "completed_at": ended,
            "model_usage": model_usage(accepted, Metering::of(accepted).is_whole().then_some(accepted.usage())),
        },
    })
}

/// Its texts keep at most `most` bytes.
fn summary(accepted: &Accepted, question: &Marked, texts: Option<&Texts>, most: usize) -> Value {
    let cut = |text: &str| exam_format::text::excerpt(text, most);
    // Inspect's accuracy counts "no answer" as 0, so it recomputes our score.
    let value = match question.outcome {
        Outcome::Correct => "C",
        Outcome::Wrong => "I",
        _ => "N",
    };
    json!({
        "id": question.id,
        "epoch": 1,
        "input": cut(texts.map_or("", |texts| &texts.prompt)),
        "target": cut(texts.map_or("", |texts| &texts.expected)),
        "metadata": {
            "family": question.family,
            "level": question.level,
            "id": question.row_id,
            "group": question.group,
            "unit": question.unit,
            "outcome": question.outcome,
        },
        "scores": { TASK: {
            "value": value,
            "answer": cut(&question.answer),
            "explanation": texts.and_then(|texts| texts.note.as_deref()).map(cut),
        }},
        "model_usage": model_usage(accepted, reported(accepted, question)),
        "total_time": f64::from(question.latency_ms) / 1000.0,
        "completed": true,
    })
}

fn sample(accepted: &Accepted, question: &Marked, texts: Option<&Texts>) -> Value {
    let mut sample = summary(accepted, question, texts, usize::MAX);
    let asked = json!({ "role": "user", "content": sample["input"] });
    if question.outcome == Outcome::Error {
        sample["messages"] = json!([asked]);
        return sample;
    }
    let reply = texts.map_or("", |texts| &texts.reply);
    let reply = json!({ "role": "assistant", "content": reply });
    let stop_reason = match question.outcome {
        Outcome::Truncated => "max_tokens",
        Outcome::Refused => "content_filter",
        _ => "stop",
    };
    sample["output"] = json!({
        "model": accepted.model().id,
        "choices": [{ "message": reply, "stop_reason": stop_reason }],
        "usage": reported(accepted, question).map(usage),
    });
    sample["messages"] = Value::Array(vec![asked, reply]);
    sample
}
