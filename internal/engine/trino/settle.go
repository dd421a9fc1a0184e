package trino

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"asof/internal/engine"
)

// progress is how far a run's writes have come. It is enough to take them back or to complete them.
type progress struct {
	// Base is the history's snapshot before the run, and Columns are those that the run adds to it.
	Base    int64    `json:",omitempty"`
	Columns []string `json:",omitempty"`
	// Before has the tables that the run writes to ahead of the history.
	Before   []snapshot `json:",omitempty"`
	Deciding *decision  `json:",omitempty"`
}

// snapshot is a table's state. The id is zero if it did not exist.
type snapshot struct {
	Table string
	ID    int64
}

// decision is set from just before the statement that decides.
type decision struct {
	// Added is the number of rows that its commit adds, and Renamed the draft if that becomes the history.
	Added   int64
	Renamed string `json:",omitempty"`
	// IsEmpty is set if the history turned out to need no statement.
	IsEmpty bool `json:",omitempty"`
	// After has the tables that are written afterwards, by the statements in the lease's row of this Round.
	After []snapshot
	Round int
}

// marker begins the statement that decides, so that it can be found among those that are running.
func marker(l *lease) string { return "/* " + l.table.Name + " */ " }

// settle completes the writes of a run if the history has taken them, and otherwise takes them back.
// It may be cut short and repeated. In doubt the ledger lacks the run, which then passes for one by dbt.
func (r *run) settle(ctx context.Context, l *lease) (took bool, err error) {
	p := l.claim.Progress
	if p.Deciding == nil && len(p.Before)+len(p.Columns) == 0 {
		return false, nil
	}
	if l == r.lease { // another run may have settled this one, and gone on
		if err := r.note(ctx, func(*progress) {}); err != nil {
			return false, err
		}
	}
	if p.Deciding != nil {
		if took, err = r.hasTaken(ctx, l); err != nil {
			return false, err
		}
	}
	if took {
		err = r.complete(ctx, l)
	} else {
		err = r.takeBack(ctx, p)
	}
	if err == nil && l == r.lease {
		err = r.note(ctx, func(now *progress) { *now = progress{} })
	}
	return took, err
}

// hasTaken first waits for the decisive statement, which the server carries on with when its client is gone.
func (r *run) hasTaken(ctx context.Context, l *lease) (took bool, err error) {
	s, p := r.session, l.claim.Progress
	for {
		var running int64
		if engine.Scan(ctx, s, render("still running", s.Literal(marker(l))), &running) != nil || running == 0 { // a user may lack the right to ask
			break
		}
		if err := pause(ctx, time.Second/2); err != nil {
			return false, err
		}
	}
	switch now, err := s.snapshot(ctx, r.table.SQL(s)); {
	case err != nil || now == 0:
		return false, err
	case p.Deciding.IsEmpty:
		return now == p.Base, nil
	case p.Deciding.Renamed != "":
		draft, err := s.snapshot(ctx, p.Deciding.Renamed)
		return draft == 0, err
	}
	table := r.table.SQL(s)
	data := map[string]any{"Snapshots": metadata(table, "snapshots"), "Lineage": metadata(table, "history"), "Base": p.Base, "Added": p.Deciding.Added}
	err = engine.Scan(ctx, s, render("next commit fits", data), &took)
	return took, err
}

func (r *run) complete(ctx context.Context, l *lease) error {
	s, d := r.session, l.claim.Progress.Deciding
	if len(d.After) == 0 {
		return nil
	}
	var encoded string
	var statements []string
	if err := engine.Scan(ctx, s, fmt.Sprintf("select statements from %s where round = %d", l.table.SQL(s), d.Round), &encoded); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(encoded), &statements); err != nil {
		return err
	}
	if err := r.restore(ctx, d.After); err != nil {
		return err
	}
	for _, statement := range statements {
		// A snapshot brings back neither a table nor its columns, so such a change may be made already.
		verb, _ := engine.Target(statement)
		if _, err := s.Exec(ctx, statement); err != nil && verb != "alter" && verb != "drop" {
			return err
		}
	}
	return nil
}

func (r *run) takeBack(ctx context.Context, p progress) error {
	s := r.session
	if err := r.restore(ctx, p.Before); err != nil || p.Columns == nil {
		return err
	}
	now, err := s.snapshot(ctx, r.table.SQL(s))
	for i := 0; i < len(p.Columns) && err == nil && now == p.Base; i++ { // once anything has written, they may hold values
		_, err = s.exec(ctx, "alter table "+r.table.SQL(s)+" drop column if exists "+p.Columns[i])
	}
	return err
}

func (r *run) restore(ctx context.Context, snapshots []snapshot) error {
	s := r.session
	for _, then := range snapshots {
		now, err := s.snapshot(ctx, then.Table)
		switch {
		case err != nil || now == then.ID || now == 0:
		case then.ID == 0:
			err = s.drop(ctx, then.Table)
		default:
			names := quotedName.FindAllString(strings.ToLower(then.Table), -1)
			name := strings.ReplaceAll(strings.TrimSuffix(names[len(names)-1][1:], `"`), `""`, `"`)
			_, err = s.exec(ctx, render("roll back", map[string]any{"D": dialect{}, "R": r.table.Beside(name), "ID": then.ID}))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
