# For `promtool test rules`.
rule_files: [../../charts/ncclbench/monitoring/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'ncclbench_regressed{namespace="a", name="b"}', values: 0+0x5 1+0x60}
      - {series: 'ncclbench_outcome{kind="NcclSchedule", namespace="a", name="b", phase="Failed"}', values: 0+0x5 1+0x60}
      - {series: 'ncclbench_outcome{kind="NcclSchedule", namespace="a", name="c", phase="Error"}', values: 0+0x5 1+0x60}
      - {series: 'ncclbench_outcome{kind="NcclBenchmark", namespace="a", name="d", phase="Failed"}', values: 1+0x65}
      - {series: 'ncclbench_bad_nodes{kind="NcclSchedule", namespace="a", name="b"}', values: 0+0x5 2+0x60}
      - {series: 'ncclbench_bad_node_info{kind="NcclSchedule", node="n7", cause="SlowRail", parts="mlx5_3"}', values: _x5 1+0x60}
      - {series: 'ncclbench_coverage_ratio{namespace="a", name="g"}', values: 1+0x5 0.2+0x1500}
      - {series: 'ncclbench_gated_since_timestamp_seconds{node="n8"}', values: 0+0x60}
      - {series: 'ncclbench_stalled{kind="NcclGuard", namespace="a", name="g"}', values: 0+0x5 1+0x60}
      - {series: 'ncclbench_waiting_run_timestamp_seconds{namespace="a", name="b"}', values: -1800+0x60}
      - {series: ncclbench_webhook_dropped_total, values: 0+0x30 1+0x30}
      - {series: ncclbench_leader, values: 1+0x5 0+0x60}
      - {series: ncclbench_reconcile_errors_total, values: 0+0x5 0+2x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 4m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="NcclBandwidthRegressed"}', value: 1}
          - {labels: '{alertname="NcclRunFailed"}', value: 1}
          - {labels: '{alertname="NcclRunNotMeasuring"}', value: 1}
          - {labels: '{alertname="NcclBadNodes"}', value: 1}
          - {labels: '{alertname="NcclNodeBad"}', value: 1}
          - {labels: '{alertname="NcclNodeHeldAtGate"}', value: 1}
          - {labels: '{alertname="NcclStalled"}', value: 1}
          - {labels: '{alertname="NcclScheduleOverdue"}', value: 1}
          - {labels: '{alertname="NcclWebhookFailing"}', value: 1}
          - {labels: '{alertname="NcclbenchDown"}', value: 1}
          - {labels: '{alertname="NcclbenchFailing"}', value: 1}
    alert_rule_test:
      - alertname: NcclNodeBad
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, kind: NcclSchedule, node: n7, cause: SlowRail, parts: mlx5_3}
            exp_annotations: {summary: "Node n7 is bad: SlowRail of mlx5_3."}
      - alertname: NcclCoverageLow
        eval_time: 24h30m
        exp_alerts:
          - exp_labels: {severity: info, namespace: a, name: g}
            exp_annotations: {summary: Under half of the nodes of guard a/g have a fresh proof.}
      - alertname: NcclBadNodes
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, kind: NcclSchedule, namespace: a, name: b}
            exp_annotations: {summary: a/b found 2 bad nodes.}
