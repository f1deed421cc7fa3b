"""Sittings through the chart, disturbed in each way in turn: check_chart.py EXAM DIRECTORY

scripts/test-chart runs it on the cluster's node. The chart keeps its default resources.
"""

import json
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from threading import Condition

from kube import (
    Object,
    busiest_worker,
    container,
    ending,
    kubectl,
    log,
    make_volume,
    metric,
    name,
    objects,
    pods,
    run,
    running,
    start_job,
    wait_for_roles,
)
from services import NODE, QUEUE, STORE, Rabbit, start_minio, until
from stand_in import Reply, serve

QUESTIONS, AT_ONCE = 40, 4
PROCTOR_HOST = "exam-proctor.default.svc.cluster.local"
IN_PROCTOR = "exec statefulset/exam-proctor -- /usr/local/bin/exam proctor"


class Model:
    """Counts the calls that a provider would bill, and holds each until it is let through."""

    def __init__(self) -> None:
        self.changed = Condition()
        self.begin()
        self.url = serve(NODE, self.answer)

    def begin(self) -> None:
        self.paid: Counter[str] = Counter()
        self.let_through, self.padding = 0, ""
        # The calls of a killed worker, which alone may be paid for again.
        self.dropped = 0

    def answer(self, _model: str, prompt: str) -> Reply:
        with self.changed:
            self.paid[prompt] += 1
            number = self.paid.total()
            self.changed.wait_for(lambda: number <= self.let_through)
        return Reply(f"{self.padding}\nANSWER: 0")

    def release(self, calls: int) -> None:
        with self.changed:
            self.let_through = calls
            self.changed.notify_all()

    def wait_for_calls(self) -> None:
        until(
            "calls are in flight",
            lambda: self.paid.total() >= self.let_through + AT_ONCE,
        )

    def advance(self) -> None:
        """Answers the calls in flight, and waits for the next."""
        self.release(self.paid.total())
        self.wait_for_calls()

    def paid_twice(self) -> int:
        return self.paid.total() - len(self.paid)


