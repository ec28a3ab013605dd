# Every gateway reports the same queues, so those gauges are taken with max. Counters belong to one process, and are summed.
groups:
  - name: keyclip
    rules:
      - alert: KeyclipGatewayMissing
        expr: absent(keyclip_redis_up)
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No gateway answers Prometheus.}

      - alert: KeyclipRedisAway
        expr: min(keyclip_redis_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: A gateway cannot reach Redis.}

      - alert: KeyclipWorkerMissing
        expr: max by (service) (keyclip_ready_processes) == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "No {{ $labels.service }} worker is ready. Start one, or read its log."}

      - alert: KeyclipQueueStuck
        expr: |
          max by (service) (keyclip_queue_depth) > 0
          unless sum by (service) (increase(keyclip_steps_total{outcome!="postponed"}[5m])) > 0
        for: 15m
        labels: {severity: critical}
        annotations: {summary: "Steps wait for {{ $labels.service }}, and none has ended for 15 minutes."}

      - alert: KeyclipStepsPostponed
        expr: sum(increase(keyclip_steps_total{outcome="postponed"}[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: Jobs wait because the disk is full or the blob store is away.}

      # Users send bad files, so a few failures are no fault.
      - alert: KeyclipJobsFailing
        expr: |
          sum(increase(keyclip_jobs_total{status="failed"}[15m])) > 2.5
          and sum(rate(keyclip_jobs_total{status="failed"}[15m])) / sum(rate(keyclip_jobs_total{status!="canceled"}[15m])) > 0.2
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of jobs fail. The health dashboard has their codes."}

      - alert: KeyclipWorkersCrashing
        expr: sum by (service) (increase(keyclip_step_retries_total[15m])) > 2.5
        labels: {severity: warning}
        annotations: {summary: "Steps keep losing their {{ $labels.service }} worker. Check that memory is not short."}

      # A broken step that few jobs need stays under the share above. Bad files fail where they are first read.
      - alert: KeyclipStepFailing
        expr: |
          sum by (step) (increase(keyclip_step_tasks_total{outcome="failed",step!~"planning|probe|read_music"}[15m])) > 2.5
          > sum by (step) (increase(keyclip_step_tasks_total{outcome="done"}[15m]))
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Most tasks of the {{ $labels.step }} step fail. Read its worker's log."}

      - alert: KeyclipIndexBehind
        expr: time() - max(keyclip_index_in_step_timestamp_seconds) > 900
        labels: {severity: warning}
        annotations: {summary: "The search index has been behind the jobs for 15 minutes. Read the speech worker's log."}

      - alert: KeyclipSearchesFailing
        expr: |
          sum(increase(keyclip_http_requests_total{route="/v1/search",status=~"5.."}[15m])) > 2.5
          > 0.2 * sum(increase(keyclip_http_requests_total{route="/v1/search"}[15m]))
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of searches fail. Read the speech worker's log."}
