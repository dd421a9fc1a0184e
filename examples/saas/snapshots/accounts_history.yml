snapshots:
  - name: accounts_history
    description: Each version of each account, dated by the application's own updated_at.
    relation: source('app', 'accounts')
    config:
      unique_key: account_id
      strategy: timestamp
      updated_at: updated_at
      hard_deletes: invalidate
    data_tests:
      - asof.no_overlap
      - asof.no_gap
      - asof.one_current_version
      - asof.has_current_version:
          arguments: {against: "source('app', 'accounts')"}
