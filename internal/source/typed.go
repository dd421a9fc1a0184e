package source

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"asof/internal/engine"
)

// Wanted is what is known of a column before the file is read.
type Wanted struct {
	// Type is what the cells are read against; nil to infer one. It may widen.
	Type *engine.Type
	// Stored is the history's type, if it has the column. It differs from Type
	// if the column has had no value yet, or is to become text.
	Stored *engine.Type
	// IsKey keeps a column from being inferred as a decimal: the keys 1.1 and 1.10 are two.
	IsKey bool
}

// Typed is an extract as a query with typed columns.
type Typed struct {
	Query string
	// Rows is zero unless the format tells the number of rows.
	Rows int64
	// Empty lists the columns that still have no type, because they have had no value.
	Empty []string
	// NowText has the columns that become text. Each maps to an extra column of
	// Query, which holds it read as its stored type, or NULL.
	NowText map[string]string
}

// typedColumn is a column on its way to a type.
type typedColumn struct {
	column
	target, stored *engine.Type
	isKey          bool
	findings       []finding
	// value is the typed cell, once it is settled.
	value string
	empty bool
}

func (c *typedColumn) has(test func(finding) bool) bool { return slices.ContainsFunc(c.findings, test) }

func (c *typedColumn) becomesText() bool {
	return c.target != nil && c.target.Kind == engine.Text && c.stored != nil && c.stored.Kind != engine.Text
}

// prepare settles the columns whose cells need no look: text, and what the format has typed.
func (e *Extract) prepare(wanted map[string]Wanted) []*typedColumn {
	var columns []*typedColumn
	for _, source := range e.columns {
		w := wanted[source.name]
		c := &typedColumn{column: source, target: w.Type, stored: w.Stored, isKey: w.IsKey}
		columns = append(columns, c)
		switch {
		case c.target == nil && c.stored == nil && c.native != nil && c.isExact:
			c.value = c.cell
		case c.target == nil:
		case c.native != nil && keepsNativeType(*c.native, *c.target):
			c.value = e.convert(c.cell, *c.native, *c.target)
		case c.target.Kind == engine.Text:
			c.value = e.text(source)
		}
	}
	return columns
}

// keepsNativeType is false where the values decide, as for floats that are to be
// decimals, and timestamps that may all be dates. Those are read as text, as text itself is.
func keepsNativeType(native, target engine.Type) bool {
	_, widens := engine.Common(target, native)
	return native.Kind != engine.Text && target.Holds(native) || widens && (native.Element != nil || native.Kind == engine.Float)
}

func (e *Extract) convert(value string, from, to engine.Type) string {
	if to.Holds(from) && from.Name != to.Name {
		return e.cast(value, to)
	}
	return value
}

func (e *Extract) cast(value string, to engine.Type) string {
	return "cast(" + value + " as " + e.session.TypeName(to) + ")"
}

// Surveyed looks at every cell, to infer and widen types and to settle spellings.
// It refuses a cell that does not fit its column.
func (e *Extract) Surveyed(ctx context.Context, wanted map[string]Wanted) (*Typed, error) {
	columns := e.prepare(wanted)
	var native, surveyed []*typedColumn
	for _, c := range columns {
		var err error
		switch {
		case c.value != "" && !c.becomesText():
		case c.native != nil && c.target == nil:
			native = append(native, c)
		case c.target != nil && !c.becomesText() && !c.target.IsNumber() && !c.target.IsTime():
			err = e.settleByCast(ctx, c)
		default:
			surveyed = append(surveyed, c)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := e.settleNative(ctx, native); err != nil {
		return nil, err
	}
	if err := e.survey(ctx, surveyed); err != nil {
		return nil, err
	}
	nowText, asStored, shown := map[string]string{}, "", shownBy(surveyed)
	for _, c := range surveyed {
		if c.becomesText() {
			nowText[c.name] = fmt.Sprint(" before ", len(nowText)) // no name in a file begins with a space
			asStored += ", " + e.asStored(c, shown) + " as " + e.session.Quote(nowText[c.name])
		} else if err := e.settle(ctx, c, shown); err != nil {
			return nil, err
		}
	}
	typed := e.typed(slices.DeleteFunc(columns, func(c *typedColumn) bool { return c.unnamed && c.empty && c.stored == nil }))
	if typed.NowText = nowText; asStored != "" {
		typed.Query = "select *" + asStored + " from (" + typed.Query + ") as typed_cells"
	}
	return typed, nil
}

// settleNative finds the columns that have no value. The first rows mostly show one in each.
func (e *Extract) settleNative(ctx context.Context, columns []*typedColumn) error {
	for _, c := range columns {
		if c.value, c.empty = c.cell, true; c.native.Kind == engine.Text {
			c.value = e.text(c.column)
		}
	}
	for _, rows := range []string{fmt.Sprintf("select * from (%s) limit %d", e.rows, sampleRows), e.rows} {
		var tests []string
		var answers []any
		for _, c := range columns {
			if c.empty {
				tests, answers = append(tests, "count("+c.value+") = 0"), append(answers, &c.empty)
			}
		}
		if tests == nil {
			return nil
		}
		if err := engine.Scan(ctx, e.session, "select "+strings.Join(tests, ", ")+" from ("+rows+")", answers...); err != nil {
			return e.Explain(err)
		}
	}
	for _, c := range columns {
		if c.empty && c.stored != nil {
			c.value = e.cast("null", *c.stored)
		}
	}
	return nil
}

// settleByCast is for the types that have no shapes, such as booleans and UUIDs.
func (e *Extract) settleByCast(ctx context.Context, c *typedColumn) error {
	text, misfit := e.text(c.column), "try_"+e.cast("v", *c.target)+" is null"
	if c.target.Kind == engine.Nested {
		// A cast rounds numbers and drops fields, which shows on the way back.
		text = "cast(" + text + " as json)"
		misfit = "try(to_json(" + e.cast("json(v)", *c.target) + ") = json(v)) is not true"
	}
	c.value = e.cast(text, *c.target)
	return e.refuseFirst(ctx, c, "v is not null and "+misfit, e.misfit(c))
}

func (e *Extract) typed(columns []*typedColumn) *Typed {
	typed := &Typed{Rows: e.rowCount}
	selected := make([]string, len(columns))
	for i, c := range columns {
		selected[i] = c.value + " as " + e.session.Quote(c.name)
		if c.empty {
			typed.Empty = append(typed.Empty, c.name)
		}
	}
	typed.Query = "select\n  " + strings.Join(selected, ",\n  ") + "\nfrom (" + e.rows + ") as cells_of_file"
	return typed
}
