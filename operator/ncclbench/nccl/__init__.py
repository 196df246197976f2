"""What NCCL does: its algorithms, and the speed that it should reach."""