class Fleet:
    def __init__(self, exam: str, home: Path) -> None:
        self.exam, self.home, self.model = exam, home, Model()
        self.rabbit = Rabbit(home)
        start_minio(home)
        self.job = ""

    def secret(self, name: str, entries: dict[str, str]) -> None:
        literals = [f"--from-literal={key}={value}" for key, value in entries.items()]
        run("kubectl", "create", "secret", "generic", name, *literals)

    def upgrade(self, values: Object, release: str = "exam") -> None:
        (self.home / "values.json").write_text(json.dumps(values))
        options = (
            f"--install --reset-then-reuse-values --values {self.home}/values.json"
        )
        run("helm", "upgrade", release, "helm", *options.split())

    def plan(self, questions: int = QUESTIONS) -> str:
        return f"""name = "nightly/{{time}}"
            binder = "local"
            questions = {questions}
            endpoints.lab.api = "openai-chat"
            models = [{{ model = "lab/m", concurrency = {AT_ONCE} }}, {{ model = "control/solver" }}]"""

    def providers(self) -> Object:
        lab = f'api = "openai-chat"\nurl = "{self.model.url}"\nkey_env = "LAB_KEY"'
        return {
            "existingSecrets": ["exam-providers"],
            "endpoints": f"[endpoints.lab]\n{lab}",
        }

    def assert_sealed_whole(self) -> None:
        self.model.release(sys.maxsize)
        assert "in 2 of 2 folders" in ending(self.job)
        assert len(self.model.paid) == QUESTIONS

    def install(self) -> None:
        trust = run(self.exam, "key", variables={"EXAM_HOME": str(self.home)})
        self.secret("exam-key", {"misnamed": "for the first scene"})
        self.secret("exam-queue", {"url": QUEUE})
        self.secret("exam-store", STORE)
        self.secret("exam-providers", {"LAB_KEY": "lab-secret"})
        self.rabbit.wait()
        self.upgrade(
            {
                "plan": self.plan(),
                "trust": {"operator": trust},
                "coordinator": {"schedule": "* * * * *"},
                "worker": self.providers(),
            }
        )
        wait_for_roles()

    def start_on_schedule_with_no_key(self) -> None:
        coordinator = until("the CronJob starts a job", lambda: pods("coordinator"))[0]
        self.job = coordinator["metadata"]["labels"]["job-name"]
        self.upgrade({"coordinator": {"suspend": True}})
        for pod in [coordinator, *pods("grader")]:
            assert "exam-providers" not in json.dumps(pod), (
                "only workers get providers' keys"
            )
        until(
            "it fails",
            lambda: "Failed" in [it["status"]["phase"] for it in pods("coordinator")],
        )
        assert "a new key starts a new log" in log(coordinator)

    def mend_the_key_and_sit(self) -> None:
        kubectl("delete secret exam-key")
        self.secret("exam-key", {"local.key": (self.home / "local.key").read_text()})
        self.assert_sealed_whole()
        assert ending(start_job("verify", "verify")).count(" scored ") == 2

    def delete_a_worker(self) -> None:
        self.model.begin()
        self.job = start_job("coordinator", "by-hand")
        self.model.wait_for_calls()
        worker, _ = busiest_worker()
        kubectl(f"delete pod {name(worker)} --wait=false")
        until("it is stopping", lambda: "stopping" in log(worker))
        self.model.advance()

    def upgrade_in_mid_sitting(self) -> None:
        image = container(running("grader")[0])["image"]
        run(*f"ctr -n k8s.io images tag {image} docker.io/library/exam:next".split())
        self.upgrade({"image": {"tag": "next"}, "plan": self.plan(QUESTIONS + 1)})
        wait_for_roles()
        assert all(container(pod)["ready"] for pod in pods("worker"))
        self.model.advance()

    def delete_the_coordinator(self) -> None:
        """Its next pod must still have the plan from before the upgrade."""
        kubectl(f"delete pod {name(running('coordinator')[0])}")
        until("another starts", lambda: running("coordinator"))
        self.model.advance()

    def run_a_worker_out_of_memory(self) -> None:
        worker, self.model.dropped = busiest_worker()
        identity = container(worker)["containerID"].split("/")[-1]
        [limit] = [
            path
            for file in ["memory.limit_in_bytes", "memory.max"]
            for path in Path("/sys/fs/cgroup").glob(f"**/{identity}/{file}")
        ]
        # Under cgroup v1 a limit can fall only as far as what is in use. A long reply does the rest.
        with suppress(OSError):
            for megabytes in range(128, 0, -1):
                limit.write_text(f"{megabytes}M")
        self.model.padding = "Let me think. " * 100_000
        self.model.release(self.model.paid.total())

        def killed() -> bool:
            status = container(
                json.loads(kubectl(f"get pod {name(worker)} --output json"))
            )
            return bool(
                status["lastState"].get("terminated", {}).get("reason") == "OOMKilled"
            )

        until("it is killed for memory", killed)
        self.model.padding = ""
        wait_for_roles()
        self.model.wait_for_calls()

    def start_a_pod_with_no_broker(self) -> None:
        self.rabbit.kill()
        before = {name(pod) for pod in pods("grader")}
        kubectl(f"delete pod {min(before)} --wait=false")
        [new] = until(
            "a grader starts",
            lambda: [it for it in running("grader") if name(it) not in before],
        )
        until("it misses the broker", lambda: "WARN" in log(new))
        assert not container(new)["ready"]
        self.rabbit.start()
        wait_for_roles()
        assert [container(pod)["restartCount"] for pod in pods("grader")] == [0, 0]
        self.assert_sealed_whole()

    def resume_under_another_plan(self) -> None:
        kubectl(f"delete job {self.job} --cascade=foreground")
        said = ending(start_job("coordinator", self.job), "Failed")
        [event] = map(json.loads, said.splitlines())
        assert event["level"] == "ERROR" and "cannot change" in event["message"]
        assert len(objects("pods", f"job-name={self.job}")) == 1, "it is not retried"

    def install_a_proctor(self) -> None:
        subject = f"-subj /CN=proctor -addext subjectAltName=DNS:{PROCTOR_HOST}"
        files = f"-keyout {self.home}/tls.key -out {self.home}/tls.crt"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        run(*f"{request} {subject} {files} -addext basicConstraints=CA:FALSE".split())
        pair = {file: (self.home / file).read_text() for file in ["tls.crt", "tls.key"]}
        self.secret("exam-proctor-tls", pair)
        self.secret("authority", {"roots.pem": pair["tls.crt"]})
        make_volume(self.home / "volume")
        # The node has no kube-proxy, so only a headless Service leads anywhere.
        own = {"enabled": True, "service": {"spec": {"clusterIP": "None"}}}
        self.upgrade({"proctor": own | self.providers()}, "exam-proctor")
        kubectl("rollout status statefulset/exam-proctor --timeout 7m")

        self.secret(
            "exam-proctor-token", {"token": kubectl(f"{IN_PROCTOR} token").strip()}
        )
        self.upgrade(
            {
                "useProctor": {"url": f"https://{PROCTOR_HOST}:8700"},
                "trust": {"proctor": kubectl(f"{IN_PROCTOR} key --name keeper")},
                "plan": self.plan(),
                "worker": {"existingSecrets": [], "endpoints": ""},
                "store": {"env": {"SSL_CERT_FILE": "/authority/roots.pem"}},
                "extraVolumes": [
                    {"name": "authority", "secret": {"secretName": "authority"}}
                ],
                "extraVolumeMounts": [{"name": "authority", "mountPath": "/authority"}],
            }
        )
        wait_for_roles()

    def sit_through_the_proctor_and_delete_it(self) -> None:
        self.model.begin()
        self.job = start_job("coordinator", "proctored")
        self.model.wait_for_calls()
        [proctor] = pods("proctor")
        assert metric(proctor, "exam_proctor_calls_in_flight") >= AT_ONCE
        kubectl(f"delete pod {name(proctor)} --wait=false")
        until("it is stopping", lambda: "stopping" in log(proctor))
        self.assert_sealed_whole()
        assert 'the proctor "keeper"' in ending(self.job)
        assert ending(start_job("verify", "verify-all")).count(" scored ") == 6

    def verify_a_tampered_store(self) -> None:
        reply = next(
            (self.home / "minio/exams").glob("nightly/*-by-hand/m.exam/raw/q01.json")
        )
        address = (
            f"{STORE['AWS_ENDPOINT_URL']}/{reply.relative_to(self.home / 'minio')}"
        )
        user = f"{STORE['AWS_ACCESS_KEY_ID']}:{STORE['AWS_SECRET_ACCESS_KEY']}"
        put = "curl --fail --silent --request PUT --data {} --aws-sigv4 aws:amz:us-east-1:s3"
        run(
            *put.split(),
            "-H",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
            "--user",
            user,
            address,
        )
        said = ending(start_job("verify", "tampered"), "Failed")
        assert "raw/q01.json is not the file" in said and said.count(" scored ") == 5


