# These assume one deployment, all of whose processes are scraped under the job "headgate".
groups:
  - name: headgate-availability
    rules:
      - alert: HeadgateProcessDown
        expr: up{job="headgate"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} does not answer. Read its last log lines, and start it again.

      - alert: HeadgateServiceMissing
        expr: |
          absent(headgate_partition_held{group="deciders"})
          or absent(headgate_partition_held{group="recorders"})
          or absent(headgate_partition_held{group="approvals"})
          or absent(headgate_partition_held{group="replay"})
          or absent(headgate_partition_held{group="sinks"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: >-
            No process reports for the group {{ $labels.group }}. Start that service, or set its HEADGATE_METRICS_PORT
            and scrape it.

      - alert: HeadgatePartitionUnheld
        expr: max by (group, partition) (headgate_partition_held) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: >-
            No member of {{ $labels.group }} holds partition {{ $labels.partition }}. Check that each can reach Kafka,
            and that each is scraped.

      - alert: HeadgatePartitionFailing
        expr: increase(headgate_partition_failures_total[10m]) > 3
        labels: { severity: critical }
        annotations:
          summary: >-
            The work of {{ $labels.group }} keeps failing on {{ $labels.instance }}. Its log says why, under "work on a
            partition failed".

      - alert: HeadgateDegradedAnswers
        expr: increase(headgate_degraded_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} answers with no decision, and blocks the calls that a fail-closed policy concerns.
            Check Kafka, Redis and the deciders, then review the degraded answers in the audit.

      - alert: HeadgateCallsAllowedAgainstPolicy
        expr: increase(headgate_calls_allowed_against_policy_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: >-
            An outage let calls through that the rules would have blocked or held. List them with "headgate audit
            --action allow --severity high".

      - alert: HeadgateSpoolFilling
        expr: headgate_spool_bytes / headgate_spool_limit_bytes > 0.5
        labels: { severity: critical }
        annotations:
          summary: >-
            The spool of {{ $labels.instance }} is over half full, and when it is full calls get 503. Bring the log
            back, and keep this front's data folder until the spool is empty.

      - alert: HeadgateInternalErrors
        expr: |
          increase(headgate_internal_errors_total[10m]) > 0
          or increase(headgate_engine_errors_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has failed on a request or an event. Find the error in its log, and report it as a
            bug.

      - alert: HeadgateDeadLetters
        expr: increase(headgate_dead_letters_total[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} could not read or scan a record. Read the reason in the dead-letters topic, and check
            that all processes have one version and one keyring.

      - alert: HeadgateAuthFailures
        expr: increase(headgate_auth_failures_total[10m]) > 100
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has refused over 100 credentials in 10 minutes ({{ $labels.entry }}). Look in its log
            for "authentication failed". Give that client a valid key, or block its address at your proxy.

  - name: headgate-capacity
    rules:
      - alert: HeadgateOverloaded
        expr: rate(headgate_overload_refusals_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} keeps refusing requests as {{ $labels.reason }}. Slow the caller, or add the room
            that docs/monitoring.md names for that reason.

      - alert: HeadgateSlowChecks
        expr: histogram_quantile(0.99, sum by (le) (rate(headgate_check_duration_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            Over 1% of calls take more than 250 ms. If commits are slow too, look at the deciders and Kafka; if not, add
            a front.

      - alert: HeadgateLagging
        expr: headgate_partition_lag_records > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The group {{ $labels.group }} is over 1,000 records behind on partition {{ $labels.partition }}. Add a
            process of that service, up to one for each partition, or give {{ $labels.instance }} a faster core.

      - alert: HeadgateScansOverdue
        expr: rate(headgate_overdue_scans_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} gets no scans in time, so outputs count as unscanned and match every tag rule. Check
            the recorders, or add one.

      - alert: HeadgateEventLoopSlow
        expr: nodejs_eventloop_lag_p99_seconds{job="headgate"} > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The event loop of {{ $labels.instance }} stalls for over 200 ms. Give it more CPU, or run its services in
            processes of their own.

  - name: headgate-state
    rules:
      - alert: HeadgateRestoreStuck
        expr: headgate_decider_restoring_partitions > 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} has been restoring for 5 minutes, and decides nothing on those partitions. Check
            Redis and Kafka, and its log for "state is lost".

      - alert: HeadgateStateRebuilt
        expr: |
          increase(headgate_restore_duration_seconds_count{view="rebuilt"}[15m]) > 0
          and on (instance) time() - process_start_time_seconds{job="headgate"} > 1200
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has rebuilt its state from the log. Find out whether Redis was restarted, flushed or
            failed over.

      - alert: HeadgateDeciderFenced
        expr: increase(headgate_decider_doubts_total{cause="fenced"}[15m]) > 5
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} keeps meeting another writer on its partition. Look for a decider that reaches the
            brokers but has lost its group, and stop it.

  - name: headgate-audit
    rules:
      - alert: HeadgateSinkBacklog
        expr: headgate_sink_backlog_seconds > 300
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Events have waited over 5 minutes for a {{ $labels.reader }} reader. Find the sink and its last error with
            "headgate sinks list", and mend its receiver.

      - alert: HeadgateSinkDeadLetters
        expr: headgate_sink_dead_letters > 0
        labels: { severity: warning }
        annotations:
          summary: >-
            A {{ $labels.reader }} receiver has refused events. Read the reasons in that sink's dead letters, mend the
            cause, and send them again.

      - alert: HeadgateSinkSkippedDecisions
        expr: increase(headgate_sink_skipped_decisions_total[15m]) > 0
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} passed over decisions that were unreadable or had left the log, so a SIEM has a gap.
            Read its log, and run "headgate audit verify".

      - alert: HeadgateThreadSilent
        expr: avg_over_time(headgate_thread_up[10m]) < 0.5
        labels: { severity: warning }
        annotations:
          summary: >-
            The {{ $labels.thread }} thread of {{ $labels.instance }} misses most scrapes, so its own alerts cannot
            fire. Look in the log for "the thread failed", or give the process more CPU.
