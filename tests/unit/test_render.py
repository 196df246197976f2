import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ncclbench.api import documents
from ncclbench.api.errors import PlanError
from ncclbench.planning import environment
from testbed.benchmarks import resource
from testbed.shell import REPOSITORY
from tests.specs import BAD_SPECS, node, plan, rendered, script, templates

P5 = {"machine": "p5.48xlarge"}


def test_p5_does_all_that_the_reference_job_does():
    (job,) = rendered(**P5)
    launcher, worker = templates(job)
    resources = worker["spec"]["containers"][0]["resources"]
    assert resources["requests"] == resources["limits"] | {"cpu": 8}
    assert {"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 32, "hugepages-2Mi": "5120Mi"}.items() <= resources[
        "limits"
    ].items()
    assert (job["spec"]["slotsPerWorker"], job["spec"]["mpiReplicaSpecs"]["Worker"]["replicas"]) == (8, 2)
    assert worker["spec"]["nodeSelector"] == {"node.kubernetes.io/instance-type": "p5.48xlarge"}
    required = {
        kind: worker["spec"]["affinity"][kind]["requiredDuringSchedulingIgnoredDuringExecution"][0]
        for kind in ("podAffinity", "podAntiAffinity")
    }
    assert [term["topologyKey"] for term in required.values()] == [
        "topology.kubernetes.io/zone",
        "kubernetes.io/hostname",
    ]
    assert (
        not required["podAntiAffinity"]["labelSelector"]["matchLabels"].items()
        <= launcher["metadata"]["labels"].items()
    )
    assert "nvidia.com/gpu" not in launcher["spec"]["containers"][0]["resources"]["limits"]
    assert {"key": "nvidia.com/gpu", "operator": "Exists"} in worker["spec"]["tolerations"]
    assert {"name": "shm", "emptyDir": {"medium": "Memory"}} in worker["spec"]["volumes"]
    for text in ("-np 16 -N 8 --bind-to none", "-x FI_PROVIDER=efa", "-x NCCL_TUNER_PLUGIN=ofi", "--mca pml '^ucx'"):
        assert text in script(**P5)


def test_pods_refuse_sidecars_and_disruption_unless_told_otherwise():
    for template in templates(
        rendered(**P5, podMetadata={"annotations": {"karpenter.sh/do-not-disrupt": "false"}})[-1]
    ):
        annotations = template["metadata"]["annotations"]
        assert template["metadata"]["labels"]["sidecar.istio.io/inject"] == "false"
        assert annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] == "false"
        assert annotations["karpenter.sh/do-not-disrupt"] == "false"


def test_node_names_become_affinity_and_set_the_count():
    worker = templates(rendered("job", **P5, placement={"nodeNames": ["a", "b", "c"], "topologyKey": ""})[-1])[1][
        "spec"
    ]
    terms = worker["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
    assert [term["matchFields"][0]["values"] for term in terms] == [["a"], ["b"], ["c"]]
    assert "nodeName" not in worker
    assert "podAffinity" not in worker["affinity"]


def test_the_machine_is_detected_and_allocatable_is_trusted():
    devices = {"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 4}
    spec = plan([node("a", devices=devices), node("b", devices=devices), node("c", "m5.large", devices={})]).spec
    assert (spec.machine, spec.platform) == ("p5.48xlarge", "aws-efa")
    assert spec.resources.limits["vpc.amazonaws.com/efa"] == 4
    assert "hugepages-2Mi" not in spec.resources.limits


@pytest.mark.parametrize(
    ("spec", "reason"),
    [
        ({"machine": "p5.48xlarg"}, "UnknownMachine"),
        ({"platform": "efa"}, "UnknownPlatform"),
        ({}, "NoGpuNodes"),
        (P5 | {"gpusPerNode": 9}, "TooManyGpus"),
        (P5 | {"cycles": 5000}, "TooManyRows"),
    ],
)
def test_what_cannot_run_has_its_own_reason(spec, reason):
    with pytest.raises(PlanError) as raised:
        plan(**spec)
    assert raised.value.reason == reason


def value_in_shell(name, layers, image_value):
    word = environment.shell_word(name, environment.layered(*layers)[name])
    image = {} if image_value is None else {name: image_value}
    printed = subprocess.run(["/bin/sh", "-uc", f"printf %s {word}"], env=image, capture_output=True, check=True)
    return printed.stdout.decode().partition("=")[2]


@pytest.mark.parametrize("typed", ["/x:$LD_LIBRARY_PATH", "/x:${LD_LIBRARY_PATH}", "/x:$(LD_LIBRARY_PATH)", "/x"])
@pytest.mark.parametrize(("image", "expected"), [("/image", "/first:/x:/image"), (None, "/first:/x")])
def test_a_library_path_extends_the_images(typed, image, expected):
    layers = [{"LD_LIBRARY_PATH": typed}, environment.in_front("LD_LIBRARY_PATH", ["/first"])]
    assert value_in_shell("LD_LIBRARY_PATH", layers, image) == expected


@given(st.text(" '\"$`;:\\\n(){}*aé", max_size=20))
def test_any_other_value_is_literal(value):
    assert value_in_shell("MINE", [{"MINE": value}], "image") == value


@given(st.from_regex(r"[a-z0-9]([-a-z0-9]{0,120}[a-z0-9])?(\.[a-z0-9]{1,100})?", fullmatch=True))
def test_any_name_gives_valid_host_names(name):
    job_name = rendered(name=name, platform="cpu")[-1]["metadata"]["name"]
    assert re.fullmatch(r"[a-z][-a-z0-9]{0,61}[a-z0-9]", f"{job_name}-worker-4095")


@pytest.mark.parametrize(("spec", "word"), BAD_SPECS)
def test_a_bad_spec_is_refused_by_its_field(cli, file, spec, word):
    ran = cli("render", "-f", file(resource("x", P5 | spec)))
    assert (ran.code, ran.out) == (2, "")
    assert word in ran.err


def test_a_file_as_windows_saves_it_renders_the_same(cli, file):
    text = (REPOSITORY / "manifests/p5.yaml").read_text()
    clean = cli("render", "-f", file(text))
    assert documents.load_all(clean.out.encode())[0]["kind"] == "MPIJob"
    for encoding in ("utf-8-sig", "utf-16"):
        assert cli("render", "-f", file(text.replace("\n", "\r\n").encode(encoding))) == clean


def test_the_job_back_end_warns_of_its_secret(cli):
    ran = cli("render", "-f", REPOSITORY / "manifests/cpu.yaml", "--backend", "job")
    assert [each["kind"] for each in documents.load_all(ran.out.encode())] == ["Secret", "Service", "Job"]
    assert "Secret" in ran.err


@pytest.mark.parametrize("arguments", [["--help"], ["render", "-f", str(REPOSITORY / "manifests/p5.yaml")]])
def test_offline_commands_load_no_cluster_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ncclbench", *arguments]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "ncclbench.cli.main" in imported
    assert not re.search(r"\| +(kopf|kubernetes|aiohttp|matplotlib)\b", imported)
