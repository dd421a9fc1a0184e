package trino_test

import (
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/trino/trinotest"
)

func TestConformance(t *testing.T) { conformance.Run(t, trinotest.Open(t, trinotest.Options(t))) }
