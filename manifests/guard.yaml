# Needs the chart's value nodeActions.allow: Taint.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclGuard
metadata: {name: fleet}
spec: {}
