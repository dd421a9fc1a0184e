name: asof
config-version: 2
