package query

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
	"asof/internal/history"
)

// Stored makes a table or a view.
type Stored struct {
	engine.Relation
	View bool
	// Replace permits replacing what asof did not make. Nothing permits replacing a history.
	Replace bool
	// Snapshots and CurrentTables are the places that a project keeps for those, which may be yet to come.
	Snapshots, CurrentTables []engine.Relation
}

// madeByAsof begins the comment by which asof knows a table or view that it may make again. A dimension's goes on with its zone.
const (
	madeByAsof = "Made by asof, which may replace it."
	inZone     = " Time zone: "
)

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
	if len(s.Name) > engine.LongestName {
		return wrongCallf("the name in --out has %d bytes; choose one of at most %d", len(s.Name), engine.LongestName)
	}
	schema, err := session.Schema(ctx)
	if err != nil {
		return err
	}
	isHere := func(r engine.Relation) bool {
		return strings.EqualFold(r.Name, s.Name) && strings.EqualFold(cmp.Or(r.Schema, schema), cmp.Or(s.Schema, schema))
	}
	isInput := slices.ContainsFunc(inputs, func(h *History) bool { return isHere(h.table.Relation) })
	currentTables, err := s.currentTables(ctx, session)
	if err != nil {
		return err
	}
	isHistory, isOurs, err := s.examine(ctx, session)
	switch {
	case err != nil:
		return err
	case isHistory || isInput || slices.ContainsFunc(s.Snapshots, isHere):
		return fmt.Errorf("--out would replace the history %s; choose another name", s.Relation)
	case slices.ContainsFunc(currentTables, isHere):
		return fmt.Errorf("--out would replace %s, the current table that is kept beside a history; choose another name", s.Relation)
	case !isOurs && !s.Replace:
		return fmt.Errorf("%s exists, and asof did not make it; choose another name for --out, or add --replace", s.Relation)
	}
	return nil
}

// currentTables adds to the project's those of the histories in the same schema.
func (s Stored) currentTables(ctx context.Context, session engine.Session) ([]engine.Relation, error) {
	tables := slices.Clone(s.CurrentTables)
	entry, exists, err := FindEntry(ctx, session, s.Relation)
	if !exists || entry.IsView || !s.Replace { // asof replaces no such table unasked
		return tables, err
	}
	names, err := history.List(ctx, session, s.Relation)
	for _, name := range names {
		table, err := history.Open(ctx, session, s.Beside(name))
		if err != nil {
			return nil, fmt.Errorf("cannot tell whether %s is the current table of %s: %w", s.Relation, name, err)
		}
		if table.Last != nil {
			tables = append(tables, s.Beside(table.Last.Settings.CurrentTable))
		}
	}
	return tables, err
}

// examine takes a name that is free as asof's own.
func (s Stored) examine(ctx context.Context, session engine.Session) (isHistory, isOurs bool, err error) {
	entry, exists, err := FindEntry(ctx, session, s.Relation)
	if !exists {
		return false, true, err
	}
	stored := s.Beside(entry.Name)
	comment, err := session.Comment(ctx, stored)
	if isOurs = strings.HasPrefix(comment, madeByAsof); err != nil || entry.IsView {
		return false, isOurs, err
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
	return notHistory == nil && (table.Last != nil || !isOurs), isOurs, nil
}

// deliver builds under another name, since the query may read what it replaces.
func (s Stored) deliver(ctx context.Context, w *work, r result) error {
	s.Relation = s.Folded(w)
	old, exists, err := FindEntry(ctx, w, s.Relation)
	if err != nil {
		return err
	}
	incoming := s.Beside("asof_new_" + strings.ToLower(rand.Text()[:10]))
	built := incoming.SQL(w)
	data := map[string]any{
		"Kind": kindOf(s.View), "Built": built, "Query": r.selectFrom(w, r.subquery(), false),
		"Rename": w.Rename(kindOf(s.View), incoming, s.Name), "Comment": w.Literal(madeByAsof),
	}
	if r.zone != "" {
		data["Comment"] = w.Literal(madeByAsof + inZone + r.zone)
	}
	if exists {
		data["OldKind"], data["Old"] = kindOf(old.IsView), s.Beside(old.Name).SQL(w)
	} else if s.Schema != "" {
		data["CreateSchema"] = w.CreateSchema(s.Relation)
	}
	if _, err := w.Exec(ctx, render("build", data)); err != nil {
		return err
	}
	if err := r.look(built); err != nil {
		return err
	}
	if exists && !isEmbedded(w) { // DuckDB's views find a table by its name
		data["SetAside"], data["Restore"], err = viewsOver(ctx, w, s.Beside(old.Name))
	}
	if err == nil {
		_, err = w.Exec(ctx, render("put in place", data))
	}
	if err != nil && exists {
		return fmt.Errorf("cannot replace %s: %w; drop what depends on it, or choose another name for --out", s.Relation, err)
	}
	return err
}

func kindOf(isView bool) string {
	if isView {
		return "view"
	}
	return "table"
}

func viewsOver(ctx context.Context, session engine.Session, table engine.Relation) (setAside, restore []engine.Statement, err error) {
	columns, err := session.Describe(ctx, "select * from "+table.SQL(session))
	if err != nil {
		return nil, nil, err
	}
	return session.Dependents(ctx, table, engine.Names(columns))
}
