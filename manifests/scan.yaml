apiVersion: ncclbench.dev/v1alpha1
kind: NcclScan
metadata: {name: fleet}
spec: {}
