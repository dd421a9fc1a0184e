models:
  - name: stg_invoices
    columns:
      - name: invoice_id
        data_tests: [unique, not_null]
  - name: stg_usage_events
    columns:
      - name: event_id
        data_tests: [unique, not_null]
