# Prometheus alert rules. Add this file to `rule_files`, and scrape with the admin token to include
# the metrics of models that require authentication.
groups:
  - name: termwise
    rules:
      - alert: TermwiseDrift
        expr: max by (model, signal) (avg_over_time(termwise_drift[15m])) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Drift detected for model {{ $labels.model }} (signal: {{ $labels.signal }}). Label recent texts and retrain."
      - alert: TermwiseShadowDisagrees
        expr: >-
          sum by (model, version) (increase(termwise_shadow_disagreements_total[1h]))
          / (sum by (model, version) (increase(termwise_shadow_predictions_total[1h])) > 100) > 0.2
        labels: {severity: info}
        annotations:
          summary: "The shadow version of {{ $labels.model }} disagrees with the active version on more than 20% of predictions."
      - alert: TermwiseReplicasDisagree
        expr: max by (model) (termwise_active_version) != min by (model) (termwise_active_version)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The replicas serve different versions of {{ $labels.model }}."
      - alert: TermwiseStoreUnreachable
        expr: termwise_store_reachable == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A replica cannot reach the store. It still serves predictions, but does not receive new versions or key revocations."
      - alert: TermwiseErrors
        expr: sum(rate(termwise_requests_total{status=~"5.."}[5m])) / sum(rate(termwise_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "More than 1% of requests return a 5xx status."
      - alert: TermwiseJobFailed
        expr: sum(increase(termwise_jobs_ended_total{state="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A training job has failed. GET /jobs returns the error."
