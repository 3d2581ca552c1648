# Input for `promtool test rules`. Every alert in config/alerts.yaml must be inactive after one hour,
# and firing after two.
rule_files: [../config/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'termwise_drift{model="m",version="1",signal="labels"}', values: 0x60 1x60}
      - {series: 'termwise_shadow_predictions_total{model="m",version="2"}', values: 0+10x120}
      - {series: 'termwise_shadow_disagreements_total{model="m",version="2"}', values: 0+1x60 65+5x60}
      - {series: 'termwise_active_version{model="m",instance="a"}', values: 1x120}
      - {series: 'termwise_active_version{model="m",instance="b"}', values: 1x60 2x60}
      - {series: termwise_store_reachable, values: 1x60 0x60}
      - {series: 'termwise_requests_total{status="200"}', values: 0+1000x120}
      - {series: 'termwise_requests_total{status="503"}', values: 0+1x60 160+100x60}
      - {series: 'termwise_jobs_ended_total{state="failed"}', values: 0x110 1x10}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 60m, exp_samples: []}
      - expr: 'count(count by (alertname) (ALERTS{alertstate="firing"}))'
        eval_time: 120m
        exp_samples: [{labels: "{}", value: 6}]
