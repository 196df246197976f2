"""A collective benchmark for CPUs that takes the flags and prints the table of nccl-tests."""
