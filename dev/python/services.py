"""RabbitMQ and MinIO on the test cluster's node. They end with the cluster."""

import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

NODE = "10.244.0.1"
QUEUE = f"amqp://exam:rabbit-secret@{NODE}/exam"
STORE = {
    "EXAM_STORE": "s3://exams",
    "AWS_ENDPOINT_URL": f"http://{NODE}:9000",
    "AWS_ACCESS_KEY_ID": "testkey",
    "AWS_SECRET_ACCESS_KEY": "minio-secret",
}
T = TypeVar("T")


def until(what: str, found: Callable[[], T | None]) -> T:
    """The limit is for a machine that is starved, and says nothing of how long a step takes."""
    limit = time.monotonic() + 420
    while not (result := found()):
        assert time.monotonic() < limit, f"gave up waiting until {what}"
        time.sleep(0.5)
    return result


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((NODE, port)) == 0


def start(
    home: Path, command: str, variables: dict[str, str]
) -> subprocess.Popen[bytes]:
    path = f"{os.environ['EXAM_SERVICES']}/bin:{os.environ['PATH']}"
    environment = {"PATH": path, "HOME": str(home), "LANG": "C.UTF-8"} | variables
    with (home / "services.log").open("a") as log:
        return subprocess.Popen(
            command.split(), cwd=home, env=environment, stdout=log, stderr=log
        )


def start_minio(home: Path) -> None:
    (home / "minio/exams").mkdir(parents=True)
    variables = {
        "MINIO_ROOT_USER": STORE["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": STORE["AWS_SECRET_ACCESS_KEY"],
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
    }
    start(home, f"minio server minio --quiet --address {NODE}:9000", variables)
    until("MinIO listens", lambda: listens(9000))


class Rabbit:
    def __init__(self, home: Path) -> None:
        self.home = home
        rights = dict.fromkeys(["configure", "read", "write"], ".*")
        definitions = {
            "users": [{"name": "exam", "password": "rabbit-secret", "tags": []}],
            "vhosts": [{"name": "exam"}],
            "permissions": [{"user": "exam", "vhost": "exam"} | rights],
        }
        (home / "users.json").write_text(json.dumps(definitions))
        (home / "rabbitmq.conf").write_text(f"load_definitions = {home}/users.json\n")
        (home / "plugins").write_text("[].")
        self.start()

    def start(self) -> None:
        paths = {
            "CONFIG_FILE": "rabbitmq.conf",
            "ENABLED_PLUGINS_FILE": "plugins",
            "MNESIA_BASE": "rabbit",
            "LOG_BASE": "rabbit-log",
            "PID_FILE": "rabbit.pid",
        }
        variables = {
            f"RABBITMQ_{name}": str(self.home / it) for name, it in paths.items()
        } | {
            "RABBITMQ_NODENAME": "test@localhost",
            # No busy waiting.
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+sbwt none +sbwtdcpu none +sbwtdio none",
        }
        self.script = start(self.home, "rabbitmq-server", variables)

    def wait(self) -> None:
        until("RabbitMQ listens", lambda: listens(5672))

    def kill(self) -> None:
        os.kill(int((self.home / "rabbit.pid").read_text()), signal.SIGKILL)
        self.script.wait()
