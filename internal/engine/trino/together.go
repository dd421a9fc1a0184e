package trino

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Together lets one statement on the history decide. What comes before it in other tables can
// be rolled back, and what comes after it is first stored in the lease, so that it can be made up for.
//
// A list that writes to the history and to nothing beside it is not the end of a run either, and stays in the draft.
func (s *session) Together(ctx context.Context, w engine.Write, execute func(engine.Statement) error) error {
	r := s.run
	if r == nil {
		return engine.InTurn(w, execute)
	}
	steps := r.classify(w.Statements)
	onHistory, beside := count(steps, step.isOnHistory), count(steps, step.isBeside)
	isLast := !w.GoesOn && (count(steps, step.recordsBeside) > 0 || count(steps, step.isTidying) == len(steps))
	if onHistory+beside == 0 && (r.isClean() || !isLast) || onHistory == 0 && beside == 1 && isLast && r.isClean() {
		return engine.InTurn(w, execute)
	}
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	r.isWriting = true
	defer func() { r.isWriting = false }()

	before, after, tidying := r.arrange(steps)
	if !isLast {
		before = steps
	}
	var decisive *step
	if last := len(before) - 1; isLast && r.draft == nil && last >= 0 && before[last].isGuarded() && count(before, step.needsDraft) == 1 {
		before, decisive = before[:last], &before[last]
	}
	if !isLast || touchAll(before) {
		w.Touched = ""
	}
	if err := r.prepare(ctx, w, before, execute); err != nil || !isLast {
		return err
	}
	p, err := r.publication(ctx, w, decisive)
	if err == nil {
		err = r.publish(ctx, p, after, execute)
	}
	for i := 0; i < len(tidying) && err == nil; i++ {
		_, _ = s.Exec(ctx, tidying[i].SQL) // a later run sweeps up what is left
	}
	return err
}

// isClean reports that the run has written nothing that may yet have to be taken back.
func (r *run) isClean() bool {
	p := r.lease.claim.Progress
	return r.draft == nil && p.Deciding == nil && len(p.Before)+len(p.Columns) == 0
}

// step is a single statement, with the table that it writes to.
type step struct {
	engine.Statement
	verb, table          string
	onHistory, onScratch bool
}

func (s step) isOnHistory() bool { return s.onHistory }

func (s step) isBeside() bool { return s.table != "" && !s.onHistory && !s.onScratch }

func (s step) recordsBeside() bool { return s.isBeside() && s.verb != "drop" }

func (s step) isTidying() bool { return s.onScratch && s.verb == "drop" }

func (s step) addsColumn() bool {
	return s.verb == "alter" && strings.HasPrefix(strings.TrimPrefix(s.SQL, "alter table "+s.table), " add column ")
}

func (s step) changesType() bool {
	_, _, _, isOne := engine.TypeChangeIn(s.SQL)
	return s.onHistory && isOne
}

// touchAll reports that some step bears on every row of the history, whichever keys the run is about.
func touchAll(steps []step) bool {
	hasDraft := false
	return slices.ContainsFunc(steps, func(s step) bool {
		if !s.onHistory || s.addsColumn() && !hasDraft {
			return false
		}
		hasDraft = true
		return s.verb == "alter" || s.verb == "update" && !strings.Contains(s.SQL, " where ")
	})
}

// needsDraft is false for what Iceberg can do to the history without touching a row.
func (s step) needsDraft() bool { return s.onHistory && !s.addsColumn() && !s.changesType() }

func (s step) isGuarded() bool {
	return s.onHistory && strings.Contains(s.SQL, "using ( /* guarded */")
}

func count(steps []step, test func(step) bool) (n int) {
	for _, s := range steps {
		if test(s) {
			n++
		}
	}
	return n
}

func (r *run) classify(statements []engine.Statement) (steps []step) {
	for _, statement := range statements {
		parts := engine.Split(statement.SQL)
		for i, part := range parts {
			s := step{Statement: engine.Statement{Purpose: statement.Purpose, SQL: part}}
			if i == len(parts)-1 {
				s.Rows = statement.Rows
			}
			s.verb, s.table = engine.Target(part)
			s.onHistory, s.onScratch = r.isHistory(s.table), r.session.isScratch(s.table)
			steps = append(steps, s)
		}
	}
	return steps
}

