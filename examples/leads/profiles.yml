leads:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: leads.duckdb
      threads: 4
      settings:
        TimeZone: UTC
