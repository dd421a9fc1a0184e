package query

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// Causes lists the values of asof_match that leave a fact without a version.
func Causes() []string {
	return []string{"unknown_key", "null_key", "null_time", "before_first", "in_gap", "after_delete"}
}

// CauseInWords can follow a number of facts.
func CauseInWords(cause string) string {
	return map[string]string{
		"unknown_key": "with an unknown key", "null_key": "with a NULL key", "null_time": "with a NULL time",
		"before_first": "before the first version", "in_gap": "in a gap between versions", "after_delete": "after a delete",
	}[cause]
}

func matchValues() []string { return append([]string{"matched", "assumed_first"}, Causes()...) }

// Tally counts facts by how they matched one history.
type Tally struct {
	History string
	// Counts and Examples go by the value of asof_match.
	Counts   map[string]int64
	Examples map[string][]string
	// mayEndInclusively is set for a table whose gaps may come from how its ends are meant.
	mayEndInclusively bool
}

// example spells a fact by its key and time.
func (l *lookup) example() string {
	return spelt(l.key) + " || ' at ' || " + spelt([]history.Term{l.time})
}

// tallied describes a relation that has a row for each fact, or for each group of them.
type tallied struct{ From, Match, Count, Example string }

func (l *lookup) tally(ctx context.Context, of tallied) (Tally, error) {
	h := l.History
	t := Tally{h.table.String(), map[string]int64{}, map[string][]string{}, h.isForeign && !strings.Contains(h.validity.To, "interval")}
	err := engine.Each(ctx, h.session, render("tally", of), func(row *sql.Rows) error {
		var match string
		var count int64
		err := row.Scan(&match, &count)
		t.Counts[match] = count
		return err
	})
	for _, cause := range Causes() {
		if t.Counts[cause] > 0 && err == nil {
			var first, last sql.NullString
			err = engine.Scan(ctx, h.session, render("examples", map[string]any{"Of": of, "Cause": cause}), &first, &last)
			t.Examples[cause] = slices.Compact([]string{shortTime(first).String, shortTime(last).String})
		}
	}
	if err == nil && t.Matched() == 0 { // the engine may then have read no version, and so run no guard
		err = h.refuseOverlaps(ctx)
	}
	return t, err
}

// Sum adds up the facts that have one of these matches.
func (t Tally) Sum(matches ...string) (sum int64) {
	for _, match := range matches {
		sum += t.Counts[match]
	}
	return sum
}

// Facts counts them all.
func (t Tally) Facts() int64 { return t.Sum(matchValues()...) }

// Matched counts those that have a version.
func (t Tally) Matched() int64 { return t.Facts() - t.Sum(Causes()...) }

// String has a line for the totals, and one for each cause.
func (t Tally) String() string {
	text := fmt.Sprintf("%s: %d of %s matched", t.History, t.Matched(), report.Counted(t.Facts(), "fact"))
	if older := t.Counts["assumed_first"]; older > 0 {
		text += fmt.Sprintf("; %d older than the key's first version took that one (assumed_first)", older)
	}
	for _, cause := range Causes() {
		if count := t.Counts[cause]; count > 0 {
			text += fmt.Sprintf("\n  %d %s (%s), such as %s", count, CauseInWords(cause), cause, report.Printable(strings.Join(t.Examples[cause], " and ")))
		}
	}
	if t.Counts["in_gap"] > 0 && t.mayEndInclusively {
		text += "\n  If a version still holds at its stored end, say so with --inclusive-end."
	}
	return text
}
