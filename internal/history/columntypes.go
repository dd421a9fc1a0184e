package history

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"asof/internal/engine"
)

// ColumnType says what a change to a column does.
type ColumnType string

// The column types, as Kimball numbered them.
const (
	Type0 ColumnType = "type0" // keeps its first value
	Type1 ColumnType = "type1" // is overwritten in every version
	Type2 ColumnType = "type2" // starts a version
	Type3 ColumnType = "type3" // is overwritten, with the previous value and the time of change beside it
	Type6 ColumnType = "type6" // starts a version, with the current and the previous value beside it
)

// ColumnTypes lists them all.
func ColumnTypes() []ColumnType { return []ColumnType{Type0, Type1, Type2, Type3, Type6} }

func (t ColumnType) isVersioned() bool { return t == Type2 || t == Type6 }

// role is a rule by which a stored column is derived from a key's versions. Each is a branch of sql/derive.sql.
type role string

const (
	firstValue    role = "first"
	lastValue     role = "last"
	beforeLast    role = "before last"
	lastChange    role = "last change"
	beforeThisOne role = "before this"
)

// besides returns the columns that a column of this type has beside it, in order.
func (t ColumnType) besides(column string) []derived {
	switch t {
	case Type3:
		return []derived{{name: "previous_" + column, Role: beforeLast}, {name: column + "_changed_at", Role: lastChange}}
	case Type6:
		return []derived{{name: "current_" + column, Role: lastValue}, {name: "previous_" + column, Role: beforeThisOne}}
	default:
		return nil
	}
}

// derived is a stored column whose values follow from the versions of a source column.
type derived struct {
	name string
	Role role
	Of   column
	// Name is quoted, and Alias is its name within a query.
	Name, Alias string
	Type        engine.Type
}

func (d derived) isBeside() bool { return d.Name != d.Of.StoredName }

// typeOf looks a column up in any letter case.
func (s Settings) typeOf(column string) ColumnType {
	names := slices.Sorted(maps.Keys(s.Columns))
	for _, name := range names {
		if findColumn([]string{column}, name) == 0 {
			return s.Columns[name]
		}
	}
	return Type2
}

// planColumnTypes returns the positions of the columns that start no version.
func (r *recorder) planColumnTypes(names []string, keyColumns []int) (unchecked []int, err error) {
	p, s := r.plan, r.Settings
	typed := map[int]ColumnType{}
	for _, text := range slices.Sorted(maps.Keys(s.Columns)) {
		i, t := findColumn(names, text), s.Columns[text]
		switch {
		case i < 0:
			return nil, noSuchColumn("columns (--"+string(t)+"; give it again to replace the list)", text, names)
		case typed[i] != "" || slices.ContainsFunc(s.Ignore, func(name string) bool { return findColumn(names, name) == i }):
			return nil, refuse("column %q is named twice under columns and ignore; give it one type", names[i])
		case t != Type2 && slices.Contains(keyColumns, i):
			return nil, refuse("column %q is part of the key, which never changes, so it cannot be %s", names[i], t)
		}
		typed[i] = t
	}
	for _, i := range slices.Sorted(maps.Keys(typed)) {
		c := &p.Columns[i]
		if c.scd = typed[i]; !c.scd.isVersioned() {
			unchecked = append(unchecked, i)
			p.planOverwrite(*c)
		}
		for _, d := range c.scd.besides(c.stored.Name) {
			if engine.IndexOfName(names, d.name) >= 0 || r.isMetaColumn(d.name) || len(d.name) > engine.LongestName {
				return nil, refuse("the %s column %q needs a column %q beside it, and that name is taken or too long; rename one in the source", c.scd, names[i], d.name)
			}
			if d.Of, d.Name, d.Type = *c, r.storedName(d.name), c.Type; d.Role == lastChange {
				d.Type = p.clock
			}
			p.addDerived(d)
		}
	}
	return unchecked, nil
}

// planOverwrite gives a column that is new to the table its values in every version, whatever its type.
func (p *plan) planOverwrite(c column) {
	own := derived{name: c.stored.Name, Role: lastValue, Of: c, Name: c.StoredName, Type: c.Type}
	switch {
	case c.isNew:
		p.Filled = append(p.Filled, c.Alias)
	case c.scd == Type0:
		own.Role = firstValue
	default:
		p.Overwritten = append(p.Overwritten, c.Alias)
	}
	p.addDerived(own)
}

func (p *plan) addDerived(d derived) {
	d.Alias = fmt.Sprint("d", len(p.Derived)+1)
	p.Derived = append(p.Derived, d)
}

// formerType is what the column was in the latest run. In a table that asof has not run on, it was versioned.
func (r *recorder) formerType(c column) ColumnType {
	if r.table.Last == nil {
		return Type2
	}
	return r.table.Last.Settings.typeOf(c.stored.Name)
}

// refuseToOverwrite keeps a change of a column's type from destroying what the table has recorded.
func (r *recorder) refuseToOverwrite(ctx context.Context) error {
	if !r.plan.Exists || r.AllowOverwrite {
		return nil
	}
	for _, d := range r.plan.Derived {
		c, former := d.Of, r.formerType(d.Of)
		_, isStored := r.table.Column(d.name)
		var question, loss string
		switch {
		case former == c.scd || !isStored:
		case d.isBeside():
			question, loss = "keys with a value", fmt.Sprintf("what the column %q holds", d.name)
		case former.isVersioned():
			question, loss = "keys with several values", "the values that it had in other versions"
		case former == Type0:
			question, loss = "keys with a value", "the first values that it has kept"
		}
		if question == "" {
			continue
		}
		keys, err := engine.Strings(ctx, r.session, render(question, map[string]any{"Plan": r.plan, "Column": d}))
		if err != nil {
			return fmt.Errorf("cannot read the history: %w", err)
		}
		if keys != nil {
			return refuse("column %q was %s and is now %s, which would overwrite %s (for keys such as %s); "+
				"set it back, or run once with --allow-overwrite", c.stored.Name, former, c.scd, loss, listExamples(keys))
		}
	}
	return nil
}

// retypeStatements tell of each column that has another type than before, and empty
// the columns beside it that would otherwise pass for current.
func (r *recorder) retypeStatements() (statements []engine.Statement) {
	for _, c := range r.plan.Columns {
		former := r.formerType(c)
		if c.isNew || former == c.scd {
			continue
		}
		note := fmt.Sprintf("column %q goes from %s to %s", c.stored.Name, former, c.scd)
		if c.scd.isVersioned() && !former.isVersioned() {
			note += "; its earlier changes have no versions"
		}
		for _, d := range slices.Concat(former.besides(c.stored.Name), c.scd.besides(c.stored.Name)) {
			_, isStored := r.table.Column(d.name)
			isKept := slices.ContainsFunc(r.plan.Derived, func(kept derived) bool { return kept.name == d.name })
			if isStored && !isKept {
				note += fmt.Sprintf("; %q is no longer kept", d.name)
			}
			if isStored && (isKept || former == Type6) {
				statements = append(statements, engine.Statement{
					Purpose: "empty the column " + d.name, SQL: "update " + r.plan.History + " set " + r.storedName(d.name) + " = null",
				})
			}
		}
		r.result.Notes = append(r.result.Notes, note)
	}
	return statements
}
