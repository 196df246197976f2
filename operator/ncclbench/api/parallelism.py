"""How a training job divides its ranks, and the groups that follow. Source: NVIDIA/Megatron-LM, parallel_state.py."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from ncclbench.api.base import Model
from ncclbench.api.collectives import Collective

_Degree = Annotated[int | None, Field(ge=1, le=65536, strict=True)]
# Each kind's collective, and a size that is usual for it. The gradients' reduce_scatter and all_gather are one
# all_reduce.
_TRAFFIC: dict[str, tuple[Collective, int]] = {
    "tensor": ("all_gather", 80 << 20),
    "context": ("sendrecv", 32 << 20),
    "expert": ("alltoall", 128 << 20),
    "data": ("all_reduce", 256 << 20),
    "pipeline": ("sendrecv", 32 << 20),
}


@dataclass(frozen=True)
class GroupKind:
    name: str
    collective: Collective
    size_bytes: int
    stride: int
    """The distance between two neighbouring ranks of a group."""
    ranks: int
    """In each group."""


class Parallelism(Model):
    tensor: _Degree = None
    """The ranks of a tensor-parallel group. Default: 1."""
    context: _Degree = None
    """The ranks of a context-parallel group. Default: 1."""
    pipeline: _Degree = None
    """The stages of the pipeline. Default: 1."""
    expert: _Degree = None
    """The ranks of an expert-parallel group. It regroups the same ranks, and so needs no more of them. Default: 1."""
    expert_tensor: _Degree = None
    """The tensor parallelism inside the experts. Default: tensor where that divides the ranks, and else 1."""

    def kinds(self, ranks: int) -> list[GroupKind]:
        """Returns the kinds whose groups have several ranks. Raises ValueError if the layout does not fit."""
        tensor = self.tensor or 1
        context = self.context or 1
        pipeline = self.pipeline or 1
        expert = self.expert or 1
        expert_tensor = self.expert_tensor or (1 if ranks % (tensor * expert * pipeline) else tensor)
        products = {
            "tensor x context x pipeline": tensor * context * pipeline,
            "expertTensor x expert x pipeline": expert_tensor * expert * pipeline,
        }
        for factors, product in products.items():
            if ranks % product:
                raise ValueError(f"{factors} is {product}, which does not divide the {ranks} ranks")
        # Megatron's order is tp-cp-ep-dp-pp, in which the first changes fastest.
        shapes = {
            "tensor": (1, tensor),
            "context": (tensor, context),
            "expert": (expert_tensor, expert),
            "data": (tensor * context, ranks // (tensor * context * pipeline)),
            "pipeline": (ranks // pipeline, pipeline),
        }
        return [GroupKind(name, *_TRAFFIC[name], stride, size) for name, (stride, size) in shapes.items() if size > 1]
