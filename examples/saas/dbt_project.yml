name: saas
profile: saas

vars:
  # The extract of accounts that the snapshots read. This is the last of the twelve.
  extract: "2026-01-01"

models:
  saas:
    +materialized: table

snapshots:
  saas:
    +schema: snapshots
