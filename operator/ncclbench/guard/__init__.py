"""Guards: which nodes are due, whom to test them with, and when to release a new one."""
