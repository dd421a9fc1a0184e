# Rows written out, with the version that each must get.
unit_tests:
  - name: invoice_gets_the_plan_of_its_time
    model: fct_invoices
    given:
      - input: ref('dim_accounts_type2')
        rows:
          - {account_key: first, account_id: 1, plan: team, valid_from: "2025-01-10", valid_to: "2025-03-01"}
          - {account_key: second, account_id: 1, plan: business, valid_from: "2025-03-01", valid_to: "9999-12-31"}
      - input: ref('stg_invoices')
        rows:
          - {invoice_id: 1, account_id: 1, invoiced_at: "2025-01-01"} # before the first version
          - {invoice_id: 2, account_id: 1, invoiced_at: "2025-02-01"}
          - {invoice_id: 3, account_id: 1, invoiced_at: "2025-03-01"} # exactly on the change
          - {invoice_id: 4, account_id: 1, invoiced_at: "2025-04-01"}
          - {invoice_id: 5, account_id: 2, invoiced_at: "2025-04-01"} # an unknown account
    expect:
      rows:
        - {invoice_id: 1, account_key: first, plan: team}
        - {invoice_id: 2, account_key: first, plan: team}
        - {invoice_id: 3, account_key: second, plan: business}
        - {invoice_id: 4, account_key: second, plan: business}
        - {invoice_id: 5, account_key: null, plan: null}

  - name: event_gets_the_plan_of_its_time
    model: fct_usage
    given:
      - input: ref('dim_accounts_type2')
        rows:
          - {account_key: first, account_id: 1, plan: team, valid_from: "2025-01-10", valid_to: "2025-03-01"}
          - {account_key: second, account_id: 1, plan: business, valid_from: "2025-03-01", valid_to: "9999-12-31"}
      - input: ref('stg_usage_events')
        rows:
          - {event_id: 1, account_id: 1, occurred_at: "2025-01-09 12:00:00"}
          - {event_id: 2, account_id: 1, occurred_at: "2025-02-28 23:59:59.999999"}
          - {event_id: 3, account_id: 1, occurred_at: "2025-03-01 00:00:00"}
          - {event_id: 4, account_id: 2, occurred_at: "2025-03-01 00:00:00"}
    expect:
      rows:
        - {event_id: 1, account_key: first, plan: team}
        - {event_id: 2, account_key: first, plan: team}
        - {event_id: 3, account_key: second, plan: business}
        - {event_id: 4, account_key: null, plan: null}

  - name: versions_cover_the_life_of_an_account
    model: dim_accounts_type2
    given:
      - input: ref('accounts_history')
        rows:
          - {account_id: 1, plan: team, created_at: "2025-01-10", dbt_valid_from: "2025-01-25", dbt_valid_to: "2025-03-01"}
          - {account_id: 1, plan: business, created_at: "2025-01-10", dbt_valid_from: "2025-03-01", dbt_valid_to: null}
    expect:
      rows:
        - {plan: team, valid_from: "2025-01-10", valid_to: "2025-03-01", is_current: false, is_stretched: true}
        - {plan: business, valid_from: "2025-03-01", valid_to: "9999-12-31", is_current: true, is_stretched: false}
