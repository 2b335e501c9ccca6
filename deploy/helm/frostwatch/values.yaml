# One Deployment for each entry: an account, or a shard of one. An entry may set any key below but `dashboards`, and
# is merged over them: maps key by key, lists whole. With no entry there is one Deployment, from the keys below.
deployments: {}

# Frostwatch's configuration, as YAML. The chart sets listen, state_dir, external_url and the files of `web`.
# While this and `deployments` are both empty, the chart runs the demo.
config: {}

# Existing Secrets. Each of their keys becomes a file beside the configuration, as in `private_key_file: rsa_key.p8`.
secrets: []
# More sources of that projected volume, such as a serviceAccountToken or a ConfigMap with a dbt manifest.
extraFiles: []
# The container's variables, such as PRIVATE_KEY_PASSPHRASE from a secretKeyRef.
env: []

# Where people reach the pages, for the links in alerts. The default suits `kubectl port-forward`.
externalUrl: http://127.0.0.1:9976

image:
  # Build deploy/Dockerfile, and push it where the cluster can pull it.
  repository: frostwatch
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Replicas do not coordinate. More than one needs persistence off, since a state folder takes one process.
replicas: 1

persistence:
  # Without it, a new pod reads history again and forgets the credits that the last one spent.
  enabled: true
  size: 1Gi
  storageClass: ""
  existingClaim: ""

web:
  # An existing Secret with tls.crt and tls.key.
  tlsSecret: ""
  # An existing Secret whose key `token` must be sent as a bearer token to all but the health routes.
  bearerTokenSecret: ""

# Under 30 MB for 1,000 objects, and 400 MB for 100,000.
resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    memory: 1Gi

# These two need the Prometheus Operator. Give them the labels that your Prometheus selects.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  scrapeTimeout: 25s
  # With web.tlsSecret. The default trusts that Secret's ca.crt, for the name SERVICE.NAMESPACE.svc.
  tlsConfig: {}
prometheusRule:
  enabled: false
  labels: {}

# ConfigMaps for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"
  annotations: {}

serviceAccountName: ""
podAnnotations: {}
podLabels: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
