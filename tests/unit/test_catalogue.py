"""Every machine of the catalogue, with its defaults, passes on a healthy log. The logs here are simulated."""

import re

import pytest

from ncclbench import judge_log, read_log
from ncclbench.launch import script
from testbed import simulated_logs
from testbed.simulated_logs import Behaviour, Job
from tests import specs

MACHINES = specs.SETTINGS.catalogue.machines
# In GB/s, near published runs: a ring inside one node, the best all_reduce there, and the most that two nodes reach.
PUBLISHED = {
    "A100": (232, 232, 232),
    "H100": (362, 475, 487),
    "H200": (365, 480, 487),
    "B200": (680, 830, 810),
    "B300": (680, 830, 810),
    "GB200": (680, 690, 835),
    "GB300": (680, 690, 835),
    "MI300X": (313, 313, 358),
    "MI355X": (408, 408, 370),
}
# In GiB, of the machines and GPUs that cannot hold three buffers of 16 GiB.
MEMORY = {"p4d.24xlarge": 39.4, "Standard_ND96asr_v4": 39.4, "BM.GPU4.8": 39.4, "BM.GPU.B4.8": 39.4}
MEMORY |= {"A10G": 22, "L4": 22, "L40S": 44.4, "RTX PRO 4500": 31.4}
# AWS's image has no code for these GPUs, and planning says so.
NEED_AN_IMAGE = ("g7.", "g7e.")


class Healthy(Behaviour):
    def __init__(self, job, name):
        super().__init__(job, 0)
        self.machine = MACHINES[name]
        self.gpu = f"{'AMD Instinct' if self.machine.gpu.startswith('MI') else 'NVIDIA'} {self.machine.gpu}"
        self.memory = MEMORY.get(name) or MEMORY.get(self.machine.gpu, 79)
        # TCPX carries about 68 of its 100 GB/s.
        share = 0.68 if self.machine.platform == "gke-tcpx" else 0.88
        self.network = share * (self.machine.network_gbits or 1600) / 8

    def speed(self, step):
        ring, alone, two_nodes = PUBLISHED.get(self.machine.gpu, (20, 20, 20))
        if len(step.workers) > 1 and self.machine.gpu.startswith("MI"):  # its rings are faster across nodes
            ring = two_nodes
        rail = self.network / self.machine.gpus
        if step.check:
            return {"network": min(self.network, ring), "rails": rail, "loopback": 0.85 * rail, "nvlink": ring}[
                step.check
            ]
        if self.machine.gpus == 1:
            return self.network
        if len(step.workers) == 1:
            return alone
        if self.machine.gpu.startswith("GB") and len(step.workers) <= 18:
            return two_nodes
        reduces_first = len(step.workers) == 2 and self.machine.gpu[0] in "HB" and self.machine.platform != "gke-tcpx"
        return min(1.85 * self.network, two_nodes) if reduces_first else min(self.network, ring)

    def latency_seconds(self, step):
        return 200e-6 if len(step.workers) > 1 else 40e-6


def within_memory(text, gibibytes):
    """nccl-tests keeps a reserve and 1 GiB free, and needs three buffers."""
    most = (gibibytes - min(-(-gibibytes // 16), 4) - 1) / 3 * 2**30
    return re.sub(r"-e (\d+)", lambda flag: f"-e {int(min(int(flag[1]), most))}", text)


@pytest.mark.parametrize("nodes", [1, 2, 4])
@pytest.mark.parametrize("name", MACHINES)
def test_a_healthy_machine_passes_with_no_warning(name, nodes):
    own = {"image": "own.example/tests"} if name.startswith(NEED_AN_IMAGE) else {}
    plan = specs.plan(machine=name, nodes=nodes, **own)
    job = Job("", script.launcher_with(plan, "")[-1].replace("$$", "$"), list("abcd")[:nodes])
    behaviour = Healthy(job, name)
    assert within_memory(job.script, behaviour.memory) == job.script
    result = judge_log(read_log(simulated_logs.played(behaviour)), plan)
    assert (result.phase, [each.message for each in result.findings or () if each.severity != "info"]) == ("Passed", [])
    if MACHINES[name].network_gbits:  # else the launcher goes by the adapters' rate, which is not simulated
        assert not any(each.name == "rails" for each in result.checks or ())
