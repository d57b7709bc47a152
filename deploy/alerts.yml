# Example alert rules for Prometheus. Every server reports the whole cluster, hence the max.
groups:
  - name: drover
    rules:
      - alert: DroverPartDown
        expr: drover_part_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.part }} does not answer {{ $labels.instance }}. Run drover doctor."
      - alert: DroverHostsDown
        expr: max(drover_hosts{state="down"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} hosts are down. See drover host list."
      - alert: DroverWorkWaitsForDownHost
        expr: max(drover_work_in_doubt) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} jobs and VMs wait until their host is back or is known to be off. Run drover doctor."
      - alert: DroverActorSetAside
        expr: max(drover_actors_damaged) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} objects have a journal that cannot be read. Run drover doctor."
      - alert: DroverLeaseRenewalLate
        # With the default I/O timeout a host renews every 20 s, and its holders are fenced at 80 s.
        expr: max by (host, lockspace) (drover_lease_renewal_age_seconds) > 45
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} is late in renewing {{ $labels.lockspace }}. Check its way to the storage."
      - alert: DroverSlowLink
        expr: max by (host) (drover_link_rtt_seconds) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The link to {{ $labels.host }} is slow. Check its network."
      - alert: DroverJournalSlow
        expr: histogram_quantile(0.99, sum by (le, instance) (rate(drover_journal_latency_seconds_bucket[5m]))) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Writes from {{ $labels.instance }} are slow. Check PostgreSQL's disk."
      - alert: DroverCatalogBehind
        expr: max(drover_catalog_lag_seconds) > 5
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Lists wait for a catalog that is {{ $value }} s behind. Check the load on PostgreSQL."
      - alert: DroverDispatchSlow
        expr: histogram_quantile(0.9, max by (le) (rate(drover_dispatch_latency_seconds_bucket{kind="job"}[15m]))) > 2.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Jobs are slow to start once placed. Look for a slow prologue or host."
      - alert: DroverPausedWithWork
        expr: max(drover_scheduler_paused) == 1 and max(drover_queue_depth) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The scheduler is paused while jobs wait. Run drover scheduler resume."
