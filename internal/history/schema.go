package history

import (
	"context"
	"fmt"
	"slices"

	"asof/internal/engine"
)

// column is a source column together with its place in the history.
type column struct {
	// Name is the source's and StoredName the history's, both quoted.
	Name, StoredName string
	Alias            string
	// Type is what the history's column has after the run.
	Type engine.Type
	// Incoming and Stored read the two sides as that type.
	Incoming, Stored string
	// AsBefore is the source's extra column for one that becomes text.
	AsBefore string

	// stored is the history's column as it is now, or as it will be added.
	stored engine.Column
	isNew  bool
	// besideType3 is set for a stored column that stands beside one of Type 3.
	besideType3 bool
	scd         ColumnType
	// These are the aliases of the check and the key part that read AsBefore.
	respelledBy, respelledKey string
}

func (c column) changesType() bool { return c.Type != c.stored.Type }

// restored undoes Dialect.Exact. Text needs no cast, which could cut it short.
func (c column) restored(d engine.Dialect, value string) string {
	if c.Type.Kind == engine.Text || d.Exact(value, c.Type) == value {
		return value
	}
	return cast(d, value, c.Type)
}

// matchColumns pairs the source's columns with the history's and settles their types.
func (r *recorder) matchColumns(ctx context.Context, incoming []engine.Column) ([]column, error) {
	d := r.session
	columns := make([]column, len(incoming))
	for i, source := range incoming {
		if r.isMetaColumn(source.Name) {
			return nil, refuse("the source has a column %q, which is the name of one of the history's own; "+
				"rename it, or rename the history's in snapshot_meta_column_names", source.Name)
		}
		c := column{Name: d.Quote(source.Name), Alias: fmt.Sprint("c", i+1), Type: source.Type, scd: Type2}
		if extra, asked := r.Source.NowText[source.Name]; asked && source.Type.Kind != engine.Text {
			c.Type = engine.TextType()
		} else if extra != "" {
			c.AsBefore = d.Quote(extra)
		}
		var isStorable bool
		if c.Type, isStorable = d.Storable(c.Type); !isStorable {
			return nil, refuse("column %q is %s, which a table on this engine cannot hold; cast it in the source", source.Name, d.TypeName(source.Type))
		}
		stored, found := r.table.Column(source.Name)
		// Where letter case tells columns apart, the source may have both.
		if found && (stored.Name == source.Name || !slices.Contains(engine.Names(incoming), stored.Name)) {
			var err error
			if c.Type, err = r.settleType(ctx, stored, engine.Column{Name: source.Name, Type: c.Type}); err != nil {
				return nil, err
			}
			c.Stored = convert(d, d.Quote(stored.Name), stored.Type, c.Type)
		} else {
			stored, c.isNew, c.Stored = engine.Column{Name: source.Name, Type: c.Type}, true, cast(d, "null", c.Type)
		}
		c.stored, c.StoredName = stored, d.Quote(stored.Name)
		c.Incoming = convert(d, c.Name, source.Type, c.Type)
		columns[i] = c
	}
	return columns, nil
}

// isMetaColumn includes dbt_is_deleted even where deletes leave no markers,
// because a later run would read it as theirs.
func (r *recorder) isMetaColumn(name string) bool {
	return engine.IndexOfName(r.Settings.Meta.Names(), name) >= 0
}

func (r *recorder) settleType(ctx context.Context, stored, source engine.Column) (engine.Type, error) {
	if common, ok := engine.Common(stored.Type, source.Type); ok {
		return common, nil
	}
	if _, asked := r.Source.NowText[source.Name]; asked {
		return source.Type, nil
	}
	// A side that holds no value yet has nothing to lose.
	for _, side := range []struct {
		relation, column string
		yieldsTo         engine.Type
	}{
		{r.plan.History, stored.Name, source.Type},
		{"(\n" + r.Source.Query + "\n) as source", source.Name, stored.Type},
	} {
		var values int64
		if err := engine.Scan(ctx, r.session, "select count("+r.session.Quote(side.column)+") from "+side.relation, &values); err != nil {
			return engine.Type{}, fmt.Errorf("cannot read column %q: %w", side.column, err)
		}
		if values == 0 {
			return side.yieldsTo, nil
		}
	}
	return engine.Type{}, refuse("column %q is %s in the history and %s in the source, and no type holds both without loss; "+
		"cast it in the source, or make it text (--type '%[1]s=text')",
		source.Name, r.session.TypeName(stored.Type), r.session.TypeName(source.Type))
}

