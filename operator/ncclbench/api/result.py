"""The result: one shape in a benchmark's status and in `ncclbench analyze -o json`."""

from typing import Literal, get_args

from ncclbench.api.base import Record, format_size
from ncclbench.api.sweep import BASELINE

Phase = Literal["Pending", "Running", "Passed", "Failed", "Error"]
Outcome = Literal["Passed", "Failed", "Error"]
Severity = Literal["error", "warning", "info"]
CheckName = Literal["network", "rails", "nvlink", "loopback", "compute"]
PartKind = Literal["adapter", "gpu", "nvlink", "pcie"]
Link = Literal["network", "nvlink"]
NOT_USED = "not used"
EXIT_CODES: dict[str, int] = {"Passed": 0, "Failed": 1, "Error": 3}


def is_finished(phase: str | None) -> bool:
    return phase in get_args(Outcome)


class Measurement(Record):
    time_us: float
    """The time of one operation, in microseconds."""
    algbw_gbps: float
    """Size over time, in GB/s."""
    busbw_gbps: float
    """Bus bandwidth, in GB/s."""
    wrong: int | None = None
    """Elements with a wrong value; absent where they were not counted."""


class Row(Record):
    size_bytes: int
    """The message size."""
    out_of_place: Measurement | None = None
    """The measurement with separate send and receive buffers."""
    in_place: Measurement | None = None
    """The measurement with one buffer for both sending and receiving."""

    @property
    def halves(self) -> list[Measurement]:
        return [half for half in (self.out_of_place, self.in_place) if half]

    @property
    def busbw(self) -> float:
        return max(half.busbw_gbps for half in self.halves)


class Variable(Record):
    name: str
    """A variable that the user set."""
    state: Literal["confirmed", "differs", "silent"]
    """What NCCL said of the variable. It logs one only when it reads it, so silent is no fault."""
    reported: str | None = None
    """The value that NCCL reported, where it differs from the one that was set; `not used` where NCCL dropped it."""

    @property
    def is_unused(self) -> bool:
        return self.reported == NOT_USED


class Environment(Record):
    nccl_version: str | None = None
    """The NCCL or RCCL that was loaded."""
    nccl_tests_version: str | None = None
    """The version of nccl-tests."""
    torch_version: str | None = None
    """With runner torch: the PyTorch that was loaded."""
    torch_backend: str | None = None
    """With runner torch: nccl, which is RCCL on AMD's GPUs, or gloo."""
    nccl_path: str | None = None
    """With runner torch: the file in which PyTorch found NCCL or RCCL."""
    rank_env: dict[str, str] | None = None
    """With runner torch: the variables of NCCL, its plugins and gloo that the first rank had, the image's too."""
    cuda_driver_version: str | None = None
    """The newest CUDA that the driver supports."""
    gpu: str | None = None
    """The GPU model."""
    network: str | None = None
    """The network that NCCL chose, such as Libfabric, IB or Socket."""
    provider: str | None = None
    """The libfabric provider, such as efa, or the adapters' link layer, IB or RoCE."""
    plugin: str | None = None
    """The network plugin that carried the traffic."""
    plugin_version: str | None = None
    """The network plugin's version."""
    plugin_path: str | None = None
    """The file that the network plugin was loaded from."""
    libfabric_version: str | None = None
    """The version of libfabric."""
    nics: int | None = None
    """The network adapters that NCCL found on a node; the fewest, where nodes differ."""
    gpu_direct: bool | None = None
    """Whether the adapters reach GPU memory directly, on every node."""
    nccl_nodes: int | None = None
    """The nodes as NCCL counts them, where that is fewer: the hosts of one NVLink domain are one node to it."""
    tuner: str | None = None
    """The tuner plugin, or `internal` for NCCL's own."""
    nvls: bool | None = None
    """Whether NVLink SHARP is in use."""
    settings: dict[str, str] | None = None
    """The variables that NCCL says it read."""
    variables: list[Variable] | None = None
    """The variables that the user set."""
    mscclpp: bool | None = None
    """Whether MSCCL++ was loaded; absent where it was neither asked for nor seen."""


class Part(Record):
    node: str
    """The node that the part is in."""
    kind: PartKind
    """The kind of part: a network adapter with its cable, a GPU, a GPU's NVLinks, or a PCIe switch's link."""
    name: str
    """The part's name on the node, such as mlx5_3 or GPU 3."""
    pci_address: str | None = None
    """The part's PCI address."""
    serial: str | None = None
    """The part's serial number; for an adapter, its GUID or MAC address."""
    reading: str | None = None
    """What was read of the part that is not as it should be."""

    @property
    def sentence(self) -> str:
        return f"{self.name} of {self.node}" + (f" ({self.reading})" if self.reading else "")


