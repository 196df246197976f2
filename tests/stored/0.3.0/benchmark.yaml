apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata:
  name: soak
spec:
  cancel: false
  check: true
  collectives:
  - all_reduce
  cycles: 1
  datatype: float
  duration: "1h"
  op: sum
  sizes:
    factor: 2
    max: "16G"
    min: "4G"
  startTimeout: "30m"
status:
  bandwidthJudged: true
  checks:
  - busbwGBps: 372.4
    expectedBusbwGBps: 360.5
    name: network
    nodes:
    - gpu-5
    - gpu-6
    phase: Passed
  cluster: example
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:03Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Finished
  - lastTransitionTime: "2027-01-01T02:13:03Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Succeeded
  - lastTransitionTime: "2027-01-01T02:13:02Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Failed
  - lastTransitionTime: "2027-01-01T02:13:03Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:03Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2027-01-01T02:13:02Z"
    message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2027-01-01T02:13:03Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  environment:
    gpu: NVIDIA H100 80GB HBM3
    nics: 9
    provider: IB
  expectedBusbwGBps: 481.5
  inventory:
    gpu-5: GPU 0=1652923010040@96.00.74.00.01,GPU 1=1652923010041@96.00.74.00.01,GPU 2=1652923010042@96.00.74.00.01,GPU 3=1652923010043@96.00.74.00.01,GPU 4=1652923010044@96.00.74.00.01,GPU 5=1652923010045@96.00.74.00.01,GPU 6=1652923010046@96.00.74.00.01,GPU 7=1652923010047@96.00.74.00.01,mlx5_0=a088:c203:001a:0005@28.39.1002,mlx5_1=a088:c203:002a:0005@28.39.1002,mlx5_2=a088:c203:003a:0005@28.39.1002,mlx5_3=a088:c203:004a:0005@28.39.1002,mlx5_4=a088:c203:005a:0005@28.39.1002,mlx5_5=a088:c203:006a:0005@28.39.1002,mlx5_6=a088:c203:007a:0005@28.39.1002,mlx5_7=a088:c203:008a:0005@28.39.1002,mlx5_manager=a088:c203:0003:0005@28.39.1002,mlx5_storage=a088:c203:0002:0005@28.39.1002,mlx5_unused=a088:c203:0002:0005@28.39.1002
    gpu-6: GPU 0=1652923010050@96.00.74.00.01,GPU 1=1652923010051@96.00.74.00.01,GPU 2=1652923010052@96.00.74.00.01,GPU 3=1652923010053@96.00.74.00.01,GPU 4=1652923010054@96.00.74.00.01,GPU 5=1652923010055@96.00.74.00.01,GPU 6=1652923010056@96.00.74.00.01,GPU 7=1652923010057@96.00.74.00.01,mlx5_0=a088:c203:001a:0006@28.39.1002,mlx5_1=a088:c203:002a:0006@28.39.1002,mlx5_2=a088:c203:003a:0006@28.39.1002,mlx5_3=a088:c203:004a:0006@28.39.1002,mlx5_4=a088:c203:005a:0006@28.39.1002,mlx5_5=a088:c203:006a:0006@28.39.1002,mlx5_6=a088:c203:007a:0006@28.39.1002,mlx5_7=a088:c203:008a:0006@28.39.1002,mlx5_manager=a088:c203:0003:0006@28.39.1002,mlx5_storage=a088:c203:0002:0006@28.39.1002,mlx5_unused=a088:c203:0002:0006@28.39.1002
  logRef:
    configMaps:
    - soak-log-bf994c5423-0
  message: all_reduce reached 481.6 GB/s on 2 nodes, 100% of the expected 481.5.
  nodes:
  - kernelVersion: "6.8.0-simulated"
    name: gpu-5
    providerID: simulated://gpu-5
  - kernelVersion: "6.8.0-simulated"
    name: gpu-6
    providerID: simulated://gpu-6
  observedGeneration: 1
  peakBusbwGBps: 481.6
  percentOfExpected: 100
  phase: Passed
  reason: Completed
  resolved:
    backend: job
    checks:
    - network
    checksIfShort:
    - rails
    - nvlink
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: soak
    jobUID: "60bcc0ce-9c8d-4a8f-acce-b2c71a92a85a"
    operatorVersion: "0.3.0"
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      duration: "1h"
      gpusPerNode: 8
      image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
      iterations: 100
      machine: gd-8xh100ib-i128
      minNcclVersion: "2.19"
      nodes: 2
      op: sum
      placement:
        nodeSelector:
          node.coreweave.cloud/type: gd-8xh100ib-i128
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
        topologyKey: topology.kubernetes.io/zone
      platform: coreweave
      resources:
        limits:
          nvidia.com/gpu: 8
          rdma/ib: 1
        requests:
          cpu: 8
          memory: "16384Mi"
          nvidia.com/gpu: 8
          rdma/ib: 1
      sizes:
        factor: 2
        max: "16G"
        min: "4G"
      startTimeout: "30m"
      timeout: "105m"
      warmupIterations: 5
    stallTimeout: "5m"
    why: Found 6 gd-8xh100ib-i128 nodes; the catalogue has gd-8xh100ib-i128 on platform coreweave.
  runs:
  - avgBusbwGBps: 160.6
    collective: all_reduce
    datatype: float
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 481.6
    percentOfExpected: 100
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 256.5
        busbwGBps: 480.9
        timeUs: 16744.26
        wrong: 0
      outOfPlace:
        algbwGBps: 256.5
        busbwGBps: 480.9
        timeUs: 16744.26
        wrong: 0
      sizeBytes: 4294967296
    - inPlace:
        algbwGBps: 256.7
        busbwGBps: 481.4
        timeUs: 33458.51
        wrong: 0
      outOfPlace:
        algbwGBps: 256.7
        busbwGBps: 481.4
        timeUs: 33458.51
        wrong: 0
      sizeBytes: 8589934592
    - inPlace:
        algbwGBps: 256.8
        busbwGBps: 481.6
        timeUs: 66887.02
        wrong: 0
      outOfPlace:
        algbwGBps: 256.8
        busbwGBps: 481.6
        timeUs: 66887.02
        wrong: 0
      sizeBytes: 17179869184
    wrong: 0
  timings:
    finishedAt: "2027-01-01T02:13:03Z"
    runSeconds: 1
    startSeconds: 0
    startedAt: "2027-01-01T02:13:02Z"
