package health

import (
	"slices"
	"time"

	"asof/internal/history"
	"asof/internal/report"
)

// judge weighs the ledger's rows, which come in the order of writing.
func (h *Health) judge(runs []Run, rhythm history.Rhythm) {
	for i, run := range slices.Backward(runs) {
		if run.IsFirst() { // the rows before it are about a table that was dropped
			runs = runs[i:]
			break
		}
	}
	looks := slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return !r.IsRecorded() || !readsSource(r.Kind) })
	slices.SortStableFunc(looks, func(a, b Run) int { return a.lookedAt().Compare(b.lookedAt()) })
	if len(looks) > 0 {
		h.Last = &looks[len(looks)-1]
		h.judgeSilence(looks, rhythm)
	}
	h.judgeRefusals(runs)
	h.judgeSkips(looks)
	extracts := slices.DeleteFunc(slices.Clone(looks), func(r Run) bool { return r.Kind != history.Extract || r.IsFirst() })
	h.judgeSurges(extracts)
	h.judgePace(extracts)
}

func readsSource(kind history.Kind) bool {
	return kind == history.Extract || kind == history.Events || kind == history.Followed
}

// lookedAt is the time up to which the run knows the source. A quiet change log has no event at that time.
func (r Run) lookedAt() time.Time {
	if r.Kind == history.Extract {
		return r.At
	}
	return r.WrittenAt
}

func (h *Health) isRecent(r Run) bool { return r.WrittenAt.After(h.recentSince()) }

func when(t time.Time) string { return history.FormatTime(t.Truncate(time.Second)) }

func between(from, to time.Time) string { return report.Span(to.Unix() - from.Unix()) }

// judgeSilence finds no hole before a run of events, since a change log keeps what happened meanwhile.
func (h *Health) judgeSilence(looks []Run, rhythm history.Rhythm) {
	last := h.Last.lookedAt()
	if h.Due = rhythm.Due(last); rhythm.IsBroken(last, h.Now) {
		h.note(Wrong, "overdue", "a run is overdue by %s: one is expected every %s, and the last was at %s", between(h.Due, h.Now), h.ExpectEvery, when(last))
	}
	for i, run := range looks[1:] {
		if before := looks[i].lookedAt(); run.Kind == history.Extract && rhythm.IsBroken(before, run.At) {
			h.Holes = append(h.Holes, Hole{before, run.At})
		}
	}
	if h.Holes == nil {
		return
	}
	latest, which := h.Holes[len(h.Holes)-1], ""
	if len(h.Holes) > 1 {
		which = ", the latest"
	}
	h.note(Warning, "holes", "%s in the history%s from %s to %s (%s); an extract of that time would fill it, with --at",
		report.Many(int64(len(h.Holes)), "hole"), which, when(latest.From), when(latest.To), between(latest.From, latest.To))
}

// judgeRefusals raises an alarm for a refusal that no later run has made up for.
func (h *Health) judgeRefusals(runs []Run) {
	var standing, past []Run
	for _, run := range runs {
		switch {
		case !run.IsRefused():
		case readsSource(run.Kind) && (h.Last == nil || run.Number > h.Last.Number && run.lookedAt().After(h.Last.lookedAt())):
			standing = append(standing, run)
		case h.isRecent(run):
			past = append(past, run)
		}
	}
	if n := len(standing); n > 0 {
		h.note(Wrong, "refused", "%s refused since the last that was recorded, the latest at %s",
			report.Many(int64(n), "run"), when(standing[n-1].At)).Detail = standing[n-1].Message
	} else if n := len(past); n > 0 {
		h.note(Warning, "refused", "%s refused in the last %d days, the latest at %s", report.Many(int64(n), "run"), GrowthDays, when(past[n-1].At))
	}
}

func (h *Health) judgeSkips(looks []Run) {
	for _, run := range slices.Backward(looks) {
		if isLast := run.Number == h.Last.Number; run.Skipped > 0 && isLast {
			h.note(Wrong, "skipped", "the last run skipped %s", report.Many(run.Skipped, "key")).Detail = run.Message
			return
		} else if run.Skipped > 0 && h.isRecent(run) {
			h.note(Warning, "skipped", "the run at %s skipped %s", when(run.At), report.Many(run.Skipped, "key"))
			return
		}
	}
}

// A surge is far above the median of the runs before it, and well above the busiest, so that a monthly peak is none.
const (
	runsCompared, leastRunsCompared = 45, 3
	leastSurge                      = 20
	timesMedian, timesBusiest       = 10, 2
)

func (h *Health) judgeSurges(extracts []Run) {
	for i, run := range slices.Backward(extracts) {
		isLast := run.Number == h.Last.Number
		if i < leastRunsCompared || !isLast && !h.isRecent(run) {
			return
		}
		before := extracts[max(0, i-runsCompared):i]
		acted := sorted(before, Run.Acted)
		usual, busiest := acted[len(acted)/2], acted[len(acted)-1]
		if run.Acted() < leastSurge || run.Acted() <= timesMedian*usual || run.Acted() <= timesBusiest*busiest {
			continue
		}
		state, remedy := Warning, "--replace corrects that extract"
		if isLast {
			state, remedy = Wrong, "'asof undo' takes it back"
		}
		h.note(state, "surge", "the run at %s changed %s, and a run usually changes %d; if the source was wrong, %s",
			when(run.At), report.Many(run.Acted(), "key"), usual, remedy)
		return
	}
}

// If a fifth of the keys change between runs, at random, then one in ten of those changes more than once.
const (
	runsPaced, leastKeysPaced = 5, 100
	busyPercent               = 20
)

func (h *Health) judgePace(extracts []Run) {
	if len(extracts) < leastRunsCompared || h.Last.Kind != history.Extract || h.Last.Changed+h.Last.Unchanged < leastKeysPaced {
		return
	}
	shares := sorted(extracts[max(0, len(extracts)-runsPaced):], func(r Run) int64 { return 100 * r.Changed / max(1, r.Changed+r.Overwritten+r.Unchanged) })
	if usual := shares[(len(shares)-1)/2]; usual >= busyPercent {
		h.note(Warning, "busy", "%d%% of its keys change between runs, so many change twice and a state is lost; "+
			"a change log keeps each ('asof follow', 'asof apply')", usual)
	}
}

func sorted(runs []Run, measure func(Run) int64) []int64 {
	values := make([]int64, len(runs))
	for i, run := range runs {
		values[i] = measure(run)
	}
	slices.Sort(values)
	return values
}
