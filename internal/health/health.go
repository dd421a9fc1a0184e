// Package health tells how a history is doing, from its ledger. It only reads.
package health

import (
	"context"
	"fmt"
	"slices"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
)

// State sums up a history.
type State string

// The states. Only Wrong calls for an alarm.
const (
	OK      State = "ok"
	Warning State = "warning"
	Wrong   State = "error"
)

// Health is how one history is doing. Its times are in the history's zone.
type Health struct {
	Now time.Time
	// Last is the latest recorded look at the source; nil if the ledger has none.
	Last *Run
	// Versions and OpenVersions are the ledger's counts, unless the table itself was read.
	Versions, OpenVersions int64
	// Growth is the number of versions that the last GrowthDays days added.
	Growth int64
	// ExpectEvery is the setting, and Due the time of the next run by it, or zero.
	ExpectEvery string
	Due         time.Time
	// Holes has the past silences that were too long, the earliest first.
	Holes    []Hole
	Concerns []Concern
}

// GrowthDays is how far back growth is measured, and mishaps are remembered.
const GrowthDays = 30

func (h *Health) recentSince() time.Time { return h.Now.AddDate(0, 0, -GrowthDays) }

// Hole is a time between two runs. What changed twice within it is lost.
type Hole struct{ From, To time.Time }

// Concern is something that needs attention.
type Concern struct {
	// Kind is its name for programs.
	Kind  string
	State State
	// Message holds nothing from the table's rows. Detail may, and may be empty.
	Message, Detail string
}

// State is that of the gravest concern.
func (h *Health) State() State {
	switch {
	case slices.ContainsFunc(h.Concerns, func(c Concern) bool { return c.State == Wrong }):
		return Wrong
	case h.Concerns != nil:
		return Warning
	}
	return OK
}

func (h *Health) note(state State, kind, format string, args ...any) *Concern {
	h.Concerns = append(h.Concerns, Concern{Kind: kind, State: state, Message: fmt.Sprintf(format, args...)})
	return &h.Concerns[len(h.Concerns)-1]
}

// OfDropped is the health of a history of which only the ledger is left.
func OfDropped(table engine.Relation) *Health {
	h := new(Health)
	h.note(Wrong, "missing", "the table is gone, and its ledger shows that it had runs; restore it before the next run begins it anew. "+
		"If it was meant to go, drop the tables %s__asof_* too, which may still hold its values", table)
	return h
}

// runsWeighed is how many of the ledger's latest rows a check reads.
const runsWeighed = 10_000

// Check reads the ledger and never the history, so it is quick. The settings are those that hold now.
// It leaves the session in the table's zone.
func Check(ctx context.Context, session engine.Session, table *history.Table, settings history.Settings) (*Health, error) {
	rhythm, err := history.ParseRhythm(settings.ExpectEvery)
	if err != nil {
		return nil, err
	}
	zone, _, err := table.UseZone(ctx, "")
	if err != nil {
		return nil, err
	}
	now, err := session.Now(ctx)
	if err != nil {
		return nil, err
	}
	h := &Health{Now: now.In(zone), ExpectEvery: settings.ExpectEvery}
	switch {
	case !table.Exists() && table.Has(history.Ledger):
		h.Concerns = OfDropped(table.Relation).Concerns
		return h, nil
	case !table.Exists():
		h.note(Warning, "not_taken", "it has not been taken yet")
		return h, nil
	}
	var runs []Run
	if err := EachRun(ctx, session, table, runsWeighed, func(run Run) error { runs = append(runs, run); return nil }); err != nil {
		return nil, err
	}
	h.judge(runs, rhythm)
	if table.Last == nil {
		h.note(Warning, "no_ledger", "asof has recorded no run of it, so it cannot tell whether one was missed")
		return h, nil
	}
	h.Versions, h.OpenVersions = table.Last.Versions, table.Last.OpenVersions
	before, err := versionsAt(ctx, session, table, h.recentSince())
	h.Growth = h.Versions - before
	return h, err
}
