package history

import (
	"slices"

	"asof/internal/engine"
)

// derivation is what sql/derive.sql is filled with.
type derivation struct {
	*plan
	// AllKeys is set if more than this run's keys may be out of step.
	AllKeys bool
	// Row identifies a version of the history t, and From is its start.
	Row, From string
	// Sources are the columns that others are derived from, and Remembered those of them that have a previous value.
	Sources, Remembered []column
}

// deriveStatements come after the new versions are in, and bring the columns that are not Type 2 in step with them.
func (r *recorder) deriveStatements() []engine.Statement {
	p, meta := r.plan, r.Settings.Meta
	d := derivation{plan: p, AllKeys: !r.isUntouched(), From: cast(p, "t."+r.storedName(meta.ValidFrom), p.clock)}
	if d.Row = "t." + p.RowID(r.table.entry, r.table.Columns); d.Row == "t." {
		d.Row = "t." + r.storedName(meta.ID)
	}
	for _, c := range p.Columns {
		if c.scd != Type2 {
			d.Sources, d.AllKeys = append(d.Sources, c), d.AllKeys || !c.isNew && c.scd != r.formerType(c)
		}
		if c.scd == Type3 || c.scd == Type6 {
			d.Remembered = append(d.Remembered, c)
		}
	}
	d.AllKeys = d.AllKeys || slices.ContainsFunc(p.Derived, func(beside derived) bool {
		_, isStored := r.table.Column(beside.name)
		return !isStored && !beside.Of.isNew
	})
	if !p.Exists || d.Sources == nil || !d.AllKeys && r.result.acted() == 0 {
		return nil
	}
	return []engine.Statement{{Purpose: "overwrite the columns that are not versioned", SQL: render("derive", d)}}
}

// Restored undoes Dialect.Exact for a derived column.
func (d derivation) Restored(of derived, value string) string {
	return column{Type: of.Type}.restored(d, value)
}

// NeverMoves holds for a Type 3 column in the run that adds it: its first value is no change.
func (d derivation) NeverMoves(c column) bool { return c.isNew && c.scd == Type3 }
