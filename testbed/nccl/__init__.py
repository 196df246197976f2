"""NVIDIA's own NCCL library on nodes that have no GPU. docs/support.md says what this proves."""
