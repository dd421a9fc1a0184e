package history_test

import (
	"testing"
	"time"

	"asof/internal/history"
)

func TestParseMoment(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2026, 7, 1, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"now":                        "2026-07-01 12:00:00",
		"2026-05":                    "2026-05-01",
		"20260531":                   "2026-05-31",
		" 2026-5-3 9:05 ":            "2026-05-03 09:05:00",
		"2026-05-31t14:30:00.123456": "2026-05-31 14:30:00.123456",
		"2026-01-31T23:30Z":          "2026-02-01 00:30:00",
		"2026-05-31 14:30:00 -0400":  "2026-05-31 20:30:00",
		"2026-02-30":                 "refused",
		"01/02/2026":                 "refused",
		"":                           "refused",
	} {
		got := "refused"
		if moment, err := history.ParseMoment(text); err == nil {
			got = history.FormatTime(moment.Resolve(paris, now))
		}
		if got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
}
