{{- if ne .Values.nodeActions.allow "Report" }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "ncclbench.idle" . }}
  labels: {{- include "ncclbench.labels" . | nindent 4 }}
description: A guard's tests, which any work preempts. Below -10, cluster-autoscaler neither adds nor keeps a node for a pod.
value: -1000000000
preemptionPolicy: Never
{{- end }}
