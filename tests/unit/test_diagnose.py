"""`diagnose` on made-up logs, in the words of each launcher, and on simulated jobs."""

import json
import os
import pickle
import random
import zipfile

import pytest

from testbed.simulated_jobs import Job
from tests.logs import info, warn

RETRY = "NET/IB: Got completion from peer {}<4711> with status=12 opcode=0 len=0 vendor err 129"
NOISE = "step 7 loss 2.31\n" * 600


def traceback(prefix, exception):
    lines = ["Traceback (most recent call last):", '  File "/app/train.py", line 12, in step', "    f()", exception]
    return "".join(f"{prefix}{line}\n" for line in lines)


def timeout(rank, operation="ALLREDUCE", number=90, place=None, group=None):
    place = rank if place is None else place
    work = f"WorkNCCL(SeqNum={number}, OpType={operation}, NumelIn=8, NumelOut=8, Timeout(ms)=600000)"
    line = f"[rank{rank}]:[E101] [Rank {place}] Watchdog caught collective operation timeout: {work}\n"
    if group:
        line += (
            f"[rank{rank}]:[PG ID 1 PG GUID {group} Rank {place}]  failure detected by watchdog at work sequence id\n"
        )
    return line


def joined(ranks, per_host=2):
    lines = (
        f"h{rank // per_host}:{rank}:1 [0] NCCL INFO comm 0x1 rank {rank} nranks {ranks} cudaDev 0\n"
        for rank in range(ranks)
    )
    return "".join(lines)


def ras(behind):
    return f"""Job summary
===========

  Nodes  Processes         GPUs  Processes     GPUs
(total)   per node  per process    (total)  (total)
      2          4            1          8        8

Communicators... (0.00s)
=============

Group     Comms     Nodes     Ranks     Ranks     Ranks    Status  Errors
    #  in group  per comm  per node  per comm  in group
    0         1         2         4         8         8   RUNNING  MISMATCH

Warnings
========

#0-0 (27a079b828ff1a75) MISMATCH
  Communicator ranks have different AllReduce operation counts
  7 ranks have launched up to operation {behind + 1}
  Rank 5 has launched up to operation {behind} -- GPU 1 managed by process 77 on node 10.0.0.2

"""


def ras_as_json(dead):
    ranks = [{"rank": 0, "host": "a", "pid": 1, "status": {"async_error": 0}, "collective_counts": {"AllReduce": 3}}]
    missing = [{"rank": dead, "host": "b", "pid": 2, "status": {"considered_dead": True}}]
    communicator = {"hash": "0x1", "size": 2, "ranks": ranks, "missing_ranks": missing}
    return json.dumps({"nccl_version": "2.28.7", "communicators": [communicator]})


@pytest.fixture
def diagnose(cli, file):
    def run(*logs, command="diagnose"):
        found = cli(command, *(file(log, f"{index}.log") for index, log in enumerate(logs)), "-o", "json").json
        return found["reason"], found.get("layer"), [(each.get("rank"), each.get("host")) for each in found["culprits"]]

    return run


