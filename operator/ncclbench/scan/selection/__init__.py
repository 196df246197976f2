"""Which nodes a scan tests, with which benchmark, and when it may begin."""
