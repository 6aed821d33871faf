# A Prometheus rule file. `namespace`, `pod` and the Gateway's name are the labels that the chart's monitors add.
groups:
  - name: plimsoll-proxies
    rules:
      - alert: PlimsollHighErrorRate
        expr: |
          sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (rate(plimsoll_requests_total{code=~"5.."}[5m]))
            / sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (rate(plimsoll_requests_total[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the requests for {{ or $labels.service "no Service" }} get a 5xx.
          description: If the proxy gives them itself, plimsoll_rejections_total or plimsoll_backend_failures_total has the cause.
      - alert: PlimsollNoHealthyEndpoint
        # A Service that is scaled to zero on purpose has no endpoint, and gets no requests. A pod that is not
        # scheduled is no endpoint either, so only the rejections show it.
        expr: |
          max by (namespace, gateway_networking_k8s_io_gateway_name, service) (plimsoll_endpoints{state="healthy"}) == 0
            and (
              max by (namespace, gateway_networking_k8s_io_gateway_name, service) (plimsoll_endpoints{state=~"unhealthy|unready"}) > 0
                or sum by (namespace, gateway_networking_k8s_io_gateway_name, service)
                  (rate(plimsoll_rejections_total{cause="no_endpoint"}[5m])) > 0
            )
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No proxy finds a healthy endpoint of {{ $labels.service }}.
          description: If its pods are missing or unready, see their events. If they are ready, the proxies' logs say why they are unhealthy.
      - alert: PlimsollBreakerNearLimit
        expr: |
          sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (plimsoll_requests_in_flight)
            / sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (plimsoll_requests_in_flight_limit) > 0.8
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.service }} uses over 80% of its limit.'
          description: See whether it has become slow. If not, add pods and raise maxInflightRequests.
      - alert: PlimsollBreakerRejecting
        expr: |
          sum by (namespace, gateway_networking_k8s_io_gateway_name, service, cause)
            (rate(plimsoll_rejections_total{cause=~"breaker_open|no_share"}[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The limit of {{ $labels.service }} keeps turning requests away ({{ $labels.cause }}).
          description: With breaker_open the Service is slow or busy; under an adaptive limit, add pods. With no_share a proxy holds no lease from the operator.
      - alert: PlimsollSessionsInvalid
        expr: |
          sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (rate(plimsoll_session_requests_total{outcome="invalid"}[5m]))
            / sum by (namespace, gateway_networking_k8s_io_gateway_name, service) (rate(plimsoll_session_requests_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Over 5% of the requests for {{ $labels.service }} carry a session that no key opens.
          description: Check that all proxies have the same session key, and that nothing else sets a cookie of that name.
      - alert: PlimsollSnapshotStale
        expr: plimsoll_snapshot_unconfirmed_seconds > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} has lost the operator.'
          description: It serves its last snapshot, and will miss new pods and routes. Its log has the reason.
      - alert: PlimsollRateLimitStoreDown
        expr: plimsoll_rate_limit_store_up == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} cannot use the store of Gateway-wide rate limits.'
          description: It limits by itself, so the Gateway admits more than the limit. Its log has the reason.
      - alert: PlimsollAccessLogDropping
        expr: rate(plimsoll_access_log_dropped_lines_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.namespace }}/{{ $labels.pod }} drops lines of its access log.'
          description: Whatever reads its standard output is stuck or too slow.
  - name: plimsoll-operator
    rules:
      - alert: PlimsollNoLeader
        expr: absent(plimsoll_operator_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No operator replica leads, or none is scraped.
          description: Without a leader, no status is written, no proxy is provisioned and no limit is shared out.
      - alert: PlimsollWatchFailing
        expr: sum by (kind) (rate(plimsoll_operator_watch_errors_total[5m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The operator cannot follow {{ $labels.kind }} objects.
          description: Changes to them may not reach the proxies. Its log has the API server's error.
      - alert: PlimsollStatusBacklog
        expr: max(plimsoll_operator_status_backlog and plimsoll_operator_leader == 1) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The operator cannot write some statuses.
          description: What kubectl shows may be out of date. Its log names the objects.
