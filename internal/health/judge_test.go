package health

import (
	"strings"
	"testing"
	"time"

	"asof/internal/history"
)

func TestJudge(t *testing.T) {
	start := time.Date(2026, 1, 1, 2, 0, 0, 0, time.UTC)
	day := func(n float64) time.Time { return start.Add(time.Duration(n * float64(24*time.Hour))) }
	run := func(n float64, changed int64) Run {
		return Run{At: day(n), WrittenAt: day(n), Kind: history.Extract, Outcome: "recorded", Counts: history.Counts{Changed: changed, Unchanged: 1000 - changed}}
	}
	as := func(r Run, kind history.Kind, outcome string) Run { r.Kind, r.Outcome = kind, outcome; return r }
	refused := func(n float64) Run { return as(run(n, 0), history.Extract, "refused") }
	skipping := func(n float64) Run { r := run(n, 1); r.Skipped = 2; return r }
	quietLog := as(run(0, 1), history.Events, "recorded")
	quietLog.WrittenAt = day(9)

	for name, c := range map[string]struct {
		runs []Run
		now  float64
		want string
	}{
		"a schedule with jitter":     {[]Run{run(0, 5), run(1.05, 5), run(2, 5)}, 3.09, ""},
		"overdue":                    {[]Run{run(0, 5)}, 1.11, "error overdue"},
		"a hole":                     {[]Run{run(0, 5), run(2, 5)}, 2, "warning holes"},
		"a hole that was filled":     {[]Run{run(0, 5), run(2, 5), run(1, 5)}, 2, ""},
		"an undone run is no run":    {[]Run{run(0, 5), as(run(1, 5), history.Extract, "undone"), as(run(1.5, 5), "undo", "recorded")}, 1.5, "error overdue"},
		"a log has no holes":         {[]Run{run(0, 5), quietLog}, 9, ""},
		"a dropped table is past":    {[]Run{run(0, 5), refused(1), as(run(9, 5), history.Extract, "created")}, 9, ""},
		"refused":                    {[]Run{run(0, 5), refused(1)}, 1, "error refused"},
		"refused, then recorded":     {[]Run{run(0, 5), refused(1), run(1.01, 5)}, 1.1, "warning refused"},
		"refused at a recorded time": {[]Run{run(0, 5), refused(0)}, 1, "warning refused"},
		"skipped":                    {[]Run{skipping(0)}, 1, "error skipped"},
		"skipped before":             {[]Run{skipping(0), run(1, 5)}, 1, "warning skipped"},
		"a surge":                    {[]Run{run(0, 5), run(1, 4), run(2, 6), run(3, 900)}, 3, "error surge"},
		"a surge before":             {[]Run{run(0, 5), run(1, 4), run(2, 6), run(3, 900), run(4, 5)}, 4, "warning surge"},
		"a peak that is usual":       {[]Run{run(0, 800), run(1, 4), run(2, 6), run(3, 900)}, 3, ""},
		"a few keys are no surge":    {[]Run{run(0, 0), run(1, 0), run(2, 0), run(3, 12)}, 3, ""},
		"busy":                       {[]Run{run(0, 300), run(1, 250), run(2, 400)}, 2, "warning busy"},
	} {
		for i := range c.runs {
			c.runs[i].Number = int64(i + 1)
		}
		daily, _ := history.ParseRhythm("1 day")
		h := &Health{Now: day(c.now)}
		h.judge(c.runs, daily)
		var got []string
		for _, concern := range h.Concerns {
			got = append(got, string(concern.State)+" "+concern.Kind)
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %+v, want %q", name, h.Concerns, c.want)
		}
	}
}
