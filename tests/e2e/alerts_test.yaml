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
          - {labels: '{alertname="NcclbenchDown"}', value: 1}
          - {labels: '{alertname="NcclbenchFailing"}', value: 1}
    alert_rule_test:
      - alertname: NcclBadNodes
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, kind: NcclSchedule, namespace: a, name: b}
            exp_annotations: {summary: a/b found 2 bad nodes.}