RAY = "(RayTrainWorker pid={}, ip=10.0.0.2) "
CASES = {
    "an exception that only follows from another process": (
        [NOISE + traceback("", "ray.exceptions.ActorDiedError: The actor died")],
        ("UnknownFailure", "unknown", []),
    ),
    "the same, caught long before the end": (
        [traceback("", "BrokenPipeError: [Errno 32] Broken pipe") + NOISE],
        ("NoFailureFound", None, []),
    ),
    "a cut checkpoint": ([traceback("[rank2]: ", "EOFError: Ran out of input")], ("JobException", "job", [(2, None)])),
    "garbage after a timeout": (
        [timeout(1) + timeout(2) + traceback("[rank1]: ", "_pickle.UnpicklingError: invalid load key")],
        ("CollectiveHung", "unknown", []),
    ),
    "one timeout, on which the launcher ends the other rank": (
        [joined(2) + timeout(1) + "Sending process 0 closing signal SIGTERM\n"],
        ("CollectiveHung", "unknown", []),
    ),
    "a shell's word of a kill": (
        [NOISE + "run.sh: line 12: 441 Killed     python a.py\n"],
        ("ProcessKilled", "job", []),
    ),
    "Lightning's word of a kill": (
        [NOISE + "[rank: 2] Child process with PID 44 terminated with code -9. Forcefully terminating\n"],
        ("ProcessKilled", "job", [(2, None)]),
    ),
    "a dead worker of vLLM": (["Worker proc VllmWorker-2 died unexpectedly\n"], ("UnknownFailure", "unknown", [])),
    "a crash, and then a link error on its peer": (
        [joined(4) + warn(RETRY.format("10.0.0.2"), "h0"), traceback("[rank3]: ", "KeyError: 'labels'")],
        ("JobException", "job", [(3, "h1")]),
    ),
    "another collective": (
        [joined(4) + timeout(0) + timeout(1) + timeout(2, "BROADCAST") + timeout(3)],
        ("CollectiveMismatch", "job", [(2, "h1")]),
    ),
    "two ranks that disagree": ([timeout(0) + timeout(1, "BROADCAST")], ("CollectiveMismatch", "job", [])),
    "other collectives in other groups": (
        [timeout(0, group=1) + timeout(1, group=1) + timeout(2, "ALLGATHER", place=0, group=2)],
        ("CollectiveHung", "unknown", []),
    ),
    "one rank is silent": ([joined(4) + timeout(0) + timeout(2) + timeout(3)], ("RankAbsent", "job", [(1, "h0")])),
    "only some logs were given": (
        [joined(4)[:-1].rpartition("\n")[0] + "\n" + timeout(0) + timeout(1)],
        ("CollectiveHung", "unknown", []),
    ),
    "all have entered": ([joined(2) + timeout(0) + timeout(1)], ("CollectiveHung", "unknown", [])),
    "no memory": (
        [traceback("[rank5]: ", "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB") + timeout(0)],
        ("GpuOutOfMemory", "job", [(5, None)]),
    ),
    "an Xid": (
        ["Jan  4 10:00:01 gpu-7 kernel: NVRM: Xid (PCI:0000:3b:00): 74, pid=1, NVLink: fatal error\n" + NOISE],
        ("GpuHardwareFault", "gpu", [(None, "gpu-7")]),
    ),
    "sockets": (
        [info("NET/Plugin: No plugin found", "Using network Socket", host=host) + NOISE for host in "ab"],
        ("TcpFallback", "setup", []),
    ),
    "no GPUDirect": (
        [info("Using network IB", "Channel 00/0 : 1[0] -> 0[0] [receive] via NET/IB/0", host=host) for host in "ab"],
        ("GpuDirectDisabled", "setup", []),
    ),
    "one link": ([warn(RETRY.format("b"), "a")], ("IbRetryExceeded", "network", [])),
    "all links of a host": (
        [warn(RETRY.format("b"), "a") + warn(RETRY.format("b"), "c")],
        ("IbRetryExceeded", "network", [(None, "b")]),
    ),
    "a bystander": (
        [warn("socketProgress: Connection closed by remote peer c<5>", "a")],
        ("WorkerLost", "unknown", []),
    ),
    "Slurm's kill, and those that follow it": (
        ["srun: error: n2: task 9: Out Of Memory\nsrun: Terminating StepId=4.0\nsrun: error: n1: tasks 0-7: Killed\n"],
        ("ProcessKilled", "job", [(9, "n2")]),
    ),
    "a time limit": (
        [NOISE + "slurmstepd: error: *** JOB 4 ON n1 CANCELLED AT 2026-01-01T00:00:00 DUE TO TIME LIMIT ***\n"],
        ("JobStopped", "setup", []),
    ),
    "Ray": (
        [RAY.format(7) + "[rank6]: hello torch.x Error: \n" + traceback(RAY.format(7), "ValueError: nan") + timeout(0)],
        ("JobException", "job", [(6, "10.0.0.2")]),
    ),
    "vLLM": (
        [
            traceback("(Worker_TP3 pid=9) ERROR 05-01 12:00:00 [multiproc_executor.py:5] ", "AssertionError")
            + traceback("(EngineCore_0 pid=2) ", "vllm.v1.engine.exceptions.EngineDeadError: x")
        ],
        ("JobException", "job", [(3, None)]),
    ),
    "DeepSpeed": (
        [traceback("w-1: [rank9]: ", "ZeroDivisionError: division by zero") + "w-0: " + timeout(0)],
        ("JobException", "job", [(9, "w-1")]),
    ),
    "JAX": (
        [
            "UNAVAILABLE: The following tasks are unhealthy (stopped sending heartbeats):\n"
            "/job:jax_worker/replica:0/task:3\n"
        ],
        ("WorkerLost", "unknown", [(3, None)]),
    ),
    "an exception that was caught": (
        [joined(2) + traceback("", "OSError: the tracker is down") + NOISE],
        ("NoFailureFound", None, []),
    ),
    "one report of a running job": ([ras(41)], ("CollectiveHung", "unknown", [])),
    "two reports with progress": ([ras(41), ras(97)], ("NoFailureFound", None, [])),
    "two reports with none": ([ras(41), ras(41)], ("RankAbsent", "job", [(5, "10.0.0.2")])),
    "a dead process": ([ras_as_json(1)], ("WorkerLost", "unknown", [(1, "b")])),
}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_is_told_apart(diagnose, case):
    logs, expected = CASES[case]
    assert diagnose(*logs) == expected


@pytest.mark.parametrize("case", ["a crash, and then a link error on its peer", "another collective", "an Xid", "JAX"])
def test_analyze_gives_the_same_answer(diagnose, case):
    logs, expected = CASES[case]
    assert diagnose(*logs, command="analyze") == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_in_colour_reads_the_same(diagnose, encoding):
    log = traceback("\x1b[31m[rank3]:\x1b[0m ", "KeyError: 'x'").replace("\n", "\r\n").encode(encoding)
    assert diagnose(log) == ("JobException", "job", [(3, None)])


