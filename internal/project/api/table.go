package api

import (
	"slices"
	"strings"
	"text/tabwriter"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

// Table is a query's result, with the parts of agate's interface that macros use.
type Table struct {
	jinja.Opaque
	Names []string
	Rows  []starlark.Tuple
	// Print receives what print_table writes.
	Print func(string)
}

func (t *Table) String() string { return "<Table: " + strings.Join(t.Names, ", ") + ">" }

// Type implements starlark.Value.
func (*Table) Type() string { return "Table" }

// Truth implements starlark.Value.
func (t *Table) Truth() starlark.Bool { return len(t.Rows) > 0 }

// Len implements starlark.Indexable.
func (t *Table) Len() int { return len(t.Rows) }

// Index implements starlark.Indexable.
func (t *Table) Index(i int) starlark.Value { return &keyed{keys: t.Names, items: t.Rows[i]} }

// Attr implements starlark.HasAttrs.
func (t *Table) Attr(name string) (starlark.Value, error) {
	switch name {
	case "column_names":
		return texts(t.Names), nil
	case "rows":
		rows, err := jinja.Items(t)
		return &keyed{items: rows}, err
	case "columns":
		columns := make(starlark.Tuple, len(t.Names))
		for i, name := range t.Names {
			cells := make(starlark.Tuple, len(t.Rows))
			for j, row := range t.Rows {
				cells[j] = row[i]
			}
			columns[i] = &keyed{name: name, items: cells}
		}
		return &keyed{keys: t.Names, items: columns}, nil
	case "print_table":
		return jinja.NewFunction(name, func(jinja.Call) (starlark.Value, error) {
			t.Print(t.text())
			return starlark.None, nil
		}), nil
	}
	return nil, nil
}

func (t *Table) text() string {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([]starlark.Tuple{texts(t.Names)}, t.Rows...) {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = jinja.Str(cell)
		}
		_, _ = aligned.Write([]byte(strings.Join(cells, "\t") + "\n")) // a Builder takes every write
	}
	_ = aligned.Flush()
	return strings.TrimSpace(text.String())
}

// keyed is a sequence whose items may have names too: a row, a column, or all of either.
type keyed struct {
	jinja.Opaque
	items starlark.Tuple
	keys  []string
	// name is set for a column.
	name string
}

func (k *keyed) String() string             { return jinja.Repr(k.items) }
func (k *keyed) Type() string               { return "Row" }
func (k *keyed) Truth() starlark.Bool       { return len(k.items) > 0 }
func (k *keyed) Len() int                   { return len(k.items) }
func (k *keyed) Index(i int) starlark.Value { return k.items[i] }

func (k *keyed) Slice(start, end, step int) starlark.Value { return k.items.Slice(start, end, step) }

func (k *keyed) Has(wanted starlark.Value) (bool, error) {
	return slices.ContainsFunc(k.items, func(item starlark.Value) bool {
		equal, _ := jinja.Equal(item, wanted)
		return equal
	}), nil
}

func (k *keyed) Equal(other starlark.Value) bool {
	items, err := jinja.Items(other)
	equal, _ := jinja.Equal(k.items, starlark.Tuple(items))
	return err == nil && equal
}

func (k *keyed) Get(key starlark.Value) (starlark.Value, bool, error) {
	if i := slices.Index(k.keys, jinja.Str(key)); i >= 0 {
		return k.items[i], true, nil
	}
	return nil, false, nil
}

func (k *keyed) Attr(name string) (starlark.Value, error) {
	switch name {
	case "name":
		if k.name != "" {
			return starlark.String(k.name), nil
		}
	case "keys":
		return Constant(name, texts(k.keys)), nil
	case "values":
		return Constant(name, k.items), nil
	case "values_without_nulls":
		return Constant(name, slices.DeleteFunc(slices.Clone(k.items), func(v starlark.Value) bool { return v == starlark.None })), nil
	case "values_distinct":
		distinct, err := jinja.NewSet(k.items)
		if err != nil {
			return nil, err
		}
		items, err := jinja.Items(distinct)
		return Constant(name, starlark.Tuple(items)), err
	case "items":
		pairs := make(starlark.Tuple, len(k.keys))
		for i, key := range k.keys {
			pairs[i] = starlark.Tuple{starlark.String(key), k.items[i]}
		}
		return Constant(name, pairs), nil
	case "dict":
		dict := Dict()
		for i, key := range k.keys {
			Set(dict, key, k.items[i])
		}
		return Constant(name, dict), nil
	}
	return nil, nil
}

func texts(items []string) starlark.Tuple {
	values := make(starlark.Tuple, len(items))
	for i, item := range items {
		values[i] = starlark.String(item)
	}
	return values
}
