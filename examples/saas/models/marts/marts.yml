# These are the usual data tests. A join to the current version passes them all: see unit_tests.yml.
models:
  - name: dim_dates
    columns:
      - name: date_day
        data_tests: [unique]

  - name: dim_accounts_type1
    columns:
      - name: account_id
        data_tests: [unique, not_null]

  - name: dim_accounts_type2
    columns:
      - name: account_key
        data_tests: [unique, not_null]
      - name: account_id
        data_tests: [asof.no_overlap, asof.no_gap, asof.one_current_version]
      - name: plan
        data_tests:
          - accepted_values:
              arguments: {values: [free, team, business, enterprise]}
      - name: valid_to
        data_tests: [not_null]

  - name: fct_invoices
    data_tests:
      - asof.reconciles:
          name: invoices_reconcile
          arguments: {against: "ref('stg_invoices')", sum: [amount]}
    columns:
      - name: invoice_id
        data_tests: [unique]
      - &account_key
        name: account_key
        data_tests:
          - not_null
          - relationships:
              arguments: {to: "ref('dim_accounts_type2')", field: account_key}
      - &date_day
        name: date_day
        data_tests:
          - relationships:
              arguments: {to: "ref('dim_dates')", field: date_day}

  - name: fct_usage
    data_tests:
      - asof.reconciles:
          name: usage_reconciles
          arguments: {against: "ref('stg_usage_events')"}
    columns:
      - *account_key
      - *date_day
