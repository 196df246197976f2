"""What the workers read of their GPUs and adapters, and which of it is not as it should be."""
