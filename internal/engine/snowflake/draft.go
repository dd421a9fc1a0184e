package snowflake

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// draft is a temporary table that stands in for a lasting one. It begins as a clone, which copies no rows.
type draft struct {
	table, copy string
	// exists tells if the table is there as the run now has it. replaces is set if the run dropped the lasting one.
	exists, isNew, replaces bool
	// changes are those to the columns of a table that stays.
	changes []step
}

// beginDrafts takes back the open transaction, if there is one, and does its work again on drafts.
func (r *run) beginDrafts(ctx context.Context) error {
	s := r.session
	if r.drafts == nil {
		r.drafts = []*draft{}
	}
	if !s.isOpen {
		return nil
	}
	if _, err := s.send(ctx, "rollback"); err != nil {
		return err
	}
	again := slices.Concat(r.written, r.closing)
	s.isOpen, r.written, r.closing = false, nil, nil
	if err := r.checkUnchanged(ctx); err != nil {
		return err
	}
	return r.writeDrafts(ctx, again, s.executor(ctx))
}

func (r *run) draftOf(table string) *draft {
	if i := slices.IndexFunc(r.drafts, func(d *draft) bool { return d.table == table }); i >= 0 {
		return r.drafts[i]
	}
	return nil
}

// redirect puts the drafts wherever a statement names their tables.
func (r *run) redirect(statement string) string {
	if r == nil || len(r.drafts) == 0 {
		return statement
	}
	return engine.Redirect(statement, func(table string) string {
		if d := r.draftOf(table); d != nil {
			return d.copy
		}
		return table
	})
}

func (r *run) writeDrafts(ctx context.Context, steps []step, execute executor) (err error) {
	for i := 0; i < len(steps) && err == nil; i++ {
		next := steps[i]
		if next.isLasting() {
			next.SQL, err = r.prepareDraft(ctx, next)
		}
		if err == nil {
			err = r.perform([]step{next}, execute)
		}
	}
	return err
}

// prepareDraft notes what a step does to its table, and returns the statement that does it to the draft.
func (r *run) prepareDraft(ctx context.Context, next step) (_ string, err error) {
	s, d := r.session, r.draftOf(next.table)
	if d == nil {
		d = &draft{table: next.table, exists: next.verb != "create"}
		d.copy, _ = s.Scratch(r.table, fmt.Sprint("draft_", len(r.drafts)))
		if r.drafts, s.scratch = append(r.drafts, d), append(s.scratch, d.copy); d.exists && next.verb != "drop" {
			_, err = s.send(ctx, "create or replace temporary table "+d.copy+" clone "+d.table)
		}
	}
	switch next.verb {
	case "create":
		d.exists, d.isNew = true, true
		return "create or replace temporary" + strings.TrimPrefix(next.SQL, "create"), err
	case "drop":
		d.exists, d.replaces, d.changes = false, d.replaces || !d.isNew, nil
		return "", err
	case "alter":
		d.changes = append(d.changes, next)
	}
	return next.SQL, err
}

// withDrafts gives the schema's entries as the run has them.
func (r *run) withDrafts(entries []engine.Entry) []engine.Entry {
	for _, d := range r.drafts {
		name := r.session.relationIn(d.table).Name
		if entries = slices.DeleteFunc(entries, func(e engine.Entry) bool { return e.Name == name }); d.exists {
			entries = append(entries, engine.Entry{Name: name})
		}
	}
	return entries
}

// publishDrafts gives the lasting tables the drafts' rows, in a transaction that it leaves open.
func (r *run) publishDrafts(ctx context.Context) error {
	s, drafts := r.session, r.drafts
	if r.drafts = nil; len(drafts) == 0 {
		return nil
	}
	var steps []step
	for _, d := range drafts {
		add := func(sql string) { steps = append(steps, newStep("write "+s.relationIn(d.table).String(), sql)) }
		if d.replaces {
			add("drop table " + d.table)
		}
		if !d.exists {
			continue
		}
		if d.isNew {
			add("create table " + d.table + " as\nselect * from " + d.copy)
			continue
		}
		columns, err := s.Describe(ctx, "select * from "+d.copy)
		if err != nil {
			return err
		}
		names := strings.Join(s.quoted(columns), ", ")
		steps = append(steps, d.changes...)
		add("delete from " + d.table)
		add(fmt.Sprintf("insert into %s (%s) select %[2]s from %s", d.table, names, d.copy))
	}
	return r.write(ctx, steps, s.executor(ctx))
}

func (d dialect) quoted(columns []engine.Column) []string {
	names := engine.Names(columns)
	for i, name := range names {
		names[i] = d.Quote(name)
	}
	return names
}
