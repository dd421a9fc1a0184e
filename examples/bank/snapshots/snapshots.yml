snapshots:
  - name: customers_history
    data_tests: [asof.no_overlap, asof.one_current_version]
  - name: merchants_history
    data_tests: [asof.no_overlap, asof.no_gap, asof.one_current_version, asof.has_current_version]
