// Package document holds settings as dbt's YAML files and config() calls give
// them: plain data that remembers where each part was written.
package document

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.starlark.net/starlark"

	"asof/internal/jinja"
)

type kind uint8

const (
	scalar kind = iota
	list
	mapping
)

// Value is a scalar, a list or a mapping. It never changes, so goroutines may
// share it. Every method takes a nil Value, which stands for one that is absent.
type Value struct {
	at     jinja.Position
	kind   kind
	scalar starlark.Value
	items  []*Value
	fields []Field
}

// Field is one entry of a mapping.
type Field struct {
	Key   string
	Value *Value
	// typedKey is set for a key that is not text, such as a number.
	typedKey starlark.Value
}

// Text returns a value that holds text.
func Text(text string) *Value { return &Value{scalar: starlark.String(text)} }

// Of returns a value that holds a number or a truth.
func Of[T int | bool](value T) *Value { return &Value{scalar: jinja.FromGo(value)} }

// List returns a list of items.
func List(items ...*Value) *Value { return &Value{kind: list, items: items} }

// Mapping returns a mapping of fields.
func Mapping(fields ...Field) *Value { return &Value{kind: mapping, fields: fields} }

// At returns where the value was written.
func (v *Value) At() jinja.Position {
	if v == nil {
		return jinja.Position{}
	}
	return v.at
}

// Errorf returns an error that points at the value.
func (v *Value) Errorf(format string, args ...any) error { return ErrorAt(v.At(), format, args...) }

// ErrorAt returns an error that points at a position, if that is known.
func ErrorAt(at jinja.Position, format string, args ...any) error {
	if at.File == "" {
		return fmt.Errorf(format, args...)
	}
	return &jinja.Error{Position: at, Err: fmt.Errorf(format, args...)}
}

// IsNull reports whether the value is absent or null.
func (v *Value) IsNull() bool { return v == nil || v.scalar == starlark.None }

// IsList reports whether the value is a list.
func (v *Value) IsList() bool { return v != nil && v.kind == list }

// IsMapping reports whether the value is a mapping.
func (v *Value) IsMapping() bool { return v != nil && v.kind == mapping }

// IsText reports whether the value is text.
func (v *Value) IsText() bool {
	if v == nil {
		return false
	}
	_, ok := v.scalar.(starlark.String)
	return ok
}

// IsBool reports whether the value spells true or false, as text from an environment variable may too.
func (v *Value) IsBool() bool {
	_, err := strconv.ParseBool(strings.TrimSpace(v.Text()))
	return err == nil
}

// Get follows keys down through mappings.
func (v *Value) Get(keys ...string) *Value {
	for _, key := range keys {
		i := v.index(key)
		if i < 0 {
			return nil
		}
		v = v.fields[i].Value
	}
	return v
}

func (v *Value) index(key string) int {
	return slices.IndexFunc(v.Fields(), func(f Field) bool { return f.Key == key })
}

// Fields returns a mapping's entries in order.
func (v *Value) Fields() []Field {
	if v == nil {
		return nil
	}
	return v.fields
}

// Items returns a list's items. Any other value counts as a list of one, as it
// does for most of dbt's settings.
func (v *Value) Items() []*Value {
	switch {
	case v.IsNull():
		return nil
	case v.kind == list:
		return slices.Clip(v.items)
	default:
		return []*Value{v}
	}
}

// Text returns the value as a template prints it, or nothing for a null.
func (v *Value) Text() string {
	if v.IsNull() {
		return ""
	}
	return jinja.Str(v.Jinja())
}

// Texts returns the text of each item.
func (v *Value) Texts() []string {
	var texts []string
	for _, item := range v.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Bool returns the value's truth, or otherwise for a null. The text "false", as
// an environment variable gives it, is false.
func (v *Value) Bool(otherwise bool) bool {
	if v.IsNull() {
		return otherwise
	}
	if truth, err := strconv.ParseBool(strings.TrimSpace(v.Text())); err == nil {
		return truth
	}
	return bool(v.Jinja().Truth())
}

// Or returns the value, or other if it is null.
func (v *Value) Or(other *Value) *Value {
	if v.IsNull() {
		return other
	}
	return v
}

// With returns the mapping with one entry added or replaced.
func (v *Value) With(key string, value *Value) *Value {
	return v.Merged(Mapping(Field{Key: key, Value: value}))
}

// Merged returns the mapping with other's entries added or put in place of its own.
func (v *Value) Merged(other *Value) *Value {
	merged := &Value{at: v.Or(other).At(), kind: mapping, fields: slices.Clone(v.Fields())}
	for _, field := range other.Fields() {
		merged.set(field)
	}
	return merged
}

// Without returns the mapping without some entries.
func (v *Value) Without(keys ...string) *Value {
	fields := slices.DeleteFunc(slices.Clone(v.Fields()), func(f Field) bool { return slices.Contains(keys, f.Key) })
	return &Value{at: v.At(), kind: mapping, fields: fields}
}

func (v *Value) set(field Field) {
	if i := v.index(field.Key); i >= 0 {
		v.fields[i] = field
	} else {
		v.fields = append(v.fields, field)
	}
}

// Sorted returns the value with the keys of every mapping in order.
func (v *Value) Sorted() *Value {
	if v == nil || v.kind == scalar {
		return v
	}
	sorted := &Value{at: v.at, kind: v.kind}
	for _, item := range v.items {
		sorted.items = append(sorted.items, item.Sorted())
	}
	for _, field := range v.fields {
		field.Value = field.Value.Sorted()
		sorted.fields = append(sorted.fields, field)
	}
	slices.SortFunc(sorted.fields, func(a, b Field) int { return strings.Compare(a.Key, b.Key) })
	return sorted
}

// Keys returns a mapping's keys in order.
func (v *Value) Keys() []string {
	keys := make([]string, len(v.Fields()))
	for i, field := range v.Fields() {
		keys[i] = field.Key
	}
	return keys
}
