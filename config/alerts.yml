# Made by `frostwatch rules`. Do not edit.
groups:
  - name: frostwatch
    rules:
      - alert: SnowflakeStreamStale
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="stream_stale", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="stream_stale", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeStreamStale", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The stream {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is stale, and its unconsumed changes may be lost'
          fix: 'Run its consumer, as it may still be readable. If not, recreate it and backfill its target.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/stream_stale'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeStreamInvalid
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="stream_invalid", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="stream_invalid", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeStreamInvalid", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The stream {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} cannot be read'
          fix: 'Restore the stream''s source, or recreate the stream and backfill its target.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/stream_invalid'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeStreamNearStale
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="stream_near_stale", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="stream_near_stale", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeStreamNearStale", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The stream {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} will go stale and lose its changes unless it is consumed'
          fix: 'Mend and run its consumer, or raise MAX_DATA_EXTENSION_TIME_IN_DAYS on its source to gain time.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/stream_near_stale'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskSuspended
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_suspended", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_suspended", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskSuspended", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is suspended'
          fix: 'Mend what stopped it, then: ALTER TASK "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_suspended'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskFailing
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_failing", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_failing", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskFailing", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is failing'
          fix: 'Mend the error of its last run, then run its graph again with EXECUTE TASK.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_failing'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskStuck
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_stuck", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_stuck", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskStuck", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has been running for much longer than usual'
          fix: 'Look at the running query, and cancel it with SYSTEM$CANCEL_QUERY if it will not end.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_stuck'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskOverdue
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_overdue", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_overdue", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskOverdue", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is started, but its runs do not happen'
          fix: 'ALTER TASK "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" SUSPEND; ALTER TASK "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_overdue'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskMissedRuns
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_missed_runs", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_missed_runs", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskMissedRuns", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} runs past its next slot, and so misses runs'
          fix: 'Make the run faster, or its schedule slower.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_missed_runs'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskQueueDrift
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_queue_drift", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_queue_drift", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskQueueDrift", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} waits too long before it starts'
          fix: 'Give its warehouse more clusters, or move the task to a quieter one.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_queue_drift'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskNotTriggered
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_not_triggered", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_not_triggered", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskNotTriggered", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} does not run, although its stream has new rows'
          fix: 'ALTER TASK "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" SUSPEND; ALTER TASK "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_not_triggered'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableSuspended
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_suspended", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_suspended", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableSuspended", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is suspended'
          fix: 'Mend what stopped it, then: ALTER DYNAMIC TABLE "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_suspended'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableFailing
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_failing", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_failing", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableFailing", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} fails to refresh'
          fix: 'Mend the error of its last refresh, then: ALTER DYNAMIC TABLE "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" REFRESH;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_failing'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableLag
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_lag", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_lag", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableLag", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is behind its target lag'
          fix: 'Look at its warehouse''s queue and its refresh times. To catch up: ALTER DYNAMIC TABLE "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" REFRESH;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_lag'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableReinitialized
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_reinitialized", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_reinitialized", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableReinitialized", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} was rebuilt from scratch'
          fix: 'Find what replaced or changed its input, and change inputs in place from now on.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_reinitialized'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableSlowRefresh
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_slow_refresh", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_slow_refresh", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableSlowRefresh", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} takes nearly its whole target lag to refresh'
          fix: 'Give it a larger warehouse or a longer target lag, or simplify its query.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_slow_refresh'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDynamicTableFullRefresh
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="dynamic_table_full_refresh", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="dynamic_table_full_refresh", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDynamicTableFullRefresh", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The dynamic table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} fell back to full refreshes'
          fix: 'Rewrite what prevents incremental refresh, or recreate it with REFRESH_MODE = FULL.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/dynamic_table_full_refresh'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakePipeStopped
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="pipe_stopped", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="pipe_stopped", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakePipeStopped", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The pipe {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is not loading'
          fix: 'Mend what SYSTEM$PIPE_STATUS names, which can take a new pipe. If it is only paused: ALTER PIPE "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" SET PIPE_EXECUTION_PAUSED = FALSE;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/pipe_stopped'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakePipeLoadErrors
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="pipe_load_errors", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="pipe_load_errors", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakePipeLoadErrors", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The pipe {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} fails to load files'
          fix: 'Read the errors in COPY_HISTORY, mend the files or the format, and load them with COPY INTO.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/pipe_load_errors'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakePipeBacklog
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="pipe_backlog", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="pipe_backlog", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakePipeBacklog", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The pipe {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has files that wait too long'
          fix: 'Watch pendingFileCount in SYSTEM$PIPE_STATUS, and send fewer, larger files.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/pipe_backlog'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeChannelUnhealthy
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="channel_unhealthy", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="channel_unhealthy", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeChannelUnhealthy", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The channel {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} does not take rows'
          fix: 'Make its writer reopen the channel and resume from the last committed offset.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/channel_unhealthy'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}&pipe={{ urlquery $labels.pipe }}'
      - alert: SnowflakeChannelRejectingRows
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="channel_rejecting_rows", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="channel_rejecting_rows", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeChannelRejectingRows", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The channel {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} rejects rows'
          fix: 'Mend the writer''s rows or the table''s columns, and send the rejected rows again.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/channel_rejecting_rows'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}&pipe={{ urlquery $labels.pipe }}'
      - alert: SnowflakeChannelSlow
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="channel_slow", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="channel_slow", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeChannelSlow", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The channel {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is slow to commit rows'
          fix: 'Look at the writer''s volume and the pipe''s transformations.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/channel_slow'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}&pipe={{ urlquery $labels.pipe }}'
      - alert: SnowflakeFreshnessUnknown
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="freshness_unknown", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="freshness_unknown", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeFreshnessUnknown", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} cannot be checked for freshness'
          fix: 'Check the table, the column and the role''s SELECT grant.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/freshness_unknown'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeDataStale
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="data_stale", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="data_stale", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeDataStale", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has no recent rows'
          fix: 'Nothing that Frostwatch watches upstream explains it: look at the system that produces the data.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/data_stale'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTableShrank
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="table_shrank", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="table_shrank", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTableShrank", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has lost half of its rows'
          fix: 'Find the statement that deleted or replaced its rows. Time Travel can bring them back while its retention lasts.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/table_shrank'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTableLate
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="table_late", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="table_late", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTableLate", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has not been loaded when it usually is'
          fix: 'Frostwatch sees no task, pipe or channel that writes it: look at the system that loads it.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/table_late'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTableVolumeLow
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="table_volume_low", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="table_volume_low", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTableVolumeLow", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} gets far fewer rows than usual'
          fix: 'Look for a source, region or file that is missing from its loads, and for a new filter in what writes it.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/table_volume_low'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTableVolumeHigh
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="table_volume_high", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="table_volume_high", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTableVolumeHigh", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} gets far more rows than usual'
          fix: 'Unless this is a backfill, look for rows that are loaded twice.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/table_volume_high'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeMaterializedViewInvalid
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="materialized_view_invalid", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="materialized_view_invalid", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeMaterializedViewInvalid", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The materialized view {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is invalid, so every query on it fails'
          fix: 'Mend what invalid_reason names, then: ALTER MATERIALIZED VIEW "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/materialized_view_invalid'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeExternalTableInvalid
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="external_table_invalid", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="external_table_invalid", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeExternalTableInvalid", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The external table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} has lost its stage or file format'
          fix: 'Restore the stage or file format that was dropped, and create the external table again.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/external_table_invalid'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeIcebergRefreshStopped
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="iceberg_refresh_stopped", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="iceberg_refresh_stopped", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeIcebergRefreshStopped", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The iceberg table {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} no longer follows its catalog'
          fix: 'Switch AUTO_REFRESH off, mend the error until ALTER ICEBERG TABLE "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" REFRESH works, and switch it on.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/iceberg_refresh_stopped'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeAlertSuspended
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="alert_suspended", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="alert_suspended", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeAlertSuspended", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The alert {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is suspended'
          fix: 'Mend what stopped it, then: ALTER ALERT "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/alert_suspended'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeTaskGraphSuspended
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="task_graph_suspended", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="task_graph_suspended", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeTaskGraphSuspended", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The task graph {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }} in {{ $labels.account }} is suspended'
          fix: 'Mend what stopped it, then: ALTER TASK GRAPH "{{ reReplaceAll "\"" "\"\"" $labels.database }}"."{{ reReplaceAll "\"" "\"\"" $labels.schema }}"."{{ reReplaceAll "\"" "\"\"" $labels.name }}" RESUME;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/task_graph_suspended'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeWarehouseUnusable
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="warehouse_unusable", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="warehouse_unusable", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeWarehouseUnusable", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The warehouse {{ $labels.name }} in {{ $labels.account }} is disabled, or is suspended and does not resume by itself'
          fix: 'Enable it if it is adaptive. Otherwise: ALTER WAREHOUSE "{{ reReplaceAll "\"" "\"\"" $labels.name }}" SET AUTO_RESUME = TRUE;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/warehouse_unusable'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeResourceMonitorExhausted
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="resource_monitor_exhausted", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="resource_monitor_exhausted", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeResourceMonitorExhausted", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The resource monitor {{ $labels.name }} in {{ $labels.account }} has reached its quota, and stops its warehouses'
          fix: 'As ACCOUNTADMIN: ALTER RESOURCE MONITOR "{{ reReplaceAll "\"" "\"\"" $labels.name }}" SET CREDIT_QUOTA = <more than now>;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/resource_monitor_exhausted'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeResourceMonitorNearQuota
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="resource_monitor_near_quota", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="resource_monitor_near_quota", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeResourceMonitorNearQuota", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'The resource monitor {{ $labels.name }} in {{ $labels.account }} will reach its quota within a day'
          fix: 'Spend less, or as ACCOUNTADMIN: ALTER RESOURCE MONITOR "{{ reReplaceAll "\"" "\"\"" $labels.name }}" SET CREDIT_QUOTA = <more than now>;'
          runbook_url: 'http://127.0.0.1:9976/runbooks/resource_monitor_near_quota'
          page_url: 'http://127.0.0.1:9976/object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}'
      - alert: SnowflakeObjectMissing
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="object_missing", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="object_missing", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeObjectMissing", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'Account {{ $labels.account }} lacks an object that is expected to run: {{ $labels.name }}'
          fix: 'Restore the object or the grant on it, or remove its entry from Frostwatch''s configuration.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/object_missing'
          page_url: 'http://127.0.0.1:9976/'
      - alert: SnowflakeCollectorFailing
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="collector_failing", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="collector_failing", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeCollectorFailing", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'Account {{ $labels.account }} cannot be read, so its findings are frozen'
          fix: 'Run `frostwatch doctor`.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/collector_failing'
          page_url: 'http://127.0.0.1:9976/'
      - alert: SnowflakeVisibilityLost
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="visibility_lost", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="visibility_lost", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeVisibilityLost", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'Account {{ $labels.account }} is not wholly visible to Frostwatch{{ if $labels.name }}: the pipe {{ $labels.database }}.{{ $labels.schema }}.{{ $labels.name }}{{ end }}'
          fix: 'Run `frostwatch grants` and apply it, unless the objects were dropped on purpose.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/visibility_lost'
          page_url: 'http://127.0.0.1:9976/{{ if $labels.name }}object?account={{ urlquery $labels.account }}&kind={{ urlquery $labels.kind }}&database={{ urlquery $labels.database }}&schema={{ urlquery $labels.schema }}&name={{ urlquery $labels.name }}{{ end }}'
      - alert: SnowflakeBudgetExhausted
        expr: |-
          max without (instance, pod, container, endpoint, node, service) (frostwatch_finding{signal="budget_exhausted", cause="", severity!="info"})
          or (
            max without (instance, pod, container, endpoint, node, service) (last_over_time(frostwatch_finding{signal="budget_exhausted", cause="", severity!="info"}[15m]))
            and ignoring (alertname, alertstate) ALERTS{alertname="SnowflakeBudgetExhausted", alertstate="firing"}
            unless on (job, account) frostwatch_settled == 1
          )
        annotations:
          summary: 'Account {{ $labels.account }} has its history read too seldom, to stay within the credit budget'
          fix: 'Use a first-generation X-Small warehouse with AUTO_SUSPEND = 30, or raise daily_credit_budget.'
          runbook_url: 'http://127.0.0.1:9976/runbooks/budget_exhausted'
          page_url: 'http://127.0.0.1:9976/'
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