// coarseMetaColumns are the stored meta columns that cannot hold every time of day.
func (r *recorder) coarseMetaColumns() []engine.Column {
	var coarse []engine.Column
	for _, name := range []string{r.Settings.Meta.UpdatedAt, r.Settings.Meta.ValidFrom, r.Settings.Meta.ValidTo} {
		if c, _ := r.table.Column(name); c.Type.IsTime() && c.Type.Scale < r.plan.clock.Scale {
			coarse = append(coarse, c)
		}
	}
	return coarse
}

// alterStatements add and widen columns, and note each in the result.
func (r *recorder) alterStatements(ctx context.Context) ([]engine.Statement, error) {
	p := r.plan
	var statements []engine.Statement
	var retyped []string
	step := func(sql, purpose, note string, args ...any) {
		statements = append(statements, engine.Statement{Purpose: purpose, SQL: sql})
		r.result.Notes = append(r.result.Notes, fmt.Sprintf(note, args...))
	}
	add := func(name string, t engine.Type, value string) {
		sql := "alter table " + p.History + " add column " + p.Quote(name) + " " + p.TypeName(t)
		if value != "" {
			sql = p.AddFilledColumn(p.History, p.Quote(name), t, value)
		}
		step(sql, "add column "+name, "column %q is new (%s)", name, p.TypeName(t))
	}
	retype := func(c engine.Column, to engine.Type) {
		retyped = append(retyped, c.Name)
		step(p.ChangeType(p.History, p.Quote(c.Name), to), "change the type of column "+c.Name,
			"column %q goes from %s to %s", c.Name, p.TypeName(c.Type), p.TypeName(to))
	}
	for _, c := range p.Columns {
		if c.isNew {
			add(c.stored.Name, c.Type, "")
		} else if c.changesType() {
			retype(c.stored, c.Type)
		}
	}
	for _, d := range p.Derived {
		if stored, found := r.table.Column(d.name); d.isBeside() && !found {
			add(r.table.spelling(d.name), d.Type, "")
		} else if d.isBeside() && p.TypeName(stored.Type) != p.TypeName(d.Type) {
			retype(stored, d.Type)
		}
	}
	r.noteGoneColumns()
	if r.tally.withTimeOfDay > 0 {
		for _, c := range r.coarseMetaColumns() {
			retype(c, p.clock)
		}
	}
	if _, found := r.table.Column(r.Settings.Meta.IsDeleted); !found && p.Deletes == NewRecord {
		add(r.table.spelling(r.Settings.Meta.IsDeleted), engine.TextType(), "'False'")
	}
	statements = slices.Concat(statements, r.respellStatements(), r.retypeStatements())
	if r.retyped = retyped; retyped == nil {
		return statements, nil
	}
	drop, restore, err := r.session.Dependents(ctx, r.table.Relation, retyped)
	r.putBack = restore
	return append(drop, statements...), err
}

// respellStatements leave the key for last, because the others find their rows by its old spelling.
func (r *recorder) respellStatements() []engine.Statement {
	var values, keys []engine.Statement
	for _, c := range r.plan.Columns {
		respell := func(template, alias, row string) engine.Statement {
			query := render(template, map[string]any{"Plan": r.plan, "Column": c, "AsBefore": alias})
			return engine.Statement{
				Purpose: "spell column " + c.stored.Name + " as the source does",
				SQL:     r.plan.Overwrite(engine.Overwrite{Table: r.plan.History, Query: query, Row: row, Columns: []string{c.StoredName}, Values: []string{"c.spelling"}}),
			}
		}
		if c.respelledKey != "" {
			keys = append(keys, respell("respell key", c.respelledKey, "t."+c.StoredName))
		} else if c.respelledBy != "" {
			values = append(values, respell("respell", c.respelledBy, "case when "+r.plan.Validity.IsOpen+" then "+r.plan.StoredRow+" end"))
		}
	}
	return append(values, keys...)
}

// noteGoneColumns tells of each column that the previous run saw and this one does not.
func (r *recorder) noteGoneColumns() {
	if r.table.Last == nil || r.isLate() {
		return
	}
	for _, before := range r.table.Last.Columns {
		if !slices.ContainsFunc(r.plan.Columns, func(c column) bool { return c.stored.Name == before.Name }) {
			r.result.Notes = append(r.result.Notes, fmt.Sprintf("column %q is gone from the source, and is NULL in new versions", before.Name))
		}
	}
}
