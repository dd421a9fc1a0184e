saas:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: saas.duckdb
      threads: 4
      settings:
        TimeZone: UTC
