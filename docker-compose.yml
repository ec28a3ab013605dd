# The whole service, with Prometheus and Grafana. docs/deployment.md is its manual.

x-contained: &contained
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile

x-settings: &settings
  KEYCLIP_DATA_DIR: /data
  # Those without a value come from your shell, or from a .env file beside this one.
  KEYCLIP_LOG_LEVEL:
  KEYCLIP_SOURCE_PREFIXES:
  KEYCLIP_BLOB_URL:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_REGION:
  AWS_ENDPOINT:
  AWS_ALLOW_HTTP:
  KEYCLIP_MODEL:
  KEYCLIP_CAPTIONER:
  KEYCLIP_DETECTOR:
  KEYCLIP_IMAGE_TEXT_MODEL:
  KEYCLIP_EMBEDDER:
  KEYCLIP_TEXT_READER:
  KEYCLIP_TRANSCRIBER:
  KEYCLIP_TEXT_EMBEDDER:
  KEYCLIP_PRECISION:
  KEYCLIP_MAX_DURATION_HOURS:
  KEYCLIP_MAX_PIXELS:
  KEYCLIP_DECODER_DEADLINE_S:

x-after-redis: &after-redis
  redis: {condition: service_healthy}

x-worker-settings: &worker-settings
  <<: *settings
  KEYCLIP_CACHE_DIR: /cache/keyclip
  HF_HOME: /cache/huggingface
  KEYCLIP_METRICS_HOST: 0.0.0.0
  KEYCLIP_METRICS_PORT: "9464"

x-worker: &worker
  <<: *contained
  init: true
  entrypoint:
    - sh
    - -ec
    - |
      export KEYCLIP_REDIS_URL="redis://:$$(cat /secrets/redis/password)@redis:6379"
      exec keyclip worker "$$@"
    - sh
  environment: *worker-settings
  volumes: ["data:/data", "models:/cache", "redis-secrets:/secrets/redis:ro"]
  depends_on: *after-redis
  stop_grace_period: 2m
  healthcheck:
    test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:9464', trust_env=False).raise_for_status()"]
    interval: 30s
    start_period: 1m

services:
  init:
    <<: *contained
    restart: "no"
    build: {<<: *build, args: {EXTRA: gateway}}
    entrypoint: [python, /app/deploy/make_secrets.py, /secrets]
    network_mode: none
    volumes: ["redis-secrets:/secrets/redis", "gateway-secrets:/secrets/gateway", "grafana-secrets:/secrets/grafana"]

  redis:
    <<: *contained
    image: redis:7.4-alpine
    user: redis
    entrypoint: [redis-server, /secrets/redis/redis.conf]
    command: [--bind, 0.0.0.0, --port, "6379", --dir, /data, --appendonly, "yes", --appendfsync, always, --save, ""]
    volumes: ["redis:/data", "redis-secrets:/secrets/redis:ro"]
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, sh, -c, "REDISCLI_AUTH=$$(cat /secrets/redis/password) redis-cli -p 6379 ping | grep -q PONG"]
      interval: 5s
      start_period: 5m

  gateway:
    <<: *contained
    build: {<<: *build, args: {EXTRA: gateway}}
    entrypoint:
      - sh
      - -ec
      - |
        export KEYCLIP_REDIS_URL="redis://:$$(cat /secrets/redis/password)@redis:6379"
        export KEYCLIP_API_KEYS="$$(cat /secrets/gateway/api-key),$$KEYCLIP_API_KEYS"
        export KEYCLIP_WEBHOOK_SECRET="$$(cat /secrets/gateway/webhook-secret)"
        exec keyclip gateway "$$@"
      - sh
    command: [--host=0.0.0.0, --port=8000]
    environment:
      <<: *settings
      KEYCLIP_API_KEYS:
      KEYCLIP_ALLOWED_HOSTS:
      KEYCLIP_WEBHOOK_ALLOW:
      KEYCLIP_MAX_UPLOAD_GB:
      KEYCLIP_MAX_QUEUED_JOBS:
      KEYCLIP_RETENTION_DAYS:
    ports: ["127.0.0.1:${GATEWAY_PORT:-8000}:8000"]
    volumes: ["data:/data", "redis-secrets:/secrets/redis:ro", "gateway-secrets:/secrets/gateway:ro"]
    depends_on: *after-redis
    stop_grace_period: 30s
    healthcheck:
      # Healthy once a worker of each kind has its models, which the first start downloads.
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/readyz', trust_env=False).raise_for_status()"]
      interval: 15s
      start_period: 30m

  features:
    <<: *worker
    build: {<<: *build, args: {EXTRA: features}}
    command: [features]
    environment:
      <<: *worker-settings
      # A replica sees all the host's cores, and would otherwise take them all.
      KEYCLIP_FEATURE_PROCESSES: ${KEYCLIP_FEATURE_PROCESSES:-2}

  classifier:
    <<: *worker
    build: {<<: *build, args: {EXTRA: classifier}}
    command: [classifier]
    environment:
      <<: *worker-settings
      KEYCLIP_LLM_URL:
      KEYCLIP_LLM_MODEL:
      KEYCLIP_LLM_API_KEY:
      KEYCLIP_LLM_TIMEOUT_S:

  captioner:
    <<: *worker
    build: {<<: *build, args: {EXTRA: captioner}}
    command: [captioner]

  # It also answers searches, and keeps the search index in the data volume.
  speech:
    <<: *worker
    build: {<<: *build, args: {EXTRA: speech}}
    command: [speech]

  renderer:
    <<: *worker
    build: {<<: *build, args: {EXTRA: renderer}}
    command: [renderer]

  prometheus:
    <<: *contained
    image: prom/prometheus:v3.5.0
    entrypoint: [prometheus]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=30d
      - --storage.tsdb.retention.size=2GB
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 15s
      start_period: 1m

  grafana:
    <<: *contained
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_SECURITY_SECRET_KEY__FILE: /secrets/grafana/secret-key
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/health.json
      # Each of these would call out.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
      - grafana-secrets:/secrets/grafana:ro
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 15s
      start_period: 2m

  locust:
    <<: *contained
    restart: "no"
    init: true
    profiles: [loadtest]
    build: {<<: *build, args: {EXTRA: loadtest}}
    # In the gateway's network, where it is on loopback.
    network_mode: service:gateway
    entrypoint:
      - sh
      - -ec
      - |
        export KEYCLIP_API_KEY="$$(cat /secrets/gateway/api-key)"
        exec python -m loadtest --server=http://127.0.0.1:8000 "$$@"
      - sh
    command: [short, --requests=20]
    environment: {PYTHONPATH: /app}
    working_dir: /studies
    volumes: ["studies:/studies", "gateway-secrets:/secrets/gateway:ro"]
    depends_on:
      gateway: {condition: service_healthy}

volumes:
  data:
  models:
  redis:
  prometheus:
  grafana:
  studies:
  redis-secrets:
  gateway-secrets:
  grafana-secrets:
