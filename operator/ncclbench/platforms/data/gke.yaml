platforms:
  gke-tcpx:
    description: >-
      GKE A3 High with GPUDirect-TCPX. Google's installer must have put NCCL and the plugin on the host, from where
      they are mounted. A sidecar manages the receive buffers. The operator takes the plugin's release from
      that installer, and the networks' names from the nodes.
    source: &source GoogleCloudPlatform/container-engine-accelerators, and cloud.google.com/compute/docs/gpus for the rates
    vendor: nvidia
    fabric: gpudirect-tcp
    detect: {labels: [cloud.google.com/gke-accelerator=nvidia-h100-80gb], gpus: 8}
    priority: 70
    # Healthy published runs reach 66 to 71 GB/s of the 100 that the adapters carry.
    efficiency: 0.78
    image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/nccl-plugin-gpudirecttcpx-dev:v3.1.12
    hostPlugin: {installer: nccl-tcpx-installer, sidecarTags: {v3.1.9: v2.0.12, v3.1.12: v2.0.15}}
    testsPath: /third_party/nccl-tests-mpi/build
    architecture: amd64
    mca: &mca {pml: ob1, btl: "tcp,self", btl_tcp_if_include: eth0}
    rankPrefix: [taskset, -c, "0-7,104-111,52-59,156-163"]
    env:
      <<: &gpudirect
        LD_LIBRARY_PATH: /usr/local/nvidia/lib64
        NCCL_SOCKET_IFNAME: eth0
        NCCL_CROSS_NIC: 0
        NCCL_NET_GDR_LEVEL: PIX
        NCCL_P2P_NET_CHUNKSIZE: 524288
        NCCL_P2P_PCI_CHUNKSIZE: 524288
        NCCL_P2P_NVL_CHUNKSIZE: 1048576
      NCCL_ALGO: Ring,Tree
      NCCL_PROTO: Simple
      NCCL_P2P_PXN_LEVEL: 0
      NCCL_BUFFSIZE: 4194304
      NCCL_DYNAMIC_CHUNK_SIZE: 524288
      NCCL_NSOCKS_PERTHREAD: 4
      NCCL_SOCKET_NTHREADS: 1
      NCCL_GPUDIRECTTCPX_SOCKET_IFNAME: eth1,eth2,eth3,eth4
      NCCL_GPUDIRECTTCPX_CTRL_DEV: eth0
      NCCL_GPUDIRECTTCPX_PROGRAM_FLOW_STEERING_WAIT_MICROS: 500000
      NCCL_GPUDIRECTTCPX_TX_BINDINGS: eth1:8-21,112-125;eth2:8-21,112-125;eth3:60-73,164-177;eth4:60-73,164-177
      NCCL_GPUDIRECTTCPX_RX_BINDINGS: eth1:22-35,126-139;eth2:22-35,126-139;eth3:74-87,178-191;eth4:74-87,178-191
    gkeNetworks: {eth1: vpc1, eth2: vpc2, eth3: vpc3, eth4: vpc4}
    annotations:
      devices.gke.io/container.tcpx-daemon: |
        - path: /dev/nvidia0
        - path: /dev/nvidia1
        - path: /dev/nvidia2
        - path: /dev/nvidia3
        - path: /dev/nvidia4
        - path: /dev/nvidia5
        - path: /dev/nvidia6
        - path: /dev/nvidia7
        - path: /dev/nvidiactl
        - path: /dev/nvidia-uvm
    capabilities: [IPC_LOCK]
    volumes:
      - &libraries {name: libraries, hostPath: {path: /home/kubernetes/bin/nvidia/lib64}}
      - &sys {name: sys, hostPath: {path: /sys}}
      - &proc-sys {name: proc-sys, hostPath: {path: /proc/sys}}
      - {name: tcpx-socket, emptyDir: {}}
    volumeMounts:
      - &libraries-mount {name: libraries, mountPath: /usr/local/nvidia/lib64, readOnly: true}
      - {name: tcpx-socket, mountPath: /tmp}
    sidecars:
      - name: tcpx-daemon
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/tcpgpudmarxd-dev:v2.0.15
        command:
          [/tcpgpudmarxd/build/app/tcpgpudmarxd, --gpu_nic_preset, a3vm, --gpu_shmem_type, fd, --uds_path, /run/tcpx,
           --setup_param, "--verbose 128 2 0 "]
        env:
          - &library-path {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
        # It opens this socket last, and the plugin tries to connect only once.
        startupProbe: {exec: {command: [test, -S, /run/tcpx/rx_rule_manager]}, periodSeconds: 2, failureThreshold: 90}
        securityContext: {capabilities: {add: [NET_ADMIN]}}
        volumeMounts:
          - *libraries-mount
          - &sys-mount {name: sys, mountPath: /hostsysfs}
          - &proc-sys-mount {name: proc-sys, mountPath: /hostprocsysfs}
          - {name: tcpx-socket, mountPath: /run/tcpx}
    topologyKeys: &levels [cloud.google.com/gce-topology-block, cloud.google.com/gce-topology-subblock]
  gke-tcpxo:
    description: >-
      GKE A3 Mega with GPUDirect-TCPXO. The host's nccl-env-profile.sh sets the plugin's variables, so they follow the
      installed release. The operator takes that release, to which the image and the sidecar are tied, from Google's
      installer, and the networks' names from the nodes.
    source: *source
    vendor: nvidia
    fabric: gpudirect-tcp
    detect: {labels: [cloud.google.com/gke-accelerator=nvidia-h100-mega-80gb], gpus: 8}
    priority: 70
    image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.17
    # From Google's release notes, and for the last two from NVIDIA/cluster-readiness-engine. v1.0.17 needs CUDA 13.
    hostPlugin:
      installer: nccl-tcpxo-installer
      sidecarTags:
        {v1.0.6: v1.0.12, v1.0.7: v1.0.13, v1.0.8: v1.0.14, v1.0.9: v1.0.15, v1.0.11: v1.0.17, v1.0.12: v1.0.18,
         v1.0.14: v1.0.20, v1.0.15: v1.0.21, v1.0.16: v1.0.22, v1.0.17: v1.0.23}
    # Before v1.0.12 the plugin insists on Ring,Tree.
    keepsAlgorithm: true
    testsPath: /third_party/nccl-tests-mpi/build
    architecture: amd64
    mca: *mca
    envScript: /usr/local/nvidia/lib64/nccl-env-profile.sh
    listsVisibleDevices: true
    fixedEnv:
      [NCCL_PROTO, NCCL_MIN_NCHANNELS, NCCL_CROSS_NIC, NCCL_NET_GDR_LEVEL, NCCL_P2P_NET_CHUNKSIZE, NCCL_P2P_PCI_CHUNKSIZE,
       NCCL_P2P_NVL_CHUNKSIZE, NCCL_NVLSTREE_MAX_CHUNKSIZE, NCCL_BUFFSIZE, NCCL_FASTRAK_NUM_FLOWS, NCCL_FASTRAK_USE_SNAP,
       NCCL_FASTRAK_USE_LLCM, NCCL_FASTRAK_ENABLE_CONTROL_CHANNEL, NCCL_FASTRAK_ENABLE_HOTPATH_LOGGING]
    env:
      <<: *gpudirect
      NCCL_LIB_DIR: /usr/local/nvidia/lib64
      NCCL_FASTRAK_CTRL_DEV: eth0
      NCCL_FASTRAK_IFNAME: eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8
      NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: /dev/aperture_devices
    gkeNetworks: {eth1: vpc1, eth2: vpc2, eth3: vpc3, eth4: vpc4, eth5: vpc5, eth6: vpc6, eth7: vpc7, eth8: vpc8}
    annotations:
      devices.gke.io/container.tcpxo-daemon: |
        - path: /dev/nvidia0
        - path: /dev/nvidia1
        - path: /dev/nvidia2
        - path: /dev/nvidia3
        - path: /dev/nvidia4
        - path: /dev/nvidia5
        - path: /dev/nvidia6
        - path: /dev/nvidia7
        - path: /dev/nvidiactl
        - path: /dev/nvidia-uvm
        - path: /dev/dmabuf_import_helper
    sharedMemory: 1Gi
    volumes: [*libraries, *sys, *proc-sys, {name: aperture-devices, hostPath: {path: /dev/aperture_devices}}]
    volumeMounts: [*libraries-mount, {name: aperture-devices, mountPath: /dev/aperture_devices}]
    sidecars:
      - name: tcpxo-daemon
        image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.23
        command: [/bin/bash, /fts/entrypoint_rxdm_container.sh, --num_hops=2]
        env: [*library-path, {name: HEALTH_CHECK_LOG_FILE, value: /run/health-check}]
        startupProbe: {exec: {command: [cat, /run/health-check]}, periodSeconds: 2, failureThreshold: 90}
        securityContext: {capabilities: {add: [NET_ADMIN, NET_BIND_SERVICE]}}
        volumeMounts: [*libraries-mount, *sys-mount, *proc-sys-mount]
    topologyKeys: *levels
  gke-gib:
    description: >-
      GKE A3 Ultra, A4 and A4X with RoCE through gIB. The host's set_nccl_env.sh sets the plugin's variables. The
      networks' names come from the nodes; A4X Max claims its adapters through DRA instead.
    source: *source
    vendor: nvidia
    fabric: roce
    detect:
      labels: [cloud.google.com/gke-accelerator=nvidia-h200-141gb, cloud.google.com/gke-accelerator=nvidia-b200]
      gpus: 8
    priority: 70
    image: us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic:v1.1.1
    testsPath: /third_party/nccl-tests/build
    architecture: amd64
    sshPort: 222
    mca: *mca
    envScript: /usr/local/gib/scripts/set_nccl_env.sh
    env: {LD_LIBRARY_PATH: /usr/local/nvidia/lib64, NCCL_NET: gIB}
    fixedEnv:
      [NCCL_CROSS_NIC, NCCL_NET_GDR_LEVEL, NCCL_P2P_NET_CHUNKSIZE, NCCL_P2P_PCI_CHUNKSIZE, NCCL_P2P_NVL_CHUNKSIZE,
       NCCL_NVLS_CHUNKSIZE]
    gkeNetworks:
      {eth2: rdma-0, eth3: rdma-1, eth4: rdma-2, eth5: rdma-3, eth6: rdma-4, eth7: rdma-5, eth8: rdma-6, eth9: rdma-7}
    sharedMemory: 250Gi
    volumes:
      - &driver {name: driver, hostPath: {path: /home/kubernetes/bin/nvidia}}
      - {name: gib, hostPath: {path: /home/kubernetes/bin/gib}}
    volumeMounts:
      - &driver-mount {name: driver, mountPath: /usr/local/nvidia, readOnly: true}
      - {name: gib, mountPath: /usr/local/gib, readOnly: true}
    topologyKeys: *levels

  gke-gib-dra:
    extends: gke-gib
    description: gke-gib with GKE's managed RDMA, where the adapters are claimed through DRA and there are no networks.
    detect: {resources: [dra.net/rdma], gpus: 4, yieldsToParent: true}
    # Only for the machines of gke-gib.
    priority: -1
    gkeNetworks: null
    deviceClass: mrdma.google.com
machines:
  a3-highgpu-8g: {platform: gke-tcpx, gpu: H100, gpus: 8, nics: 4, networkGbits: 800}
  # No rate is given, as that of A3 Edge differs by region.
  a3-edgegpu-8g: &edge {platform: gke-tcpx, gpu: H100, gpus: 8, nics: 4}
  a3-edgegpu-8g-nolssd: *edge
  a3-megagpu-8g: {platform: gke-tcpxo, gpu: H100, gpus: 8, nics: 8, networkGbits: 1600}
  a3-ultragpu-8g: {platform: gke-gib, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200}
  a4-highgpu-8g: {platform: gke-gib, gpu: B200, gpus: 8, nics: 8, networkGbits: 3200}
  a4x-highgpu-4g:
    platform: gke-gib
    gpu: GB200
    gpus: 4
    nics: 4
    networkGbits: 1600
    overrides: &a4x
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic-arm64:v1.1.0
      gkeNetworks: {eth6: null, eth7: null, eth8: null, eth9: null}
      tolerations: [{key: kubernetes.io/arch, operator: Equal, value: arm64, effect: NoSchedule}]
      volumes: [*driver]
      volumeMounts: [*driver-mount]
  a4x-maxgpu-4g-metal:
    platform: gke-gib
    gpu: GB300
    gpus: 4
    nics: 8
    networkGbits: 3200
    overrides:
      <<: *a4x
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-gib-a4x-max-arm64:v1.1.1
      envScript: null
      gkeNetworks: null
      deviceClass: mrdma.google.com
      env: {LD_LIBRARY_PATH: "/usr/local/gib/lib64:/usr/local/nvidia/lib64"}
