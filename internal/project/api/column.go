package api

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/engine"
	"asof/internal/jinja"
)

// dbt's size for text that has none.
const defaultTextSize = 256

// Column is what adapter.get_columns_in_relation lists.
type Column struct {
	jinja.Opaque
	Name, DataType         string
	Size, Precision, Scale int
	// target is the type of the target whose column it is.
	target string
}

// Columns returns a template's list of a table's columns.
func Columns(d engine.Dialect, columns []engine.Column) *starlark.List {
	return columnList(d, columns, AdapterFor(d.Name()).tableColumn)
}

// QueryColumns is Columns for a query, whose types dbt learns from the driver and not from the catalog.
func QueryColumns(d engine.Dialect, columns []engine.Column) *starlark.List {
	return columnList(d, columns, AdapterFor(d.Name()).queryColumn)
}

func columnList(d engine.Dialect, columns []engine.Column, describe func(engine.Column) Column) *starlark.List {
	values := make([]starlark.Value, len(columns))
	for i, column := range columns {
		value := describe(column)
		value.target = d.Name()
		values[i] = value
	}
	return starlark.NewList(values)
}

func plainColumn(column engine.Column) Column {
	c := Column{Name: column.Name, DataType: column.Type.Name}
	switch column.Type.Kind {
	case engine.Integer:
		c.Precision = column.Type.Size
	case engine.Decimal:
		c.Precision, c.Scale = column.Type.Size, column.Type.Scale
	case engine.Text:
		c.Size = max(column.Type.Size, 0)
	}
	return c
}

// TranslateType turns dbt's portable name for text into the engine's.
func (a Adapter) TranslateType(name string) string {
	if strings.EqualFold(name, "string") {
		return a.text
	}
	return name
}

// sizedText names the type of a text that has a size.
func (a Adapter) sizedText() string {
	if a.text == "VARCHAR" {
		return "varchar"
	}
	return "character varying"
}

func (c Column) String() string { return fmt.Sprintf("<Column %s (%s)>", c.Name, c.spelling()) }

// Type implements starlark.Value.
func (Column) Type() string { return "Column" }

// Equal implements jinja.Equaler.
func (c Column) Equal(other starlark.Value) bool { return other == starlark.Value(c) }

// Attr implements starlark.HasAttrs.
func (c Column) Attr(name string) (starlark.Value, error) {
	switch name {
	case "name", "column":
		return starlark.String(c.Name), nil
	case "quoted":
		return starlark.String(Quote(c.Name)), nil
	case "dtype":
		return starlark.String(c.DataType), nil
	case "data_type", "expanded_data_type":
		return starlark.String(c.spelling()), nil
	case "char_size":
		return intIf(c.Size > 0, c.Size), nil
	case "numeric_precision":
		return intIf(c.Precision > 0, c.Precision), nil
	case "numeric_scale":
		return intIf(c.Precision > 0 && c.family() != "float", c.Scale), nil
	case "string_size":
		return Constant(name, starlark.MakeInt(cmp.Or(c.Size, defaultTextSize))), nil
	case "is_string", "is_integer", "is_float", "is_numeric", "is_struct":
		return Constant(name, starlark.Bool("is_"+c.family() == name)), nil
	case "is_number":
		return Constant(name, starlark.Bool(slices.Contains([]string{"integer", "float", "numeric"}, c.family()))), nil
	case "literal":
		return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
			var value Text
			err := call.Unpack("value", &value)
			return starlark.String(string(value) + "::" + c.spelling()), err
		}), nil
	}
	return Column{target: c.target}.classAttribute(name), nil
}

func intIf(known bool, n int) starlark.Value {
	if !known {
		return starlark.None
	}
	return starlark.MakeInt(n)
}

// family goes by the type's whole name, as dbt does, so DECIMAL(10,2) has none.
func (c Column) family() string {
	switch name := strings.ToLower(c.DataType); name {
	case "text", "varchar", "character", "character varying":
		return "string"
	case "numeric", "decimal", "number":
		return "numeric"
	case "real", "float", "float4", "float8", "double", "double precision":
		return "float"
	case "tinyint", "smallint", "int", "integer", "bigint", "hugeint", "int1", "int2", "int4", "int8",
		"utinyint", "usmallint", "uinteger", "ubigint":
		return "integer"
	default:
		if strings.HasPrefix(name, "struct") {
			return "struct"
		}
		return ""
	}
}

func (c Column) spelling() string {
	switch adapter := AdapterFor(c.target); {
	case adapter.keepsText && c.family() == "string" && (strings.EqualFold(c.DataType, "text") || strings.EqualFold(c.DataType, adapter.sizedText()) && c.Size == 0):
		return c.DataType
	case c.family() == "string":
		return fmt.Sprintf("%s(%d)", adapter.sizedText(), cmp.Or(c.Size, defaultTextSize))
	case c.family() == "numeric" && c.Precision > 0:
		return fmt.Sprintf("%s(%d,%d)", c.DataType, c.Precision, c.Scale)
	default:
		return c.DataType
	}
}

// ColumnClass is api.Column for a type of target.
func ColumnClass(target string) starlark.Value {
	blank := Column{target: target}
	return &CallableObject{Object: &Object{Name: "Column", Find: blank.classAttribute}, Call: blank.construct}
}

func (c Column) construct(call jinja.Call) (starlark.Value, error) {
	err := call.Unpack("column", (*Text)(&c.Name), "dtype", (*Text)(&c.DataType),
		"char_size??", &c.Size, "numeric_precision??", &c.Precision, "numeric_scale??", &c.Scale)
	return c, err
}

// classAttribute finds the functions of api.Column.
func (c Column) classAttribute(name string) starlark.Value {
	var first, second, third Text
	var params []any
	var result func() starlark.Value
	switch name {
	case "translate_type":
		params = []any{"dtype", &first}
		result = func() starlark.Value { return starlark.String(AdapterFor(c.target).TranslateType(string(first))) }
	case "create", "from_description":
		params = []any{"name", &first, "label_or_dtype", &second}
		result = func() starlark.Value {
			return Column{Name: string(first), DataType: AdapterFor(c.target).TranslateType(string(second)), target: c.target}
		}
	case "string_type":
		params = []any{"size", &first}
		result = func() starlark.Value {
			return starlark.String(AdapterFor(c.target).sizedText() + "(" + string(first) + ")")
		}
	case "numeric_type":
		params = []any{"dtype", &first, "precision", &second, "scale", &third}
		result = func() starlark.Value {
			if second == "" || third == "" {
				return starlark.String(first)
			}
			return starlark.String(first + "(" + second + "," + third + ")")
		}
	default:
		return nil
	}
	return jinja.NewFunction(name, func(call jinja.Call) (starlark.Value, error) {
		err := call.Unpack(params...)
		return result(), err
	})
}
