image:
  # No image is published: build one from Dockerfile and push it.
  repository: localhost/ncclbench
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
# The image of platform cpu. Default: <image.repository>-probe, with the operator's tag.
probeImage:
  repository: ""
  tag: ""
# Takes the place of the registry in the name of every image but a spec's own. `ncclbench images` lists them.
imageRegistry: ""
# For the operator and every benchmark's pods, so each namespace needs Secrets with these names: [{name: mirror}]
imagePullSecrets: []

# Results and reports carry it. Without it, a report names the kubeconfig's context.
clusterName: ""

# Platforms that need privileges or host access run only if they are listed here. ["*"] allows all.
allowPrivilegedPlatforms: []
# Added to the built-in ones or merged over them, in the schema of docs/platforms.md.
platforms: {}
machines: {}
# By image, the GPUs, driver and nccl-tests that it is built for. A run that it cannot serve is refused at once.
imageContents: {}
# The ServiceAccount of every benchmark's pods, which each namespace must then have. OpenShift grants an SCC to one.
workerServiceAccount: ""

# auto uses MPIJob where the cluster serves it, and the built-in Job elsewhere. mpijob or job forces one.
backend: auto

# What scans may do to bad nodes: Report, Label or Taint. The last two let the operator patch Nodes and their status,
# which a guard needs, and add the PriorityClass of its tests.
nodeActions:
  allow: Report
  # The most nodes that have our taint or the condition False at once. Default: 5% of the GPU nodes, and at least 3.
  maxTainted: null

# Serve only these namespaces, with a Role in each. Default: all, with a ClusterRole.
watchNamespaces: []
# Without this the chart needs no cluster-wide right, but each spec must name its machine, and scans cannot run.
readNodes: true
# Creates the roles <name>-user, <name>-viewer and <name>-history-viewer, for you to bind.
userRoles: true
# Patterns for spec.image, such as registry.example.com/*. Default: any. The platforms' own images are always allowed.
allowedImages: []
# Also the most that one scan holds at once. 0 is no limit.
maxNodesPerBenchmark: 0
# A spec may not put labels or annotations on pods that are known to grant host devices or credentials. These patterns
# deny more, and make exceptions.
deniedPodMetadata: []
allowedPodMetadata: []
# Gives each run a NetworkPolicy that lets only its own pods reach its sshd and ranks.
networkPolicy: false

metrics:
  # These two need the Prometheus operator's CRDs.
  serviceMonitor: false
  alertRules: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false
  # For the ServiceMonitor and the rules, so that your Prometheus selects them.
  labels: {}

# A Secret in the release's namespace with a URL, to which each failure and each change of a node's health is posted.
webhook:
  secretName: ""
  key: url

# The operator always keeps a compact history of the nodes in its namespace. With url or claimName, it also copies every
# whole result and log to a bucket (s3://, gs:// or az://) or to a PersistentVolumeClaim.
history:
  url: ""
  claimName: ""
  # A Secret whose keys become the operator's variables, such as AWS_ACCESS_KEY_ID. Without it, the pod's identity is used.
  secretName: ""
# For the operator's ServiceAccount, as a cloud's workload identity needs.
serviceAccountAnnotations: {}

# With more than one, they elect a leader through a Lease.
replicas: 1

# Uninstalling never deletes the CRDs, and so no result. Turn this off where something else manages them.
crds:
  install: true

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 512Mi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}
podLabels: {}
