# What each worker reads before and after a run, and how it is judged. rules.py describes the fields.
#
# Limits: NVIDIA/NVSentinel (nic-health-monitor), aws/eks-node-monitoring-agent, imbue-ai/cluster-health and
# leptonai/gpud. Names: Linux (Documentation/ABI, drivers/gpu/drm/amd), nvidia-smi 590 and ROCm/amdsmi.
#
# Left out on purpose, as they move on healthy nodes: counters of congestion; timeouts and retransmissions, which rise on
# a bad node's partners; the power cap; corrected ECC errors; Blackwell's raw and FEC errors.

# Files in /sys/class/infiniband/NAME.
rdma:
  node_guid: {isSerial: true}
  fw_ver: {isFirmware: true}
  ports/1/state: {healthy: ACTIVE, says: "port is {value}", slows: [network], isCertain: true, stops: true}
  ports/1/rate: {likePeers: true, says: "link at {number:g} Gbit/s of {usual:g}", slows: [network], isCertain: true}
  ports/1/counters/link_downed: {maxRise: 0, slows: [network], stops: true}
  ports/1/counters/local_link_integrity_errors: {maxRise: 0, slows: [network]}
  ports/1/counters/excessive_buffer_overrun_errors: {maxRise: 0, slows: [network]}
  ports/1/counters/symbol_error: {maxRise: 10, slows: [network]}
  ports/1/counters/link_error_recovery: {maxRise: 25, slows: [network]}
  ports/1/counters/port_rcv_errors: {maxRise: 3000, slows: [network]}
  ports/1/hw_counters/rx_drops: {maxRise: 100, slows: [network]}

# Files in /sys/class/net/NAME, for an adapter that is real hardware and has no RDMA.
ethernet:
  address: {isSerial: true}
  operstate: {healthy: up|unknown, says: "link is {value}", slows: [network], isCertain: true, stops: true}
  speed: {likePeers: true, says: "link at {number:g} Mbit/s of {usual:g}", slows: [network], isCertain: true}
  carrier_down_count: {maxRise: 0, slows: [network], stops: true}
  statistics/rx_crc_errors: {maxRise: 10, slows: [network]}
  statistics/tx_bytes: {isCounter: true}

# Files in the PCI folder of each GPU and adapter, and of the switches above them. An idle link may drop its speed, so
# these are also read under load, and the best value counts.
pci:
  max_link_width: {}
  max_link_speed: {}
  current_link_width:
    {likePeers: true, upTo: max_link_width, says: "PCIe x{number:g} of x{usual:g}", slows: [network], isCertain: true}
  current_link_speed:
    {likePeers: true, upTo: max_link_speed, says: "PCIe at {number:g} GT/s of {usual:g}", slows: [network], isCertain: true}

# Fields of nvidia-smi --query-gpu. Those that a driver does not know are skipped.
nvidia:
  uuid: {isSerial: true}
  serial: {isSerial: true}
  vbios_version: {isFirmware: true}
  clocks_throttle_reasons.active:
    {faultBits: 0xe8, says: "clocks slowed by heat or a power brake, reasons {value}", slows: [network, nvlink]}
  clocks_event_reasons_counters.hw_thermal_slowdown: &heat
    {maxRise: 100000, slowsFrom: 1000000, says: "slowed by heat for {number:,.0f} us", slows: [network, nvlink]}
  clocks_event_reasons_counters.sw_thermal_slowdown: *heat
  clocks_event_reasons_counters.hw_power_brake_slowdown:
    {maxRise: 100000, slowsFrom: 1000000, says: "slowed by a power brake for {number:,.0f} us", slows: [network, nvlink]}
  ecc.errors.uncorrected.volatile.total: &ecc {maxRise: 0, says: "{number:g} new uncorrected ECC errors", stops: true}
  remapped_rows.pending: {healthy: No|0, says: "memory rows wait for a reset to be remapped"}
  remapped_rows.failure: {healthy: No|0, says: "memory rows could not be remapped"}
  gpu_recovery_action: {healthy: None, says: "the driver asks for: {value}", stops: true}
  fabric.state: {healthy: Completed|Not Supported, says: "NVLink fabric is {value}", slows: [nvlink]}
  # Ours, for a GPU that was listed before the run and not after it.
  listed: {healthy: "yes", says: "no longer listed by the driver", stops: true}

# From nvidia-smi nvlink -s and -e, summed over a GPU's links.
nvlink:
  active_links: {likePeers: true, says: "{number:g} of {usual:g} NVLinks active", slows: [nvlink], isCertain: true}
  nvlink_replay_errors: &nvlink {maxRise: 5, slows: [nvlink]}
  nvlink_recovery_errors: *nvlink
  nvlink_crc_errors: *nvlink
  nvlink_symbol_errors: *nvlink
  nvlink_effective_errors: *nvlink
  nvlink_rx_errors: *nvlink
  nvlink_local_link_integrity_errors: *nvlink
  nvlink_link_recovery_successful_events: {maxRise: 0, slows: [nvlink]}
  nvlink_link_recovery_failed_events: {maxRise: 0, slows: [nvlink], stops: true}

# Files in an AMD GPU's PCI folder.
amd:
  unique_id: {isSerial: true}
  serial_number: {isSerial: true}
  fw_version/smc_fw_version: {isFirmware: true}
  pcie_replay_count: {maxRise: 100, slows: [network]}
  ras/umc_err_count: *ecc
  ras/xgmi_wafl_err_count: {maxRise: 0, says: "{number:g} new uncorrected XGMI errors", slows: [nvlink], stops: true}

# From amd-smi metric --throttle.
amd-smi:
  prochot_accumulated: &hot {maxRise: 100, says: "slowed by heat: {name} rose by {number:,.0f}", slows: [network, nvlink]}
  socket_thermal_accumulated: *hot
  vr_thermal_accumulated: *hot
  hbm_thermal_accumulated: *hot
