"""Loads a directory of .eval logs with Inspect's own reader, and holds them to its results.jsonl."""

import json
import sys
from pathlib import Path
from typing import Any

from inspect_ai.log import (
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
)
from inspect_ai.scorer import value_to_float


def check(name: str, all_rows: list[dict[str, Any]]) -> None:
    log = read_eval_log(name)
    assert log.status == "success"
    assert log.eval.metadata and log.results and log.samples
    rows = [row for row in all_rows if row["label"] == log.eval.metadata["label"]]
    assert log.eval.model == f"{rows[0]['provider']}/{rows[0]['model']}"

    for sample, row in zip(log.samples, rows, strict=True):
        assert (sample.id, sample.input) == (row["question"], row["prompt"])
        assert sample.target == row["expected"]
        assert sample.output.completion == sample.messages[-1].text == row["reply"]
        assert sample.metadata["outcome"] == row["outcome"]
        assert sample.scores and sample.scores["exam"].answer == row["answer"]
        assert value_to_float()(sample.scores["exam"].value) == row["correct"]

    accuracy = log.results.scores[0].metrics["accuracy"].value
    assert accuracy == sum(row["correct"] for row in rows) / len(rows)
    usage = log.stats.model_usage[log.eval.model]
    assert usage.output_tokens == sum(row["outputTokens"] for row in rows)

    assert read_eval_log(name, header_only=True).results == log.results
    assert len(read_eval_log_sample_summaries(name)) == len(rows)
    assert read_eval_log_sample(name, 1).input == rows[0]["prompt"]


def main() -> None:
    directory = Path(sys.argv[1])
    with (directory / "results.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    logs = list_eval_logs(str(directory))
    for log in logs:
        check(log.name, rows)
    print(f"Inspect read {len(logs)} logs")


if __name__ == "__main__":
    main()
