package history

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A share of fewer keys than this says little, so small tables are exempt from it.
const leastKeysForShare = 100

// deleteLimit is max_deletes: a share of the live keys, or a number of keys.
type deleteLimit struct {
	amount  float64
	percent bool
}

func parseDeleteLimit(text string) (deleteLimit, error) {
	number, percent := strings.CutSuffix(text, "%")
	amount, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	isShare := percent && amount >= 0 && amount <= 100
	isCount := !percent && amount >= 0 && amount == float64(int64(amount))
	if err != nil || !isShare && !isCount {
		return deleteLimit{}, fmt.Errorf("max_deletes (--max-deletes) is %q; give a share such as 50%% or a number of keys", text)
	}
	return deleteLimit{amount, percent}, nil
}

func (l deleteLimit) exceededBy(deleted, live int64) bool {
	if l.percent {
		return live >= leastKeysForShare && float64(deleted)*100 > l.amount*float64(live)
	}
	return float64(deleted) > l.amount
}

// span is a length of calendar time, such as max_future.
type span struct {
	count int
	unit  string
}

var spanPattern = regexp.MustCompile(`^(\d{1,4}) *(minute|hour|day|week|month|year)s?$`)

func parseSpan(text string) (span, error) { return parseSpanOf("max_future (--max-future)", text) }

func parseSpanOf(setting, text string) (span, error) {
	parts := spanPattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if parts == nil {
		return span{}, fmt.Errorf("%s is %q; give a length such as 12 hours, 30 days or 1 year", setting, text)
	}
	count, err := strconv.Atoi(parts[1])
	return span{count, parts[2]}, err
}

func (s span) after(t time.Time) time.Time {
	switch s.unit {
	case "year":
		return t.AddDate(s.count, 0, 0)
	case "month":
		return t.AddDate(0, s.count, 0)
	case "week":
		return t.AddDate(0, 0, 7*s.count)
	case "day":
		return t.AddDate(0, 0, s.count)
	case "hour":
		return t.Add(time.Duration(s.count) * time.Hour)
	default:
		return t.Add(time.Duration(s.count) * time.Minute)
	}
}

// Rhythm is expect_every: how often a history should get a run. The zero Rhythm expects none.
type Rhythm struct{ every span }

// ParseRhythm takes a length of time, or nothing or "never".
func ParseRhythm(text string) (Rhythm, error) {
	if text == "" || strings.EqualFold(text, "never") {
		return Rhythm{}, nil
	}
	every, err := parseSpanOf("expect_every (--expect-every)", text)
	if err == nil && every.count == 0 {
		err = fmt.Errorf("expect_every (--expect-every) is %q; to expect no run, write never", text)
	}
	return Rhythm{every}, err
}

// Due returns when the run after one at last is due, or zero.
func (r Rhythm) Due(last time.Time) time.Time {
	if r == (Rhythm{}) {
		return time.Time{}
	}
	return r.every.after(last)
}

// IsBroken reports that the silence between two times is too long. It allows a tenth more, since no scheduler is punctual.
func (r Rhythm) IsBroken(last, next time.Time) bool {
	due := r.Due(last)
	return !due.IsZero() && next.After(due.Add(due.Sub(last)/10))
}
