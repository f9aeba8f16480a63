# Run by scripts/check-alerts.sh. In each case the job questd-bad must fire that alert alone,
# and questd-ok, which comes close, must fire none.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - input_series:
      - {series: 'up{job="questd-bad"}', values: 0x70}
      - {series: 'up{job="questd-ok"}', values: 1 0 1x68}
    interval: 1m
    promql_expr_test:
      - expr: &firing count by (alertname, job) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdNodeDown",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_store_up{job="questd-bad"}', values: 0x70}
      - {series: 'questd_store_up{job="questd-ok"}', values: 1x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdStoreDown",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_lanes_stuck{job="questd-bad"}', values: 1x70}
      - {series: 'questd_lanes_stuck{job="questd-ok"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdLaneStuck",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_busy_total{job="questd-bad"}', values: 0+120x70}
      - {series: 'questd_busy_total{job="questd-ok"}', values: 0+30x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdOverloaded",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_stage_seconds_bucket{job="questd-bad",stage="pipeline",le="0.262144"}', values: 0+900x70}
      - {series: 'questd_stage_seconds_bucket{job="questd-ok",stage="pipeline",le="0.262144"}', values: 0+995x70}
      - {series: 'questd_stage_seconds_bucket{job="questd-bad",stage="pipeline",le="1.048576"}', values: 0+1000x70}
      - {series: 'questd_stage_seconds_bucket{job="questd-ok",stage="pipeline",le="1.048576"}', values: 0+1000x70}
      - {series: 'questd_stage_seconds_bucket{job="questd-bad",stage="pipeline",le="+Inf"}', values: 0+1000x70}
      - {series: 'questd_stage_seconds_bucket{job="questd-ok",stage="pipeline",le="+Inf"}', values: 0+1000x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdSlow",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_queue_age_seconds{job="questd-bad",queue="lanes"}', values: 0+60x70}
      - {series: 'questd_queue_age_seconds{job="questd-ok",queue="lanes"}', values: 4x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdInputsHeld",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_retries_total{job="questd-bad",cause="lock_conflict"}', values: 0+1200x70}
      - {series: 'questd_retries_total{job="questd-ok",cause="lock_conflict"}', values: 0+300x70}
      - {series: 'questd_events_total{job="questd-bad",outcome="applied"}', values: 0+6000x70}
      - {series: 'questd_events_total{job="questd-ok",outcome="applied"}', values: 0+6000x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdLockConflicts",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_pool_in_use{job="questd-bad",pool="redis"}', values: 32x70}
      - {series: 'questd_pool_in_use{job="questd-ok",pool="redis"}', values: 20x70}
      - {series: 'questd_pool_size{job="questd-bad",pool="redis"}', values: 32x70}
      - {series: 'questd_pool_size{job="questd-ok",pool="redis"}', values: 32x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdPoolFull",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_catalog_version{job="questd-bad",instance="a"}', values: 4x70}
      - {series: 'questd_catalog_version{job="questd-ok",instance="a"}', values: 4x70}
      - {series: 'questd_catalog_version{job="questd-bad",instance="b"}', values: 3x70}
      - {series: 'questd_catalog_version{job="questd-ok",instance="b"}', values: 3 3 4x68}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdCatalogsDiffer",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_scheduled_publishes_total{job="questd-bad",outcome="failed"}', values: 0x50 1x20}
      - {series: 'questd_scheduled_publishes_total{job="questd-ok",outcome="failed"}', values: 0x10 1x60}
      - {series: 'questd_scheduled_publishes_total{job="questd-ok",outcome="made"}', values: 0x50 1x20}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdScheduledPublishFailed",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_tls_certificate_expiry_seconds{job="questd-bad"}', values: 86400x70}
      - {series: 'questd_tls_certificate_expiry_seconds{job="questd-ok"}', values: 2000000x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdCertificateExpiring",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_access_reload_failing{job="questd-bad"}', values: 1x70}
      - {series: 'questd_access_reload_failing{job="questd-ok"}', values: 0 1 0x68}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdAccessReloadFailing",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_events_total{job="questd-bad",outcome="dropped"}', values: 0x55 1x15}
      - {series: 'questd_events_total{job="questd-ok",outcome="dropped"}', values: 5x70}
      - {series: 'questd_events_total{job="questd-bad",outcome="refused"}', values: 5x70}
      - {series: 'questd_events_total{job="questd-ok",outcome="refused"}', values: 0+1x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdEventsDropped",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_panics_total{job="questd-bad"}', values: 0+1x70}
      - {series: 'questd_panics_total{job="questd-ok"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdPanicked",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_undecodable_total{job="questd-bad"}', values: 0+1x70}
      - {series: 'questd_undecodable_total{job="questd-ok"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdRecordsDamaged",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_shadow_comparisons_total{job="questd-bad",switch="prefilter",result="different"}', values: 0+1x70}
      - {series: 'questd_shadow_comparisons_total{job="questd-ok",switch="prefilter",result="different"}', values: 5x70}
      - {series: 'questd_shadow_comparisons_total{job="questd-bad",switch="value_cache",result="different"}', values: 0+1x70}
      - {series: 'questd_shadow_comparisons_total{job="questd-ok",switch="value_cache",result="different"}', values: 0+1x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdShadowDiffers",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_profile_lost_total{job="questd-bad"}', values: 0+1x70}
      - {series: 'questd_profile_lost_total{job="questd-ok"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdProfilesLost",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_cold_bitmaps_lost{job="questd-bad"}', values: 2x70}
      - {series: 'questd_cold_bitmaps_lost{job="questd-ok"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdColdBitmapLost",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_cold_verify_failures_total{job="questd-bad"}', values: 0+1x70}
      - {series: 'questd_cold_verify_failures_total{job="questd-ok"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdColdVerifyFailing",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_cold_thaw_failures_total{job="questd-bad"}', values: 0+1x70}
      - {series: 'questd_cold_thaw_failures_total{job="questd-ok"}', values: 0x57 9x13}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdThawsFailing",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_cold_erasures_pending{job="questd-bad"}', values: 1x70}
      - {series: 'questd_cold_erasures_pending{job="questd-ok"}', values: 0x45 1x25}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdErasuresPending",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_downstream_failures_total{job="questd-bad",downstream="mongo"}', values: 0+30x70}
      - {series: 'questd_downstream_failures_total{job="questd-ok",downstream="mongo"}', values: 0+10x70}
      - {series: 'questd_downstream_seconds_count{job="questd-bad",downstream="mongo"}', values: 0+100x70}
      - {series: 'questd_downstream_seconds_count{job="questd-ok",downstream="mongo"}', values: 0+100x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdDownstreamFailing",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_downstream_dropped_total{job="questd-bad",downstream="progress"}', values: 0+1x70}
      - {series: 'questd_downstream_dropped_total{job="questd-ok",downstream="progress"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdDownstreamDropping",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_queue_age_seconds{job="questd-bad",queue="owed"}', values: 1000x70}
      - {series: 'questd_queue_age_seconds{job="questd-ok",queue="owed"}', values: 90000x70}
      - {series: 'questd_downstream_failures_total{job="questd-bad",downstream="rewards"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdRewardsLate",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_players_with_messages{job="questd-bad"}', values: 3x70}
      - {series: 'questd_players_with_messages{job="questd-ok"}', values: 3x70}
      - {series: 'questd_downstream_failures_total{job="questd-bad",downstream="messages"}', values: 0+1x70}
      - {series: 'questd_downstream_failures_total{job="questd-ok",downstream="messages"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdMessagesWaiting",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_queue_age_seconds{job="questd-bad",queue="timers"}', values: 0+60x70}
      - {series: 'questd_queue_age_seconds{job="questd-ok",queue="timers"}', values: 0x50 400x5 0x15}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdTimersLate",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_queue_age_seconds{job="questd-bad",queue="outbox:teams"}', values: 0+60x70}
      - {series: 'questd_queue_age_seconds{job="questd-ok",queue="outbox:teams"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdOutboxStuck",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_queue_depth{job="questd-bad",queue="outbox:history"}', values: 60000x70}
      - {series: 'questd_queue_depth{job="questd-ok",queue="outbox:history"}', values: 40000x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdOutboxFilling",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_history_shards_down{job="questd-bad"}', values: 1x70}
      - {series: 'questd_history_shards_down{job="questd-ok"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdHistoryDown",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_history_spool_bytes{job="questd-bad"}', values: 80x70}
      - {series: 'questd_history_spool_bytes{job="questd-ok"}', values: 60x70}
      - {series: 'questd_history_spool_limit_bytes{job="questd-bad"}', values: 100x70}
      - {series: 'questd_history_spool_limit_bytes{job="questd-ok"}', values: 100x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdHistorySpoolFilling",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_history_aside_records{job="questd-bad"}', values: 3x70}
      - {series: 'questd_history_aside_records{job="questd-ok"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdHistorySetAside",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_history_kafka_up{job="questd-bad"}', values: 0x70}
      - {series: 'questd_history_kafka_up{job="questd-ok"}', values: 1x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdHistoryKafkaDown",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_kafka_stopped_partitions{job="questd-bad"}', values: 1x70}
      - {series: 'questd_kafka_stopped_partitions{job="questd-ok"}', values: 0x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdKafkaStopped",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_kafka_lag_seconds{job="questd-bad"}', values: 400x70}
      - {series: 'questd_kafka_lag_seconds{job="questd-ok"}', values: 2x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdKafkaBehind",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_kafka_lag_records{job="questd-bad"}', values: 0x50 NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN}
      - {series: 'questd_kafka_lag_records{job="questd-ok"}', values: 500x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdKafkaUnreachable",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_kafka_dead_letters_total{job="questd-bad",code="invalid_request"}', values: 0+1x70}
      - {series: 'questd_kafka_dead_letters_total{job="questd-ok",code="invalid_request"}', values: 5x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdKafkaDeadLetters",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_router_nodes{job="questd-bad"}', values: 0x70}
      - {series: 'questd_router_nodes{job="questd-ok"}', values: 1x70}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdRouterWithoutNodes",job="questd-bad"}', value: 1}]

  - input_series:
      - {series: 'questd_router_dropped_total{job="questd-bad"}', values: 0x55 1x15}
      - {series: 'questd_router_dropped_total{job="questd-ok"}', values: 0 1x69}
    interval: 1m
    promql_expr_test:
      - expr: *firing
        eval_time: 1h
        exp_samples: [{labels: '{alertname="QuestdRouterDropping",job="questd-bad"}', value: 1}]
