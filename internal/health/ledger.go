package health

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"time"

	"asof/internal/engine"
	"asof/internal/history"
)

//go:embed health.sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "*.sql")

// Run is a row of the ledger, whatever its outcome. Its times are in the history's zone.
type Run struct {
	Number int64
	// At is the time that the run stands for, and WrittenAt when it was made.
	At, WrittenAt            time.Time
	Kind                     history.Kind
	Outcome, Source, Message string
	history.Counts
	Versions int64
}

// IsRecorded reports that the run happened, and was not undone.
func (r Run) IsRecorded() bool { return r.Outcome == "recorded" || r.IsFirst() }

// IsFirst reports that the run created the table.
func (r Run) IsFirst() bool { return r.Outcome == "created" }

// IsRefused reports that the run left the table as it was, and Message says why.
func (r Run) IsRefused() bool { return r.Outcome == "refused" }

// Acted is the number of keys that the run wrote to.
func (r Run) Acted() int64 { return r.New + r.Changed + r.Deleted + r.Overwritten }

// EachRun visits the ledger's latest rows in the order of writing, or all if most is 0.
func EachRun(ctx context.Context, session engine.Session, table *history.Table, most int, visit func(Run) error) error {
	if !table.Has(history.Ledger) {
		return nil
	}
	zone, _, err := table.UseZone(ctx, "")
	if err != nil {
		return err
	}
	ledger := table.Companion(history.Ledger)
	err = engine.Each(ctx, session, render("runs", map[string]any{"Ledger": ledger.SQL(session), "Most": most}), func(row *sql.Rows) error {
		var r Run
		if err := row.Scan(&r.Number, &r.At, &r.WrittenAt, &r.Kind, &r.Outcome, &r.Source, &r.Message,
			&r.New, &r.Changed, &r.Overwritten, &r.Deleted, &r.Unchanged, &r.Skipped, &r.Versions); err != nil {
			return err
		}
		r.At, r.WrittenAt = r.At.In(zone), r.WrittenAt.In(zone)
		return visit(r)
	})
	if err != nil {
		return fmt.Errorf("cannot read the ledger %s: %w", ledger, err)
	}
	return nil
}

// versionsAt is about how many versions the table had once the runs up to some time were in.
func versionsAt(ctx context.Context, session engine.Session, table *history.Table, at time.Time) (versions int64, err error) {
	err = engine.Scan(ctx, session, render("versions at", map[string]string{
		"Ledger": table.Companion(history.Ledger).SQL(session),
		"At":     timeAs(session, at.UTC(), engine.TimestampType()),
	}), &versions)
	return versions, err
}

// timeAs spells a time as its own clock shows it.
func timeAs(d engine.Dialect, at time.Time, t engine.Type) string {
	return "cast(" + d.Literal(at.Format(time.DateTime)) + " as " + d.TypeName(t) + ")"
}
