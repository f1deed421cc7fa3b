"""What the chart's test asks of kubectl."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from services import until

Object = dict[str, Any]


def run(*command: str, variables: dict[str, str] | None = None) -> str:
    environment = os.environ | (variables or {})
    return subprocess.check_output(command, text=True, env=environment)


def kubectl(arguments: str) -> str:
    return run("kubectl", *arguments.split())


def objects(kind: str, labels: str) -> list[Object]:
    found = json.loads(kubectl(f"get {kind} --selector {labels} --output json"))[
        "items"
    ]
    return [it for it in found if "deletionTimestamp" not in it["metadata"]]


def pods(component: str) -> list[Object]:
    return objects("pods", f"app.kubernetes.io/component={component}")


def name(thing: Object) -> str:
    return str(thing["metadata"]["name"])


def container(pod: Object) -> Object:
    return dict(pod["status"].get("containerStatuses", [{}])[0])


def running(component: str) -> list[Object]:
    return [
        pod for pod in pods(component) if "running" in container(pod).get("state", {})
    ]


def log(pod: Object) -> str:
    return kubectl(f"logs {name(pod)}")


def metric(pod: Object, series: str) -> float:
    with urlopen(f"http://{pod['status']['podIP']}:9090/metrics") as page:
        lines = page.read().decode().splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(series))


def busiest_worker() -> tuple[Object, int]:
    calls = [
        (pod, int(metric(pod, "exam_calls_in_flight"))) for pod in running("worker")
    ]
    return max(calls, key=lambda pair: pair[1])


def wait_for_roles() -> None:
    for role in ["worker", "grader"]:
        kubectl(f"rollout status deployment/exam-{role} --timeout 7m")


def start_job(cronjob: str, job: str) -> str:
    kubectl(f"create job --from cronjob/exam-{cronjob} {job}")
    return job


def ending(job: str, expected: str = "Complete") -> str:
    """Gives the log of its pods."""

    def conditions() -> set[str]:
        status = json.loads(kubectl(f"get job {job} --output json"))["status"]
        return {it["type"] for it in status.get("conditions", [])} & {
            "Complete",
            "Failed",
        }

    assert until(f"{job} ends", conditions) == {expected}, job
    return kubectl(f"logs --selector job-name={job} --tail -1")


def make_volume(directory: Path) -> None:
    directory.mkdir()
    node = {"key": "kubernetes.io/hostname", "operator": "Exists"}
    spec = {
        "capacity": {"storage": "1Ti"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": str(directory)},
        "nodeAffinity": {
            "required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}
        },
    }
    volume = {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": "disk"},
    }
    file = directory.with_suffix(".json")
    file.write_text(json.dumps(volume | {"spec": spec}))
    kubectl(f"create --filename {file}")
