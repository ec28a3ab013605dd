apiVersion: 1
providers:
  - name: Keyclip
    folder: Keyclip
    type: file
    options:
      path: /etc/grafana/dashboards
