package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"asof/internal/engine"
)

// RunAt returns the latest recorded run at or before a time, or nil.
func (t *Table) RunAt(ctx context.Context, at time.Time) (*Entry, error) {
	if t.Last == nil || !t.Last.At.After(at) {
		return t.Last, nil
	}
	return t.latestRun(ctx, timeLiteral(t.session, at.UTC(), engine.TimestampType()))
}

// latestRun with no limit tells the table's present state too, which a late extract may have written last.
func (t *Table) latestRun(ctx context.Context, notAfter string) (entry *Entry, err error) {
	if !t.Has(Ledger) {
		return nil, nil
	}
	query := render("latest run", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session), "NotAfter": notAfter})
	err = engine.Each(ctx, t.session, query, func(row *sql.Rows) error {
		var e Entry
		var format int64
		var settings, columns, reading []byte
		if err := row.Scan(&e.Run, &format, &e.Kind, &e.At, &e.Zone, &settings, &columns, &e.Checksum, &reading,
			&e.Rows, &e.Skipped, &e.Versions, &e.OpenVersions); err != nil {
			return err
		}
		if format > formatVersion {
			return fmt.Errorf("it has format version %d, and this asof knows only %d; upgrade asof", format, formatVersion)
		}
		e.Reading = reading
		err := errors.Join(json.Unmarshal(settings, &e.Settings), json.Unmarshal(columns, &e.Columns))
		if entry == nil {
			entry = &e
		} else if e.Run > entry.Run {
			entry.Settings, entry.Reading, entry.Versions, entry.OpenVersions = e.Settings, e.Reading, e.Versions, e.OpenVersions
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	return entry, nil
}

// runTimes lists the times of the recorded runs in order.
func (t *Table) runTimes(ctx context.Context, zone *time.Location) ([]time.Time, error) {
	return t.timesOf(ctx, "", zone)
}

func (t *Table) timesOf(ctx context.Context, extractsFrom string, zone *time.Location) (times []time.Time, err error) {
	if t.Last == nil {
		return nil, nil
	}
	query := render("run times", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session), "ExtractsFrom": extractsFrom})
	err = engine.Each(ctx, t.session, query, func(row *sql.Rows) error {
		var at time.Time
		err := row.Scan(&at)
		times = append(times, at.In(zone))
		return err
	})
	return times, err
}

// columnLists has each list of columns that a run after some time saw, the earliest first.
func (t *Table) columnLists(ctx context.Context, after string) (lists [][]LedgerColumn, err error) {
	texts, err := engine.Strings(ctx, t.session, render("column lists", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session), "After": after}))
	if err == nil {
		err = json.Unmarshal([]byte("["+strings.Join(texts, ",")+"]"), &lists)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	return lists, nil
}

// columnsAfter has the columns that the runs after a time saw. It is nil if the ledger has none of those.
func (t *Table) columnsAfter(ctx context.Context, at time.Time) (map[string]bool, error) {
	if t.Last == nil || !t.Last.At.After(at) {
		return nil, nil
	}
	lists, err := t.columnLists(ctx, timeLiteral(t.session, at.UTC(), engine.TimestampType()))
	seen := map[string]bool{}
	for _, column := range slices.Concat(lists...) {
		seen[column.Name] = true
	}
	return seen, err
}

// ColumnsSeen has an entry for each column that a recorded run saw. It is true if
// the source had the column at one of these times, or at first for a time before any run.
func (t *Table) ColumnsSeen(ctx context.Context, times []time.Time) (map[string]bool, error) {
	seen := map[string]bool{}
	if t.Last == nil {
		return seen, nil
	}
	lists, err := t.columnLists(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, column := range slices.Concat(lists...) {
		seen[column.Name] = false
	}
	for _, at := range times {
		run, err := t.RunAt(ctx, at)
		if err != nil {
			return nil, err
		}
		if run == nil {
			run = &Entry{Columns: lists[0]}
		}
		for _, column := range run.Columns {
			seen[column.Name] = true
		}
	}
	return seen, nil
}

// LastSource returns the name of what the latest recorded run read. The table must have a ledger.
func (t *Table) LastSource(ctx context.Context) (name string, err error) {
	err = engine.Scan(ctx, t.session, render("last source", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session)}), &name)
	return name, err
}

// extractTimes lists in order the times of the recorded extracts from some time on.
func (t *Table) extractTimes(ctx context.Context, from time.Time, zone *time.Location) ([]time.Time, error) {
	return t.timesOf(ctx, timeLiteral(t.session, from.UTC(), engine.TimestampType()), zone)
}