def test_it_ends_with_the_line_of_code_and_shows_no_secret(cli, file):
    out = cli("diagnose", file(traceback("[rank1]: ", "ValueError: bad HF_TOKEN=abcdef123456"))).out
    assert (out.splitlines()[-1], "abcdef" in out) == ("Next: Look at /app/train.py, line 12, in step.", False)


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("exception", "JobException"),
        ("killed", "ProcessKilled"),
        ("stuck", "RankAbsent"),
        ("diverged", "CollectiveMismatch"),
        ("xid", "GpuHardwareFault"),
        ("dead switch", "CollectiveHung"),
    ],
)
@pytest.mark.parametrize("form", ["files", "merged", "with dumps"])
def test_a_simulated_job(cli, tmp_path, fault, reason, form):
    job = Job(32, fault, random.Random(fault + form))
    job.write(tmp_path, form == "merged", form == "with dumps")
    found = cli("diagnose", tmp_path, "-o", "json").json
    named = {(each["rank"], each["host"]) for each in found["culprits"]}
    assert (found["reason"], named) == (reason, {(rank, job.host(rank)) for rank in job.culprits})


def dump(*numbers):
    call = {"process_group": ["0", "default_pg"], "profiling_name": "nccl:all_reduce", "state": "scheduled"}
    entries = [call | {"collective_seq_id": number} for number in numbers]
    return {"version": "2.9", "pg_config": {"0": {"ranks": "[0, 1, 2]"}}, "entries": entries}


@pytest.mark.parametrize("saved", [json.dumps, pickle.dumps])
def test_a_gpu_that_alone_has_not_finished_a_collective(cli, file, saved):
    dumps = [file(saved(body), f"trace_{rank}") for rank, body in enumerate([dump(8), dump(7, 8), dump(8)])]
    found = cli("diagnose", *dumps, "-o", "json").json
    assert (found["reason"], [each["rank"] for each in found["culprits"]]) == ("GpuStalled", [1])


class RunsCode:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (pickle.dumps(RunsCode()), "only plain data"),
        (b"\x80\x02" + b"]" * 5000 + b"a" * 4999 + b".", "16 deep"),
        (b"\x80\x02]r\xff\xff\xff\x7f.", "too much memory"),
        (b'{"entries":' + b"[" * 100_000, "16 deep"),
        (pickle.dumps(dump(1))[:-20], "cut off"),
    ],
    ids=range(5),
)
def test_a_bad_dump_is_refused_and_runs_nothing(cli, file, tmp_path, monkeypatch, content, said):
    monkeypatch.chdir(tmp_path)
    ran = cli("diagnose", file(content, "trace_0"))
    assert (ran.code, said in ran.err, (tmp_path / "ran").exists()) == (2, True, False)


def test_no_failure_is_no_pass_where_a_file_was_left_out(cli, file):
    found = cli("diagnose", file(NOISE, "a.log"), file(b"\x80\x02x", "trace_1"), "-o", "json").json
    assert (found["phase"], found["reason"]) == ("Error", "InputLeftOut")


def test_a_pods_own_kill_beats_the_link_errors_of_its_peers(cli, file):
    killed = {"name": "main", "state": {"terminated": {"reason": "OOMKilled", "exitCode": 137}}}
    pod = {"metadata": {"name": "t-1"}, "spec": {"nodeName": "n1"}, "status": {"containerStatuses": [killed]}}
    saved = file({"pods": [pod], "nodes": {"n1": "Failed on 2026-01-01."}}, "ncclbench-job.json")
    found = cli("diagnose", saved, file(warn(RETRY.format("t-1"), "t-0"), "pod_t-0_main.log"), "-o", "json").json
    assert [each["code"] for each in found["findings"]] == ["ProcessKilled", "NodeHasFailed"]
    assert [each["host"] for each in found["culprits"]] == ["n1"]


def test_a_bundle_has_no_secret_of_the_logs_or_of_their_folder(cli, tmp_path):
    folder = tmp_path / "job"
    folder.mkdir()
    secrets = [
        "+ wandb login LEAKaaaaaaaaaaaaaaaaaaaaaaaa",
        "Namespace(api_key=['LEAK'])",
        "  hf_token ............ LEAK",
        "['python', '--api-key', 'LEAK', '--steps', 'kept']",
        "\x1b[32mWANDB_API_KEY\x1b[0m=LEAK",
        "-----BEGIN RSA PRIVATE KEY-----\nLEAK\n-----END RSA PRIVATE KEY-----",
    ]
    (folder / "0.log").write_text("\n".join([*secrets, traceback("[rank1]: ", "KeyError: 'labels'")]))
    (folder / "token").write_text("LEAK")
    (folder / "args.pkl").write_bytes(pickle.dumps({"token": "LEAK"}))
    pod = {"metadata": {"name": "p"}, "spec": {"automountServiceAccountToken": False}}
    (folder / "ncclbench-job.json").write_text(json.dumps({"pods": [pod]}))
    cli("diagnose", folder, "--bundle", tmp_path / "b.zip")
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        content = b"".join(map(bundle.read, bundle.namelist()))
        assert json.loads(bundle.read("b/inputs/ncclbench-job.json"))["pods"] == [pod]
    assert (b"LEAK" in content, b"'--steps', 'kept'" in content) == (False, True)
