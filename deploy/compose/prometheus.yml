global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["alertmanager:9093"]

scrape_configs:
  - job_name: frostwatch
    scrape_timeout: 25s
    static_configs:
      - targets: ["frostwatch:9976"]
