package history

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"asof/internal/engine"
	"asof/internal/report"
)

// Source is the present state of the table whose history is kept.
type Source struct {
	Query string
	// Dump, in place of Query, has rows that come from another engine.
	Dump *engine.Dump
	// Rows is the number of the query's rows, if that is known for certain. It saves some time.
	Rows int64
	// Name and Checksum tell in the ledger what was read.
	Name, Checksum string
	// Reading is kept in the ledger for the source's own use in the next run.
	Reading json.RawMessage
	// Ordering says, for people too, what the sequence of events is made of. Those of two kinds are never compared.
	Ordering string
	// Restarts are times from which the sequence began anew, and NeverRestarts says that there are no others. The ledger keeps both.
	Restarts      []Moment
	NeverRestarts bool
	// NowText has the columns that the user asked to become text. One may map to an extra
	// column of the source, which holds its text read as the type stored so far, or NULL.
	NowText map[string]string
}

// Run is one look at a source.
type Run struct {
	// Kind is empty for an extract. With events, At is the ledger's time for the run, and by default that of the latest.
	Kind     Kind
	Table    engine.Relation
	Source   Source
	Settings Settings
	At       Moment
	// AtColumn, in place of At, tells apart the extracts of a source that holds many.
	AtColumn string
	// Partial says that the source has only some keys, so that a missing one is not deleted.
	Partial bool
	// Replace lets the source correct what is recorded at its time.
	Replace bool
	// Zone is the time zone for a table that has none yet; empty for the session's.
	Zone            string
	AllowMassDelete bool
	// AllowOverwrite lets a column's new type overwrite what its former type recorded.
	AllowOverwrite bool
	// DryRun finds the changes and leaves the table as it is.
	DryRun bool
	// Before and After, if set, run first and last in the transaction, except in a dry run.
	Before, After func(context.Context) error
}

// Counts are a run's keys by outcome. A key that returns is new.
type Counts struct {
	New, Changed, Deleted, Unchanged, Skipped int64
	// Overwritten keys changed only in columns that start no version.
	Overwritten int64
}

func (c *Counts) add(more Counts) {
	c.New, c.Changed, c.Deleted = c.New+more.New, c.Changed+more.Changed, c.Deleted+more.Deleted
	c.Unchanged, c.Skipped, c.Overwritten = c.Unchanged+more.Unchanged, c.Skipped+more.Skipped, c.Overwritten+more.Overwritten
}

// acted is the number of keys that the run writes to.
func (c Counts) acted() int64 { return c.New + c.Changed + c.Deleted + c.Overwritten }

// Result tells what a run did, or would do.
type Result struct {
	Counts
	// At is the run time in the table's zone.
	At      time.Time
	Created bool
	// Extracts is how many of an archive's the counts are over.
	Extracts int64
	// Events is how many the counts are over, and RepeatedEvents how many more were known already.
	Events, RepeatedEvents int64
	// Columns are the source's, in the types that the history has for them.
	Columns []LedgerColumn
	// Repeated is set if the same extract was already recorded at this time.
	Repeated bool
	// Notes tell of skipped keys and of changes to the columns.
	Notes []string
	// Plan has every statement that stages or writes, in order.
	Plan []engine.Statement
}

// Refusal is a run that would have made a wrong history. The table is untouched.
type Refusal struct {
	Reason string
	// NullKey is set if the source has rows without a key, which no example can point to.
	NullKey bool
}

func (r *Refusal) Error() string { return r.Reason }

func isRefusal(err error) bool { return errors.As(err, new(*Refusal)) }

func refuse(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

// Summary words the result's counts.
func (r *Result) Summary() string {
	if r.Repeated {
		return "already recorded"
	}
	summary := fmt.Sprintf("%d new, %d changed, %d deleted, %d unchanged", r.New, r.Changed, r.Deleted, r.Unchanged)
	if r.Overwritten > 0 {
		summary += fmt.Sprintf(", %d overwritten", r.Overwritten)
	}
	if r.Skipped > 0 {
		summary += fmt.Sprintf(", %d skipped", r.Skipped)
	}
	if r.Events > 0 {
		summary += " in " + report.Counted(r.Events, "event")
	}
	if r.RepeatedEvents > 0 {
		summary += fmt.Sprintf(", and %d repeated", r.RepeatedEvents)
	}
	if r.Extracts > 1 {
		summary += fmt.Sprintf(" in %d extracts", r.Extracts)
	}
	return summary
}
