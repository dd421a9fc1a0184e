package snowflake_test

import (
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/snowflake/snowtest"
)

func TestConformance(t *testing.T) { conformance.Run(t, snowtest.Open(t, snowtest.Options(t))) }
