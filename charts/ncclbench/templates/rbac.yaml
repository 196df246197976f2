{{- define "ncclbench.rules.work" -}}
- {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks, ncclscans], verbs: [get, list, watch, create, delete]}
{{- if ne .Values.nodeActions.allow "Report" }}
- {apiGroups: [ncclbench.dev], resources: [ncclscans], verbs: [patch]}
{{- end }}
- {apiGroups: [ncclbench.dev], resources: [ncclschedules, ncclguards], verbs: [get, list, watch]}
- {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks/status, ncclscans/status, ncclschedules/status, ncclguards/status], verbs: [update]}
- {apiGroups: [batch], resources: [jobs], verbs: [create, get, list, patch, delete]}
- {apiGroups: [batch], resources: [jobs/status], verbs: [patch]}
- {apiGroups: [kubeflow.org], resources: [mpijobs], verbs: [create, get, list, patch, delete]}
- {apiGroups: [kueue.x-k8s.io], resources: [workloads], verbs: [list, patch]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [limitranges, resourcequotas], verbs: [list]}
- {apiGroups: [""], resources: [pods/log], verbs: [get]}
- {apiGroups: [""], resources: [services, configmaps], verbs: [create, get]}
- {apiGroups: [""], resources: [secrets], verbs: [create]}
- {apiGroups: [""], resources: [events], verbs: [create, list]}
- {apiGroups: [resource.nvidia.com], resources: [computedomains], verbs: [create, get]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaimtemplates], verbs: [create, get]}
{{- if .Values.networkPolicy }}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [create, get]}
{{- end }}
{{- end }}

{{- define "ncclbench.rules.nodes" -}}
- {apiGroups: [""], resources: [nodes], verbs: [list{{ if ne .Values.nodeActions.allow "Report" }}, get, watch, patch{{ end }}]}
{{- if ne .Values.nodeActions.allow "Report" }}
- {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
{{- end }}
- {apiGroups: [resource.k8s.io], resources: [deviceclasses, resourceslices], verbs: [list]}
{{- end }}

{{- define "ncclbench.rules.lease" -}}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ include "ncclbench.name" . }}, {{ include "ncclbench.name" . }}-webhook], verbs: [get, update]}
{{- end }}

{{/* The names are those of cluster/history_store.py. What waits for a bucket has none that is known beforehand. */}}
{{- define "ncclbench.rules.history" -}}
{{- $names := list (print (include "ncclbench.name" .) "-history-faults") }}
{{- range until 64 }}{{ $names = append $names (print (include "ncclbench.name" $) "-history-" .) }}{{ end -}}
- {apiGroups: [""], resources: [configmaps], verbs: [create{{ if include "ncclbench.historyUrl" . }}, get, list, delete{{ end }}]}
- {apiGroups: [""], resources: [configmaps], resourceNames: {{ toJson $names }}, verbs: [get, update]}
{{- end }}

{{- define "ncclbench.rules.history-viewer" -}}
- {apiGroups: [""], resources: [configmaps], verbs: [list]}
{{- end }}

{{- define "ncclbench.rules.viewer" -}}
- {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks, ncclscans, ncclschedules, ncclguards], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [get]}
{{- end }}

{{/* A guard removes the taint that its spec names, so only an admin may write one. */}}
{{- define "ncclbench.rules.user" -}}
{{ include "ncclbench.rules.viewer" . }}
- {apiGroups: [ncclbench.dev], resources: [ncclbenchmarks, ncclscans, ncclschedules], verbs: [create, update, patch, delete]}
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "ncclbench.metadata" . | nindent 2 }}
  {{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- include "ncclbench.role" (dict "root" . "namespace" .Release.Namespace "suffix" "-history" "rules" "ncclbench.rules.history") }}
{{- if .Values.userRoles }}
{{- include "ncclbench.role" (dict "root" . "namespace" .Release.Namespace "suffix" "-history-viewer" "rules" "ncclbench.rules.history-viewer" "unbound" true) }}
{{- end }}
{{- range $namespace := .Values.watchNamespaces | default (list "") }}
{{- include "ncclbench.role" (dict "root" $ "namespace" $namespace "suffix" "" "rules" "ncclbench.rules.work") }}
{{- range $role := ternary (list "user" "viewer") list $.Values.userRoles }}
{{- include "ncclbench.role" (dict "root" $ "namespace" $namespace "suffix" (print "-" $role) "rules" (print "ncclbench.rules." $role) "unbound" true) }}
{{- end }}
{{- end }}
{{- if .Values.readNodes }}
{{- include "ncclbench.role" (dict "root" . "suffix" (print "-nodes-" .Release.Namespace) "rules" "ncclbench.rules.nodes") }}
{{- end }}
{{- if or (gt (int .Values.replicas) 1) (.Values.webhook).secretName }}
{{- include "ncclbench.role" (dict "root" . "namespace" .Release.Namespace "suffix" "-lease" "rules" "ncclbench.rules.lease") }}
{{- end }}
