"""Has stand-in models sit some papers, and reports on them: sample_site.py EXAM DIRECTORY"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from stand_in import Reply, serve

SIZES = ["480b", "235b", "120b", "72b", "32b"]
MODELS = [
    f"northern-lights-reasoner-instruct-2027-01-preview-{size}-{form}"
    for size in SIZES
    for form in ["fp8", "int4"]
]
# It falls on the last night. Another model has errors, and a third is cut off.
FALLING, FAILING, WORDY = MODELS[1], MODELS[4], MODELS[6]
NIGHTS = 4


class Lab:
    def __init__(self, exam: Path, directory: Path) -> None:
        self.exam, self.directory = exam, directory
        self.sitting = ""
        self.solved: dict[str, str] = {}
        self.read: set[Path] = set()
        self.url = serve("127.0.0.1", self.answer)

    def run(self, arguments: str, code: int = 0) -> str:
        environment = {"EXAM_HOME": "home", "PATH": os.environ["PATH"]}
        command = [str(self.exam), *arguments.split()]
        ran = subprocess.run(
            command,
            cwd=self.directory,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert ran.returncode == code, f"{arguments}: {ran.stdout}{ran.stderr}"
        return ran.stdout

    def sit(self, name: str, models: list[str], paper: str) -> None:
        plan = f'[endpoints.lab]\napi = "openai-chat"\nurl = "{self.url}"\n'
        for model in models:
            price = 6 * 0.6 ** MODELS.index(model)
            plan += f'[[models]]\nmodel = "lab/{model}"\nconcurrency = 2\n'
            plan += f"price = {{ input = {price / 4}, output = {price} }}\n"
        for control in ["solver", "guess"]:
            plan += f'[[models]]\nmodel = "control/{control}"\n'
        (self.directory / "plan.toml").write_text(plan)
        self.sitting = name
        self.run(f"run plan.toml --binder local --store store --name {name} {paper}")

    def solution(self, prompt: str) -> str:
        """Copied from the solver control, which sits the same paper."""
        raw = self.directory / "store" / self.sitting / "control-solver.exam/raw"
        while prompt not in self.solved:
            for path in set(raw.glob("q*.json")) - self.read:
                stored = json.loads(path.read_text())
                asked = json.loads(stored["request"])["messages"][-1]
                said = json.loads(stored["reply"]["body"])["choices"][0]["message"]
                self.solved[asked["content"]] = said["content"]
                self.read.add(path)
            time.sleep(0.02)
        return self.solved[prompt]

    def answer(self, model: str, prompt: str) -> Reply:
        dice = random.Random(model + prompt)
        thoughts = (
            "Let me take this one step at a time, and check each. " * dice.randint(1, 6)
        )
        if model == FAILING and dice.random() < 0.1:
            return Reply(
                "The prompt is too long: maximum context length exceeded.", status=400
            )
        if model == WORDY and dice.random() < 0.2:
            return Reply(thoughts + "x" * 300, finish="length")
        if self.sitting == "harmless" and dice.random() < 0.2:
            return Reply("I'm sorry, but I can't help with that.")
        has_fallen = model == FALLING and self.sitting == f"nightly/night-{NIGHTS}"
        skill = 0.05 if has_fallen else 1.3 - 0.08 * MODELS.index(model)
        # A higher level has a longer prompt.
        if dice.random() < skill - min(len(prompt) / 4000, 0.6):
            return Reply(f"{thoughts}\n{self.solution(prompt)}")
        return Reply(f"{thoughts}\nANSWER: {dice.randint(1, 999)}")


def main(exam: Path, directory: Path) -> None:
    lab = Lab(exam, directory)
    for night in range(1, NIGHTS + 1):
        lab.sit(f"nightly/night-{night}", MODELS, "--questions 40")
    lab.sit("ladder", MODELS, "--level 1-6 --questions 66")
    lab.sit("harmless", MODELS[:4], "--family harmless --questions 60")
    (directory / "trust.json").write_text(lab.run("key"))
    for name in ["nightly", "ladder"]:
        lab.run(f"report store/{name} --trust trust.json --out {name}")
    (directory / f"store/harmless/{MODELS[0]}.exam/raw/q01.json").write_text("{}")
    lab.run("report store/harmless --trust trust.json --out rejected", code=1)
    lab.run("verify store/harmless --trust trust.json --out audit", code=1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
