# The demo, with Prometheus, Alertmanager and Grafana. Add compose.account.yaml to watch a real account.
name: frostwatch

services:
  frostwatch:
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command: [demo, --listen, "0.0.0.0:9976"]
    ports: ["127.0.0.1:9976:9976"]
    volumes:
      - state:/var/lib/frostwatch
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.external-url=http://127.0.0.1:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../../config/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  alertmanager:
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.external-url=http://127.0.0.1:9093
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../../config/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/frostwatch.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/frostwatch.yml:ro
      - ../../dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  state:
  prometheus:
  alertmanager:
  grafana:
