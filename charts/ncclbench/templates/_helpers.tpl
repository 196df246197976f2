{{- define "ncclbench.name" -}}
{{ contains "ncclbench" .Release.Name | ternary .Release.Name (printf "%s-ncclbench" .Release.Name) | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "ncclbench.selector" -}}
app.kubernetes.io/name: ncclbench
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "ncclbench.labels" -}}
{{ include "ncclbench.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "ncclbench.metadata" -}}
name: {{ include "ncclbench.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels: {{- include "ncclbench.labels" . | nindent 2 }}
{{- end }}

{{- define "ncclbench.image" -}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- $registry := printf "%s/" (trimSuffix "/" .Values.imageRegistry) }}
{{- if and .Values.imageRegistry (not (hasPrefix $registry $image)) }}
{{- $image = printf "%s%s" $registry (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $image "") }}
{{- end }}
{{- $image }}
{{- end }}

{{- define "ncclbench.idle" -}}
{{ include "ncclbench.name" . }}-idle
{{- end }}

{{- define "ncclbench.historyUrl" -}}
{{ (.Values.history).url | default (ternary "file:///history" "" (not (empty (.Values.history).claimName))) }}
{{- end }}

{{/* The values that the operator reads. `ncclbench render --values` takes the same. */}}
{{- define "ncclbench.settings" -}}
{{ pick .Values "image" "probeImage" "imageRegistry" "imagePullSecrets" "backend" "platforms" "machines" | toYaml }}
{{ pick .Values "allowPrivilegedPlatforms" "allowedImages" "maxNodesPerBenchmark" "deniedPodMetadata" | toYaml }}
{{ pick .Values "allowedPodMetadata" "networkPolicy" "nodeActions" "watchNamespaces" | toYaml }}
{{ pick .Values "imageContents" "workerServiceAccount" "clusterName" | toYaml }}
history: {{ dict "url" (include "ncclbench.historyUrl" .) "namespace" .Release.Namespace "prefix" (include "ncclbench.name" .) | toJson }}
{{- if ne .Values.nodeActions.allow "Report" }}
idlePriorityClass: {{ include "ncclbench.idle" . }}
{{- end }}
{{- end }}

{{/* A role, and unless `unbound`, its binding to the operator. With no namespace it is cluster-wide. */}}
{{- define "ncclbench.role" }}
{{- $kind := ternary "Role" "ClusterRole" (not (empty .namespace)) }}
{{- $metadata := dict "name" (print (include "ncclbench.name" .root) .suffix) "labels" (include "ncclbench.labels" .root | fromYaml) }}
{{- if .namespace }}{{ $_ := set $metadata "namespace" .namespace }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- include .rules .root | nindent 2 }}
{{- if not .unbound }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $metadata.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "ncclbench.name" .root }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}
{{- end }}
