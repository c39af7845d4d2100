# For `promtool test rules`: a firing and a quiet case for each alert. Samples are a minute apart.
rule_files: [alerts.yml]
tests:
  - name: HeadgateProcessDown fires
    interval: 1m
    input_series:
      - { series: 'up{instance="a", job="headgate"}', values: 0x30 }
    alert_rule_test:
      - alertname: HeadgateProcessDown
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, job: headgate, severity: critical }
            exp_annotations:
              summary: >-
                a does not answer. Read its last log lines, and start it again.
  - name: HeadgateProcessDown is quiet
    interval: 1m
    input_series:
      - { series: 'up{instance="a", job="headgate"}', values: 1x30 }
    alert_rule_test: [{ alertname: HeadgateProcessDown, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateServiceMissing fires
    interval: 1m
    input_series:
      - { series: 'headgate_partition_held{instance="a", group="recorders", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="approvals", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="replay", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="sinks", partition="0"}', values: 1x30 }
    alert_rule_test:
      - alertname: HeadgateServiceMissing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { group: deciders, severity: critical }
            exp_annotations:
              summary: >-
                No process reports for the group deciders. Start that service, or set its HEADGATE_METRICS_PORT and
                scrape it.
  - name: HeadgateServiceMissing is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_partition_held{instance="a", group="deciders", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="recorders", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="approvals", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="replay", partition="0"}', values: 1x30 }
      - { series: 'headgate_partition_held{instance="a", group="sinks", partition="0"}', values: 1x30 }
    alert_rule_test: [{ alertname: HeadgateServiceMissing, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgatePartitionUnheld fires
    interval: 1m
    input_series:
      - { series: 'headgate_partition_held{instance="a", group="deciders", partition="0"}', values: 0x30 }
      - { series: 'headgate_partition_held{instance="b", group="deciders", partition="0"}', values: 0x30 }
    alert_rule_test:
      - alertname: HeadgatePartitionUnheld
        eval_time: 30m
        exp_alerts:
          - exp_labels: { group: deciders, partition: "0", severity: critical }
            exp_annotations:
              summary: >-
                No member of deciders holds partition 0. Check that each can reach Kafka, and that each is scraped.
  - name: HeadgatePartitionUnheld is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_partition_held{instance="a", group="deciders", partition="0"}', values: 0x30 }
      - { series: 'headgate_partition_held{instance="b", group="deciders", partition="0"}', values: 1x30 }
    alert_rule_test: [{ alertname: HeadgatePartitionUnheld, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgatePartitionFailing fires
    interval: 1m
    input_series:
      - { series: 'headgate_partition_failures_total{instance="a", group="deciders"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgatePartitionFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, group: deciders, severity: critical }
            exp_annotations:
              summary: >-
                The work of deciders keeps failing on a. Its log says why, under "work on a partition failed".
  - name: HeadgatePartitionFailing is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_partition_failures_total{instance="a", group="deciders"}', values: 0x25 1x4 }
    alert_rule_test: [{ alertname: HeadgatePartitionFailing, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateDegradedAnswers fires
    interval: 1m
    input_series:
      - { series: 'headgate_degraded_total{instance="a"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateDegradedAnswers
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: >-
                a answers with no decision, and blocks the calls that a fail-closed policy concerns. Check Kafka, Redis
                and the deciders, then review the degraded answers in the audit.
  - name: HeadgateDegradedAnswers is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_degraded_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateDegradedAnswers, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateCallsAllowedAgainstPolicy fires
    interval: 1m
    input_series:
      - { series: 'headgate_calls_allowed_against_policy_total{instance="a"}', values: 0x20 1x10 }
    alert_rule_test:
      - alertname: HeadgateCallsAllowedAgainstPolicy
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: >-
                An outage let calls through that the rules would have blocked or held. List them with "headgate audit
                --action allow --severity high".
  - name: HeadgateCallsAllowedAgainstPolicy is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_calls_allowed_against_policy_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateCallsAllowedAgainstPolicy, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateSpoolFilling fires
    interval: 1m
    input_series:
      - { series: 'headgate_spool_bytes{instance="a"}', values: 60x30 }
      - { series: 'headgate_spool_limit_bytes{instance="a"}', values: 100x30 }
    alert_rule_test:
      - alertname: HeadgateSpoolFilling
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: >-
                The spool of a is over half full, and when it is full calls get 503. Bring the log back, and keep this
                front's data folder until the spool is empty.
  - name: HeadgateSpoolFilling is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_spool_bytes{instance="a"}', values: 40x30 }
      - { series: 'headgate_spool_limit_bytes{instance="a"}', values: 100x30 }
    alert_rule_test: [{ alertname: HeadgateSpoolFilling, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateInternalErrors fires
    interval: 1m
    input_series:
      - { series: 'headgate_engine_errors_total{instance="a"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateInternalErrors
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: >-
                a has failed on a request or an event. Find the error in its log, and report it as a bug.
  - name: HeadgateInternalErrors is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_engine_errors_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateInternalErrors, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateDeadLetters fires
    interval: 1m
    input_series:
      - { series: 'headgate_dead_letters_total{instance="a"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: >-
                a could not read or scan a record. Read the reason in the dead-letters topic, and check that all
                processes have one version and one keyring.
  - name: HeadgateDeadLetters is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_dead_letters_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateDeadLetters, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateOverloaded fires
    interval: 1m
    input_series:
      - { series: 'headgate_overload_refusals_total{instance="a", reason="front_full"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateOverloaded
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, reason: front_full, severity: warning }
            exp_annotations:
              summary: >-
                a keeps refusing requests as front_full. Slow the caller, or add the room that docs/monitoring.md names
                for that reason.
  - name: HeadgateOverloaded is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_overload_refusals_total{instance="a", reason="front_full"}', values: 0x28 9 9 }
    alert_rule_test: [{ alertname: HeadgateOverloaded, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateSlowChecks fires
    interval: 1m
    input_series:
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="0.1"}', values: 0+90x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="0.25"}', values: 0+90x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="1"}', values: 0+100x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="+Inf"}', values: 0+100x30 }
    alert_rule_test:
      - alertname: HeadgateSlowChecks
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: >-
                Over 1% of calls take more than 250 ms. If commits are slow too, look at the deciders and Kafka; if not,
                add a front.
  - name: HeadgateSlowChecks is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="0.1"}', values: 0+999x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="0.25"}', values: 0+999x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="1"}', values: 0+1000x30 }
      - { series: 'headgate_check_duration_seconds_bucket{instance="a", le="+Inf"}', values: 0+1000x30 }
    alert_rule_test: [{ alertname: HeadgateSlowChecks, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateLagging fires
    interval: 1m
    input_series:
      - { series: 'headgate_partition_lag_records{instance="a", group="deciders", partition="0"}', values: 1500x30 }
    alert_rule_test:
      - alertname: HeadgateLagging
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, group: deciders, partition: "0", severity: warning }
            exp_annotations:
              summary: >-
                The group deciders is over 1,000 records behind on partition 0. Add a process of that service, up to one
                for each partition, or give a a faster core.
  - name: HeadgateLagging is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_partition_lag_records{instance="a", group="deciders", partition="0"}', values: 900x30 }
    alert_rule_test: [{ alertname: HeadgateLagging, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateScansOverdue fires
    interval: 1m
    input_series:
      - { series: 'headgate_overdue_scans_total{instance="a"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateScansOverdue
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: warning }
            exp_annotations:
              summary: >-
                a gets no scans in time, so outputs count as unscanned and match every tag rule. Check the recorders, or
                add one.
  - name: HeadgateScansOverdue is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_overdue_scans_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateScansOverdue, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateEventLoopSlow fires
    interval: 1m
    input_series:
      - { series: 'nodejs_eventloop_lag_p99_seconds{instance="a", job="headgate"}', values: 0.3x30 }
    alert_rule_test:
      - alertname: HeadgateEventLoopSlow
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, job: headgate, severity: warning }
            exp_annotations:
              summary: >-
                The event loop of a stalls for over 200 ms. Give it more CPU, or run its services in processes of their
                own.
  - name: HeadgateEventLoopSlow is quiet
    interval: 1m
    input_series:
      - { series: 'nodejs_eventloop_lag_p99_seconds{instance="a", job="headgate"}', values: 0.02x30 }
    alert_rule_test: [{ alertname: HeadgateEventLoopSlow, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateRestoreStuck fires
    interval: 1m
    input_series:
      - { series: 'headgate_decider_restoring_partitions{instance="a"}', values: 1x30 }
    alert_rule_test:
      - alertname: HeadgateRestoreStuck
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: >-
                a has been restoring for 5 minutes, and decides nothing on those partitions. Check Redis and Kafka, and
                its log for "state is lost".
  - name: HeadgateRestoreStuck is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_decider_restoring_partitions{instance="a"}', values: 0x27 1x2 }
    alert_rule_test: [{ alertname: HeadgateRestoreStuck, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateStateRebuilt fires
    interval: 1m
    input_series:
      - { series: 'headgate_restore_duration_seconds_count{instance="a", view="rebuilt"}', values: 0x25 1x4 }
      - { series: 'process_start_time_seconds{instance="a", job="headgate"}', values: 0x30 }
    alert_rule_test:
      - alertname: HeadgateStateRebuilt
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, view: rebuilt, severity: warning }
            exp_annotations:
              summary: >-
                a has rebuilt its state from the log. Find out whether Redis was restarted, flushed or failed over.
  - name: HeadgateStateRebuilt is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_restore_duration_seconds_count{instance="a", view="rebuilt"}', values: 0x25 1x4 }
      - { series: 'process_start_time_seconds{instance="a", job="headgate"}', values: 1500x30 }
    alert_rule_test: [{ alertname: HeadgateStateRebuilt, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateDeciderFenced fires
    interval: 1m
    input_series:
      - { series: 'headgate_decider_doubts_total{instance="a", cause="fenced"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateDeciderFenced
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, cause: fenced, severity: warning }
            exp_annotations:
              summary: >-
                a keeps meeting another writer on its partition. Look for a decider that reaches the brokers but has
                lost its group, and stop it.
  - name: HeadgateDeciderFenced is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_decider_doubts_total{instance="a", cause="fenced"}', values: 0x25 1x4 }
    alert_rule_test: [{ alertname: HeadgateDeciderFenced, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateSinkBacklog fires
    interval: 1m
    input_series:
      - { series: 'headgate_sink_backlog_seconds{instance="a", reader="splunk"}', values: 400x30 }
    alert_rule_test:
      - alertname: HeadgateSinkBacklog
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, reader: splunk, severity: warning }
            exp_annotations:
              summary: >-
                Events have waited over 5 minutes for a splunk reader. Find the sink and its last error with "headgate
                sinks list", and mend its receiver.
  - name: HeadgateSinkBacklog is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_sink_backlog_seconds{instance="a", reader="splunk"}', values: 20x30 }
    alert_rule_test: [{ alertname: HeadgateSinkBacklog, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateSinkDeadLetters fires
    interval: 1m
    input_series:
      - { series: 'headgate_sink_dead_letters{instance="a", reader="splunk"}', values: 1x30 }
    alert_rule_test:
      - alertname: HeadgateSinkDeadLetters
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, reader: splunk, severity: warning }
            exp_annotations:
              summary: >-
                A splunk receiver has refused events. Read the reasons in that sink's dead letters, mend the cause, and
                send them again.
  - name: HeadgateSinkDeadLetters is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_sink_dead_letters{instance="a", reader="splunk"}', values: 0x30 }
    alert_rule_test: [{ alertname: HeadgateSinkDeadLetters, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateSinkSkippedDecisions fires
    interval: 1m
    input_series:
      - { series: 'headgate_sink_skipped_decisions_total{instance="a"}', values: 0+1x30 }
    alert_rule_test:
      - alertname: HeadgateSinkSkippedDecisions
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, severity: critical }
            exp_annotations:
              summary: >-
                a passed over decisions that were unreadable or had left the log, so a SIEM has a gap. Read its log, and
                run "headgate audit verify".
  - name: HeadgateSinkSkippedDecisions is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_sink_skipped_decisions_total{instance="a"}', values: 7x30 }
    alert_rule_test: [{ alertname: HeadgateSinkSkippedDecisions, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateThreadSilent fires
    interval: 1m
    input_series:
      - { series: 'headgate_thread_up{instance="a", thread="sinks"}', values: 0x30 }
    alert_rule_test:
      - alertname: HeadgateThreadSilent
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, thread: sinks, severity: warning }
            exp_annotations:
              summary: >-
                The sinks thread of a misses most scrapes, so its own alerts cannot fire. Look in the log for "the
                thread failed", or give the process more CPU.
  - name: HeadgateThreadSilent is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_thread_up{instance="a", thread="sinks"}', values: 1x29 0 }
    alert_rule_test: [{ alertname: HeadgateThreadSilent, eval_time: 30m, exp_alerts: [] }]

  - name: HeadgateAuthFailures fires
    interval: 1m
    input_series:
      - { series: 'headgate_auth_failures_total{instance="a", entry="api"}', values: 0x25 3000x5 }
    alert_rule_test:
      - alertname: HeadgateAuthFailures
        eval_time: 30m
        exp_alerts:
          - exp_labels: { instance: a, entry: api, severity: warning }
            exp_annotations:
              summary: >-
                a has refused over 100 credentials in 10 minutes (api). Look in its log for "authentication failed".
                Give that client a valid key, or block its address at your proxy.
  - name: HeadgateAuthFailures is quiet
    interval: 1m
    input_series:
      - { series: 'headgate_auth_failures_total{instance="a", entry="api"}', values: 0+2x30 }
    alert_rule_test: [{ alertname: HeadgateAuthFailures, eval_time: 30m, exp_alerts: [] }]
