name: bank
profile: bank

vars:
  # The extract that the snapshots read. This is the last of the three.
  extract: "2026-03-01"

models:
  bank:
    +materialized: table

snapshots:
  bank:
    +schema: snapshots
