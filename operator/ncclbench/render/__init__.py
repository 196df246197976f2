"""From a spec to the manifests that run it."""
