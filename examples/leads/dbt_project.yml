name: leads
profile: leads

vars:
  # The extract that the snapshot reads. This is the last of the four.
  extract: "2026-01-26"

models:
  leads:
    +materialized: table

snapshots:
  leads:
    +schema: snapshots
