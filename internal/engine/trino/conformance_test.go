package trino_test

import (
	"flag"
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/enginetest"
	"asof/internal/engine/trino"
	"asof/internal/engine/trino/trinotest"
)

var whole = flag.Bool("whole", false, "run the whole conformance suite, which takes Trino about an hour")

// The part adds the plans that the tests of crashes and of the commands do not reach.
func TestConformance(t *testing.T) {
	part := []string{
		"cases/check: a json column",
		"cases/deletes: new_record, returns with the old updated_at",
		"cases/keys: conflicting rows later",
		"cases/keys: NULL in the last part",
		"cases/open end: 9999",
		"cases/schema: a new checked column",
		"cases/timestamp: updated_at is a date",
		"rules/two open versions",
	}
	if *whole {
		part = nil
	}
	conformance.Run(t, enginetest.Open(t, trino.Open, trinotest.Options(t)), part...)
}
