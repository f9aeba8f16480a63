# Prometheus alert rules. docs/operate/runbook.md has a runbook entry for each.
# Scrape each store's nodes and routers as one job whose name begins with questd.
groups:
  - name: questd-nodes
    rules:
      - alert: QuestdNodeDown
        expr: up{job=~"questd.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."
          runbook: docs/operate/runbook.md#questdnodedown

      - alert: QuestdStoreDown
        expr: questd_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from all or part of its store."
          runbook: docs/operate/runbook.md#questdstoredown

      - alert: QuestdRouterWithoutNodes
        expr: questd_router_nodes == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The router {{ $labels.instance }} reaches no node."
          runbook: docs/operate/runbook.md#questdrouterwithoutnodes

      - alert: QuestdLaneStuck
        expr: questd_lanes_stuck > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "A batch on {{ $labels.instance }} does not end."
          runbook: docs/operate/runbook.md#questdlanestuck

      - alert: QuestdOverloaded
        expr: rate(questd_busy_total[2m]) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} answers busy {{ $value | humanize }} times a second."
          runbook: docs/operate/runbook.md#questdoverloaded

      - alert: QuestdSlow
        expr: histogram_quantile(0.99, sum by (job, instance, stage, le) (rate(questd_stage_seconds_bucket{stage=~"queue_wait|pipeline"}[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The 99th percentile of {{ $labels.stage }} on {{ $labels.instance }} is {{ $value | humanizeDuration }}."
          runbook: docs/operate/runbook.md#questdslow

      - alert: QuestdInputsHeld
        expr: questd_queue_age_seconds{queue="lanes"} > 120
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "An input on {{ $labels.instance }} has waited {{ $value | humanizeDuration }}."
          runbook: docs/operate/runbook.md#questdinputsheld

      - alert: QuestdLockConflicts
        expr: sum by (job) (rate(questd_retries_total[5m])) > 1 + 0.1 * sum by (job) (rate(questd_events_total{outcome="applied"}[5m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Nodes often write the same players at once."
          runbook: docs/operate/runbook.md#questdlockconflicts

      - alert: QuestdPoolFull
        expr: questd_pool_in_use / (questd_pool_size{pool!="rewards"} > 0) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The pool {{ $labels.pool }} on {{ $labels.instance }} is nearly used up."
          runbook: docs/operate/runbook.md#questdpoolfull

      - alert: QuestdCatalogsDiffer
        expr: max by (job) (questd_catalog_version) != min by (job) (questd_catalog_version)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The nodes run different catalogs."
          runbook: docs/operate/runbook.md#questdcatalogsdiffer

      - alert: QuestdScheduledPublishFailed
        expr: sum by (job) (increase(questd_scheduled_publishes_total{outcome="failed"}[30m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A scheduled publish has failed, so what it was to open or end is unchanged."
          runbook: docs/operate/runbook.md#questdscheduledpublishfailed

      - alert: QuestdCertificateExpiring
        expr: questd_tls_certificate_expiry_seconds < 14 * 86400
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.instance }} has {{ $value | humanizeDuration }} left."
          runbook: docs/operate/runbook.md#questdcertificateexpiring

      - alert: QuestdAccessReloadFailing
        expr: questd_access_reload_failing == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot read its tokens or certificate, and uses the old ones."
          runbook: docs/operate/runbook.md#questdaccessreloadfailing

  - name: questd-data
    rules:
      - alert: QuestdEventsDropped
        expr: sum by (job) (increase(questd_events_total{outcome="dropped"}[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "Events that were acknowledged as received have been dropped."
          runbook: docs/operate/runbook.md#questdeventsdropped

      - alert: QuestdRouterDropping
        expr: increase(questd_router_dropped_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "The router {{ $labels.instance }} has dropped events that it acknowledged as received."
          runbook: docs/operate/runbook.md#questdrouterdropping

      - alert: QuestdRecordsDamaged
        expr: sum by (job) (increase(questd_undecodable_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A player's record cannot be decoded."
          runbook: docs/operate/runbook.md#questdrecordsdamaged

      - alert: QuestdPanicked
        expr: sum by (job) (increase(questd_panics_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A fault in questd's own code has failed a player or a job."
          runbook: docs/operate/runbook.md#questdpanicked

      - alert: QuestdShadowDiffers
        expr: sum by (job, switch) (increase(questd_shadow_comparisons_total{result="different",switch!="value_cache"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The two ways of the switch {{ $labels.switch }} differ."
          runbook: docs/operate/runbook.md#questdshadowdiffers

      - alert: QuestdProfilesLost
        expr: sum by (job) (increase(questd_profile_lost_total[10m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "MySQL lacks a profile that it had acknowledged."
          runbook: docs/operate/runbook.md#questdprofileslost

      - alert: QuestdColdBitmapLost
        expr: max by (job) (questd_cold_bitmaps_lost) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions cannot tell new players from sunk ones."
          runbook: docs/operate/runbook.md#questdcoldbitmaplost

      - alert: QuestdColdVerifyFailing
        expr: sum by (job) (increase(questd_cold_verify_failures_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Copies in MongoDB are missing or differ from what was written."
          runbook: docs/operate/runbook.md#questdcoldverifyfailing

      - alert: QuestdThawsFailing
        expr: sum by (job) (rate(questd_cold_thaw_failures_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Sunk players cannot come back."
          runbook: docs/operate/runbook.md#questdthawsfailing

      - alert: QuestdErasuresPending
        expr: max by (job) (questd_cold_erasures_pending) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} erased players are still in MongoDB."
          runbook: docs/operate/runbook.md#questderasurespending

  - name: questd-backlogs
    rules:
      - alert: QuestdDownstreamFailing
        expr: |
          sum by (job, downstream) (rate(questd_downstream_failures_total{downstream!~"store|heartbeat"}[5m]))
            > 0.2 * sum by (job, downstream) (rate(questd_downstream_seconds_count[5m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of the calls to {{ $labels.downstream }} fail."
          runbook: docs/operate/runbook.md#questddownstreamfailing

      - alert: QuestdDownstreamDropping
        expr: sum by (job, downstream) (rate(questd_downstream_dropped_total[2m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Items for {{ $labels.downstream }} are being given up on."
          runbook: docs/operate/runbook.md#questddownstreamdropping

      - alert: QuestdRewardsLate
        expr: |
          max by (job) (questd_queue_age_seconds{queue="owed"}) > 900
            and on (job) questd_downstream_failures_total{downstream="rewards"}
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A grant has waited {{ $value | humanizeDuration }} for the reward URL."
          runbook: docs/operate/runbook.md#questdrewardslate

      - alert: QuestdMessagesWaiting
        expr: |
          max by (job) (min_over_time(questd_players_with_messages[15m])) > 0
            unless on (job) (
              sum by (job) (increase(questd_downstream_failures_total{downstream="messages"}[15m])) == 0
            )
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Messages wait, and the message URL fails or no node has one."
          runbook: docs/operate/runbook.md#questdmessageswaiting

      - alert: QuestdTimersLate
        expr: max by (job) (questd_queue_age_seconds{queue="timers"}) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Timers are {{ $value | humanizeDuration }} behind."
          runbook: docs/operate/runbook.md#questdtimerslate

      - alert: QuestdOutboxStuck
        expr: max by (job, queue) (questd_queue_age_seconds{queue=~"outbox:.*"}) > 300
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Nothing has left a partition of {{ $labels.queue }} for {{ $value | humanizeDuration }}."
          runbook: docs/operate/runbook.md#questdoutboxstuck

      - alert: QuestdOutboxFilling
        expr: max by (job, queue) (questd_queue_depth{queue=~"outbox:.*"}) > 50000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.queue }} holds {{ $value | humanize }} entries."
          runbook: docs/operate/runbook.md#questdoutboxfilling

      - alert: QuestdHistoryDown
        expr: max by (job) (questd_history_shards_down) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} history databases cannot be written."
          runbook: docs/operate/runbook.md#questdhistorydown

      - alert: QuestdHistorySpoolFilling
        expr: questd_history_spool_bytes / questd_history_spool_limit_bytes > 0.7
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The spool of {{ $labels.instance }} is {{ $value | humanizePercentage }} full."
          runbook: docs/operate/runbook.md#questdhistoryspoolfilling

      - alert: QuestdHistorySetAside
        expr: max by (job) (questd_history_aside_records) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} history records were refused by the database."
          runbook: docs/operate/runbook.md#questdhistorysetaside

      - alert: QuestdHistoryKafkaDown
        expr: min by (job) (questd_history_kafka_up) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "History goes straight to MySQL, as Kafka does not take it."
          runbook: docs/operate/runbook.md#questdhistorykafkadown

      - alert: QuestdKafkaBehind
        expr: max by (job) (questd_kafka_lag_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Events from Kafka are {{ $value | humanizeDuration }} old."
          runbook: docs/operate/runbook.md#questdkafkabehind

      - alert: QuestdKafkaUnreachable
        expr: questd_kafka_lag_records != questd_kafka_lag_records # true only of NaN
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot learn its group's offsets from the brokers."
          runbook: docs/operate/runbook.md#questdkafkaunreachable

      - alert: QuestdKafkaStopped
        expr: sum by (job) (questd_kafka_stopped_partitions) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} Kafka partitions have lost records, and are not read."
          runbook: docs/operate/runbook.md#questdkafkastopped

      - alert: QuestdKafkaDeadLetters
        expr: sum by (job, code) (increase(questd_kafka_dead_letters_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Events from Kafka are refused as {{ $labels.code }}."
          runbook: docs/operate/runbook.md#questdkafkadeadletters
