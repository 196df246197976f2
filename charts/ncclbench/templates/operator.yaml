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
  replicas: {{ int .Values.replicas }}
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
        # No runAsUser: the image's user is numeric, and OpenShift assigns its own.
        runAsNonRoot: true
        {{- if (.Values.history).claimName }}
        fsGroup: 65532
        {{- end }}
        seccompProfile: {type: RuntimeDefault}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with index $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "ncclbench.selector" . | nindent 14 }}
      containers:
        - name: operator
          image: {{ include "ncclbench.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - operator
            - --values=/etc/ncclbench/values.yaml
            - --listen=:8080
            {{- if (.Values.webhook).secretName }}
            - --webhook-file=/etc/ncclbench-webhook/url
            - --webhook-lease={{ .Release.Namespace }}/{{ include "ncclbench.name" . }}-webhook
            {{- end }}
            {{- if gt (int .Values.replicas) 1 }}
            - --lease={{ .Release.Namespace }}/{{ include "ncclbench.name" . }}
            {{- end }}
          {{- with (.Values.history).secretName }}
          # Optional, so that a Secret that is missing only makes the results wait.
          envFrom: [{secretRef: {name: {{ . | quote }}, optional: true}}]
          {{- end }}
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
            {{- if (.Values.webhook).secretName }}
            - {name: webhook, mountPath: /etc/ncclbench-webhook, readOnly: true}
            {{- end }}
            {{- if (.Values.history).claimName }}
            - {name: history, mountPath: /history}
            {{- end }}
      volumes:
        {{- with (.Values.history).claimName }}
        - name: history
          persistentVolumeClaim: {claimName: {{ . | quote }}}
        {{- end }}
        {{- with .Values.webhook }}{{ if .secretName }}
        - name: webhook
          # Optional, so that a Secret that is missing stops only the messages.
          secret: {secretName: {{ .secretName | quote }}, optional: true, items: [{key: {{ .key | default "url" | quote }}, path: url}]}
        {{- end }}{{ end }}
        - name: settings
          configMap: {name: {{ include "ncclbench.name" . }}}
