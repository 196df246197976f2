"""Libraries and sweeps on real kubelets."""

import json
import re
from pathlib import Path

from testbed import images
from testbed.shell import run

QUICK = {"platform": "cpu", "sizes": {"min": "256K", "max": "2M"}, "iterations": 3}


def test_a_library_is_preloaded_in_the_ranks_only(user, cluster, tmp_path):
    for name in ("ours", "images"):
        source = Path(__file__).with_name("images") / "seen.c"
        run("gcc", "-shared", "-fPIC", f'-DNAME="{name}"', "-o", tmp_path / f"{name}.so", source)
    (tmp_path / "Dockerfile").write_text("ARG BASE\nFROM $BASE\nCOPY *.so /opt/\nENV LD_PRELOAD=/opt/images.so\n")
    built = images.build("localhost/ncclbench-preload:1", tmp_path / "Dockerfile", tmp_path, images.probe().name)
    cluster.load(built)
    status = user.run("preload", image=built.name, gpusPerNode=2, preload=["/opt/ours.so"], **QUICK)
    assert status["phase"] == "Passed"
    seen = re.findall(r"loaded (\w+) in (\S+) rank=(\w+)", user.cli("logs", "preload", "-n", user.namespace).stdout)
    assert ("images", "mpirun", "none") in seen
    assert {rank for name, _, rank in seen if name == "ours"} == set("0123")
    assert {rank for name, program, rank in seen if name == "images" and "python" in program} == set("0123")


def test_a_missing_library_is_an_error_before_any_run(user):
    for name, spec in {
        "file": {"preload": ["/opt/no.so"]},
        "folder": {"sweep": {"variants": [{"name": "a", "libraryPath": ["/no"]}]}},
    }.items():
        status = user.run(name, **QUICK, **spec)
        assert (status["reason"], status["findings"][0]["nodes"]) == ("LibraryMissing", ["node1", "node2"])
        assert ("runs" in status, "/no" in status["message"]) == (False, True)


def test_a_sweep_finds_the_ring_while_variants_crash_and_hang(user, cluster, image):
    variants = [{"name": mode, "env": {"MODE": mode}} for mode in ("killed", "stuck", "census")]
    sweep = {"env": {"NCCL_ALGO": ["Tree", "Ring"]}, "variants": variants, "variantTimeout": "10s"}
    spec = QUICK | {"image": image, "env": {"NCCL_ALGO": "Tree"}, "sweep": sweep}
    spec["sizes"] = {"min": "64K", "max": "256K"}
    document = json.dumps({"kind": "NcclBenchmark", "metadata": {"name": "sweep"}, "spec": spec})
    with cluster.throttled("node1", 20), cluster.throttled("node2", 20):  # so that no busy core sets the speed
        ran = user.cli("run", "-n", user.namespace, "-f", "-", stdin=document)
    print(ran.stderr, ran.stdout)
    status = user.status("sweep")
    assert (ran.returncode, "export NCCL_ALGO=allreduce:ring" in ran.stdout) == (3, True)
    assert status["message"].startswith("Variant killed: ")
    assert {each.get("winner") for each in status["sweep"]["ranges"]} == {"NCCL_ALGO=Ring"}
    assert {run["variant"]: run["reason"] for run in status["runs"] if "reason" in run} == {
        "killed": "ProcessKilled",
        "stuck": "Timeout",
    }
    assert re.findall(r"left behind: (\d+)", user.cli("logs", "sweep", "-n", user.namespace).stdout) == ["0", "0"]
