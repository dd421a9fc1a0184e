package query

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
	"asof/internal/report"
)

// result is a query on its way to a Destination.
type result struct {
	query   string
	columns []string
	// order is for destinations that have one. It may name further columns of the query.
	order string
	// inspect, if set, gets a relation that holds the rows.
	inspect func(from string) error
}

func (r result) selectFrom(d engine.Dialect, from string, ordered bool) string {
	return render("result", map[string]any{"D": d, "Columns": r.columns, "From": from, "Order": r.order, "Ordered": ordered})
}

func (r result) subquery() string { return "(\n" + r.query + "\n) as result" }

func (r result) look(from string) error {
	if r.inspect == nil {
		return nil
	}
	return r.inspect(from)
}

// Destination is where a join or a dimension goes: Printed, File or Stored.
type Destination interface {
	// check fails before any work is done.
	check(ctx context.Context, session engine.Session, inputs []*History) error
	deliver(ctx context.Context, w *work, r result) error
}

// Printed sends the rows to a report.
type Printed struct{ Rows *report.Rows }

func (Printed) check(context.Context, engine.Session, []*History) error { return nil }

func (p Printed) deliver(ctx context.Context, w *work, r result) (err error) {
	from := r.subquery()
	if r.inspect != nil {
		if from, err = w.keep(ctx, "result", r.query); err != nil {
			return err
		}
	}
	if err := r.look(from); err != nil {
		return err
	}
	return w.Stream(ctx, r.selectFrom(w, from, true), p.Rows)
}

// Stored makes a table or a view.
type Stored struct {
	engine.Relation
	View bool
	// Replace permits replacing what asof did not make. Nothing permits replacing a history.
	Replace bool
	// Snapshots are the places of a project's histories, which may be yet to come.
	Snapshots []engine.Relation
}

// madeByAsof is the comment by which asof knows a table or view that it may make again.
const madeByAsof = "Made by asof, which may replace it."

// FindEntry looks for a table or a view in any letter case, and gives its name as stored.
func FindEntry(ctx context.Context, session engine.Session, name engine.Relation) (found engine.Entry, exists bool, err error) {
	entries, err := session.Relations(ctx, name)
	for _, entry := range entries {
		if entry.Name == name.Name || !exists && strings.EqualFold(entry.Name, name.Name) {
			found, exists = entry, true
		}
	}
	return found, exists, err
}

func (s Stored) check(ctx context.Context, session engine.Session, inputs []*History) error {
	if strings.Contains(strings.ToLower(s.Name), "__asof_") {
		return fmt.Errorf("the name %s is kept for the records beside a history; choose another for --out", s.Name)
	}
	var current string
	if err := engine.Scan(ctx, session, "select coalesce(current_schema(), '')", &current); err != nil {
		return err
	}
	place := func(r engine.Relation) string {
		if r.Schema == "" {
			r.Schema = current
		}
		return r.String()
	}
	var histories []string
	for _, snapshot := range s.Snapshots {
		histories = append(histories, place(snapshot))
	}
	for _, h := range inputs {
		histories = append(histories, place(h.table.Relation))
	}
	isHistory, isOurs, err := s.examine(ctx, session)
	switch {
	case err != nil:
		return err
	case isHistory || containsFold(histories, place(s.Relation)):
		return fmt.Errorf("--out would replace the history %s; choose another name", s.Relation)
	case !isOurs && !s.Replace:
		return fmt.Errorf("%s exists, and asof did not make it; choose another name for --out, or add --replace", s.Relation)
	}
	return nil
}

// examine takes a name that is free as asof's own.
func (s Stored) examine(ctx context.Context, session engine.Session) (isHistory, isOurs bool, err error) {
	entry, exists, err := FindEntry(ctx, session, s.Relation)
	if !exists {
		return false, true, err
	}
	var comment string
	stored := s.Beside(entry.Name)
	query := render(session.Name()+" comment", map[string]any{"D": session, "Relation": stored, "SQL": stored.SQL(session)})
	if err := engine.Scan(ctx, session, query, &comment); err != nil || entry.IsView {
		return false, comment == madeByAsof, err
	}
	table, err := history.Open(ctx, session, stored)
	if err != nil {
		return false, false, err
	}
	settings := history.Defaults()
	if table.Last != nil {
		settings = table.Last.Settings
	}
	_, notHistory := table.Validity(settings)
	isOurs = comment == madeByAsof
	return notHistory == nil && (table.Last != nil || !isOurs), isOurs, nil
}

// deliver builds under another name, since the query may read what it replaces.
func (s Stored) deliver(ctx context.Context, w *work, r result) error {
	old, exists, err := FindEntry(ctx, w, s.Relation)
	if err != nil {
		return err
	}
	kinds := map[bool]string{false: "table", true: "view"}
	built := s.Beside("asof_new_" + strings.ToLower(rand.Text()[:10])).SQL(w)
	data := map[string]any{
		"Kind": kinds[s.View], "Built": built, "Query": r.selectFrom(w, r.subquery(), false),
		"Name": w.Quote(s.Name), "Comment": w.Literal(madeByAsof),
	}
	if exists {
		data["OldKind"], data["Old"] = kinds[old.IsView], s.Beside(old.Name).SQL(w)
	} else if s.Schema != "" {
		data["CreateSchema"] = w.CreateSchema(s.Relation)
	}
	if _, err := w.Exec(ctx, render("build", data)); err != nil {
		return err
	}
	if err := r.look(built); err != nil {
		return err
	}
	if _, err := w.Exec(ctx, render("put in place", data)); err != nil {
		return fmt.Errorf("cannot replace %s: %w", s.Relation, err)
	}
	return nil
}
