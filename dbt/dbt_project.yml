name: asof
config-version: 2
require-dbt-version: ">=1.8.0"
