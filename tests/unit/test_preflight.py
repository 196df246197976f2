"""A preflight's decisions: whose job it is in, and what it concludes of simulated nodes."""

import pytest

from ncclbench import InputError
from ncclbench.api.scan import ScanSpec
from ncclbench.hosts.launcher_log import Output
from ncclbench.preflight import membership, slurm
from ncclbench.preflight.outcome import Policy, broken
from ncclbench.report.folder import ResultFolder
from testbed.simulated_team import SimulatedTeam

SLURM = {"SLURM_STEP_NODELIST": "gpu-[08-10]", "SLURM_NODEID": "1", "SLURM_JOB_ID": "7", "SLURMD_NODENAME": "gpu-09"}
TORCHRUN = {"GROUP_RANK": "2", "GROUP_WORLD_SIZE": "4", "RANK": "16", "WORLD_SIZE": "32", "MASTER_ADDR": "a"}
TRAINER = {"PET_NNODES": "8", "PET_NODE_RANK": "3", "PET_MASTER_ADDR": "t-node-0-0.t", "JOB_COMPLETION_INDEX": "3"}
PYTORCHJOB = {"RANK": "1", "WORLD_SIZE": "3", "MASTER_ADDR": "p-master-0", "MASTER_PORT": "23456"}


def found(env, hostname="job-2", **flags):
    return membership.find(env, membership.Flags(**flags), hostname, f"{hostname}.ranks.team.svc")


@pytest.mark.parametrize(
    ("env", "flags", "expected"),
    [
        (SLURM, {}, (1, 3, "gpu-08", "gpu-10")),
        (SLURM | TORCHRUN, {}, (2, 4, "a", "node-rank-2")),
        (TRAINER, {}, (3, 8, "t-node-0-0.t", "t-node-0-2")),
        (PYTORCHJOB, {}, (1, 3, "p-master-0", "p-worker-1")),
        ({"JOB_COMPLETION_INDEX": "2"}, {"nodes": 4}, (2, 4, "job-0.ranks.team.svc", "job-2")),
        (TRAINER, {"rank": 0, "nodes": 5, "leader": "10.0.0.1"}, (0, 5, "10.0.0.1", "node-rank-2")),
    ],
)
def test_each_launcher_gives_the_peers(env, flags, expected):
    own = found(env, **flags)
    assert (own.rank, own.nodes, own.leader, own.name_of(2)) == expected


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({"JOB_COMPLETION_INDEX": "2"}, "give --nodes"),
        (TRAINER | {"PET_NNODES": "2:4"}, "give --nodes"),
        ({"PET_NNODES": "2:4"}, "give --nodes"),
        ({"SLURM_JOB_NUM_NODES": "16"}, "start it with srun"),
        (PYTORCHJOB | {"RANK": "3"}, "does not fit"),
    ],
)
def test_a_job_is_never_taken_for_smaller_than_it_is(env, advice):
    with pytest.raises(InputError, match=advice):
        found(env)


def test_only_members_of_one_job_share_a_token():
    assert (
        found(SLURM).token == found(SLURM | {"SLURM_NODEID": "2"}).token != found(SLURM | {"SLURM_JOB_ID": "8"}).token
    )
    master = found(PYTORCHJOB | {"RANK": "0", "MASTER_ADDR": "localhost"}, "p-master-0")
    assert master.token == found(PYTORCHJOB).token != found(PYTORCHJOB | {"MASTER_ADDR": "q-master-0"}).token


def test_slurms_notation():
    assert slurm.hosts("r[1-2]n[08-09,3],login") == ["r1n08", "r1n09", "r1n3", "r2n08", "r2n09", "r2n3", "login"]
    tree = (
        "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=a[1-2]\nSwitchName=top Level=1 LinkSpeed=1 Nodes=a[1-3] Switches=s0\n"
    )
    assert slurm.domains(f"{tree}BlockName=b1 BlockIndex=0 Nodes=c7 BlockSize=18\n") == {
        "a1": "s0",
        "a2": "s0",
        "c7": "b1",
    }


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("slow rail", "gpu-0003 (BelowPeers: rail 3)"),
        ("slow gpu", "gpu-0003 (SlowGpu: GPU 5)"),
        ("lacks a gpu", "gpu-0003 (MissingDevices)"),
        ("hangs", "gpu-0003 (CollectiveHung)"),
        ("dies", "gpu-0003 (went away)"),
        ("no torch", "gpu-0003 (TorchMissing)"),
    ],
)
def test_a_faulty_node_is_named_and_no_other(fault, said):
    concluded = SimulatedTeam(8, {"gpu-0003": fault}).preflight()
    assert (concluded.answer.status, concluded.answer.starts_the_job, concluded.excluded) == (1, False, ["gpu-0003"])
    assert said in concluded.answer.line


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_healthy_job_starts(size):
    concluded = SimulatedTeam(size).preflight()
    assert (concluded.status.phase, concluded.answer.starts_the_job, len(concluded.chosen)) == ("Passed", True, size)


