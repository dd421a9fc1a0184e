.PHONY: build example test lint bench

build:
	go build -o asof ./cmd/asof

example: build
	./asof track examples/accounts/*.csv --key account_id --db example.duckdb
	./asof log accounts 1002 --db example.duckdb

test:
	go test ./...

lint:
	go vet ./...
	golangci-lint run

bench: build
	go run ./bench $(BENCH)
