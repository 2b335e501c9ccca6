apiVersion: v2
name: frostwatch
description: Watches Snowflake streams, tasks, dynamic tables and pipes, and pages once, at the cause
type: application
version: 0.2.0
appVersion: "0.2.0"
