# A Prometheus rule file. The chart puts its own job and namespace in place of job="poolboy".
groups:
  - name: poolkeeper
    rules:
      - alert: PoolkeeperDown
        expr: absent(poolkeeper_shards_owned{job="poolboy"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of poolkeeper is being scraped
          description: Unless only the scrape is broken, no claim is bound and nothing expires.

      - alert: PoolkeeperShardsUnowned
        expr: sum by (namespace) (poolkeeper_shards_owned{job="poolboy"}) < 256
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Some objects have no replica
          description: Replicas own {{ $value }} of 256 shards. One that cannot list, or never reached NATS, owns none.

      - alert: PoolkeeperShardsOwnedTwice
        expr: sum by (namespace) (poolkeeper_shards_owned{job="poolboy"}) > 256
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Replicas do not see each other
          description: Replicas own {{ $value }} of 256 shards. Check that all reach the same NATS, and that no two run without it.

      - alert: PoolkeeperCannotWork
        expr: poolkeeper_can_work{job="poolboy"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: A replica cannot work
          description: The replica {{ $labels.instance }} cannot reach the API server, or may not watch. Its log says which.

      - alert: PoolkeeperClockSkew
        expr: abs(poolkeeper_clock_skew_seconds{job="poolboy"}) > 10
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A clock is wrong
          description: The clock of {{ $labels.instance }} is {{ $value | humanizeDuration }} from an API server's. Lifespans follow the server's.

      - alert: PoolkeeperNatsDisconnected
        expr: poolkeeper_bus_connected{job="poolboy"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: A replica cannot reach NATS
          description: Claims that need another replica wait until {{ $labels.instance }} is connected again.

      - alert: PoolkeeperPoolEmpty
        expr: >-
          max by (namespace, pool) (poolkeeper_pool_handles{job="poolboy", state="ready"}) == 0
          and max by (namespace, pool) (poolkeeper_pool_handles{job="poolboy", state="minimum"}) > 0
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A pool has nothing ready
          description: Claims on {{ $labels.pool }} have to wait for a build. Its Ready condition says why.

      - alert: PoolkeeperPoolBelowMinimum
        expr: >-
          max by (namespace, pool) (poolkeeper_pool_handles{job="poolboy", state="available"})
          < max by (namespace, pool) (poolkeeper_pool_handles{job="poolboy", state="minimum"})
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: A pool is not refilling
          description: The pool {{ $labels.pool }} is below its minimum. Its Ready condition says why.

      - alert: PoolkeeperUnhealthyHandles
        expr: max by (namespace, pool) (poolkeeper_pool_handles{job="poolboy", state="unhealthy"}) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: A pool holds unhealthy handles
          description: In {{ $labels.pool }}, {{ $value }} handles fail their health check.

      - alert: PoolkeeperBrakeEngaged
        expr: sum by (namespace) (poolkeeper_brake_held{job="poolboy"}) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: Claims or handles are missing, and their environments are held
          description: The brake holds {{ $value }} of them. Restore the other halves, or run `poolkeeper brake release`.

      - alert: PoolkeeperDeletionStuck
        expr: sum by (namespace) (poolkeeper_deletions_stuck{job="poolboy"}) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: An environment has ended, and its objects will not go
          description: For {{ $value }} handles, `poolkeeper status` names the object and its finalizers.

      - alert: PoolkeeperClaimsWaiting
        expr: sum by (namespace) (poolkeeper_claims_waiting{job="poolboy"}) > 0
        for: 30m
        labels: { severity: info }
        annotations:
          summary: Claims are in line for a handle
          description: The line has {{ $value }} claims, and has not been empty for half an hour.

      - alert: PoolkeeperPassesFailing
        expr: >-
          sum by (namespace, controller) (rate(poolkeeper_passes_total{job="poolboy", outcome="error"}[10m]))
          / sum by (namespace, controller) (rate(poolkeeper_passes_total{job="poolboy"}[10m])) > 0.1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Many passes fail
          description: In {{ $labels.controller }}, {{ $value | humanizePercentage }} of passes fail. See the Warning events.

      - alert: PoolkeeperTemplateErrors
        expr: sum by (namespace) (rate(poolkeeper_template_errors_total{job="poolboy"}[10m])) > 0
        for: 30m
        labels: { severity: info }
        annotations:
          summary: A template keeps failing
          description: It is a provider's or a claim's. `poolkeeper lint --cluster` finds most.

      - alert: PoolkeeperApiFailing
        expr: >-
          sum by (namespace) (rate(poolkeeper_api_requests_total{job="poolboy", code=~"0|401|429|5.."}[5m]))
          / sum by (namespace) (rate(poolkeeper_api_requests_total{job="poolboy"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The API server fails or throttles requests
          description: Of the operator's requests, {{ $value | humanizePercentage }} are not served.

      # A refused list or watch is normal where a kind is granted in some namespaces only.
      - alert: PoolkeeperForbidden
        expr: >-
          sum by (namespace, verb, resource)
          (rate(poolkeeper_api_requests_total{job="poolboy", code="403", verb!~"list|watch"}[10m])) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: The operator is refused
          description: It may not {{ $labels.verb }} {{ $labels.resource }}. A right is missing, or a quota or policy forbids it.

      - alert: PoolkeeperBacklog
        expr: min_over_time(poolkeeper_mailbox_depth{job="poolboy"}[5m]) > 1000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Work is piling up
          description: On {{ $labels.instance }}, {{ $labels.controller }} has {{ $value }} passes and messages to get through.

      - alert: PoolkeeperRecordsWaiting
        expr: sum by (namespace) (min_over_time(poolkeeper_events_waiting{job="poolboy"}[10m])) > 0
        for: 50m
        labels: { severity: warning }
        annotations:
          summary: Records of ended claims are not being delivered
          description: "{{ $value }} wait for the receiver of events. Each is dropped after 72 hours."

      - alert: PoolkeeperQuotaPoolOverused
        expr: max by (namespace, pool, resource) (poolkeeper_quota_pool_overuse{job="poolboy"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Workloads use more than a quota pool has granted
          description: In the namespaces of {{ $labels.pool }}, {{ $labels.resource }} is {{ $value }} above the quotas.

      - alert: PoolkeeperQuotaPoolExhausted
        expr: max by (namespace, pool) (capsule_pool_condition{job="poolboy", condition="Exhausted"}) == 1
        for: 30m
        labels: { severity: info }
        annotations:
          summary: A quota pool cannot grant all its claims
          description: Claims on {{ $labels.pool }} wait for capacity.
