# asof demo puts a copy of asof's dbt package here, for dbt. asof has it built in.
packages:
  - local: packages/asof
