apiVersion: v1
kind: ConfigMap
metadata: {{- include "ncclbench.metadata" . | nindent 2 }}
data:
  values.yaml: | {{- include "ncclbench.settings" . | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "ncclbench.metadata" . | nindent 2 }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "ncclbench.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "ncclbench.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations: {{- merge (dict "checksum/settings" (include "ncclbench.settings" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "ncclbench.name" . }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "ncclbench.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [operator, --values=/etc/ncclbench/values.yaml, "--listen=:8080"]
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/ncclbench, readOnly: true}
      volumes:
        - name: settings
          configMap: {name: {{ include "ncclbench.name" . }}}
