version: "2"

linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - nilerr
    - rowserrcheck
    - unconvert
    - unparam

formatters:
  enable:
    - gofmt
