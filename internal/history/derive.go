package history

import (
	"cmp"
	"slices"

	"asof/internal/engine"
)

// derivation is what sql/derive.sql is filled with.
type derivation struct {
	*plan
	// AllKeys is set if more than this run's keys may be out of step.
	AllKeys bool
	// Rebuilt is the scratch table of the keys that were rebuilt, if any were.
	Rebuilt string
	// Touched, if set, has the ids of versions that the run has written to before.
	Touched string
	// Row identifies a version of the history t, and From is its start.
	Row, From string
	// Sources are the columns that others are derived from, and Remembered those of them that have a previous value.
	Sources, Remembered []column
}

// deriveStatements come after the new versions are in, and bring the columns that are not Type 2 in step with them.
func (r *recorder) deriveStatements() []engine.Statement {
	p, meta := r.plan, r.Settings.Meta
	d := derivation{plan: p, AllKeys: r.derivesAllKeys(), From: cast(p, "t."+r.storedName(meta.ValidFrom), p.clock)}
	rowID := p.RowID(r.table.entry, r.table.Columns)
	d.Row = "t." + cmp.Or(rowID, r.storedName(meta.ID))
	for _, c := range p.Columns {
		if c.scd != Type2 {
			d.Sources = append(d.Sources, c)
		}
		if c.scd == Type3 || c.scd == Type6 {
			d.Remembered = append(d.Remembered, c)
		}
	}
	if r.rebuild != nil {
		d.Rebuilt = r.rebuild.Rebuilt
	}
	if !p.Exists || d.Sources == nil || !d.AllKeys && d.Rebuilt == "" && r.result.acted() == 0 {
		return nil
	}
	if d.Touched = r.touched; !d.AllKeys {
		r.touched = render("touched versions", d)
	} else {
		r.touched = ""
	}
	const fewKeys = 10 // one in so many
	overwrite := engine.Overwrite{
		Table: p.History, Query: render("derive", d), Row: d.Row,
		Scattered: !d.AllKeys && rowID != "" && r.result.acted()*fewKeys < r.before.current,
	}
	if overwrite.Scattered && len(p.Keys) == 1 {
		overwrite.Among = render("among the changed keys", d)
	}
	for _, c := range p.Derived {
		overwrite.Columns = append(overwrite.Columns, c.Name)
		overwrite.Values = append(overwrite.Values, column{Type: c.Type}.restored(p, "c.new_"+c.Alias))
	}
	return []engine.Statement{{Purpose: "overwrite the columns that are not versioned", SQL: p.Overwrite(overwrite)}}
}

func (r *recorder) derivesAllKeys() bool {
	changesKind := func(c column) bool { return c.scd != Type2 && !c.isNew && c.scd != r.formerType(c) }
	comesBesideOld := func(beside derived) bool {
		_, isStored := r.table.Column(beside.name)
		return !isStored && !beside.Of.isNew
	}
	return !r.isUntouched() || slices.ContainsFunc(r.plan.Columns, changesKind) || slices.ContainsFunc(r.plan.Derived, comesBesideOld)
}

// NeverMoves holds for a Type 3 column in the run that adds it: its first value is no change.
func (d derivation) NeverMoves(c column) bool { return c.isNew && c.scd == Type3 }