def test_two_nodes_that_are_too_slow_stop_the_job_and_neither_is_blamed():
    spec = ScanSpec.model_validate({"template": {"spec": {"hardware": {"networkGbits": 3200}}}})
    concluded = SimulatedTeam(2, {"gpu-0001": "slow rail"}).preflight(spec)
    assert (concluded.answer.status, concluded.answer.starts_the_job, concluded.excluded) == (1, False, [])


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_fault_of_its_own_lets_the_job_start_unless_strict(is_strict):
    team = SimulatedTeam(3, {f"gpu-000{index}": "no torch" for index in range(3)})
    concluded = team.preflight(policy=Policy(is_strict=is_strict))
    assert (concluded.status.phase, concluded.answer.starts_the_job, concluded.excluded) == ("Error", not is_strict, [])


@pytest.mark.parametrize(("spares", "status", "chosen"), [(1, 1, 0), (2, 0, 6), (3, 0, 5)])
def test_spares_stand_in_for_so_many_bad_nodes(spares, status, chosen):
    concluded = SimulatedTeam(8, {"gpu-0001": "dies", "gpu-0004": "slow rail"}).preflight(policy=Policy(spares))
    assert (concluded.answer.status, len(concluded.chosen), concluded.excluded) == (
        status,
        chosen,
        ["gpu-0001", "gpu-0004"],
    )
    assert not {"gpu-0001", "gpu-0004"}.intersection(concluded.chosen)


def test_a_crash_of_the_check_accuses_nobody():
    concluded = broken(["a", "b"], "Port 1 cannot be used", Policy())
    assert (concluded.status.reason, concluded.answer.starts_the_job, concluded.excluded) == (
        "PreflightBroken",
        True,
        [],
    )


class Troubled(SimulatedTeam):
    """Prints `line` and fails in the first `times` tests of this kind on the first node."""

    def __init__(self, size, kind, line, times):
        super().__init__(size)
        self.trouble = kind, line
        self.times = times

    def run(self, names, test, stall_seconds):
        kind, line = self.trouble
        if test.arguments[1] != kind or "gpu-0000" not in names or not self.times:
            return super().run(names, test, stall_seconds)
        self.times -= 1
        return Output([line], 1) if line else Output([], 124, stalled=stall_seconds)


@pytest.mark.parametrize(
    ("size", "kind", "line", "times", "starts", "said"),
    [
        (4, "compute", "CUDA error: uncorrectable ECC error encountered", 1, False, "GpuHardwareFault"),
        (1, "all_reduce", "CUDA error: uncorrectable NVLink error detected", 1, False, "GpuHardwareFault"),
        (4, "compute", "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED", 1, True, "gpu-0000 failed once"),
        (1, "compute", "CUDA error: CUBLAS_STATUS_EXECUTION_FAILED", 9, False, "UnknownFailure"),
        (1, "compute", "AttributeError in run: no such function", 9, True, "Nothing was measured"),
        (4, "devices", "", 9, False, "gpu-0000 (StartTimeout); run the job without it."),
    ],
)
def test_no_failure_is_dropped_and_only_our_own_let_the_job_start(size, kind, line, times, starts, said):
    answer = Troubled(size, kind, line, times).preflight(policy=Policy(is_on_slurm=True)).answer
    assert (answer.starts_the_job, said in answer.line) == (starts, True), answer.line


def test_a_fault_of_most_nodes_hides_no_other():
    team = SimulatedTeam(5, {f"gpu-000{index}": "no torch" for index in range(3)} | {"gpu-0004": "slow gpu"})
    assert team.preflight().excluded == ["gpu-0004"]


def test_the_users_own_files_in_the_folder_stay(tmp_path):
    (tmp_path / "logs").mkdir()
    own = [tmp_path / "logs/train.log", tmp_path / "nodes.txt"]
    for path in own:
        path.write_text("mine")
    folder = ResultFolder(tmp_path)
    for _ in range(2):
        folder.prepare(may_replace=True)
        assert folder.logs() == own[:1]
        folder.add_log("test", b"ours")
    with pytest.raises(InputError, match="did not write"):
        folder.add_list("nodes.txt", ["a"])
    assert [path.read_text() for path in own] == ["mine", "mine"]
