package trino

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"asof/internal/engine"
)

// draft is a scratch copy of the versions that a run changes in several statements. Those
// work on it in place of the history, and one statement then publishes the difference.
type draft struct {
	table engine.Relation
	// copied is the snapshot of the copy; zero for a new history.
	copied int64
	// isRetyped is set once its columns differ from the history's.
	isRetyped bool
}

var quotedName = regexp.MustCompile(`"(?:[^"]|"")*"`)

// redirect puts the draft wherever a statement names the history.
func (r *run) redirect(statement string) string {
	if r == nil || r.draft == nil {
		return statement
	}
	return engine.Redirect(statement, func(table string) string {
		if r.isHistory(table) {
			return r.draft.table.SQL(r.session)
		}
		return table
	})
}

// makeWay begins the draft if a step needs one. It widens a column of the history itself where Iceberg can.
func (r *run) makeWay(ctx context.Context, w engine.Write, next step) (isDone bool, err error) {
	s := r.session
	switch {
	case !next.onHistory:
		return false, nil
	case r.draft != nil:
	case next.addsColumn():
		return false, nil
	case next.changesType():
		if _, err := s.exec(ctx, next.SQL); err == nil || !cannotRetypeInPlace(err) {
			return true, err
		}
		fallthrough
	default:
		err = r.beginDraft(ctx, w)
	}
	if err == nil && next.verb == "alter" {
		r.draft.isRetyped = true
	}
	if err == nil && next.verb == "merge" && !next.isGuarded() && w.ID != "" {
		err = r.checkIDs(ctx, w.ID)
	}
	return false, err
}

// checkIDs comes before an overwrite, which finds its rows by their ids.
func (r *run) checkIDs(ctx context.Context, id string) error {
	var unsound int64
	query := fmt.Sprintf("select count(*) - count(distinct %s) from %s", id, r.draft.table.SQL(r.session))
	if err := engine.Scan(ctx, r.session, query, &unsound); err != nil || unsound == 0 {
		return err
	}
	return fmt.Errorf("%s has NULL or repeated version ids, so its rows cannot be overwritten; mend them with 'asof repair'", r.name)
}

func (r *run) beginDraft(ctx context.Context, w engine.Write) (err error) {
	s := r.session
	d := &draft{table: s.scratchTable(r.table, "draft")}
	if r.base != 0 {
		data := map[string]any{"Draft": d.table.SQL(s), "History": r.table.SQL(s), "Write": w}
		if _, err := s.exec(ctx, render("copy to draft", data)); err != nil {
			return fmt.Errorf("cannot copy the versions that change: %w", err)
		}
		d.copied, err = s.snapshot(ctx, d.table.SQL(s))
	}
	r.draft = d
	return err
}

func (r *run) publication(ctx context.Context, w engine.Write, decisive *step) (p publication, err error) {
	s, d := r.session, r.draft
	switch {
	case d == nil && decisive == nil:
		return p, nil
	case d == nil:
		return publication{Statement: decisive.Statement, added: decisive.Rows}, nil
	}
	if decisive != nil { // a change of type has begun a draft after all
		if _, err := s.Exec(ctx, decisive.SQL); err != nil {
			return p, fmt.Errorf("cannot %s: %w", decisive.Purpose, err)
		}
	}
	r.draft = nil
	p.Purpose = "publish the changes"
	if r.base == 0 {
		p.SQL, p.renamed = s.Rename("table", d.table, r.table.Name), d.table.SQL(s)
		return p, nil
	}
	if d.isRetyped || w.ID == "" {
		replace, err := s.replacing(ctx, r.table.SQL(s))
		if err != nil {
			return p, err
		}
		p.SQL = render("publish all", map[string]string{"Replace": replace, "Draft": d.table.SQL(s), "Guard": r.guard()})
		return p, engine.Scan(ctx, s, "select count(*) from "+d.table.SQL(s), &p.added)
	}
	columns, err := s.Describe(ctx, "select * from "+d.table.SQL(s))
	if err != nil {
		return p, err
	}
	names := engine.Names(columns)
	for i, name := range names {
		names[i] = s.Quote(name)
	}
	data := map[string]any{
		"History": r.table.SQL(s), "Draft": d.table.SQL(s), "Copied": d.copied, "ID": w.ID, "Guard": r.guard(), "Columns": strings.Join(names, ", "), "Names": names,
	}
	var changed int64
	if err = engine.Scan(ctx, s, render("count difference", data), &changed, &p.added); changed > 0 {
		p.SQL = render("publish difference", data)
	}
	return p, err
}
