global:
  scrape_interval: 10s
  evaluation_interval: 30s

rule_files: [alerts.yml]

# Compose's DNS answers a service's name with the address of each replica.
scrape_configs:
  - job_name: keyclip-gateway
    dns_sd_configs:
      - {names: [gateway], type: A, port: 8000, refresh_interval: 10s}
  - job_name: keyclip-workers
    dns_sd_configs:
      - {names: [features, classifier, captioner, speech, renderer], type: A, port: 9464, refresh_interval: 10s}
