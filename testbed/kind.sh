#!/bin/sh
# Installs the chart on a new kind or k3d cluster of two workers, and runs a benchmark on their CPUs.
set -eu
cd "$(dirname "$0")/.."
tool=${1:-kind}
for program in "$tool" docker helm kubectl; do
  command -v "$program" >/dev/null || { echo "$program is not installed." >&2 && exit 2; }
done
version=$(sed -n 's/^appVersion: //p' charts/ncclbench/Chart.yaml)
operator=localhost/ncclbench:$version probe=localhost/ncclbench-probe:$version
docker build --tag "$operator" .
docker build --tag "$probe" --file Dockerfile.probe .

# Its own kubeconfig, so that yours is not touched.
mkdir -p demo-output
export KUBECONFIG="$PWD/demo-output/$tool.kubeconfig"
if [ "$tool" = k3d ]; then
  k3d cluster create ncclbench --agents 2
  k3d image import --cluster ncclbench "$operator" "$probe"
  removal='k3d cluster delete ncclbench'
else
  echo '{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4, nodes: [{role: control-plane}, {role: worker}, {role: worker}]}' |
    kind create cluster --name ncclbench --config -
  kind load docker-image --name ncclbench "$operator" "$probe"
  removal='kind delete cluster --name ncclbench'
fi
helm install ncclbench charts/ncclbench --namespace ncclbench --create-namespace --wait
kubectl apply --filename manifests/cpu.yaml
kubectl wait nb/cpu --for=condition=Finished --timeout=10m
kubectl get nb --output wide
echo "To go on: export KUBECONFIG=$KUBECONFIG. To remove it: $removal"
