models:
  - name: lead_stays
    data_tests:
      - asof.no_gap:
          name: stays_follow_each_other
          arguments: {key: lead_id, valid_from: entered_at, valid_to: left_at}
    columns:
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [new, contacted, qualified, won, lost]}

unit_tests:
  - name: only_a_new_status_ends_a_stay
    model: lead_stays
    given:
      - input: ref('leads_history')
        format: csv
        rows: |
          lead_id,status,region,created_at,dbt_valid_from,dbt_valid_to
          1,new,north,2026-01-01,2026-01-02,2026-01-03
          1,new,south,2026-01-01,2026-01-03,2026-01-04 12:00:00
          1,contacted,south,2026-01-01,2026-01-04 12:00:00,2026-01-06 12:00:00
          1,new,south,2026-01-01,2026-01-06 12:00:00,
    expect:
      format: csv
      rows: |
        status,entered_at,left_at,days
        new,2026-01-01,2026-01-04 12:00:00,3.5
        contacted,2026-01-04 12:00:00,2026-01-06 12:00:00,2
        new,2026-01-06 12:00:00,,
