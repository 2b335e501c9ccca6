# Prometheus on the same machine as Frostwatch and Alertmanager:
#   prometheus --config.file=config/prometheus.yml
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  # From `frostwatch rules`.
  - alerts.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # The rules need "frostwatch" in the job's name. Replicas share a job, and each shard of an account has its own.
  # Add no target label called account, database, schema or name: the series have their own.
  - job_name: frostwatch
    # 100,000 objects are about 80 MB of text.
    scrape_timeout: 25s
    static_configs:
      - targets: ["127.0.0.1:9976"]
    # With [web] in Frostwatch's configuration:
    # scheme: https
    # authorization:
    #   credentials_file: /etc/prometheus/frostwatch-token