def main(fleet: Fleet) -> None:
    for scene in [
        fleet.install,
        fleet.start_on_schedule_with_no_key,
        fleet.mend_the_key_and_sit,
        fleet.delete_a_worker,
        fleet.upgrade_in_mid_sitting,
        fleet.delete_the_coordinator,
        fleet.run_a_worker_out_of_memory,
        fleet.start_a_pod_with_no_broker,
        fleet.resume_under_another_plan,
        fleet.install_a_proctor,
        fleet.sit_through_the_proctor_and_delete_it,
        fleet.verify_a_tampered_store,
    ]:
        began = time.monotonic()
        scene()
        paid, twice = fleet.model.paid.total(), fleet.model.paid_twice()
        seconds = time.monotonic() - began
        print(
            f"{scene.__name__}: {paid} calls paid so far, {twice} twice ({seconds:.0f} s)",
            flush=True,
        )
        assert twice <= fleet.model.dropped


if __name__ == "__main__":
    try:
        main(Fleet(sys.argv[1], Path(sys.argv[2])))
    except BaseException:
        logs = "logs --selector app.kubernetes.io/name=exam --prefix --ignore-errors --tail 15"
        print(
            kubectl("get pods"),
            kubectl(logs),
            kubectl("events --types Warning"),
            sep="\n",
        )
        raise
