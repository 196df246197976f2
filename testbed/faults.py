"""Runs benchmarks, scans, schedules and guards while seeded faults strike, and checks what must hold regardless."""

import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from subprocess import Popen

from ncclbench.api.names import API_VERSION, ROLE_LABEL, TRIGGER_ANNOTATION
from ncclbench.api.result import EXIT_CODES
from testbed import guarded
from testbed.api import Json
from testbed.benchmarks import User
from testbed.cluster import Cluster
from testbed.faulty_proxy import FaultyProxy, faulty_proxy
from testbed.shell import TestbedError, say, until
from testbed.simulated_nodes import P5_DEVICES, P5_LABELS, SimulatedNodes

FAULTS = (
    "kill", "restart", "409", "429", "500", "lost", "dropped", "expired", "log", "job", "pod", "benchmark", "namespace",
)  # fmt: skip
_BAD_NODE, _BAD_JOINER = "scan-0", "new-5"
# The deadline, and the time for which the faults may keep the operator from its work.
_DEADLINE_SECONDS, _GRACE_SECONDS = 20, 40
_JOBS = {"job": ("jobs", "/apis/batch/v1"), "mpijob": ("mpijobs", "/apis/kubeflow.org/v2beta1")}
_BY_HAND = ("JobDeleted", "WorkerDeleted", "WorkerLost")
_OTHERS_TAINT, _OTHERS_CONDITION = {"key": "example.com/other", "effect": "PreferNoSchedule"}, "OtherProblem"


