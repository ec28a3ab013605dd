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
          and sum(rate(keyclip_jobs_total{status="failed"}[15m])) / sum(rate(keyclip_jobs_total[15m])) > 0.2
        for: 2m
        labels: {severity: warning}
        annotations: {summary: "Over a fifth of jobs fail. The health dashboard has their codes."}

      - alert: KeyclipWorkersCrashing
        expr: sum by (service) (increase(keyclip_step_retries_total[15m])) > 2.5
        labels: {severity: warning}
        annotations: {summary: "Steps keep losing their {{ $labels.service }} worker. Check that memory is not short."}
