"""The Kubernetes objects that hold a plan's pods."""
