package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"asof/internal/engine"
)

// Table is a history as it is stored, or the place for one.
type Table struct {
	engine.Relation
	// Columns is empty if the table does not exist.
	Columns []engine.Column
	// Last is the latest recorded run; nil if asof has made none.
	Last *Entry

	session    engine.Session
	entry      engine.Entry
	companions []Companion
	// left is the ledger's last row that wrote to the table, or nil, and lastRun the highest number in it.
	left     *Entry
	lastRun  int64
	erasures []erasure
}

// Open looks at what stands under a name.
func Open(ctx context.Context, session engine.Session, name engine.Relation) (*Table, error) {
	entries, err := session.Relations(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &Table{Relation: name.Folded(session), session: session}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	found := engine.IndexOfName(names, name.Name)
	if found >= 0 {
		t.Name = names[found]
	}
	t.companions = slices.DeleteFunc(Companions(), func(c Companion) bool { return engine.IndexOfName(names, c.Of(t.Name)) < 0 })
	if found < 0 {
		return t, t.readLedger(ctx)
	}
	if t.entry = entries[found]; t.entry.IsView {
		return nil, refuse("%s is a view, and a history must be a table", t.Relation)
	}
	if t.Columns, err = session.Describe(ctx, "select * from "+t.SQL(session)); err != nil {
		return nil, err
	}
	return t, t.readLedger(ctx)
}

// Exists reports whether the table has been created.
func (t *Table) Exists() bool { return len(t.Columns) > 0 }

// Column finds a stored column by its name in any letter case.
func (t *Table) Column(name string) (engine.Column, bool) {
	return engine.FindColumn(t.Columns, name)
}

// spelling returns a name in the letter case that the table has, or else that a new column gets.
func (t *Table) spelling(name string) string {
	if stored, found := t.Column(name); found {
		return stored.Name
	}
	return t.session.Fold(name)
}

// DataColumns returns the stored columns that came from the source.
func (t *Table) DataColumns(meta MetaColumns) []engine.Column {
	return slices.DeleteFunc(slices.Clone(t.Columns), func(c engine.Column) bool {
		return engine.IndexOfName(meta.Names(), c.Name) >= 0
	})
}

// UseZone puts the session in the table's time zone, until restore is called.
// A table without a recorded run takes proposed, or else the session's zone.
func (t *Table) UseZone(ctx context.Context, proposed string) (zone *time.Location, restore func() error, err error) {
	before, err := t.session.Zone(ctx)
	if err != nil {
		return nil, nil, err
	}
	name := before
	if t.Last != nil {
		name = t.Last.Zone
	} else if proposed != "" {
		name = proposed
	}
	if zone, err = time.LoadLocation(name); err != nil {
		return nil, nil, fmt.Errorf("%w; name the zone as UTC or Europe/Paris are named, in TZ or, for PostgreSQL, in PGTZ", err)
	}
	if name == before {
		return zone, func() error { return nil }, nil
	}
	restore = func() error { return t.session.SetZone(context.WithoutCancel(ctx), before) }
	return zone, restore, t.session.SetZone(ctx, name)
}
