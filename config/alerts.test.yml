# promtool test rules config/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: two replicas page once, and say what to type
    interval: 1m
    input_series:
      - series: 'frostwatch_incident{job="frostwatch",instance="a",account="prod",database="RAW",schema="in gest",name="LO\"AD",severity="critical",kind="task",team="finance"}'
        values: 1x5
      - series: 'frostwatch_incident{job="frostwatch",instance="b",account="prod",database="RAW",schema="in gest",name="LO\"AD",severity="critical",kind="task",team="finance"}'
        values: 1x5
      - series: 'frostwatch_incident_text{job="frostwatch",instance="a",account="prod",database="RAW",schema="in gest",name="LO\"AD",kind="task",id="7",summary="It is suspended",description="It began",fix="Resume it",runbook="task_suspended"}'
        values: 1x5
    alert_rule_test:
      - eval_time: 1m
        alertname: SnowflakeIncident
        exp_alerts:
          - exp_labels:
              { job: frostwatch, account: prod, database: RAW, schema: in gest, name: LO"AD, severity: critical, kind: task, team: finance }
            exp_annotations:
              summary: It is suspended
              description: It began
              fix: Resume it
              runbook_url: http://127.0.0.1:9976/runbooks/task_suspended
              page_url: http://127.0.0.1:9976/incident?account=prod&id=7

  - name: a restart neither resolves a page nor repeats an old one
    interval: 1m
    input_series:
      - series: 'frostwatch_incident{job="frostwatch",instance="a",account="prod",name="OPEN",severity="warning"}'
        values: 1 1 1 1 stale _ _ _ 1 1 stale
      - series: 'frostwatch_incident{job="frostwatch",instance="a",account="prod",name="ENDED",severity="warning"}'
        values: 1 1 stale
      - series: 'frostwatch_settled{job="frostwatch",instance="a",account="prod"}'
        values: 1 1 1 1 stale _ 0 0 1 1 1 1
    promql_expr_test:
      - eval_time: 11m
        expr: sum by (name) (count_over_time(ALERTS{alertname="SnowflakeIncident"}[1h]))
        exp_samples:
          - { labels: '{name="OPEN"}', value: 10 }
          - { labels: '{name="ENDED"}', value: 2 }

  - name: a dead daemon resolves nothing, and an account that is no longer watched does
    interval: 1m
    input_series:
      - series: 'frostwatch_incident{job="frostwatch-dead",account="prod",name="GOES_ON"}'
        values: 1 1 stale
      - series: 'frostwatch_settled{job="frostwatch-dead",account="prod"}'
        values: 1 1 stale
      - series: 'frostwatch_incident{job="frostwatch",account="removed",name="ENDS"}'
        values: 1 1 stale
      - series: 'frostwatch_settled{job="frostwatch",account="removed"}'
        values: 1 1 stale
      - series: 'frostwatch_settled{job="frostwatch",account="kept"}'
        values: 1x1500
    promql_expr_test:
      - eval_time: 24h
        expr: count by (name) (ALERTS{alertname="SnowflakeIncident", alertstate="firing"})
        exp_samples: [{ labels: '{name="GOES_ON"}', value: 1 }]

  - name: Frostwatch is down only when every replica is
    interval: 1m
    input_series:
      - series: 'up{job="frostwatch",instance="a"}'
        values: 0x20
      - series: 'up{job="frostwatch",instance="b"}'
        values: 1x9 0x10
    alert_rule_test:
      - eval_time: 14m
        alertname: FrostwatchDown
      - eval_time: 16m
        alertname: FrostwatchDown
        exp_alerts:
          - exp_labels: { job: frostwatch, severity: critical }
            exp_annotations: &down
              summary: Frostwatch is down, so nothing watches Snowflake's pipelines
              fix: Start it, and read its log.
              runbook_url: http://127.0.0.1:9976/runbooks/frostwatch_down

  - name: Frostwatch is down when nothing scrapes it
    alert_rule_test:
      - eval_time: 6m
        alertname: FrostwatchDown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: *down