class OddReading(Part):
    slows: list[Link] | None = None
    """What the device is certain to slow down, where no check has shown otherwise."""
    rising: bool | None = None
    """Whether it is a count of errors or of heat that rose during the run."""


class DeviceSpeed(Record):
    name: str
    """The device's name on its node, such as GPU 3."""
    tflops: float
    """The speed of its matrix multiplication, in TFLOP/s."""
    copy_gbps: float
    """The speed at which it reads and writes its own memory, in GB/s."""
    wrong: int
    """Results with a wrong value."""


class Check(Record):
    name: CheckName
    """Which check this is."""
    rail: int | None = None
    """With rails: the index of the GPU that ran with its adapters, from 0."""
    nodes: list[str] | None = None
    """The nodes that took part; absent where they are more than 32."""
    phase: Outcome
    """This check's outcome."""
    reason: str | None = None
    """Why the check did not pass, as one CamelCase code."""
    busbw_gbps: float | None = None
    """The check's bus bandwidth, in GB/s."""
    expected_busbw_gbps: float | None = None
    """What the hardware should reach in this check, or else what its peers did, in GB/s."""
    ends: list[Part] | None = None
    """For a rail that failed between two nodes: what it runs through on each. They are not all at fault."""
    devices: list[DeviceSpeed] | None = None
    """With compute: the figures of each of the node's GPUs."""


class SlowGroup(Record):
    ranks: str
    """The group's ranks, such as 8 to 15, or 3 to 59 in steps of 8."""
    nodes: list[str]
    """The first 32 nodes of the group."""
    busbw_gbps: float
    """The group's bus bandwidth, in GB/s."""
    peers_busbw_gbps: float
    """What the groups of the same kind on as many nodes reached, in GB/s."""


class Traffic(Record):
    kind: str
    """The kind of group: tensor, context, expert, data or pipeline."""
    collective: str
    """The collective that all groups of this kind ran at once."""
    size_bytes: int
    """The message size."""
    groups: int
    """How many groups there are."""
    ranks: int
    """The ranks of each group."""
    busbw_gbps: float
    """The median of the groups' bus bandwidths, in GB/s."""
    slowest_busbw_gbps: float
    """The bus bandwidth of the slowest group, in GB/s."""
    slow_groups: list[SlowGroup] | None = None
    """The first 8 groups that are clearly slower than others like them, slowest first."""


class Finding(Record):
    code: str
    """What was found, as one CamelCase word."""
    severity: Severity
    """An error decides the outcome; a warning or info does not."""
    message: str
    """What happened, in one sentence."""
    evidence: str | None = None
    """The line that shows the finding."""
    remedy: str | None = None
    """What to do about the finding."""
    nodes: list[str] | None = None
    """The nodes that the finding was seen on."""
    run: int | None = None
    """The index in runs of the run that the finding belongs to."""
    parts: list[Part] | None = None
    """The parts that a measured shortfall was traced to."""


class Run(Record):
    collective: str | None = None
    """The collective."""
    variant: str | None = None
    """In a sweep, the variant's name, or baseline."""
    named: bool | None = None
    """Whether it is one of sweep.variants, which are judged as the baseline is. Points of a grid are not."""
    phase: Outcome
    """This run's outcome."""
    reason: str | None = None
    """Why the run did not pass, as one CamelCase code."""
    datatype: str | None = None
    """The type of the elements."""
    op: str | None = None
    """The reduction."""
    nodes: int | None = None
    """The nodes that took part."""
    ranks: int | None = None
    """The ranks that took part."""
    peak_busbw_gbps: float | None = None
    """The highest bus bandwidth, in place or out of place, in GB/s."""
    worst_cycle_busbw_gbps: float | None = None
    """The peak of the slowest cycle, on which a soak test is judged."""
    expected_busbw_gbps: float | None = None
    """What healthy hardware of this kind reaches, in GB/s."""
    percent_of_expected: int | None = None
    """The share of the expected bandwidth that was reached; absent where the sizes are too small to tell."""
    expectation: str | None = None
    """How the expected figure was worked out."""
    latency_us: float | None = None
    """The median time of the sizes up to 1 KiB, in microseconds."""
    avg_busbw_gbps: float | None = None
    """The average over all sizes, as the footer prints it."""
    wrong: int | None = None
    """Elements with a wrong value; absent where they were not counted."""
    environment: Environment | None = None
    """This run's environment, in a sweep or where it differs from the first run's."""
    rows: list[Row] | None = None
    """One row for each size and cycle. Where they do not fit in status, detailsRef holds them."""

    @property
    def judged_busbw(self) -> float:
        """The figure that counts: the peak, or in a soak test that of the slowest cycle."""
        if self.worst_cycle_busbw_gbps is not None:
            return self.worst_cycle_busbw_gbps
        return self.peak_busbw_gbps or 0.0

    @property
    def is_variant(self) -> bool:
        return self.variant not in (None, BASELINE)

    @property
    def is_exploration(self) -> bool:
        """Whether it is a point of a grid, which decides nothing."""
        return self.is_variant and not self.named


