sources:
  - name: app
    tables:
      - name: accounts
        description: Every account, as it stood at 00:00 on the day of the extract.
        config:
          meta:
            formatter: oldstyle
            external_location: >-
              read_csv('data/accounts/accounts-{{ var("extract") }}.csv', header = true, auto_detect = false, columns = {
                account_id: 'integer', name: 'varchar', plan: 'varchar', status: 'varchar', created_at: 'timestamp', updated_at: 'timestamp' })

      - name: invoices
        description: One for each paying account on the first of each month. It has an amount, but no plan.
        config:
          meta:
            formatter: oldstyle
            external_location: >-
              read_csv('data/invoices.csv', header = true, auto_detect = false, columns = {
                invoice_id: 'integer', account_id: 'integer', invoiced_at: 'timestamp', amount: 'varchar' })

      - name: usage_events
        description: Some are delivered twice.
        config:
          meta:
            formatter: oldstyle
            external_location: >-
              read_csv('data/usage_events.csv', header = true, auto_detect = false, columns = {
                event_id: 'integer', account_id: 'integer', occurred_at: 'timestamp', kind: 'varchar' })
