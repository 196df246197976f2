"""The local Kubernetes cluster behind the demo, the tests and the benchmarks."""
