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

# Platforms that need privileges or host access run only if they are listed here. ["*"] allows all.
allowPrivilegedPlatforms: []
# Added to the built-in ones or merged over them, in the schema of docs/platforms.md.
platforms: {}
machines: {}

# auto uses MPIJob where the cluster serves it, and the built-in Job elsewhere. mpijob or job forces one.
backend: auto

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
