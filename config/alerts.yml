# Made by `frostwatch rules`. Do not edit.
groups:
  - name: frostwatch
    rules:
      - alert: SnowflakeIncident
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_incident{})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="SnowflakeIncident", alertstate="firing"})
            and on (job, account) (
              max by (job, account) (frostwatch_settled) == 0
              or (last_over_time(frostwatch_settled[7d]) unless on (job) frostwatch_settled)
            )
          )
        annotations:
          summary: '{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "summary" }}{{ end }}'
          description: '{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "description" }}{{ end }}'
          fix: '{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "fix" }}{{ end }}'
          runbook_url: 'http://127.0.0.1:9976/runbooks/{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "runbook" }}{{ end }}'
          page_url: 'http://127.0.0.1:9976/incident?account={{ urlquery $labels.account }}&id={{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "id" }}{{ end }}'
      - alert: SnowflakeUpstreamIncident
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_incident_downstream{})
          or (
            max without (alertname, alertstate) (ALERTS{alertname="SnowflakeUpstreamIncident", alertstate="firing"})
            and on (job, account) (
              max by (job, account) (frostwatch_settled) == 0
              or (last_over_time(frostwatch_settled[7d]) unless on (job) frostwatch_settled)
            )
          )
        annotations:
          summary: 'Upstream of your objects: {{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "summary" }}{{ end }}'
          description: '{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "description" }}{{ end }}{{ $m := "" }}{{ range $k, $v := $labels }}{{ if ne $k "__name__" }}{{ $m = printf "%s%s=%q," $m $k $v }}{{ end }}{{ end }}{{ with printf "topk(1, last_over_time(frostwatch_incident_downstream_text{%s}[7d]))" $m | query }} {{ . | first | label "frostwatch_held_up" }}{{ end }}'
          fix: '{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "fix" }}{{ end }}'
          runbook_url: 'http://127.0.0.1:9976/runbooks/{{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "runbook" }}{{ end }}'
          page_url: 'http://127.0.0.1:9976/incident?account={{ urlquery $labels.account }}&id={{ with printf "topk(1, last_over_time(frostwatch_incident_text{account=%q,kind=%q,database=%q,schema=%q,name=%q,pipe=%q,cause=%q}[7d]))" $labels.account $labels.kind $labels.database $labels.schema $labels.name $labels.pipe $labels.cause | query }}{{ . | first | label "id" }}{{ end }}'
      - alert: FrostwatchDown
        expr: |-
          max by (job) (up{job=~".*frostwatch.*"}) == 0
          or absent(up{job=~".*frostwatch.*"})
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: 'Frostwatch is down, so nothing watches Snowflake''s pipelines'
          fix: 'Start it, and read its log.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/frostwatch_down'