class Storm:
    def __init__(
        self, cluster: Cluster, nodes: SimulatedNodes, seed: int, keep_neighbours_up: Callable[[], None] = lambda: None
    ) -> None:
        self._keep_neighbours_up = keep_neighbours_up
        self._cluster, self._nodes, self._chance = cluster, nodes, random.Random(seed)
        self._user = User.in_new_namespace(cluster, f"storm-{seed}")
        self._operator_stack = ExitStack()
        self._operator: Popen[bytes] | None = None
        self._outcomes: dict[str, Json] = {}
        self._meddled: set[str] = set()
        """The benchmarks of which something was deleted by hand."""
        self._deleted = Counter[str]()
        """The children that were deleted whole. A scan makes such a follow-up again."""
        self._doomed: list[str] = []
        self._joined_at: dict[str, float] = {}
        self.struck = Counter[str]()
        self.violations: list[str] = []

    def run(self, count: int) -> None:
        for index in range(6):
            self._nodes.add(f"scan-{index}", P5_LABELS | {"pool": "scan"}, speed=485 if index else 200)
            self._nodes.add(f"work-{index}", P5_LABELS | {"pool": "work"})
        self._start_guards()
        self._own = {"placement": {"nodeSelector": {"pool": "work"}}}
        schedules = replace(self._user, kind="NcclSchedule")
        schedules.apply("often", schedule="* * * * *", benchmarkTemplate={"spec": self._own}, historyLimit=100)
        faults = [fault for _ in range(count) for fault in self._chance.sample(FAULTS, len(FAULTS))][:count]
        with faulty_proxy(self._cluster.api) as self._proxy, self._operator_stack:
            for index, fault in enumerate(faults):
                self._keep_operator_up()
                self._user.apply(f"b{index}", **self._own)
                if index % 4 == 0:
                    schedules.annotate("often", TRIGGER_ANNOTATION, index)
                if index % 25 == 0:
                    say(f"{index} of {count} faults have struck")
                    replace(self._user, kind="NcclScan").apply(f"s{index}", nodeSelector={"pool": "scan"})
                if index % 5 == 0:
                    self._join(index)
                time.sleep(self._chance.uniform(0, 0.3))
                self._strike(fault, self._proxy)
                self.struck[fault] += 1
                time.sleep(self._chance.uniform(0, 1.5))
                self._unfinished()
            schedules.change("often", suspend=True)
            with suppress(TestbedError):
                until(lambda: not self._unfinished() and not self._leftovers(), "calm", 120 + 2 * count, 1)
            self._check()
        with suppress(TestbedError):  # what does not go is among the violations
            self._user.clear()
        self._cluster.install_chart()

    def _start_guards(self) -> None:
        """Two, of the same nodes."""
        self._cluster.install_chart({"nodeActions": {"allow": "Taint"}})
        for index in range(4):
            self._nodes.add(f"guarded-{index}", P5_LABELS | {"pool": "guarded"})
        gate = {"key": guarded.GATE_KEY, "deadline": f"{_DEADLINE_SECONDS}s"}
        for name in ("first", "second"):
            replace(self._user, kind="NcclGuard").apply(name, nodeSelector={"pool": "guarded"}, startupTaint=gate)

    def _join(self, index: int) -> None:
        """One in two never gets its devices. Another controller has put a taint and a condition on each."""
        name, devices = f"new-{index}", P5_DEVICES if index % 2 else {}
        speed = 200 if name == _BAD_JOINER else 485
        self._nodes.add(name, P5_LABELS | {"pool": "guarded"}, devices, speed, taints=[guarded.GATE, _OTHERS_TAINT])
        self._joined_at[name] = time.monotonic()
        conditions = [{"type": kind, "status": "True"} for kind in ("Ready", _OTHERS_CONDITION)]
        self._cluster.api.request("PATCH", f"/api/v1/nodes/{name}/status", {"status": {"conditions": conditions}})

    def _joined(self) -> list[Json]:
        return [
            node for node in self._cluster.api.items("/api/v1/nodes") if node["metadata"]["name"].startswith("new-")
        ]

    def _check_deadlines(self) -> None:
        for name, joined_at in list(self._joined_at.items()):
            if time.monotonic() - joined_at > _DEADLINE_SECONDS + _GRACE_SECONDS:
                del self._joined_at[name]
                if guarded.GATE_KEY in guarded.taints(guarded.node(self._cluster, name)):
                    self.violations.append(f"{name} was at the gate past its deadline")

    def _check_guards(self) -> list[str]:
        found = []
        for node in self._joined():
            name, conditions = node["metadata"]["name"], {each["type"] for each in node["status"]["conditions"]}
            if _OTHERS_TAINT["key"] not in guarded.taints(node) or not {"Ready", _OTHERS_CONDITION} <= conditions:
                found.append(f"{name} has lost another controller's taint or condition")
            is_healthy = name != _BAD_JOINER and P5_DEVICES.keys() <= node["status"]["capacity"].keys()
            if is_healthy and guarded.MARK in node["metadata"]["labels"]:
                found.append(f"{name} was accused")
        return found

    def _keep_operator_up(self) -> None:
        """As a kubelet would. Waits until it leads, so that the next fault finds it at work."""
        self._keep_neighbours_up()
        if not self._operator or self._operator.poll() is not None:
            log = self._cluster.state / "operator.log"
            log.touch()
            starts = log.read_text().count("Leading.")
            self._operator = self._operator_stack.enter_context(self._cluster.local_operator(url=self._proxy.url))
            until(lambda: log.read_text().count("Leading.") > starts, "the operator")

    def _strike(self, fault: str, proxy: FaultyProxy) -> None:
        api = self._cluster.api
        match fault:
            case "kill":
                self._operator_stack.close()
            case "restart":
                self._cluster.restart_api_server()
            case "409" | "429" | "500" | "lost":
                proxy.faults.extend([fault] * self._chance.randint(1, 4))
            case "dropped" | "expired":
                proxy.end_watches(fault == "expired")
            case "log":
                self._nodes.unreadable_logs += 3
            case "namespace":
                doomed = User.in_new_namespace(self._cluster, f"{self._user.namespace}-{len(self._doomed)}")
                self._doomed.append(doomed.namespace)
                doomed.apply(doomed.namespace, **self._own)
                time.sleep(self._chance.uniform(0, 0.3))
                api.request("DELETE", f"/api/v1/namespaces/{doomed.namespace}")
            case _:
                self._delete_by_hand(fault)

    def _delete_by_hand(self, what: str) -> None:
        """Takes a run that is under way, and makes one if there is none."""
        user, name = self._user, f"{self._user.namespace}-victim-{self.struck.total()}"
        owned = [
            each["metadata"] for each in self._cluster.api.items(user.path()) if "ownerReferences" in each["metadata"]
        ]
        if what == "benchmark" and owned:
            self._deleted[name := max(owned, key=lambda each: each["creationTimestamp"])["name"]] += 1
            self._cluster.api.request("DELETE", user.path(name))
            return
        self._nodes.plays[name] = self._nodes.endless
        self._meddled.add(name)
        user.apply(name, platform="cpu", placement=self._own["placement"])
        until(lambda: self._unfinished() and user.status(name).get("phase") == "Running", name, 180, 0.3)
        jobs = _JOBS[user.status(name)["resolved"]["backend"]]
        plural, root = ("pods", "/api/v1") if what == "pod" else jobs
        path = f"{root}/namespaces/{user.namespace}/{plural}"
        victim = self._chance.choice(self._cluster.api.items(path, labelSelector=f"ncclbench.dev/benchmark={name}"))
        self._cluster.api.request("DELETE", f"{path}/{victim['metadata']['name']}", propagationPolicy="Background")

    def _all(self, plural: str) -> list[Json]:
        return self._cluster.api.items(f"/apis/{API_VERSION}/namespaces/{self._user.namespace}/{plural}")

    def _unfinished(self) -> list[str]:
        """Also remembers each outcome as it was first seen, and notes any that has changed since."""
        self._keep_operator_up()
        self._check_deadlines()
        waiting = ["the schedule"] * ("active" in self._all("ncclschedules")[0]["status"])
        for each in self._all("ncclbenchmarks") + self._all("ncclscans"):
            status, name = each["status"], each["metadata"]["name"]
            if status.get("phase") not in EXIT_CODES:
                waiting.append(f"{name} ({status.get('reason')})")
            elif self._outcomes.setdefault(each["metadata"]["uid"], status) != status:
                self.violations.append(f"the result of {name} changed")
        return waiting

    def _leftovers(self) -> list[str]:
        api = self._cluster.api
        pods = [pod["metadata"]["name"] for pod in api.items("/api/v1/pods", labelSelector=ROLE_LABEL)]
        pods += [
            f"the gate of {node['metadata']['name']}"
            for node in self._joined()
            if guarded.GATE_KEY in guarded.taints(node)
        ]
        return pods + [name for name in self._doomed if api.get(f"/api/v1/namespaces/{name}")]

    def _repeats(self) -> list[str]:
        """A job that gets its last node at the moment of its suspension starts anew, and has measured nothing.

        A Job's controller that loses the API server's reply makes a second launcher, which nothing of ours can prevent.
        """
        events = self._events()
        starts = Counter(job.name for job in self._nodes.jobs)
        starts.subtract({name: count for name, count in self._deleted.items() if re.search(r"-c\d+-\d$", name)})
        found = []
        for name, runs in starts.items():
            was_suspended = any(reason.endswith("Suspended") for reason in events[name])
            if runs > (2 if was_suspended or name in self._nodes.launched_twice else 1):
                found.append(f"{name} ran {runs} times, with the Events {', '.join(events[name])}")
        return found

    def _events(self) -> dict[str, list[str]]:
        """The reasons, by job."""
        reasons = defaultdict[str, list[str]](list)
        for event in self._cluster.api.items("/api/v1/events"):
            reasons[event["involvedObject"]["name"]].append(event["reason"])
        return reasons

    def _check(self) -> None:
        found = self.violations
        found += [f"{name} has no outcome" for name in self._unfinished()]
        found += [f"{name} is left" for name in self._leftovers()]
        found += self._repeats() + self._check_guards()
        slow = {_BAD_NODE, _BAD_JOINER}
        for each in self._all("ncclbenchmarks"):
            name, status = each["metadata"]["name"], each["status"]
            if status.get("reason") == "TwoLaunchers" and name in self._nodes.launched_twice:
                continue
            ran = next((job.nodes for job in reversed(self._nodes.jobs) if job.name == name), [])
            expected = (
                _BY_HAND if name in self._meddled else ["LowBandwidth" if slow.intersection(ran) else "Completed"]
            )
            has_figures = status.get("pairs") or any(run.get("rows") for run in status.get("runs", ()))
            is_whole = name in self._meddled or ("logRef" in status and has_figures)
            if status.get("reason") not in expected or not is_whole:
                found.append(f"{name} ended with {status.get('message')}")
        for each in self._all("ncclscans"):
            # A guard gives up its ownership of the scan behind a mark.
            is_guards = each["metadata"]["name"].startswith(("first-", "second-"))
            bad = [] if is_guards or "ownerReferences" in each["metadata"] else [_BAD_NODE]
            named = [node["name"] for node in each["status"].get("badNodes", ()) if node["reason"] != "MissingDevices"]
            if [name for name in named if name != _BAD_JOINER] != bad:
                found.append(f"{each['metadata']['name']} ended with {each['status'].get('message')}")
        recorded = Counter(entry["name"] for entry in self._all("ncclschedules")[0]["status"].get("history", ()))
        started = {job.name for job in self._nodes.jobs if job.name.startswith("often-")}
        found += [f"{name} is {recorded[name]} times in the history" for name in started if recorded[name] != 1]
        self.resources = len(self._outcomes)
