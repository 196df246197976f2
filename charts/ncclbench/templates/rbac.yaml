apiVersion: v1
kind: ServiceAccount
metadata: {{- include "ncclbench.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "ncclbench.name" . }}
  labels: {{- include "ncclbench.labels" . | nindent 4 }}
rules:
  - {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks], verbs: [get, list, watch, delete]}
  - {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks/status], verbs: [update]}
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, delete]}
  - {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [create, get, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [services], verbs: [create, get]}
  - {apiGroups: [""], resources: [secrets, configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [create, list]}
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [resource.nvidia.com], resources: [computedomains], verbs: [create, get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [create, get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "ncclbench.name" . }}
  labels: {{- include "ncclbench.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "ncclbench.name" . }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "ncclbench.name" . }}, namespace: {{ .Release.Namespace | quote }}}
