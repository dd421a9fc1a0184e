.PHONY: build example test test-trino test-trino-whole trino-engine trino-commands trino-conformance trino-page test-snowflake test-snowflake-stand-in lint bench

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

# This has a part of the conformance suite. Each test mostly waits for the server, so both packages run at once.
TRINO_TEST = go test -count 1 -timeout 3h -parallel 3
test-trino:
	scripts/with-trino $(MAKE) -j 2 trino-engine trino-commands

# The page comes first, since it searches every schema that the other tests leave.
test-trino-whole:
	scripts/with-trino $(MAKE) -j 1 trino-page trino-conformance

trino-engine:
	$(TRINO_TEST) ./internal/engine/trino -short
trino-commands:
	$(TRINO_TEST) ./internal/cli -run OnTrino
trino-conformance:
	$(TRINO_TEST) ./internal/engine/trino -run Conformance -short -whole -rapid.checks 2
trino-page:
	$(TRINO_TEST) ./internal/web -run ViewsOnEachEngine/trino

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
