"""The kinds of job that `diagnose` finds in a cluster, and the labels that their controllers give their pods."""

from dataclasses import dataclass

from ncclbench.api.base import Json

_OF_A_JOB = "job-name"
_OF_A_JOBSET = "jobset.sigs.k8s.io/jobset-name"
_OF_KUBEFLOW = "training.kubeflow.org/job-name"


@dataclass(frozen=True)
class JobKind:
    name: str
    api_version: str
    label: str

    @property
    def plural(self) -> str:
        return f"{self.name.lower()}s"

    def selectors(self, name: str, job: Json) -> list[str]:
        """A RayJob's workers are the pods of its cluster, and a Job of its name prints the driver's log."""
        cluster = job.get("status", {}).get("rayClusterName")
        return [f"{self.label}={name}", *([f"ray.io/cluster={cluster}"] if cluster else ())]


KINDS = (
    JobKind("Job", "batch/v1", _OF_A_JOB),
    JobKind("JobSet", "jobset.x-k8s.io/v1alpha2", _OF_A_JOBSET),
    JobKind("TrainJob", "trainer.kubeflow.org/v1alpha1", _OF_A_JOBSET),
    JobKind("PyTorchJob", "kubeflow.org/v1", _OF_KUBEFLOW),
    JobKind("RayJob", "ray.io/v1", _OF_A_JOB),
    JobKind("MPIJob", "kubeflow.org/v2beta1", _OF_KUBEFLOW),
)


def called(word: str) -> JobKind | None:
    """Takes a kind as kubectl does: in any case, in the plural, or with its API group."""
    short = word.lower().partition(".")[0]
    return next((kind for kind in KINDS if short in (kind.name.lower(), kind.plural)), None)
