"""All that talks to a cluster: one reconcile for each kind, and their tools."""
