.PHONY: build example test test-trino test-snowflake test-snowflake-stand-in lint bench

build:
	go build -tags minicore_disabled -o asof ./cmd/asof

example: build
	./asof track examples/accounts/*.csv --key account_id --db example.duckdb
	./asof log accounts 1002 --db example.duckdb

test:
	@command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || \
		echo "The tests on PostgreSQL need its server: apt install postgresql, brew install postgresql, or conda-forge's postgresql."
	@command -v chromium >/dev/null || echo "The test of the web page needs chromium on the PATH."
	go test -timeout 20m ./...

# TRINO_TESTS='-rapid.checks 20' repeats every run and searches further, which takes far longer.
TRINO_TESTS ?= -short -rapid.checks 5
test-trino:
	scripts/with-trino sh -c 'go test -count 1 -timeout 3h ./internal/engine/trino -parallel 3 $(TRINO_TESTS) && \
		go test -count 1 ./internal/cli -run OnTrino'

# This needs an account: ASOF_TEST_SNOWFLAKE names a profiles.yml that has the profile asof_test. See docs/snowflake.md.
SNOWFLAKE_TESTS ?= -rapid.checks 3
test-snowflake:
	@test -f "$$ASOF_TEST_SNOWFLAKE" || { echo "Set ASOF_TEST_SNOWFLAKE to the path of a profiles.yml; see docs/snowflake.md."; exit 2; }
	export ASOF_TEST_SNOWFLAKE="$(abspath $(ASOF_TEST_SNOWFLAKE))" && \
		go test -count 1 -timeout 12h ./internal/engine/snowflake $(SNOWFLAKE_TESTS) && \
		go test -count 1 -timeout 1h ./internal/cli -run OnSnowflake

# The same tests with no account. PYTHON needs sqlglot, duckdb and pytz.
PYTHON ?= python3
test-snowflake-stand-in:
	$(PYTHON) -B internal/engine/snowflake/standin/server.py $(MAKE) test-snowflake

lint:
	go vet ./...
	golangci-lint run

bench: build
	go run ./bench $(BENCH)
