{{- /*
Each deployment has the rules to itself. Its links then lead to its own pages, and FrostwatchDown fires for a shard
that has no pod while the others are up.
*/ -}}
{{- range include "frostwatch.deployments" . | fromJsonArray }}
{{- if .prometheusRule.enabled }}
{{- $scope := printf "job=%q, namespace=%q" .name $.Release.Namespace }}
{{- $rules := $.Files.Get "files/alerts.yml" }}
{{- $rules = replace `job=~".*frostwatch.*"` $scope $rules }}
{{- $rules = replace "ALERTS{" (printf "ALERTS{%s, " $scope) $rules }}
{{- range list "frostwatch_incident" "frostwatch_incident_downstream" }}
{{- $rules = replace (printf "(%s{}" .) (printf "(%s{%s}" . $scope) $rules }}
{{- end }}
{{- $rules = replace "frostwatch_incident_text{" (printf "frostwatch_incident_text{%s," (replace `"` `\"` $scope)) $rules }}
{{- $rules = replace "http://127.0.0.1:9976" (trimSuffix "/" .externalUrl) $rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .name }}
  namespace: {{ $.Release.Namespace }}
  labels: {{- merge dict .labels .prometheusRule.labels | toYaml | nindent 4 }}
spec: {{- nindent 2 $rules }}
{{- end }}
{{- end }}
