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

{{/* The values that the operator reads. `ncclbench render --values` takes the same. */}}
{{- define "ncclbench.settings" -}}
{{ pick .Values "image" "probeImage" "imageRegistry" "imagePullSecrets" "backend" "allowPrivilegedPlatforms" "platforms" "machines" | toYaml }}
{{- end }}
