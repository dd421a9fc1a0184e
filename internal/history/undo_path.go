package history

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"asof/internal/engine"
)

// PastRun is a row of the ledger that an undo takes back or brings back.
type PastRun struct {
	Run    int64
	Kind   Kind
	At     time.Time
	Source string
	Counts

	outcome string
	detail  detail
}

// Summary words what the run did.
func (r PastRun) Summary() string {
	switch r.Kind {
	case Undone:
		return fmt.Sprint("went back to run ", r.detail.Restores)
	case Repaired:
		return "mended damage"
	default:
		return (&Result{Counts: r.Counts}).Summary()
	}
}

// pastRuns are those of the present table that were not refused, in order.
type pastRuns []PastRun

func (t *Table) pastRuns(ctx context.Context, zone *time.Location) (runs pastRuns, err error) {
	err = engine.Each(ctx, t.session, render("past runs", map[string]string{"Ledger": t.Companion(Ledger).SQL(t.session)}), func(row *sql.Rows) error {
		var r PastRun
		var detail []byte
		if err := row.Scan(&r.Run, &r.Kind, &r.At, &r.outcome, &r.Source, &detail, &r.New, &r.Changed, &r.Overwritten, &r.Deleted, &r.Unchanged); err != nil {
			return err
		}
		err := json.Unmarshal(detail, &r.detail)
		r.At = r.At.In(zone)
		runs = append(runs, r)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger %s: %w", t.Companion(Ledger), err)
	}
	return runs, nil
}

func (runs pastRuns) through(run int64) pastRuns {
	after, _ := slices.BinarySearchFunc(runs, run+1, func(r PastRun, run int64) int { return int(r.Run - run) })
	return runs[:after]
}

// inForce lists the runs whose changes the table had after the last of these.
func (runs pastRuns) inForce() (standing pastRuns) {
	for len(runs) > 0 {
		last := runs[len(runs)-1]
		if runs = runs[:len(runs)-1]; last.Kind == Undone {
			runs = runs.through(last.detail.Restores)
		} else if last.Kind != Erased {
			standing = append(standing, last)
		}
	}
	slices.Reverse(standing)
	return standing
}

func (runs pastRuns) without(others pastRuns) pastRuns {
	return slices.DeleteFunc(slices.Clone(runs), func(r PastRun) bool {
		upTo := others.through(r.Run)
		return len(upTo) > 0 && upTo[len(upTo)-1].Run == r.Run
	})
}

func (runs pastRuns) numbers() (numbers []int64) {
	for _, r := range runs {
		numbers = append(numbers, r.Run)
	}
	return numbers
}

// findPath settles the run to go back to, and lists the journal's entries since, the latest first.
func (u *undoing) findPath(ctx context.Context) (err error) {
	t := u.table
	if u.runs, err = t.pastRuns(ctx, u.result.At.Location()); err != nil {
		return err
	}
	if u.Latest != 0 && u.Latest != t.left.Run {
		return refuse("run %d was made meanwhile; look again", t.left.Run)
	}
	if !t.wasLeftAs(u.found) {
		return refuse("%s has %d versions (%d open), and run %d left %d (%d open), so dbt or something else has written to it since; undo does not reach across that",
			t.Relation, u.found.Versions, u.found.Open, t.left.Run, t.left.Versions, t.left.OpenVersions)
	}
	entries, err := t.journalEntries(ctx)
	if err != nil {
		return err
	}
	if err := u.chooseTarget(entries); err != nil {
		return err
	}
	later := u.runs[len(u.runs.through(u.target)):]
	for len(later) > 0 {
		run := later[len(later)-1]
		first, afterOthers := run.Run, run.detail.AfterOthers
		if run.Kind == Erased {
			u.crossesErasure = true
		} else {
			entry, err := u.entryOf(run, entries)
			if err != nil {
				return err
			}
			u.path, first, afterOthers = append(u.path, entry), entry.First, entry.AfterOthers
		}
		if later = later.through(first - 1); afterOthers && (len(later) > 0 || u.To != nil && len(u.runs.through(u.target)) > 0) {
			return refuse("dbt or something else wrote to %s before run %d, and undo does not reach across that; the furthest is --before %[2]d", t.Relation, first)
		}
		u.endsAfterOthers = afterOthers
	}
	if u.path == nil {
		return refuse("there is nothing to take back after run %d", u.target)
	}
	return nil
}

func (u *undoing) chooseTarget(entries []journalEntry) error {
	first, last := u.runs[0], u.table.lastRun
	switch {
	case u.To != nil:
		u.target = *u.To
	case u.Before != 0:
		u.target = u.Before - 1
	default:
		runs := u.runs
		for len(runs) > 1 && runs[len(runs)-1].Kind == Erased {
			runs = runs[:len(runs)-1]
		}
		u.target = runs[len(runs)-1].Run - 1
		if i := slices.IndexFunc(entries, func(e journalEntry) bool { return e.Run == u.target+1 }); i >= 0 {
			u.target = entries[i].Call - 1
		}
	}
	if u.target > last || u.target < 0 {
		return refuse("the ledger of %s has the runs up to %d; 'asof status %s' lists them", u.table.Relation, last, u.table.Name)
	}
	if u.target < first.Run-1 && (first.outcome == created || first.outcome == createdAndUndone) {
		return refuse("%s was begun anew in run %d, and the runs before were on a table that is gone", u.table.Relation, first.Run)
	}
	return nil
}

func (u *undoing) entryOf(run PastRun, entries []journalEntry) (journalEntry, error) {
	furthest := "nothing can be taken back"
	if u.path != nil {
		furthest = fmt.Sprint("the furthest is --before ", u.path[len(u.path)-1].First)
	}
	i := slices.IndexFunc(entries, func(e journalEntry) bool { return e.Run == run.Run })
	switch {
	case run.Kind == Followed:
		return journalEntry{}, refuse("run %d is a batch of follow, whose changes the server will not send again; %s", run.Run, furthest)
	case i < 0:
		return journalEntry{}, refuse("the journal does not have run %d; it keeps the latest %d (undo_runs, --undo-runs), so %s", run.Run, u.Settings.undoRuns(), furthest)
	case entries[i].First <= u.target:
		return journalEntry{}, refuse("runs %d to %d are extracts of an archive that were recorded in one pass, and are taken back together; use --before %[1]d",
			entries[i].First, run.Run)
	}
	return entries[i], nil
}
