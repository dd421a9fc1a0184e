// Package history keeps the versions of a changing table.
//
// A version is valid on [from, to). A key's versions never overlap, and at most
// one is open. Record reads from top to bottom: it makes a plan from the settings
// (planning.go, schema.go), finds the changes (changes.go, sql/changes.sql), lets the guards
// refuse them (guards.go, badkeys.go), and writes them with a line in the ledger
// (write.go, ledger.go), all in one transaction. An extract that is not the latest, and
// an archive of many, rebuild the keys that they touch (place.go, archive.go, rebuild.go).
// So do change events (events.go, replay.go), which are kept in a log (eventlog.go).
//
// A run first notes in the journal (journal.go) what undo.go needs to take it back. Undo, repair.go
// and erase.go read no source, and share mend.go.
package history

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"time"

	"asof/internal/engine"
)

//go:embed sql
var sqlFiles embed.FS

var render = engine.Templates(sqlFiles, "sql/*.sql")

// Record compares the source with the history and writes what changed,
// completely or not at all. A Refusal is noted in the ledger.
func Record(ctx context.Context, session engine.Session, run Run) (*Result, error) {
	if err := run.Settings.Validate(); err != nil {
		return nil, err
	}
	r := &recorder{Run: run, session: session}
	err := r.inTransaction(ctx, r.record)
	if isRefusal(err) && r.isHistory {
		err = errors.Join(err, r.table.NoteRefusal(ctx, run, err))
	}
	if err != nil {
		return nil, err
	}
	return &r.result, nil
}

// inTransaction locks the table for some steps, and keeps what they wrote unless one fails or the run is dry.
func (r *recorder) inTransaction(ctx context.Context, all ...func(context.Context) error) error {
	if err := r.session.Begin(ctx, r.Table); err != nil {
		return err
	}
	err := steps(ctx, all...)
	if err == nil && !r.DryRun {
		err = r.session.Commit(ctx)
	}
	if err != nil || r.DryRun {
		err = errors.Join(err, r.session.Rollback())
	}
	if r.restoreZone != nil {
		err = errors.Join(err, r.restoreZone())
	}
	return err
}

// recorder is one run under way.
type recorder struct {
	Run
	session     engine.Session
	restoreZone func() error

	table *Table
	// isHistory is set once the table is known to have the meta columns.
	isHistory bool
	now       time.Time
	// repeats is set if a recorded run has the same time as this one.
	repeats bool
	// previous and next are the times of the recorded runs around this one, or zero.
	previous, next time.Time
	// nextWhole is that of the first later run that was not partial, or zero.
	nextWhole time.Time
	// following has the extracts of an archive that are recorded in one pass with this one.
	archive   archive
	following []extract
	digest    string
	// namedExtract is set once a refusal says which of them is at fault.
	namedExtract bool
	// openEnd is the value of Settings.OpenEnd.
	openEnd sql.NullString
	plan    *plan
	before  census
	tally   tally
	rebuild *rebuilding
	replay  *replay
	scratch []string
	// touched and goesOn are for engine.Write.
	touched string
	goesOn  bool
	// putBack restores what had to make way for a change of type.
	putBack []engine.Statement
	// retyped has the columns that change their type.
	retyped []string
	// call is the first run of the archive that this one is a part of, or zero.
	call   int64
	result Result
}

func (r *recorder) record(ctx context.Context) error {
	record := r.recordExtract
	if r.Kind.TakesEvents() {
		record = r.recordEvents
	} else if r.AtColumn != "" {
		record = func(ctx context.Context) error { return steps(ctx, r.openTable, r.recordArchive) }
	}
	return steps(ctx, r.session.TuneForLargeJoins, r.hook(r.Before), record, r.hook(r.After))
}

func (r *recorder) recordExtract(ctx context.Context) error {
	return steps(ctx,
		r.openTable,
		r.settleIndexes,
		r.placeInTime,
		r.importSource,
		r.makePlan,
		r.inspectTable,
		r.refuseToOverwrite,
		r.findChanges,
		r.refuseOtherContent,
		r.refuseMassDelete,
		r.stageRebuild,
		r.write,
	)
}

func steps(ctx context.Context, all ...func(context.Context) error) error {
	for _, step := range all {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *recorder) hook(run func(context.Context) error) func(context.Context) error {
	if run == nil || r.DryRun {
		return func(context.Context) error { return nil }
	}
	return run
}

func (r *recorder) openTable(ctx context.Context) (err error) {
	if IsCompanion(r.Table.Name) {
		return refuse("the name %s is kept for a table that stands beside a history; choose another", r.Table.Name)
	}
	if r.table, err = Open(ctx, r.session, r.Table); err != nil || !r.table.Exists() {
		return err
	}
	_, err = r.table.Validity(r.Settings)
	r.isHistory = err == nil
	return err
}

func (r *recorder) importSource(ctx context.Context) error {
	return steps(ctx, r.loadDump, r.leaveOutErased)
}

func (r *recorder) loadDump(ctx context.Context) error {
	if r.Source.Dump == nil {
		return nil
	}
	query, scratch, err := r.session.Import(ctx, r.Source.Dump, r.Table, "source")
	if err != nil {
		return fmt.Errorf("cannot load the source: %w", err)
	}
	nowText := map[string]string{}
	for name, extra := range r.Source.NowText {
		nowText[r.session.Fold(name)] = r.session.Fold(extra)
	}
	r.Source.NowText = nowText
	if r.Source.Query, r.Source.Rows = query, r.Source.Dump.Rows; scratch != "" {
		r.scratch = append(r.scratch, scratch)
	}
	return nil
}

func execute(ctx context.Context, session engine.Session, statements []engine.Statement) error {
	return executeTogether(ctx, session, engine.Write{Statements: statements})
}

func executeTogether(ctx context.Context, session engine.Session, write engine.Write) error {
	return session.Together(ctx, write, func(statement engine.Statement) error {
		written, err := session.Exec(ctx, statement.SQL)
		if err != nil {
			return fmt.Errorf("cannot %s: %w", statement.Purpose, err)
		}
		if statement.Rows > 0 && written != statement.Rows {
			return refuse("to %s would write %d rows in place of %d; the table has NULL or repeated version ids",
				statement.Purpose, written, statement.Rows)
		}
		return nil
	})
}
