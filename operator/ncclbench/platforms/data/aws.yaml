platforms:
  aws-efa:
    description: >-
      EKS with the EFA device plugin. It needs no privileges. NCCL_TUNER_PLUGIN is a name and not a path, so the tuner
      comes from whichever build of aws-ofi-nccl is first on the library path.
    source: >-
      awslabs/awsome-distributed-training (micro-benchmarks/nccl-tests), aws/aws-ofi-nccl, and
      aws/karpenter-provider-aws for the machines
    vendor: nvidia
    fabric: efa
    detect: {resources: [vpc.amazonaws.com/efa]}
    priority: 80
    image: public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3
    mpirun: /opt/amazon/openmpi/bin/mpirun
    testsPath: /opt/nccl-tests/build
    mca: {pml: ^ucx, btl: "tcp,self", btl_tcp_if_exclude: "lo,docker0,veth_def_agent"}
    env:
      FI_PROVIDER: efa
      FI_EFA_FORK_SAFE: 1
      NCCL_TUNER_PLUGIN: ofi
      # After the image's own value, so that an image with its own plugin keeps it.
      LD_LIBRARY_PATH: $LD_LIBRARY_PATH:/opt/nccl/build/lib:/opt/amazon/openmpi/lib:/opt/amazon/efa/lib:/opt/amazon/ofi-nccl/lib:/usr/local/nvidia/lib
    resources: {hugepages-2Mi: 5120Mi, memory: 32000Mi}
    nics:
      resources: [vpc.amazonaws.com/efa]
      remedy: Launch the nodes with EFA interfaces and install the EFA device plugin.
    topologyKeys:
      - topology.k8s.aws/network-node-layer-1
      - topology.k8s.aws/network-node-layer-2
      - topology.k8s.aws/network-node-layer-3
      - topology.k8s.aws/network-node-layer-4
  aws-hyperpod:
    extends: aws-efa
    description: >-
      SageMaker HyperPod on EKS: aws-efa on nodes that HyperPod holds to be healthy. Its machines are AWS's with `ml.`
      in front.
    detect: {labels: ["sagemaker.amazonaws.com/node-health-status=*"]}
    priority: 90
    machinePrefix: ml.
    nodeSelector: {sagemaker.amazonaws.com/node-health-status: Schedulable}
  aws-efa-dra:
    extends: aws-efa
    description: >-
      aws-efa with its adapters always claimed through DRA. The operator finds that out by itself; name this platform
      for `render`, or for a pool at zero.
    source: aws/eks-charts (stable/aws-dranet)
    nics: null
    deviceClass: efa.networking.k8s.aws

machines:
  p4d.24xlarge: {platform: aws-efa, gpu: A100, gpuMemoryGb: 40, gpus: 8, nics: 4, networkGbits: 400}
  p4de.24xlarge: {platform: aws-efa, gpu: A100, gpus: 8, nics: 4, networkGbits: 400}
  p5.4xlarge: {platform: aws-efa, gpu: H100, gpus: 1, nics: 1, networkGbits: 100}
  p5.48xlarge: {platform: aws-efa, gpu: H100, gpus: 8, nics: 32, networkGbits: 3200}
  p5e.48xlarge: {platform: aws-efa, gpu: H200, gpus: 8, nics: 32, networkGbits: 3200}
  p5en.48xlarge: {platform: aws-efa, gpu: H200, gpus: 8, nics: 16, networkGbits: 3200}
  p6-b200.48xlarge: {platform: aws-efa, gpu: B200, gpus: 8, nics: 8, networkGbits: 3200}
  p6-b300.48xlarge: {platform: aws-efa, gpu: B300, gpus: 8, nics: 16, networkGbits: 6400}
  p6e-gb200.36xlarge:
    {platform: aws-efa, gpu: GB200, gpus: 4, nics: 4, networkGbits: 1600, overrides: &nvl72 {resources: {hugepages-2Mi: null}}}
  # AWS has published no figures for its network.
  p6e-gb300.36xlarge: {platform: aws-efa, gpu: GB300, gpus: 4, overrides: *nvl72}
  g5.8xlarge: {platform: aws-efa, gpu: A10G, gpus: 1, nics: 1, networkGbits: 25}
  g5.12xlarge: {platform: aws-efa, gpu: A10G, gpus: 4, nics: 1, networkGbits: 40}
  g5.16xlarge: {platform: aws-efa, gpu: A10G, gpus: 1, nics: 1, networkGbits: 25}
  g5.24xlarge: {platform: aws-efa, gpu: A10G, gpus: 4, nics: 1, networkGbits: 50}
  g5.48xlarge: {platform: aws-efa, gpu: A10G, gpus: 8, nics: 1, networkGbits: 100}
  g6.8xlarge: {platform: aws-efa, gpu: L4, gpus: 1, nics: 1, networkGbits: 25}
  g6.12xlarge: {platform: aws-efa, gpu: L4, gpus: 4, nics: 1, networkGbits: 40}
  g6.16xlarge: {platform: aws-efa, gpu: L4, gpus: 1, nics: 1, networkGbits: 25}
  g6.24xlarge: {platform: aws-efa, gpu: L4, gpus: 4, nics: 1, networkGbits: 50}
  g6.48xlarge: {platform: aws-efa, gpu: L4, gpus: 8, nics: 1, networkGbits: 100}
  g6e.8xlarge: {platform: aws-efa, gpu: L40S, gpus: 1, nics: 1, networkGbits: 25}
  g6e.12xlarge: {platform: aws-efa, gpu: L40S, gpus: 4, nics: 1, networkGbits: 100}
  g6e.16xlarge: {platform: aws-efa, gpu: L40S, gpus: 1, nics: 1, networkGbits: 35}
  g6e.24xlarge: {platform: aws-efa, gpu: L40S, gpus: 4, nics: 2, networkGbits: 200}
  g6e.48xlarge: {platform: aws-efa, gpu: L40S, gpus: 8, nics: 4, networkGbits: 400}
  g7.8xlarge: {platform: aws-efa, gpu: RTX PRO 4500, gpus: 1, nics: 1, networkGbits: 100}
  g7.12xlarge: {platform: aws-efa, gpu: RTX PRO 4500, gpus: 2, nics: 1, networkGbits: 175}
  g7.24xlarge: {platform: aws-efa, gpu: RTX PRO 4500, gpus: 4, nics: 1, networkGbits: 350}
  g7.48xlarge: {platform: aws-efa, gpu: RTX PRO 4500, gpus: 8, nics: 2, networkGbits: 700}
  g7e.8xlarge: {platform: aws-efa, gpu: RTX PRO 6000, gpus: 1, nics: 1, networkGbits: 100}
  g7e.12xlarge: {platform: aws-efa, gpu: RTX PRO 6000, gpus: 2, nics: 1, networkGbits: 400}
  g7e.24xlarge: {platform: aws-efa, gpu: RTX PRO 6000, gpus: 4, nics: 2, networkGbits: 800}
  g7e.48xlarge: {platform: aws-efa, gpu: RTX PRO 6000, gpus: 8, nics: 4, networkGbits: 1600}
