# kubectl create secret generic snowflake-key --from-file=rsa_key.p8
secrets: [snowflake-key]

config:
  accounts:
    prod:
      account: myorg-myaccount
      user: frostwatch
      role: frostwatch
      warehouse: frostwatch_wh
      private_key_file: rsa_key.p8

serviceMonitor:
  enabled: true
prometheusRule:
  enabled: true
dashboards:
  enabled: true
