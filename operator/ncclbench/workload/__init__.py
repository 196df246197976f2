"""A live job's state, and the benchmark's state machine."""
