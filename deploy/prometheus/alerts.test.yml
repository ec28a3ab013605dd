# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: A busy service with a bad file and a crash raises nothing
    interval: 1m
    input_series:
      - {series: 'keyclip_redis_up{instance="a"}', values: 1x40}
      - {series: 'keyclip_ready_processes{instance="a",service="features"}', values: 2x10 0x2 2x27}
      - {series: 'keyclip_queue_depth{instance="a",service="features"}', values: 500x40}
      - {series: 'keyclip_steps_total{instance="w",service="features",outcome="done"}', values: 0+9x10 0+9x29}
      - {series: 'keyclip_steps_total{instance="w",service="features",outcome="postponed"}', values: 0x10 1x29}
      - {series: 'keyclip_step_retries_total{instance="w",service="features"}', values: 0x10 1x29}
      - {series: 'keyclip_jobs_total{instance="w",status="succeeded"}', values: 0+9x40}
      - {series: 'keyclip_jobs_total{instance="w",status="failed"}', values: 0+1x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[40m])', eval_time: 40m, exp_samples: []}

  - name: One failure on an idle service raises nothing
    interval: 1m
    input_series:
      - {series: 'keyclip_jobs_total{status="failed"}', values: 0x20 1x20}
    alert_rule_test:
      - {alertname: KeyclipJobsFailing, eval_time: 25m}

  - name: Two gateways raise one alert for a worker that has gone, and one for its queue
    interval: 1m
    input_series:
      - {series: 'keyclip_ready_processes{instance="a",service="captioner"}', values: 1x4 0x30}
      - {series: 'keyclip_ready_processes{instance="b",service="captioner"}', values: 1x4 0x30}
      - {series: 'keyclip_queue_depth{instance="a",service="captioner"}', values: 0x4 3x30}
      - {series: 'keyclip_queue_depth{instance="b",service="captioner"}', values: 0x4 3x30}
    alert_rule_test:
      - {alertname: KeyclipWorkerMissing, eval_time: 9m}
      - alertname: KeyclipWorkerMissing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, service: captioner}
            exp_annotations: {summary: "No captioner worker is ready. Start one, or read its log."}
      - {alertname: KeyclipQueueStuck, eval_time: 19m}
      - alertname: KeyclipQueueStuck
        eval_time: 20m
        exp_alerts: &stuck
          - exp_labels: {severity: critical, service: captioner}
            exp_annotations: {summary: "Steps wait for captioner, and none has ended for 15 minutes."}

  - name: A worker that lives and only postpones leaves its queue stuck
    interval: 1m
    input_series:
      - {series: 'keyclip_queue_depth{service="captioner"}', values: 3x30}
      - {series: 'keyclip_steps_total{service="captioner",outcome="done"}', values: 7x30}
      - {series: 'keyclip_steps_total{service="captioner",outcome="postponed"}', values: 0+10x30}
    alert_rule_test:
      - {alertname: KeyclipQueueStuck, eval_time: 16m, exp_alerts: *stuck}
      - alertname: KeyclipStepsPostponed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Jobs wait because the disk is full or the blob store is away.}

  - name: Failures and crashes add up over replicas, and clear
    interval: 1m
    input_series:
      - {series: 'keyclip_jobs_total{instance="a",status="failed"}', values: 0x20 2x30}
      - {series: 'keyclip_jobs_total{instance="b",status="failed"}', values: 0x20 2x30}
      - {series: 'keyclip_jobs_total{instance="c",status="succeeded"}', values: 0x20 5x30}
      - {series: 'keyclip_jobs_total{instance="g",status="canceled"}', values: 0x20 50x30}
      - {series: 'keyclip_step_retries_total{instance="a",service="features"}', values: 0x20 2x30}
      - {series: 'keyclip_step_retries_total{instance="b",service="features"}', values: 0x20 2x30}
    alert_rule_test:
      - alertname: KeyclipJobsFailing
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over a fifth of jobs fail. The health dashboard has their codes."}
      - alertname: KeyclipWorkersCrashing
        eval_time: 24m
        exp_alerts:
          - exp_labels: {severity: warning, service: features}
            exp_annotations: {summary: "Steps keep losing their features worker. Check that memory is not short."}
      - {alertname: KeyclipJobsFailing, eval_time: 40m}
      - {alertname: KeyclipWorkersCrashing, eval_time: 40m}

  - name: A step that few jobs need is broken, while users send bad files
    interval: 1m
    input_series:
      - {series: 'keyclip_step_tasks_total{step="transcribe",outcome="failed"}', values: 0+1x20}
      - {series: 'keyclip_step_tasks_total{step="transcribe",outcome="done"}', values: 9x20}
      - {series: 'keyclip_step_tasks_total{step="measure",outcome="failed"}', values: 0+1x20}
      - {series: 'keyclip_step_tasks_total{step="measure",outcome="done"}', values: 0+9x20}
      - {series: 'keyclip_step_tasks_total{step="probe",outcome="failed"}', values: 0+1x20}
      - {series: 'keyclip_step_tasks_total{step="probe",outcome="done"}', values: 0x20}
    alert_rule_test:
      - alertname: KeyclipStepFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, step: transcribe}
            exp_annotations: {summary: "Most tasks of the transcribe step fail. Read its worker's log."}

  - name: The index is behind only once no speech worker keeps it in step, and then searches fail
    interval: 1m
    input_series:
      - {series: 'keyclip_index_in_step_timestamp_seconds{instance="a"}', values: 0x40}
      - {series: 'keyclip_index_in_step_timestamp_seconds{instance="b"}', values: 0+60x20 1200x19}
      - {series: 'keyclip_http_requests_total{route="/v1/search",status="200"}', values: 0+9x20 180x19}
      - {series: 'keyclip_http_requests_total{route="/v1/search",status="503"}', values: 0+1x40}
    alert_rule_test:
      - {alertname: KeyclipIndexBehind, eval_time: 35m}
      - alertname: KeyclipIndexBehind
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The search index has been behind the jobs for 15 minutes. Read the speech worker's log."}
      - {alertname: KeyclipSearchesFailing, eval_time: 20m}
      - alertname: KeyclipSearchesFailing
        eval_time: 36m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Over a fifth of searches fail. Read the speech worker's log."}

  - name: Redis goes, and then the gateway
    interval: 1m
    input_series:
      - {series: keyclip_redis_up, values: 1 1 0 0 0 stale}
    alert_rule_test:
      - alertname: KeyclipRedisAway
        eval_time: 3m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: A gateway cannot reach Redis.}}
      - {alertname: KeyclipGatewayMissing, eval_time: 4m}
      - alertname: KeyclipGatewayMissing
        eval_time: 7m
        exp_alerts:
          - {exp_labels: {severity: critical}, exp_annotations: {summary: No gateway answers Prometheus.}}
