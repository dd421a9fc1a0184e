package snowflake_test

import (
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/enginetest"
	"asof/internal/engine/snowflake"
	"asof/internal/engine/snowflake/snowtest"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, enginetest.Open(t, snowflake.Open, snowtest.Options(t)))
}
