"""One reconcile for each kind, and the operator's process."""
