package trino_test

import (
	"testing"

	"asof/internal/conformance"
	"asof/internal/engine/enginetest"
	"asof/internal/engine/trino"
	"asof/internal/engine/trino/trinotest"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, enginetest.Open(t, trino.Open, trinotest.Options(t)))
}
