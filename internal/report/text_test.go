package report_test

import (
	"testing"

	"asof/internal/report"
)

func TestSpan(t *testing.T) {
	for seconds, want := range map[int64]string{
		0:                "under a second",
		61:               "1 minute 1 second",
		3 * 3600:         "3 hours",
		2*86400 + 3600:   "2 days 1 hour",
		400*86400 + 7200: "400 days",
	} {
		if got := report.Span(seconds); got != want {
			t.Errorf("%d seconds are %q, want %q", seconds, got, want)
		}
	}
}
