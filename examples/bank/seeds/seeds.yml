seeds:
  - name: transactions
    config:
      column_types: {amount: "decimal(12, 2)"}