class SizeRange(Record):
    collective: str | None = None
    """The collective."""
    min_bytes: int
    """The smallest size of the range."""
    max_bytes: int
    """The largest size of the range."""
    winner: str | None = None
    """The fastest variant; absent where none beats the baseline by more than the noise."""
    gain_percent: float | None = None
    """How much faster than the baseline the best variant is; negative where even that one is clearly slower."""
    noise_percent: float
    """The standard deviation of the baseline's repeats at these sizes."""
    message: str
    """The outcome of the range, for a person."""


class Loss(Record):
    variant: str
    """A variant that is clearly slower than the baseline."""
    collective: str | None = None
    """The collective in which the variant is slower."""
    min_bytes: int
    """The smallest size at which the variant is slower."""
    max_bytes: int
    """The largest size at which the variant is slower."""
    loss_percent: float
    """How much slower than the baseline the variant is, in its worst band of sizes."""

    @property
    def sentence(self) -> str:
        sizes = f"{format_size(self.min_bytes)} to {format_size(self.max_bytes)}"
        return f"{self.variant} is up to {self.loss_percent:g}% slower in {self.collective} from {sizes}"


class Winner(Record):
    name: str
    """A variant that won a range."""
    env: dict[str, str]
    """The variables that give its speed: the benchmark's and the variant's, without those that had no effect."""


class Skipped(Record):
    variant: str
    """A variant that was not run."""
    collective: str
    """The collective for which the variant was not run."""
    reason: str
    """Why NCCL does not support that combination."""


class SweepResult(Record):
    variants: int
    """How many variants ran."""
    ranges: list[SizeRange] | None = None
    """The outcome for each range of sizes."""
    winners: list[Winner] | None = None
    """The winners' settings."""
    skipped: list[Skipped] | None = None
    """The combinations that were left out."""
    slower: list[Loss] | None = None
    """Where variants are clearly slower than the baseline: the winners' losses, and the 100 largest others."""


class PairOutcome(Record):
    index: int
    """The pair's place in spec.pairs, from 0."""
    nodes: list[str]
    """The pair's nodes."""
    phase: Outcome
    """The pair's outcome. This field and the rest are those that a benchmark of only this pair would have."""
    reason: str | None = None
    """The root cause, as one CamelCase code."""
    message: str | None = None
    """One sentence for a person."""
    bandwidth_judged: bool | None = None
    """Whether the pair's speed was checked against an expectation."""
    runs: list[Run] | None = None
    """The pair's runs, without their rows."""
    checks: list[Check] | None = None
    """The pair's checks."""
    findings: list[Finding] | None = None
    """The pair's first findings."""
    readings: list[OddReading] | None = None
    """The odd readings of the pair's nodes, over the whole job."""


class Conclusion(Record):
    phase: Phase | None = None
    """Pending, Running, or the outcome: Passed, Failed (faulty nodes or network) or Error (no measurement)."""
    reason: str | None = None
    """One CamelCase code: the root cause where there is one."""
    message: str | None = None
    """One sentence for a person."""
    bandwidth_judged: bool | None = None
    """Whether the speed of every run was checked against an expectation."""
    findings: list[Finding] | None = None
    """What is worth knowing, root cause first."""
    cluster: str | None = None
    """The name of the cluster, where the chart's clusterName gives one."""

    @property
    def finished(self) -> bool:
        return is_finished(self.phase)


class Result(Conclusion):
    peak_busbw_gbps: float | None = None
    """The first run's peak bus bandwidth, in GB/s."""
    expected_busbw_gbps: float | None = None
    """The bus bandwidth that was expected of the first run, in GB/s."""
    percent_of_expected: int | None = None
    """The share of the expected bandwidth that the first run reached."""
    runs: list[Run] | None = None
    """The runs: one for each table of results."""
    environment: Environment | None = None
    """What the log says of the software and hardware."""
    sweep: SweepResult | None = None
    """What a sweep found."""
    checks: list[Check] | None = None
    """The short tests that followed the runs, on the same workers."""
    traffic: list[Traffic] | None = None
    """With spec.parallelism: the speed of each kind of group."""
    readings: list[OddReading] | None = None
    """The devices whose readings, before and after the runs, were not as they should be. They accuse nobody."""
    pairs: list[PairOutcome] | None = None
    """With spec.pairs: the outcome of each pair that ran to its end."""
    inventory: dict[str, str] | None = None
    """For a run on one or two nodes: by node, its GPUs and adapters as NAME=SERIAL@FIRMWARE."""
