# For `promtool test rules`. Each test has series that must raise an alert beside series that must not.
rule_files: [alerts.yaml]
tests:
  - interval: 30s
    input_series:
      - { series: 'plimsoll_requests_total{service="ns/sick", code="200"}', values: 0+90x60 }
      - { series: 'plimsoll_requests_total{service="ns/sick", code="503"}', values: 0+4x60 }
      - { series: 'plimsoll_requests_total{service="ns/sick", code="5xx"}', values: 0+4x60 }
      - { series: 'plimsoll_requests_total{service="ns/well", code="404"}', values: 0+99x60 }
      - { series: 'plimsoll_requests_total{service="ns/well", code="500"}', values: 0+1x60 }
      - { series: 'plimsoll_requests_total{service="ns/idle", code="500"}', values: 7+0x60 }

      - { series: 'plimsoll_endpoints{service="ns/sick", state="healthy"}', values: 0+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/sick", state="unhealthy"}', values: 2+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/idle", state="healthy"}', values: 0+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/idle", state="unhealthy"}', values: 0+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/well", state="healthy"}', values: 1+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/well", state="unhealthy"}', values: 1+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/well", state="unready"}', values: 1+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/idle", state="unready"}', values: 0+0x60 }
      - { series: 'plimsoll_rejections_total{service="ns/idle", cause="no_endpoint"}', values: 3+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/unready", state="healthy"}', values: 0+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/unready", state="unhealthy"}', values: 0+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/unready", state="unready"}', values: 3+0x60 }
      - { series: 'plimsoll_endpoints{service="ns/unscheduled", state="healthy"}', values: 0+0x60 }
      - { series: 'plimsoll_rejections_total{service="ns/unscheduled", cause="no_endpoint"}', values: 0+1x60 }

      - { series: 'plimsoll_requests_in_flight{service="ns/sick"}', values: 9+0x60 }
      - { series: 'plimsoll_requests_in_flight_limit{service="ns/sick"}', values: 10+0x60 }
      - { series: 'plimsoll_requests_in_flight{service="ns/well"}', values: 8+0x60 }
      - { series: 'plimsoll_requests_in_flight_limit{service="ns/well"}', values: 10+0x60 }
      - { series: 'plimsoll_requests_in_flight{service="ns/unlimited"}', values: 900+0x60 }

      - { series: 'plimsoll_rejections_total{service="ns/sick", cause="breaker_open"}', values: 0+1x60 }
      - { series: 'plimsoll_rejections_total{service="ns/well", cause="breaker_open"}', values: 0+0x49 9+0x10 }
      - { series: 'plimsoll_rejections_total{cause="no_route"}', values: 0+9x60 }

      - { series: 'plimsoll_session_requests_total{service="ns/sick", outcome="kept"}', values: 0+9x60 }
      - { series: 'plimsoll_session_requests_total{service="ns/sick", outcome="invalid"}', values: 0+1x60 }
      - { series: 'plimsoll_session_requests_total{service="ns/well", outcome="expired"}', values: 0+99x60 }
      - { series: 'plimsoll_session_requests_total{service="ns/well", outcome="invalid"}', values: 0+1x60 }

      - { series: 'plimsoll_snapshot_unconfirmed_seconds{namespace="ns", pod="sick"}', values: 0+30x60 }
      - { series: 'plimsoll_snapshot_unconfirmed_seconds{namespace="ns", pod="well"}', values: 2+0x60 }
      - { series: 'plimsoll_rate_limit_store_up{namespace="ns", pod="sick"}', values: 0+0x60 }
      - { series: 'plimsoll_rate_limit_store_up{namespace="ns", pod="well"}', values: 1+0x60 }
      - { series: 'plimsoll_access_log_dropped_lines_total{namespace="ns", pod="sick"}', values: 0+5x60 }
      - { series: 'plimsoll_access_log_dropped_lines_total{namespace="ns", pod="well"}', values: 5+0x60 }

      - { series: 'plimsoll_operator_leader{pod="a"}', values: 1+0x60 }
      - { series: 'plimsoll_operator_leader{pod="b"}', values: 0+0x60 }
      - { series: 'plimsoll_operator_status_backlog{pod="a"}', values: 3+0x60 }
      - { series: 'plimsoll_operator_watch_errors_total{kind="Service"}', values: 0+1x60 }
      - { series: 'plimsoll_operator_watch_errors_total{kind="Gateway"}', values: 4+0x60 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: [] }
      - expr: count by (alertname, service, pod, kind) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - { labels: '{alertname="PlimsollHighErrorRate", service="ns/sick"}', value: 1 }
          - { labels: '{alertname="PlimsollNoHealthyEndpoint", service="ns/sick"}', value: 1 }
          - { labels: '{alertname="PlimsollNoHealthyEndpoint", service="ns/unready"}', value: 1 }
          - { labels: '{alertname="PlimsollNoHealthyEndpoint", service="ns/unscheduled"}', value: 1 }
          - { labels: '{alertname="PlimsollBreakerNearLimit", service="ns/sick"}', value: 1 }
          - { labels: '{alertname="PlimsollBreakerRejecting", service="ns/sick"}', value: 1 }
          - { labels: '{alertname="PlimsollSessionsInvalid", service="ns/sick"}', value: 1 }
          - { labels: '{alertname="PlimsollSnapshotStale", pod="sick"}', value: 1 }
          - { labels: '{alertname="PlimsollRateLimitStoreDown", pod="sick"}', value: 1 }
          - { labels: '{alertname="PlimsollAccessLogDropping", pod="sick"}', value: 1 }
          - { labels: '{alertname="PlimsollWatchFailing", kind="Service"}', value: 1 }
          - { labels: '{alertname="PlimsollStatusBacklog"}', value: 1 }
    alert_rule_test:
      - alertname: PlimsollHighErrorRate
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, service: ns/sick }
            exp_annotations:
              summary: Over 5% of the requests for ns/sick get a 5xx.
              description: If the proxy gives them itself, plimsoll_rejections_total or plimsoll_backend_failures_total has the cause.

  - interval: 30s
    input_series:
      - { series: 'plimsoll_operator_leader{pod="b"}', values: 0+0x60 }
      - { series: 'plimsoll_operator_status_backlog{pod="b"}', values: 3+0x60 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{ labels: '{alertname="PlimsollNoLeader"}', value: 1 }]
