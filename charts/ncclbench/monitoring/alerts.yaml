groups:
  - name: ncclbench
    rules:
      - alert: NcclBandwidthRegressed
        expr: ncclbench_regressed == 1
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.name }} is clearly below its earlier runs."}
      - alert: NcclRunFailed
        expr: ncclbench_outcome{kind="NcclSchedule", phase="Failed"} == 1
        labels: {severity: warning}
        annotations: {summary: "The latest run of {{ $labels.namespace }}/{{ $labels.name }} found the nodes or fabric wanting."}
      - alert: NcclRunNotMeasuring
        expr: ncclbench_outcome{kind="NcclSchedule", phase="Error"} == 1
        for: 15m
        labels: {severity: info}
        annotations: {summary: "The latest run of {{ $labels.namespace }}/{{ $labels.name }} measured nothing."}
      - alert: NcclBadNodes
        expr: ncclbench_bad_nodes{kind="NcclSchedule"} > 0
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.namespace }}/{{ $labels.name }} found {{ $value }} bad nodes."}
      - alert: NcclNodeBad
        expr: ncclbench_bad_node_info{kind=~"NcclSchedule|NcclGuard"} == 1
        labels: {severity: critical}
        annotations: {summary: "Node {{ $labels.node }} is bad: {{ $labels.cause }}{{ with $labels.parts }} of {{ . }}{{ end }}."}
      - alert: NcclFleetEvent
        expr: ncclbench_fleet_event == 1
        labels: {severity: critical}
        annotations: {summary: "Many nodes of guard {{ $labels.namespace }}/{{ $labels.name }} fail at once; read its status."}
      - alert: NcclCapReached
        expr: ncclbench_cap_reached == 1
        labels: {severity: critical}
        annotations: {summary: "Guard {{ $labels.namespace }}/{{ $labels.name }} has more bad nodes than it may take out of service."}
      - alert: NcclCoverageLow
        expr: ncclbench_coverage_ratio < 0.5
        for: 24h
        labels: {severity: info}
        annotations: {summary: "Under half of the nodes of guard {{ $labels.namespace }}/{{ $labels.name }} have a fresh proof."}
      - alert: NcclNodeHeldAtGate
        expr: time() - ncclbench_gated_since_timestamp_seconds > 900
        labels: {severity: warning}
        annotations: {summary: "Node {{ $labels.node }} has waited at the gate for over 15 minutes."}
      - alert: NcclStalled
        expr: ncclbench_stalled == 1
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has stopped; read its status."}
      - alert: NcclScheduleOverdue
        expr: time() - ncclbench_waiting_run_timestamp_seconds > 3600
        labels: {severity: warning}
        annotations: {summary: "A run of {{ $labels.namespace }}/{{ $labels.name }} is over an hour late."}
      - alert: NcclWebhookFailing
        expr: increase(ncclbench_webhook_dropped_total[30m]) > 0
        labels: {severity: info}
        annotations: {summary: The webhook has not taken some of ncclbench's messages.}
      - alert: NcclbenchDown
        expr: absent(ncclbench_leader == 1)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "No ncclbench operator is acting, so no node is released from a guard's gate."}
      - alert: NcclbenchFailing
        expr: sum(rate(ncclbench_reconcile_errors_total[10m])) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The ncclbench operator keeps failing to reconcile; read its log.}
      - alert: NcclbenchArchiveAway
        expr: max(ncclbench_archive_waiting) > 0
        for: 1h
        labels: {severity: warning}
        annotations: {summary: "The bucket takes no results, so they pile up in ConfigMaps; read the operator's log."}
