package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"asof/internal/engine"
)

// Extract is a file whose columns are known, and whose cells are not yet typed.
type Extract struct {
	file     *File
	session  engine.Session
	how      How
	expected Expected

	// rows is the query of the cells, which columns refer to.
	rows     string
	rowCount int64
	columns  []column
	// number is the column of rows that counts them as place does, if their order does not. size is the bytes of several files.
	number string
	size   int64
	// isSample is set if rows has only the first few.
	isSample bool
	// usualMark is the decimal mark that mostly goes with the format and its separator.
	usualMark string
	// marksVary is set for text that people's programs write in their own locale.
	marksVary, commaSeparates bool
	// place words where the n-th row stands in the file, counting from 1.
	place func(n int64) (string, error)
	// explain words a failure of DuckDB's reader, or returns nil for any other.
	explain func(*engine.Error) error
}

type column struct {
	name string
	// cell reads the column from rows, untrimmed.
	cell string
	// native is the type that the format itself gives the column, if it has types.
	native *engine.Type
	// unnamed columns count only if they hold something.
	unnamed bool
	// isExact keeps text as it is, spaces and all. isOwn is set for what an event has beside its row.
	isExact, isOwn bool
	// label is what messages call the column, if not its name.
	label string
}

// Names lists the columns in the file's order.
func (e *Extract) Names() []string {
	names := make([]string, len(e.columns))
	for i, c := range e.columns {
		names[i] = c.name
	}
	return names
}

// NativeType returns the type that the format itself gives a column, if it has types.
func (e *Extract) NativeType(name string) (t engine.Type, isTyped bool) {
	for _, c := range e.columns {
		if c.name == name && c.native != nil {
			return *c.native, true
		}
	}
	return t, false
}

// Explain rewords an error from any query over the extract, if the file is at fault.
func (e *Extract) Explain(err error) error {
	if failure, ok := errors.AsType[*engine.Error](err); ok {
		if explained := e.explain(failure); explained != nil {
			return explained
		}
	}
	return err
}

// tidyName is a header cell as a column's name.
func tidyName(cell string) string {
	return norm.NFC.String(strings.Join(strings.FieldsFunc(cell, func(r rune) bool {
		return unicode.IsSpace(r) || r == 0 || r == '\uFEFF'
	}), " "))
}

// SameName reports whether two names differ only in letter case and in how their words are joined.
func SameName(a, b string) bool { return looseName(a) == looseName(b) }

func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFC.String(name))
}

func (e *Extract) adoptNames(expected []string) error {
	positions := map[string]int{}
	for i, c := range e.columns {
		if earlier, taken := positions[strings.ToLower(c.name)]; taken {
			return fmt.Errorf("columns %d and %d are both named %q; rename one of them", earlier+1, i+1, c.name)
		}
		positions[strings.ToLower(c.name)] = i
	}
	adopted := make([]bool, len(e.columns))
	var missing []string
	for _, name := range expected {
		if i, found := positions[strings.ToLower(name)]; !found {
			missing = append(missing, name)
		} else if !adopted[i] {
			e.columns[i].name, adopted[i] = name, true
		}
	}
	for i := range e.columns {
		if adopted[i] {
			continue
		}
		alike := func(name string) bool { return SameName(name, e.columns[i].name) }
		if at := slices.IndexFunc(missing, alike); at >= 0 {
			name := missing[at]
			missing = slices.DeleteFunc(missing, alike)
			e.columns[i].name = name
		}
	}
	return nil
}

// text reads a column's cells as trimmed text, or NULL.
func (e *Extract) text(c column) string {
	cell := c.cell
	if c.native != nil && c.native.Kind == engine.Nested {
		cell = "to_json(" + cell + ")"
	}
	if c.native != nil {
		cell = e.cast(cell, engine.TextType())
	}
	if !c.isExact {
		cell = render("trimmed", cell)
	}
	if c.isOwn {
		return cell
	}
	return e.withNulls(cell)
}

func (e *Extract) withNulls(value string) string {
	for _, text := range e.how.Merged().Null {
		value = "nullif(" + value + ", " + e.session.Literal(text) + ")"
	}
	return value
}

// firstWhere finds the first row whose value v, a text, meets a condition.
func (e *Extract) firstWhere(ctx context.Context, value, condition string) (place, found string, err error) {
	var n int64
	query := render("first row", map[string]string{"Rows": e.rows, "Number": e.number, "Value": value, "Condition": condition})
	if err := engine.Scan(ctx, e.session, query, &n, &found); err != nil || n == 0 {
		return "", "", e.Explain(err)
	}
	place, err = e.place(n)
	return place, found, err
}

// FirstWithout words where the first row is that has none of these columns; empty if it cannot tell.
func (e *Extract) FirstWithout(ctx context.Context, names []string) (string, error) {
	var conditions []string
	for _, c := range e.columns {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, c.name) }) {
			conditions = append(conditions, e.isEmpty(c))
		}
	}
	if len(conditions) < len(names) {
		return "", nil
	}
	place, _, err := e.firstWhere(ctx, "case when "+strings.Join(conditions, " and ")+" then '' end", "v is not null")
	return place, err
}

// isEmpty holds for a cell with no value.
func (e *Extract) isEmpty(c column) string {
	if c.native != nil && c.native.Kind != engine.Text && e.how.Merged().Null == nil {
		return c.cell + " is null"
	}
	return e.text(c) + " is null"
}
