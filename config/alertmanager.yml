# Routes for Frostwatch's alerts. Critical ones go to PagerDuty, and warnings to Slack.
route:
  # One notification for each incident.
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

# Each receiver reads its key or its webhook's address from a file when it first notifies. Create those files.
receivers:
  - name: on-call
    pagerduty_configs:
      - &pagerduty
        routing_key_file: /etc/alertmanager/secrets/pagerduty-key
        description: '{{ (index .Alerts 0).Annotations.summary }}'
        severity: critical
        details:
          description: '{{ (index .Alerts 0).Annotations.description }}'
          fix: '{{ (index .Alerts 0).Annotations.fix }}'
        links:
          - { text: Incident, href: '{{ (index .Alerts 0).Annotations.page_url }}' }
          - { text: Runbook, href: '{{ (index .Alerts 0).Annotations.runbook_url }}' }
  - name: working-hours
    slack_configs:
      - &slack
        api_url_file: /etc/alertmanager/secrets/slack-url
        send_resolved: true
        # Slack reads <…> as a link or a mention, so text from Snowflake is escaped.
        title: >-
          {{ if eq .Status "resolved" }}Resolved: {{ end }}{{ (index .Alerts 0).Annotations.summary
          | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}
        title_link: '{{ (index .Alerts 0).Annotations.page_url }}'
        text: |-
          {{ range .Alerts.Firing -}}
          {{ .Annotations.description | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}
          ```{{ .Annotations.fix | reReplaceAll "&" "&amp;" | reReplaceAll "<" "&lt;" | reReplaceAll ">" "&gt;" }}```
          <{{ .Annotations.runbook_url }}|Runbook>
          {{ end }}
  - name: finance-on-call
    pagerduty_configs:
      - <<: *pagerduty
        routing_key_file: /etc/alertmanager/secrets/finance-pagerduty-key
  - name: finance-working-hours
    slack_configs:
      - <<: *slack
        api_url_file: /etc/alertmanager/secrets/finance-slack-url
