"""Scans hosts that are in no Kubernetes cluster, through a function that runs a command on them."""
