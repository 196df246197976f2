{{- $metadata := include "ncclbench.metadata" . | fromYaml }}
{{- $selected := merge (dict "labels" (deepCopy .Values.metrics.labels)) (deepCopy $metadata) -}}
apiVersion: v1
kind: Service
metadata: {{ toJson $metadata }}
spec:
  selector: {{- include "ncclbench.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 8080, targetPort: http}
{{- if .Values.metrics.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{ toJson $selected }}
spec:
  selector:
    matchLabels: {{- include "ncclbench.selector" . | nindent 6 }}
  endpoints:
    # So that `namespace` stays the resource's, and does not become the operator's.
    - {port: http, honorLabels: true}
{{- end }}
{{- if .Values.metrics.alertRules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{ toJson $selected }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{ merge (dict "name" (print $metadata.name "-dashboard") "labels" (dict "grafana_dashboard" "1")) $metadata | toJson }}
data:
  ncclbench.json: {{ .Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