// arrange parts the steps at the last one on the history. The scratch tables stay until all is done.
func (r *run) arrange(steps []step) (before, after, tidying []step) {
	end := 0
	for i, s := range steps {
		if s.onHistory {
			end = i + 1
		}
	}
	if end == 0 && r.draft == nil {
		end = len(steps)
	}
	for _, s := range steps[end:] {
		if s.isTidying() {
			tidying = append(tidying, s)
		} else {
			after = append(after, s)
		}
	}
	return steps[:end], after, tidying
}

// prepare runs the steps that readers of the history do not see yet.
func (r *run) prepare(ctx context.Context, w engine.Write, steps []step, execute func(engine.Statement) error) error {
	snapshots, err := r.snapshots(ctx, steps)
	if err != nil {
		return err
	}
	snapshots = slices.DeleteFunc(snapshots, func(now snapshot) bool {
		return slices.ContainsFunc(r.lease.claim.Progress.Before, func(known snapshot) bool { return known.Table == now.Table })
	})
	var added []string
	for _, s := range steps {
		if s.onHistory && s.addsColumn() {
			added = append(added, quotedName.FindString(strings.TrimPrefix(s.SQL, "alter table "+s.table)))
		}
	}
	if len(snapshots)+len(added) > 0 {
		err = r.note(ctx, func(p *progress) {
			p.Base, p.Before, p.Columns = r.base, append(p.Before, snapshots...), append(p.Columns, added...)
		})
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		var isDone bool
		if isDone, err = r.makeWay(ctx, w, steps[i]); err == nil && !isDone {
			err = execute(steps[i].Statement)
		}
	}
	return err
}

// snapshots notes the present state of the tables that some steps write to, beside the history.
func (r *run) snapshots(ctx context.Context, steps []step) (snapshots []snapshot, err error) {
	for _, s := range steps {
		if !s.isBeside() || slices.ContainsFunc(snapshots, func(known snapshot) bool { return known.Table == s.table }) {
			continue
		}
		id, err := r.session.snapshot(ctx, s.table)
		if err != nil {
			return nil, err
		}
		if s.verb == "drop" { // it does not come back, and one made in its place must go
			id = 0
		}
		snapshots = append(snapshots, snapshot{s.table, id})
	}
	return snapshots, nil
}

// publication is the statement that decides, with the number of rows that its commit adds. It may be empty.
type publication struct {
	engine.Statement
	added int64
	// renamed is the draft, if that becomes the history.
	renamed string
}

func (r *run) publish(ctx context.Context, p publication, after []step, execute func(engine.Statement) error) error {
	s := r.session
	r.draft = nil
	rest := make([]string, len(after))
	for i, step := range after {
		rest[i] = step.SQL
	}
	snapshots, err := r.snapshots(ctx, after)
	if err == nil && len(rest) > 0 {
		encoded, _ := json.Marshal(rest) // text always encodes
		err = r.store(ctx, string(encoded))
	}
	if err == nil && (p.SQL != "" || len(rest) > 0) {
		err = r.note(ctx, func(now *progress) {
			now.Base, now.Deciding = r.base, &decision{Added: p.added, Renamed: p.renamed, IsEmpty: p.SQL == "", After: snapshots, Round: r.lease.rounds}
		})
	}
	if err != nil {
		return err
	}
	if p.SQL != "" {
		if _, err = s.exec(ctx, marker(r.lease)+p.SQL); err != nil {
			err = fmt.Errorf("cannot %s: %w", p.Purpose, err)
		}
	}
	ctx = context.WithoutCancel(ctx) // the outcome is decided, and the rest is short
	if err == nil && len(after) > 0 {
		err = r.note(ctx, func(*progress) {}) // no other run has done the rest meanwhile
	}
	for i := 0; i < len(after) && err == nil; i++ {
		err = execute(after[i].Statement)
	}
	if err != nil {
		if took, unsettled := r.settle(ctx, r.lease); !took || unsettled != nil {
			return errors.Join(err, unsettled)
		}
	}
	s.untrackScratch("drop table " + p.renamed)
	r.lease.mutex.Lock()
	defer r.lease.mutex.Unlock()
	r.lease.claim.Progress, r.isBehind = progress{}, true
	return nil
}

// store keeps the statements that follow the decisive one. They may be too long for a comment.
func (r *run) store(ctx context.Context, statements string) error {
	l := r.lease
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.rounds++
	_, err := r.session.exec(ctx, fmt.Sprintf("insert into %s values (%d, %s)", l.table.SQL(r.session), l.rounds, dialect{}.Literal(statements)))
	if hasCode(err, "TABLE_NOT_FOUND") {
		return errLeaseLost
	}
	return err
}
