"""Names that are part of the public contract."""

GROUP = "ncclbench.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"

# On everything made for a benchmark. The value is the job's name, as a resource's own name may not fit a label.
BENCHMARK_LABEL = f"{GROUP}/benchmark"
ROLE_LABEL = f"{GROUP}/role"
# Tells a benchmark's pods from those of an earlier one with the same name.
UID_LABEL = f"{GROUP}/benchmark-uid"
OWNER_ANNOTATION = f"{GROUP}/benchmark-name"
RESOLVED_ANNOTATION = f"{GROUP}/resolved"
# On a job that we suspended, as opposed to a queue. The value says why, and when.
YIELDED_ANNOTATION = f"{GROUP}/yielded"
# On a job: the zones or racks that its affinity keeps the workers to, with commas.
DOMAINS_ANNOTATION = f"{GROUP}/domains"
# On what a scan, a schedule or a guard creates, with its UID as the value.
SCAN_LABEL = f"{GROUP}/scan-uid"
SCHEDULE_LABEL = f"{GROUP}/schedule-uid"
HISTORY_LABEL = f"{GROUP}/history"
GUARD_LABEL = f"{GROUP}/guard-uid"
# A bad node's label and taint. The value is the cause.
BAD_NODE = f"{GROUP}/bad"
# On a node that was found bad, marked or not: what that test measured, as JSON.
FOUND_BY_ANNOTATION = f"{GROUP}/found-by"
# On a Node: its health, and its last few results as JSON.
HEALTH_CONDITION = "NcclHealthy"
RECORD_ANNOTATION = f"{GROUP}/results"
# On a schedule. Each new value starts a run, or accepts a regression.
TRIGGER_ANNOTATION = f"{GROUP}/trigger"
ACCEPT_ANNOTATION = f"{GROUP}/accept"

QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
HOSTNAME_LABEL = "kubernetes.io/hostname"
ZONE_LABEL = "topology.kubernetes.io/zone"
INSTANCE_TYPE_LABEL = "node.kubernetes.io/instance-type"
