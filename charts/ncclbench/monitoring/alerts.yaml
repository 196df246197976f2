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
      - alert: NcclbenchDown
        expr: absent(ncclbench_leader == 1)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: No ncclbench operator is acting.}
      - alert: NcclbenchFailing
        expr: sum(rate(ncclbench_reconcile_errors_total[10m])) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations: {summary: The ncclbench operator keeps failing to reconcile; read its log.}
