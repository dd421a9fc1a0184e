# For dbt. asof has this package built in.
packages:
  - local: ../../dbt
