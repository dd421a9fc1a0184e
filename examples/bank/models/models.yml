models:
  - name: fct_transactions
    data_tests:
      - asof.reconciles:
          name: transactions_reconcile
          arguments: {against: "ref('transactions')", sum: [amount]}
    columns:
      - name: transaction_id
        data_tests: [unique]
      - name: customer_asof_match
        data_tests:
          - accepted_values:
              arguments: {values: [matched, assumed_first]}

unit_tests:
  - name: transaction_gets_the_versions_of_its_time
    model: fct_transactions
    given:
      - input: ref('customers_history')
        format: csv
        rows: |
          customer_id,city,dbt_valid_from,dbt_valid_to
          1,Leeds,2026-01-01,2026-02-01
          1,Bristol,2026-02-01,
      - input: ref('merchants_history')
        format: csv
        rows: |
          merchant_id,category,dbt_valid_from,dbt_valid_to,dbt_is_deleted
          10,newsagent,2026-01-01,2026-02-01,False
          10,cafe,2026-02-01,2026-03-01,False
          10,cafe,2026-03-01,,True
          20,groceries,2026-01-01,,False
      - input: ref('transactions')
        format: csv
        rows: |
          transaction_id,customer_id,merchant_id,paid_at
          1,1,10,2024-05-17
          2,1,10,2026-02-01
          3,1,10,2026-03-01
          4,9,20,2026-03-01
          5,1,99,2026-01-15
    expect:
      format: csv
      rows: |
        transaction_id,customer_city,customer_asof_match,merchant_category,merchant_asof_match
        1,Leeds,assumed_first,newsagent,assumed_first
        2,Bristol,matched,cafe,matched
        3,Bristol,matched,,after_delete
        4,,unknown_key,groceries,matched
        5,Leeds,matched,,unknown_key
