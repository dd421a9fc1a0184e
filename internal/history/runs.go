package history

import (
	"cmp"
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
	runs, err := t.entries(ctx, "run at", timeLiteral(t.session, at.UTC(), engine.TimestampType()))
	if len(runs) == 0 {
		return nil, err
	}
	return &runs[0], err
}

// readLedger learns all that a run needs from it, in one query. The table's present state is that of the
// run written last, which may be a late extract, an undo, a repair or an erasure.
func (t *Table) readLedger(ctx context.Context) error {
	if !t.Has(Ledger) {
		return nil
	}
	template := "present state"
	if engine.ScansFiles(t.session) {
		template = "present state in one scan"
	}
	runs, err := t.entries(ctx, template, "")
	for _, run := range runs {
		if t.lastRun = run.Run; run.detail.Erasure != nil {
			t.erasures = append(t.erasures, *run.detail.Erasure)
		}
		if run.outcome == refused || !t.Exists() {
			continue
		}
		t.left = &run
		if run.outcome == created || run.outcome == recorded {
			if t.Last == nil || !run.At.Before(t.Last.At) {
				t.Last = new(run)
			}
			t.Last.Settings, t.Last.Reading = run.Settings, run.Reading
		}
		if t.Last != nil {
			t.Last.Versions, t.Last.OpenVersions, t.Last.detail = run.Versions, run.OpenVersions, run.detail
		}
	}
	return err
}

// wasLeftAs reports that the ledger's last row has these counts.
func (t *Table) wasLeftAs(counted size) bool {
	return t.left != nil && counted == size{t.left.Versions, t.left.OpenVersions}
}

func (t *Table) runNumbered(ctx context.Context, run int64) (Entry, error) {
	runs, err := t.entries(ctx, "run numbered", fmt.Sprint(run))
	if len(runs) == 0 {
		return Entry{}, cmp.Or(err, fmt.Errorf("the ledger has no run %d", run))
	}
	return runs[0], err
}

// entries reads the rows that a template selects, in order.
func (t *Table) entries(ctx context.Context, template, argument string) (entries []Entry, err error) {
	ledger := t.Companion(Ledger).SQL(t.session)
	var format int64
	err = engine.Each(ctx, t.session, render(template, map[string]string{"Ledger": ledger, "Argument": argument}), func(row *sql.Rows) error {
		var e Entry
		var settings, columns, reading, detail []byte
		err := row.Scan(&e.Run, &format, &e.Kind, &e.outcome, &e.At, &e.Zone, &settings, &columns, &e.Checksum, &reading, &detail,
			&e.Rows, &e.Skipped, &e.Versions, &e.OpenVersions)
		if err == nil {
			e.Reading = reading
			err = errors.Join(json.Unmarshal(settings, &e.Settings), json.Unmarshal(columns, &e.Columns), json.Unmarshal(detail, &e.detail))
		}
		entries = append(entries, e)
		return err
	})
	if err != nil { // a later format may have other columns
		_ = engine.Scan(ctx, t.session, "select max(format_version) from "+ledger, &format)
	}
	if format > formatVersion {
		err = fmt.Errorf("it has format version %d, and this asof knows only %d; upgrade asof", format, formatVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	return entries, nil
}

// settingsOfRuns lists each of the settings that the runs under a condition had.
func (t *Table) settingsOfRuns(ctx context.Context, condition string) (all []Settings, err error) {
	texts, err := engine.Strings(ctx, t.session, "select distinct settings from "+t.Companion(Ledger).SQL(t.session)+" where outcome <> 'refused' and "+condition)
	if err == nil {
		err = json.Unmarshal([]byte("["+strings.Join(texts, ",")+"]"), &all)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	return all, nil
}

// runTimes lists the times of the recorded runs in order.
func (t *Table) runTimes(ctx context.Context, zone *time.Location) ([]time.Time, error) {
	return t.timesOf(ctx, "", "", zone)
}

func (t *Table) timesOf(ctx context.Context, kind Kind, wholeFrom string, zone *time.Location) (times []time.Time, err error) {
	if t.Last == nil {
		return nil, nil
	}
	query := render("run times", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session), "Kind": string(kind), "WholeFrom": wholeFrom})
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

// wholeRunTimes lists in order the times of the recorded runs from some time on, less the partial ones. The kind may be empty.
func (t *Table) wholeRunTimes(ctx context.Context, kind Kind, from time.Time, zone *time.Location) ([]time.Time, error) {
	return t.timesOf(ctx, kind, timeLiteral(t.session, from.UTC(), engine.TimestampType()), zone)
}
