# Routes for Frostwatch's alerts. A receiver sends nothing until you give it an integration.
route:
  # One notification for each incident. With a rule for each signal, group by account and alertname alone.
  group_by: [account, alertname, kind, database, schema, name, cause]
  group_wait: 30s
  group_interval: 5m
  receiver: working-hours
  repeat_interval: 24h
  routes:
    # The label comes from an [[objects]] entry with labels = { team = "finance" }.
    - matchers: ['team="finance"']
      receiver: finance-working-hours
      routes:
        - matchers: ['severity="critical"']
          receiver: finance-on-call
          repeat_interval: 4h
    - matchers: ['severity="critical"']
      receiver: on-call
      repeat_interval: 4h
    - matchers: ['severity="warning"']
      receiver: working-hours

# An incident that turns critical keeps its warning, so that nothing says "resolved" while it gets worse.
inhibit_rules:
  - source_matchers: ['alertname="SnowflakeIncident"', 'severity="critical"']
    target_matchers: ['alertname="SnowflakeIncident"', 'severity="warning"']
    equal: [account, kind, database, schema, name]

receivers:
  - name: on-call
    # pagerduty_configs:
    #   - routing_key_file: /etc/alertmanager/pagerduty-key
    #     description: '{{ (index .Alerts 0).Annotations.summary }}'
    #     details:
    #       description: '{{ (index .Alerts 0).Annotations.description }}'
    #       fix: '{{ (index .Alerts 0).Annotations.fix }}'
    #       page: '{{ (index .Alerts 0).Annotations.page_url }}'
  - name: working-hours
    # slack_configs:
    #   - api_url_file: /etc/alertmanager/slack-url
    #     send_resolved: true
    #     text: |-
    #       {{ range .Alerts }}{{ .Annotations.summary }}. {{ .Annotations.description }}
    #       {{ .Annotations.fix }} <{{ .Annotations.page_url }}|Incident>
    #       {{ end }}
  - name: finance-on-call
  - name: finance-working-hours
