# The audit follows objects from file to file, so it is given folders in `args` and not only the files that changed.
- id: frostwatch-audit
  name: Audit Snowflake pipelines
  description: Finds faults in the streams, tasks and dynamic tables that SQL files define
  entry: frostwatch audit
  language: rust
  args: [.]
  files: (?i)\.sql$
  pass_filenames: false
